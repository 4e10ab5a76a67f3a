"""Batches with a cap, restart on error, and the overdue limit."""

from datetime import timedelta

import pytest

from dsdesk.model.alert import AlertKind
from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunQuery, RunStatus
from dsdesk.simulator.datasphere import Task
from dsdesk.store import alerts
from tests.engine.scenes import activity, failing_flow, gated_chain, watched, with_policy
from tests.support import chain_job, ended, flow_job, run_when, submit

pytestmark = pytest.mark.usefixtures("connection")


async def overdue_alerts(desk):
    raised = await desk.parts.database.write(alerts.claim_unshown)
    return sum(alert.kind is AlertKind.OVERDUE for alert in raised)


async def polled_again(desk, run_id):
    now = desk.clock.now()
    return await run_when(desk, run_id, lambda run: run.checked_at > now)


async def test_a_batch_fills_each_free_place_in_order(desk, tenant):
    for name in "ABCDE":
        gated_chain(tenant, name, fails="no memory" if name == "B" else None)
    a, b, c, d, e = [run.id for run in await desk.jobs.submit([chain_job(name) for name in "ABCDE"], cap=2)]
    await watched(desk, a)
    await watched(desk, b)
    assert len(tenant.starts) == 2
    await desk.runs.outcome(await desk.runs.command(c, "kill"))
    tenant.open_gate("B")
    await watched(desk, d)
    assert (await desk.runs.get(e)).held
    tenant.open_gate("A")
    await watched(desk, e)
    assert [start.name for start in tenant.starts[2:]] == ["D", "E"]
    assert (await desk.runs.get(c)).status is RunStatus.KILLED


async def test_a_failed_run_is_restarted_after_its_delay_and_only_so_often(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="no memory")])
    run = await ended(
        desk, await submit(desk, with_policy(chain_job(), restarts=2, restart_delay_seconds=600))
    )
    for starts in (1, 2):
        restart = await desk.runs.get(run.restarted_as)
        assert restart.not_before - restart.submitted_at == timedelta(seconds=600)
        with pytest.raises(Conflict, match=f"Run {restart.id} restarts it"):
            await desk.runs.command(run.id, "retry")
        assert len(tenant.starts) == starts
        desk.clock.jump(seconds=600)
        run = await ended(desk, restart.id)
        assert f"Queued to restart run {restart.id - 1}" in await activity(desk, run.id)
    assert (run.restart, run.restarted_as, len(tenant.starts)) == (2, None, 3)
    assert "retry" in run.offers


async def test_a_waiting_restart_can_be_withdrawn(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="no memory")])
    failed = await ended(desk, await submit(desk, with_policy(chain_job(), restarts=2)))
    await desk.runs.command(failed.restarted_as, "kill")
    run = await ended(desk, failed.restarted_as)
    assert (run.status, run.restarted_as, len(tenant.starts)) == (RunStatus.KILLED, None, 1)


@pytest.mark.parametrize("how", ["conflict", "locked"])
async def test_already_running_is_not_restarted(desk, tenant, how):
    tenant.quirks.already_running = how
    gated_chain(tenant)
    log_id = tenant.start_chain("S", "TC")
    run = await ended(desk, await submit(desk, with_policy(chain_job(), restarts=1)))
    assert (run.failure.attach_to, run.restarted_as) == (str(log_id), None)


@pytest.mark.parametrize("reply", ["error", "terminate"])
async def test_an_operators_verdict_is_not_restarted(desk, tenant, reply):
    message = await failing_flow(desk, tenant, with_policy(flow_job(), restarts=1))
    await desk.messages.reply(message.id, reply)
    run = await ended(desk, message.run_id)
    assert (run.status, run.restarted_as) == (RunStatus.ERROR, None)


async def test_a_run_that_was_cancelled_and_retried_is_not_restarted(idle_desk, tenant):
    desk = idle_desk
    gated_chain(tenant, fails="no memory")
    async with desk.driving():
        run = await watched(desk, await submit(desk, with_policy(chain_job(), restarts=1)))
        await desk.runs.command(run.id, "kill")
        await ended(desk, run.id)
        await desk.runs.outcome(await desk.runs.command(run.id, "retry"))
    tenant.open_gate("TC")
    async with desk.driving():
        assert (await ended(desk, run.id)).status is RunStatus.ERROR
    assert await desk.runs.matching(RunQuery()) == [run.id]


async def test_an_overdue_run_alerts_once_and_carries_on(idle_desk, tenant):
    desk = idle_desk
    gated_chain(tenant)
    async with desk.driving():
        run = await watched(desk, await submit(desk, with_policy(chain_job(), overdue_seconds=3600)))
        assert not run.overdue
        desk.clock.jump(hours=2)
        await run_when(desk, run.id, lambda run: run.overdue)
    async with desk.driving():
        assert (await polled_again(desk, run.id)).status is RunStatus.RUNNING
    assert (await overdue_alerts(desk), tenant.actions) == (1, [])


async def test_a_run_that_ended_in_time_while_sap_was_out_of_reach_is_not_left_overdue(desk, tenant, sim):
    gated_chain(tenant)
    run = await watched(desk, await submit(desk, with_policy(chain_job(), overdue_seconds=3600)))
    sim.stop()
    tenant.open_gate("TC")
    desk.clock.jump(hours=8)
    await run_when(desk, run.id, lambda run: run.overdue)
    sim.start()
    assert not (await ended(desk, run.id)).overdue


async def test_a_retry_on_the_next_day_is_neither_overdue_nor_a_gap(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="no memory", failing_attempts=1), Task("W", gate="later")])
    run = await ended(desk, await submit(desk, with_policy(chain_job(), overdue_seconds=3600)))
    desk.clock.jump(hours=24)
    await desk.runs.outcome(await desk.runs.command(run.id, "retry"))
    assert not (await polled_again(desk, run.id)).overdue
    assert await overdue_alerts(desk) == 0
    assert "Not watched" not in await activity(desk, run.id)
