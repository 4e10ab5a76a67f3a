"""Not knowing is not failing: a lost network, a sleep, a restart."""

import time

import pytest

from dsdesk.desk.desk import open_desk
from dsdesk.engine.clock import Clock
from dsdesk.model.errors import Conflict
from dsdesk.model.message import MessageStatus
from dsdesk.model.run import RunStatus
from dsdesk.store.profile import Profile
from tests.engine.scenes import actions, activity, as_time_passes, failing_flow, gated_chain, watched
from tests.support import ShiftedClock, chain_job, draft_for, ended, run_when, submit, until


class SleepingClock(ShiftedClock):
    """As on a laptop: the time of day jumps, and timers do not."""

    # The young runs that are between two polls. Chores rest for longer.
    resting = 0

    async def sleep(self, seconds, unless):
        self.resting += seconds <= 0.5
        try:
            await Clock.sleep(self, seconds, unless)
        finally:
            self.resting -= seconds <= 0.5


async def test_a_run_outlasts_a_day_without_a_network(desk, connection, tenant, sim):
    gated_chain(tenant)
    run = await watched(desk, await submit(desk, chain_job()))
    sim.stop()
    offline = await run_when(desk, run.id, lambda run: run.trouble)
    desk.clock.jump(hours=24)
    tenant.open_gate("TC")
    assert offline.status is RunStatus.RUNNING
    sim.start()
    run = await ended(desk, run.id)
    assert (run.status, run.trouble, len(tenant.starts)) == (RunStatus.COMPLETED, None, 1)
    assert "Not watched for" in await activity(desk, run.id)


@pytest.mark.parametrize(
    ("kind", "status"), [("status", 401), ("status", 403), ("status", 429), ("status", 503), ("html", 0)]
)
async def test_hours_of_bad_answers_do_not_end_a_run(desk, connection, tenant, sim, kind, status):
    gated_chain(tenant)
    run = await watched(desk, await submit(desk, chain_job()))
    sim.inject(kind, path="/api/", status=status, seconds=0, times=None)
    stale = await run_when(desk, run.id, lambda run: run.trouble)
    desk.clock.jump(hours=8)
    asked = len(sim.requests)
    await until(lambda: len(sim.requests) > asked + 3)
    run = await desk.runs.get(run.id)
    assert (run.status, run.checked_at) == (RunStatus.RUNNING, stale.checked_at)
    sim.clear_faults()
    tenant.open_gate("TC")
    assert (await ended(desk, run.id)).status is RunStatus.COMPLETED


async def test_after_eight_hours_asleep_the_gap_is_shown_and_missed_polls_are_not_made_up(home, tenant, sim):
    names = [f"TC{number}" for number in range(8)]
    for name in names:
        gated_chain(tenant, name)
    async with open_desk(Profile(home), clock=SleepingClock()) as desk, desk.driving():
        await desk.connections.save(draft_for(sim), {})
        runs = [await watched(desk, await submit(desk, chain_job(name))) for name in names]
        # A poll that is under way would be counted as one after waking.
        await until(lambda: desk.clock.resting == len(names))
        with tenant.at_present():
            woke = time.time()
            desk.clock.jump(hours=8)
            for name in names:
                tenant.open_gate(name)
        for run in runs:
            assert (await ended(desk, run.id)).status is RunStatus.COMPLETED
            assert (await activity(desk, run.id)).count("Not watched for 8h 00m") == 1
    polls = [request.path.rpartition("/")[2] for request in sim.requests if request.time >= woke]
    assert all(polls.count(run.log_id) <= 1 for run in runs)


async def test_an_open_message_comes_back_as_it_was(home, tenant, sim):
    async with open_desk(Profile(home)) as desk, desk.driving():
        await desk.connections.save(draft_for(sim), {})
        message = await failing_flow(desk, tenant)
    async with open_desk(Profile(home)) as desk, desk.driving():
        reopened = desk.clock.now()
        await run_when(desk, message.run_id, lambda run: run.checked_at > reopened)
        assert [found for found, _run in await desk.messages.listed(history=10)] == [message]
        await desk.runs.outcome(await desk.messages.reply(message.id, "restart"))
    assert actions(tenant) == ["A", "B"]


async def test_a_message_grows_with_its_cause_and_is_withdrawn_with_it(desk, connection, tenant):
    message = await failing_flow(desk, tenant)
    tenant.fail_objects("S", "RF", "C")
    await run_when(desk, message.run_id, lambda run: run.progress.text == "3 of 3 objects failed")
    ((grown, _run),) = await desk.messages.listed(history=10)
    assert (grown.id, len(grown.question.items)) == (message.id, 3)
    tenant.finish_flow("S", "RF", "FAILED")
    await ended(desk, message.run_id)
    assert (await desk.messages.get(message.id))[0].status is MessageStatus.WITHDRAWN


async def test_a_cancel_whose_answer_was_lost_is_not_reported_as_certainly_undone(
    desk, connection, tenant, sim
):
    gated_chain(tenant)
    run = await watched(desk, await submit(desk, chain_job()))
    sim.inject("hang", path="/cancel/", after_effect=True)
    command = await desk.runs.command(run.id, "kill")
    await until(lambda: tenant.actions)
    sim.stop()

    async def is_given_up():
        return "not carried out" in await activity(desk, run.id)

    await as_time_passes(desk, is_given_up)
    with pytest.raises(Conflict, match="may have taken effect"):
        await desk.runs.outcome(command)
    sim.start()
    assert (await ended(desk, run.id)).status is RunStatus.KILLED


async def test_looking_at_runs_starts_nothing(idle_desk, connection, tenant, sim):
    gated_chain(tenant)
    run_id = await submit(idle_desk, chain_job())
    await idle_desk.fresh.runs()
    assert ((await idle_desk.runs.get(run_id)).status, sim.requests) == (RunStatus.QUEUED, [])
