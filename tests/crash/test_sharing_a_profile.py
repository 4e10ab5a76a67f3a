"""Several real processes on one profile, and the signals that end them."""

import asyncio
import json
import signal

import pytest

from dsdesk.model.run import RunQuery, RunStatus
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import Task
from tests.crash.listening import finished, hear, heed_ctrl_c
from tests.engine.scenes import RUN_CHAIN, actions, failing_flow, gated_chain, watched
from tests.support import chain_job, ended, submit, until

pytestmark = pytest.mark.usefixtures("connection")


async def run_templates(desk, terminal, names, *options):
    for name in names:
        await desk.templates.save(Template(kind="task-chain", name=name, defaults=chain_job(name).values))
    return terminal.start("run", "template", *names, *options)


async def test_a_waiting_command_takes_over_from_a_killed_serve(idle_desk, tenant, terminal):
    gated_chain(tenant)
    serve = terminal.start("serve")
    await hear(serve, "Driving the runs")
    waiting = terminal.start(*RUN_CHAIN, "--json")
    await hear(serve, "Run 1 TC: Running")
    serve.kill()
    serve.wait()
    tenant.open_gate("TC")
    code, out, _err = await finished(waiting)
    assert (code, json.loads(out)["status"], len(tenant.starts)) == (0, "completed", 1)


async def test_serve_stands_by_takes_over_and_carries_out_a_terminals_kill(idle_desk, tenant, terminal):
    gated_chain(tenant)
    async with idle_desk.driving():
        await watched(idle_desk, await submit(idle_desk, chain_job()))
        serve = terminal.start("serve")
        await hear(serve, "Standing by")
    await hear(serve, "Driving the runs")
    assert (terminal.json("kill", 1)["status"], actions(tenant)) == ("killed", ["cancel"])
    serve.terminate()
    assert (await finished(serve))[0] == 0


async def test_a_command_says_what_it_waits_for_while_the_driver_is_stuck(idle_desk, tenant, terminal):
    await submit(idle_desk, chain_job())
    with idle_desk.profile.lock("engine"):
        kill = terminal.start("kill", 1)
        await hear(kill, "Waiting for the other dsdesk")
    assert (await finished(kill))[0] == 0
    assert (await idle_desk.runs.get(1)).status is RunStatus.KILLED


async def test_of_two_racing_replies_one_wins_and_the_other_is_told(desk, tenant, terminal):
    message = await failing_flow(desk, tenant)
    rivals = {key: terminal.start("reply", message.id, key) for key in ("complete", "terminate")}
    results = {key: await finished(process) for key, process in rivals.items()}
    winner, loser = sorted(results, key=lambda key: results[key][0])
    assert (results[winner][0], results[loser][0]) == (0, 1)
    assert "is no longer open" in results[loser][2]
    assert f"chose {winner.capitalize()}" in results[loser][2]
    expected = {"complete": (RunStatus.COMPLETED, []), "terminate": (RunStatus.ERROR, ["stop"])}
    assert ((await ended(desk, 1)).status, actions(tenant)) == expected[winner]


@pytest.mark.parametrize(
    "signals",
    [["SIGINT"], ["SIGTERM"], ["SIGTERM", "SIGHUP", "SIGTERM"], ["SIGTERM", "SIGINT"]],
    ids="-".join,
)
async def test_a_signal_finishes_the_start_in_flight_and_leaves_the_job_alone(
    idle_desk, tenant, sim, terminal, signals
):
    gated_chain(tenant)
    sim.inject("delay", method="POST", path="/run/", seconds=1.5, after_effect=True)
    waiting = terminal.start(*RUN_CHAIN, preexec_fn=heed_ctrl_c)
    await until(lambda: tenant.starts)
    for name in signals:
        waiting.send_signal(getattr(signal, name))
        await asyncio.sleep(0.05)
    code, _out, err = await finished(waiting)
    assert (code, "Jobs in SAP are left as they are" in err) == (130, True)
    run = await idle_desk.runs.get(1)
    assert (run.status, run.log_id, run.inferred) == (RunStatus.RUNNING, str(tenant.starts[0].log_id), False)
    assert actions(tenant) == []


async def test_a_second_ctrl_c_quits_at_once_and_the_start_is_found_later(idle_desk, tenant, sim, terminal):
    gated_chain(tenant)
    sim.inject("hang", method="POST", path="/run/", after_effect=True)
    waiting = terminal.start(*RUN_CHAIN, preexec_fn=heed_ctrl_c)
    await until(lambda: tenant.starts)
    waiting.send_signal(signal.SIGINT)
    await hear(waiting, "Ctrl+C again")
    waiting.send_signal(signal.SIGINT)
    assert (await finished(waiting))[0] == 130
    async with idle_desk.driving():
        assert (await watched(idle_desk, 1)).inferred
    assert len(tenant.starts) == 1


async def test_ctrl_c_before_the_start_says_that_the_run_is_still_queued(tenant, sim, terminal):
    gated_chain(tenant)
    sim.inject("hang", path="/objects/", times=None)
    waiting = terminal.start(*RUN_CHAIN, preexec_fn=heed_ctrl_c)
    await until(lambda: any("/objects/" in request.path for request in sim.requests))
    waiting.send_signal(signal.SIGINT)
    code, _out, err = await finished(waiting)
    assert (code, "1 run will start only while" in err) == (130, True)
    assert (terminal.json("kill", 1)["status"], tenant.starts) == ("killed", [])


async def test_detach_fills_the_places_of_runs_that_ended_at_once(idle_desk, tenant, terminal):
    tenant.add_chain("S", "A", [Task("V")])
    tenant.add_chain("S", "B", [Task("V")])
    for name in "CDE":
        gated_chain(tenant, name)
    detached = await run_templates(idle_desk, terminal, "ABCDE", "--parallel", 2, "--detach", "--json")
    code, out, err = await finished(detached)
    statuses = [run["status"] for run in json.loads(out)]
    assert (code, statuses) == (0, ["completed", "completed", "running", "running", "queued"])
    assert sorted(start.name for start in tenant.starts) == list("ABCD")
    assert "1 run will start only while" in err


async def test_a_cap_holds_across_a_crash(idle_desk, tenant, terminal):
    desk = idle_desk
    for name in "ABCD":
        gated_chain(tenant, name)
    first = await run_templates(desk, terminal, "ABCD", "--parallel", 2)
    await until(lambda: len(tenant.starts) == 2)
    first.kill()
    first.wait()
    async with desk.driving():
        for under_way, name in (([1, 2], "A"), ([2, 3], "C"), ([2, 4], "B")):
            for run_id in under_way:
                await watched(desk, run_id)
            assert sorted(await desk.runs.matching(RunQuery(statuses=(RunStatus.RUNNING,)))) == under_way
            assert len(tenant.starts) == under_way[-1]
            tenant.open_gate(name)
