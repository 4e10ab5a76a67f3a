import pytest

from dsdesk.engine import fault_points
from dsdesk.model.errors import Conflict, ProfileError
from dsdesk.model.message import MessageStatus
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import Task
from tests.engine.scenes import (
    actions,
    activity,
    gated_chain,
    lose_start,
    message_of,
    question_in_time,
    run_in_time,
    watched,
    with_policy,
)
from tests.support import chain_job, ended, run_when, submit

pytestmark = pytest.mark.usefixtures("connection")


@pytest.fixture(autouse=True)
def _chain(tenant):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["YEAR"])


async def inferred_run(desk, sim, job=None):
    sim.inject("drop", method="POST", path="/run/", after_effect=True)
    return await watched(desk, await submit(desk, job or chain_job()))


@pytest.mark.parametrize("fault", ["drop", "html", "garbage", "status"])
async def test_the_one_new_run_is_adopted_as_inferred(desk, tenant, sim, fault):
    tenant.start_chain("S", "TC")
    sim.inject(fault, method="POST", path="/run/", after_effect=True)
    run = await ended(desk, await submit(desk, chain_job()))
    assert (run.status, run.inferred, run.last_message_id) == (RunStatus.COMPLETED, True, None)
    assert [str(start.log_id) for start in tenant.starts] == [run.log_id]
    assert "inferred from the history" in await activity(desk, run.id)


@pytest.mark.parametrize("status", [401, 429])
async def test_a_start_that_certainly_did_not_arrive_is_repeated(desk, tenant, sim, status):
    sim.inject("status", method="POST", path="/run/", status=status, seconds=0, times=3)
    run = await ended(desk, await submit(desk, chain_job()))
    assert (run.status, run.inferred, len(tenant.starts)) == (RunStatus.COMPLETED, False, 1)


async def test_without_a_new_run_the_operator_may_start_again(desk, tenant, sim):
    message = await question_in_time(desk, await lose_start(desk, sim))
    assert [choice.key for choice in message.question.replies] == ["start-again", "error"]
    assert tenant.starts == []
    await desk.messages.reply(message.id, "start-again")
    run = await ended(desk, message.run_id)
    assert (run.status, run.inferred, len(tenant.starts)) == (RunStatus.COMPLETED, False, 1)


async def test_finishing_in_error_starts_and_restarts_nothing_and_works_offline(desk, tenant, sim):
    message = await question_in_time(desk, await lose_start(desk, sim, with_policy(chain_job(), restarts=2)))
    sim.stop()
    await desk.messages.reply(message.id, "error")
    run = await ended(desk, message.run_id)
    assert (run.status, run.restarted_as, tenant.starts) == (RunStatus.ERROR, None, [])
    assert "It is not known whether SAP started TC" in run.failure.cause


async def test_of_two_new_runs_the_operator_picks_one(idle_desk, tenant, sim):
    desk = idle_desk
    async with desk.driving():
        run_id = await lose_start(desk, sim)
    log_ids = [str(tenant.start_chain("S", "TC")) for _ in range(2)]
    async with desk.driving():
        message = await message_of(desk, run_id)
        assert sorted(item.name for item in message.question.items) == log_ids
        await desk.messages.reply(message.id, "attach", log_ids[:1])
        run = await ended(desk, run_id)
    assert (run.status, run.log_id, tenant.starts) == (RunStatus.COMPLETED, log_ids[0], [])


async def test_a_run_that_shows_up_late_withdraws_the_question(desk, tenant, sim):
    message = await question_in_time(desk, await lose_start(desk, sim))
    log_id = tenant.start_chain("S", "TC")
    assert (await ended(desk, message.run_id)).log_id == str(log_id)
    assert (await desk.messages.get(message.id))[0].status is MessageStatus.WITHDRAWN


async def test_start_again_rereads_the_history_first(idle_desk, tenant, sim):
    desk = idle_desk
    async with desk.driving():
        message = await question_in_time(desk, await lose_start(desk, sim))
    command = await desk.messages.reply(message.id, "start-again")
    tenant.start_chain("S", "TC")
    async with desk.driving():
        with pytest.raises(Conflict, match="A new run has appeared"):
            await desk.runs.outcome(command)
        await ended(desk, message.run_id)
    assert tenant.starts == []


