"""The holder of the engine lock lacks a run's secret, and another process has it."""

import asyncio
import json
import signal
from pathlib import Path

import pytest
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import open_desk
from dsdesk.engine.fault_points import FaultPoint
from dsdesk.model.alert import AlertKind
from dsdesk.model.connection import SecretHome
from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET, Task
from dsdesk.store.profile import Profile
from tests import workflows
from tests.crash.listening import finished, hear
from tests.engine.scenes import RUN_CHAIN, actions, failing_flow, gated_chain, question_in_time, watched
from tests.support import SECRET_VARIABLE, ShiftedClock, chain_job, draft_for, ended, run_when, submit, until

WITH, WITHOUT = {SECRET_VARIABLE: CLIENT_SECRET}, {SECRET_VARIABLE: ""}


@pytest.fixture
async def holder(home, monkeypatch):
    """It keeps real time, so that the others have as long to take a run as they really do."""
    monkeypatch.delenv(SECRET_VARIABLE)
    async with open_desk(Profile(home)) as desk, desk.driving():
        await until(lambda: desk.is_driving)
        yield desk


@pytest.fixture
async def window(idle_desk, sim):
    """It alone has the secret of `Test`, in memory."""
    draft = draft_for(sim, secret_home=SecretHome.MEMORY, secret_env="")
    await idle_desk.connections.save(draft, {Secret.CLIENT_SECRET: CLIENT_SECRET})
    return idle_desk


async def sign_in_alerts(desk):
    bodies = await desk.parts.database.read(lambda db: db.execute("SELECT body FROM alerts").fetchall())
    return sum(json.loads(body)["kind"] == AlertKind.SIGN_IN for (body,) in bodies)


async def test_a_command_drives_its_own_workflow(holder, connection, tenant, terminal):
    for name in "AB":
        tenant.add_chain("S", name, [Task("V")])
    await workflows.save(holder, workflows.flow("start > A > B"))
    code, out, err = await finished(terminal.start("run", "workflow", "W", "--json", env=WITH))
    assert (code, json.loads(out)["status"], len(tenant.starts)) == (0, "completed", 2)
    assert "not set" not in err
    assert (holder.is_driving, await sign_in_alerts(holder)) == (True, 0)


async def test_a_detached_workflow_says_that_it_will_stand_still(idle_desk, connection, tenant, terminal):
    gated_chain(tenant, "A")
    await workflows.save(idle_desk, workflows.flow("start > A > B"))
    code, _out, err = await finished(terminal.start("run", "workflow", "W", "--detach"))
    assert (code, "is NOT finished" in err, err.endswith("dsdesk wait 1\n")) == (0, True, True)


async def test_detach_returns_and_later_commands_with_the_secret_reach_the_run(
    holder, connection, tenant, terminal
):
    gated_chain(tenant)
    code, _out, err = await finished(terminal.start(*RUN_CHAIN, "--detach", env=WITH))
    assert (code, len(tenant.starts), "the other dsdesk on this profile lacks" in err) == (0, 1, True)
    code, out, _err = await finished(terminal.start("kill", 1, "--json", env=WITH))
    assert (code, json.loads(out)["status"], actions(tenant)) == (0, "killed", ["cancel"])


async def test_looking_with_the_secret_brings_a_left_run_up_to_date(holder, window, tenant):
    gated_chain(tenant)
    async with window.driving():
        await watched(window, await submit(window, chain_job()))
    tenant.open_gate("TC")

    async def has_completed():
        await window.fresh.runs(1)
        return (await window.runs.get(1)).status is RunStatus.COMPLETED

    await until(has_completed)


async def test_a_reply_a_retry_and_a_kill_reach_it_from_the_holder(holder, window, tenant):
    gated_chain(tenant)
    tenant.add_chain("S", "BAD", [Task("V", fails="no memory", failing_attempts=1)])
    async with window.driving():
        message = await failing_flow(window, tenant)
        await holder.runs.outcome(await holder.messages.reply(message.id, "terminate"))
        failed = await ended(holder, await submit(holder, chain_job("BAD")))
        await holder.runs.outcome(await holder.runs.command(failed.id, "retry"))
        await run_when(holder, failed.id, lambda run: run.status is RunStatus.COMPLETED)
        live = await watched(holder, await submit(holder, chain_job()))
        await holder.runs.command(live.id, "kill")
        assert (await ended(holder, live.id)).status is RunStatus.KILLED
        await until(lambda: not list(holder.profile.folder.glob("shared-runs/*")))
    assert (actions(tenant), len(tenant.starts)) == (["stop", "retry", "cancel"], 3)
    assert await sign_in_alerts(holder) == 0


async def test_with_no_taker_the_holder_says_so_and_still_withdraws_or_refuses(window, home, tenant):
    gated_chain(tenant)
    async with window.driving():
        await watched(window, await submit(window, chain_job()))
    async with open_desk(Profile(home), clock=ShiftedClock()) as lacking, lacking.driving():
        queued = await submit(lacking, chain_job())
        await run_when(lacking, queued, lambda run: run.needs_sign_in)
        assert await sign_in_alerts(lacking) == 1
        await lacking.runs.outcome(await lacking.runs.command(queued, "kill"))
        with pytest.raises(Conflict, match="not available"):
            await lacking.runs.outcome(await lacking.runs.command(1, "kill"))
        tenant.open_gate("TC")
        async with window.driving():
            assert (await ended(window, 1)).status is RunStatus.COMPLETED
    assert (len(tenant.starts), actions(tenant)) == (1, [])


@pytest.mark.parametrize("point", [FaultPoint.BEFORE_INTENT, FaultPoint.AFTER_INTENT, FaultPoint.AFTER_SEND])
async def test_a_killed_stand_in_starts_nothing_twice(holder, idle_desk, connection, tenant, terminal, point):
    tenant.add_chain("S", "TC", [Task("V")])
    program = (Path(__file__).with_name("armed.py"), point, "1")
    await asyncio.to_thread(terminal, *RUN_CHAIN, program=program, env=WITH, code=-signal.SIGKILL)
    assert len(tenant.starts) == (point is FaultPoint.AFTER_SEND)
    # This process shares its variables with the holder, so the next stand-in has the secret in memory.
    in_memory = structs.replace(connection, secret_home=SecretHome.MEMORY, secret_env="")
    await idle_desk.connections.save(in_memory, {Secret.CLIENT_SECRET: CLIENT_SECRET})
    async with idle_desk.driving():
        if point is FaultPoint.AFTER_INTENT:
            await holder.messages.reply((await question_in_time(idle_desk, 1)).id, "start-again")
        run = await ended(holder, 1)
    assert (run.status, len(tenant.starts)) == (RunStatus.COMPLETED, 1)
    assert run.inferred == (point is FaultPoint.AFTER_SEND)


async def test_a_new_holder_leaves_a_claimed_run_alone(idle_desk, connection, tenant, sim, terminal):
    gated_chain(tenant)
    tenant.add_chain("S", "OTHER", [Task("V")])
    serve = terminal.start("serve", env=WITHOUT)
    await hear(serve, "Driving the runs")
    waiting = terminal.start(*RUN_CHAIN)
    await watched(idle_desk, await until(lambda: len(tenant.starts)))
    waiting.send_signal(signal.SIGSTOP)
    serve.kill()
    async with idle_desk.driving():
        kill = await idle_desk.runs.command(1, "kill")
        await ended(idle_desk, await submit(idle_desk, chain_job("OTHER")))
        assert actions(tenant) == []
        waiting.kill()
        await idle_desk.runs.outcome(kill)
    assert (len(tenant.starts), actions(tenant)) == (2, ["cancel"])