async def test_a_reply_that_met_a_full_disk_is_not_applied_to_the_run_that_it_found(
    idle_desk, tenant, sim, monkeypatch
):
    desk, failures = idle_desk, [ProfileError("The disk is full.")]
    gated_chain(tenant)
    async with desk.driving():
        message = await question_in_time(desk, await lose_start(desk, sim))
    command = await desk.messages.reply(message.id, "start-again")
    log_id = tenant.start_chain("S", "TC")

    def fail_one_commit(point):
        if point is fault_points.FaultPoint.BEFORE_COMMIT and failures:
            raise failures.pop()

    monkeypatch.setattr(fault_points, "observers", [fail_one_commit])
    async with desk.driving():
        with pytest.raises(Conflict, match="no longer applies"):
            await desk.runs.outcome(command)
    assert ((await desk.runs.get(message.run_id)).log_id, tenant.starts, actions(tenant)) == (
        str(log_id),
        [],
        [],
    )


async def test_start_again_is_refused_when_a_run_appeared_after_the_message_was_read(idle_desk, tenant, sim):
    desk = idle_desk
    async with desk.driving():
        as_read = await question_in_time(desk, await lose_start(desk, sim))
    for _ in range(2):
        tenant.start_chain("S", "TC")
    await desk.fresh.runs()
    async with desk.driving():
        command = await desk.messages.reply(as_read.id, "start-again", seen=as_read.question)
        with pytest.raises(Conflict, match="A new run has appeared"):
            await desk.runs.outcome(command)
    assert tenant.starts == []
    assert (await desk.messages.get(as_read.id))[0].status is MessageStatus.OPEN


async def test_two_unsure_runs_of_one_chain_do_not_take_each_others_start(idle_desk, tenant, sim):
    desk = idle_desk
    async with desk.driving():
        run_ids = [await lose_start(desk, sim, chain_job(inputParameters={"YEAR": year})) for year in "12"]
    log_id = str(tenant.start_chain("S", "TC"))
    async with desk.driving():
        messages = [await question_in_time(desk, run_id) for run_id in run_ids]
    await desk.fresh.runs()
    commands = [await desk.messages.reply(message.id, "attach", [log_id]) for message in messages]
    async with desk.driving():
        refusals = []
        for command in commands:
            try:
                await desk.runs.outcome(command)
            except Conflict as refusal:
                refusals.append(str(refusal))
    assert ["belongs to another run" in refusal for refusal in refusals] == [True]
    assert {run.log_id for run in await desk.runs.get_many(run_ids)} == {log_id, None}


async def test_stopping_an_inferred_run_needs_confirmation(desk, tenant, sim):
    gated_chain(tenant)
    run = await inferred_run(desk, sim)
    with pytest.raises(Conflict, match="must be confirmed"):
        await desk.runs.outcome(await desk.runs.command(run.id, "kill"))
    assert actions(tenant) == []
    await desk.runs.command(run.id, "kill", confirmed=True)
    assert ((await ended(desk, run.id)).status, actions(tenant)) == (RunStatus.KILLED, ["cancel"])


async def test_an_inferred_run_that_fails_is_not_restarted(desk, tenant, sim):
    tenant.add_chain("S", "TC", [Task("V", fails="no memory")])
    run = await ended(desk, (await inferred_run(desk, sim, with_policy(chain_job(), restarts=1))).id)
    assert (run.status, run.restarted_as) == (RunStatus.ERROR, None)


async def test_a_start_that_cannot_be_delivered_ends_as_not_started(desk, tenant, sim):
    sim.stop()
    run = await run_in_time(desk, await submit(desk, chain_job()), lambda run: run.status.is_final, 1)
    assert (run.status, tenant.starts) == (RunStatus.ERROR, [])
    assert "Nothing was started." in run.failure.cause


async def test_one_bad_answer_after_a_long_wait_for_the_rate_limit_does_not_end_a_run(idle_desk, sim):
    desk = idle_desk
    sim.inject("status", path="/api/", status=429, seconds=0, times=None)
    async with desk.driving():
        run_id = await submit(desk, chain_job())
        await run_when(desk, run_id, lambda run: run.trouble and len(sim.requests) > 5)
    desk.clock.jump(seconds=60)
    sim.clear_faults()
    sim.inject("status", path="/api/", status=503)
    async with desk.driving():
        assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
