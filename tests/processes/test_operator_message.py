import pytest

from dsdesk.model.alert import AlertKind
from dsdesk.model.errors import Conflict
from dsdesk.model.message import MessageStatus, by_cause
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import READABLE_STATUS_SHAPES, FlowObject
from tests.processes.steps import actions, log_text, message_with, polled, reply, started
from tests.support import ended, flow_job, submit


@pytest.fixture
async def message(desk, tenant, connection):
    failing = [FlowObject(name, fails_after=0, error="Table is locked") for name in "AB"]
    tenant.add_flow("S", "RF", [*failing, FlowObject("C")])
    await submit(desk, flow_job())
    return await message_with(desk, 2)


async def stored(desk, message):
    await polled(desk, message.run_id)
    return (await desk.messages.get(message.id))[0]


async def test_the_message_offers_exactly_four_replies_and_joins_the_remote_id(desk, tenant, message):
    replies = message.question.replies
    assert sorted(choice.label for choice in replies) == [
        "Complete Job",
        "Finish Job in Error",
        "Restart Failed Replications",
        "Terminate Replication Flow",
    ]
    assert all(choice.consequence for choice in replies)
    run = await desk.runs.get(message.run_id)
    assert (run.status, run.remote_id) == (
        RunStatus.RUNNING,
        f"{run.id}:{tenant.starts[0].log_id}:{message.id}",
    )


@pytest.mark.parametrize(
    ("key", "status", "flow", "sent"),
    [
        ("complete", RunStatus.COMPLETED, "ACTIVE", []),
        ("error", RunStatus.ERROR, "ACTIVE", []),
        ("terminate", RunStatus.ERROR, "STOPPED", ["stop"]),
    ],
)
async def test_three_replies_end_the_job(desk, tenant, message, key, status, flow, sent):
    await reply(desk, message, key)
    run = await ended(desk, message.run_id)
    assert (run.status, tenant.flow_state("S", "RF"), actions(tenant)) == (status, flow, sent)
    assert (await desk.messages.get(message.id))[0].status is MessageStatus.ANSWERED
    assert await desk.messages.listed() == []
    assert "Object A failed: Table is locked" in await log_text(desk, run.id)


async def test_complete_job_works_without_a_network(desk, sim, message):
    sim.stop()
    await reply(desk, message, "complete")
    assert (await ended(desk, message.run_id)).status is RunStatus.COMPLETED


async def test_restart_takes_the_ticked_objects_and_does_not_ask_again_about_the_rest(desk, tenant, message):
    await reply(desk, message, "restart", ["B"])
    run = await polled(desk, message.run_id, 3)
    assert (run.status, run.progress.text) == (RunStatus.RUNNING, "1 of 3 objects failed")
    assert (actions(tenant), await desk.messages.listed()) == (["restart-object B"], [])


async def test_an_object_that_a_colleague_has_restarted_is_not_reloaded(desk, tenant, message):
    tenant.set_object_state("S", "RF", "A", "DELTA_RUNNING")
    await desk.runs.outcome(await desk.messages.reply(message.id, "restart", seen=message.question))
    assert actions(tenant) == ["restart-object B"]


@pytest.mark.parametrize("stale_reads", [0, 3])
async def test_only_a_new_failure_after_a_restart_makes_a_new_message(desk, tenant, message, stale_reads):
    tenant.quirks.stale_reads_after_restart = stale_reads
    await reply(desk, message, "restart")
    await polled(desk, message.run_id, stale_reads + 2)
    assert len(await desk.messages.listed(history=9)) == 1
    tenant.fail_objects("S", "RF", ["A"], "Table is locked")
    second = await message_with(desk, 1)
    assert second.id != message.id
    assert (await desk.runs.get(message.run_id)).remote_id.endswith(f":{second.id}")


async def test_a_restart_that_was_lost_is_asked_about_and_never_resent(desk, sim, tenant, clock, message):
    sim.inject("drop", path="/A/restart-object")
    await reply(desk, message, "restart")
    clock.jump(minutes=1)
    assert (await message_with(desk, 1)).question.items[0].name == "A"
    assert actions(tenant) == ["restart-object B"]


@pytest.mark.parametrize(("key", "path"), [("restart", "/B/restart-object"), ("terminate", "/stop")])
async def test_a_reply_that_sap_refuses_leaves_the_message_open(desk, sim, tenant, message, key, path):
    sim.inject("status", path=path, status=409, body={"message": "Maintenance is under way"})
    with pytest.raises(Conflict, match="Maintenance is under way"):
        await reply(desk, message, key)
    again = await stored(desk, message)
    assert (again.status, "Maintenance is under way" in again.refusal) == (MessageStatus.OPEN, True)
    await reply(desk, again, key)
    assert actions(tenant) == (["stop"] if key == "terminate" else ["restart-object A", "restart-object B"])


async def test_a_restart_that_breaks_off_says_how_far_it_came_and_keeps_what_was_held_back(
    desk, sim, tenant, message
):
    tenant.fail_objects("S", "RF", ["C"], "Table is locked")
    message = await message_with(desk, 3)
    await desk.messages.defer(message.id)
    await desk.channels.for_the_desktop(tuple(AlertKind))
    sim.inject("status", path="/B/restart-object", status=409, body={"message": "Busy"})
    with pytest.raises(Conflict, match="1 of 2 objects had been restarted by then: A"):
        await reply(desk, message, "restart", ["A", "B"])
    again = await stored(desk, message)
    assert ([item.name for item in again.question.items], again.remind_at) == (["B"], None)
    (alert,) = await desk.channels.for_the_desktop(tuple(AlertKind))
    assert alert.title.startswith("Reply not carried out")


async def test_the_message_is_withdrawn_when_the_objects_recover(desk, tenant, message):
    for name in "AB":
        tenant.set_object_state("S", "RF", name, "DELTA_RUNNING")
    assert (await stored(desk, message)).status is MessageStatus.WITHDRAWN


async def test_the_message_stays_while_the_status_cannot_be_read(desk, tenant, message):
    tenant.quirks.status_shape = "unreadable"
    assert (await stored(desk, message)).status is MessageStatus.OPEN
    with pytest.raises(Conflict, match="nothing was restarted"):
        await reply(desk, message, "restart")


async def test_failures_that_sap_reports_without_names_still_make_a_message(desk, sim, tenant, connection):
    tenant.add_flow("S", "RF", [FlowObject("A")])
    sim.inject("status", path="/status$", status=200, body={"status": "Active (Failed Objects)"}, times=None)
    await submit(desk, flow_job())
    assert "which objects failed" in (await message_with(desk, 0)).question.summary


@pytest.mark.parametrize("shape", READABLE_STATUS_SHAPES)
async def test_sixty_failures_make_one_message_grouped_by_cause(desk, tenant, connection, shape):
    tenant.quirks.status_shape = shape
    names = [f"T{n:03}" for n in range(500)]
    tenant.add_flow("S", "RF", map(FlowObject, names))
    await started(desk, flow_job())
    tenant.fail_objects("S", "RF", names[:5], "No authorization")
    first = await message_with(desk, 5)
    tenant.fail_objects("S", "RF", names[5:60], "Error 616: rejected")
    message = await message_with(desk, 60)
    groups = by_cause(message.question.items)
    assert (message.id, [len(group) for group in groups.values()]) == (first.id, [55, 5])
    assert "Error 616" in next(iter(groups))
    assert "440 objects are healthy" in message.question.summary


async def test_further_messages_queue_behind_an_open_one(desk, tenant, message):
    tenant.add_flow("S", "RF2", [FlowObject("Z", fails_after=0)])
    await submit(desk, flow_job("RF2"))
    second = await message_with(desk, 1)
    assert [each.id for each, _ in await desk.messages.listed()] == [message.id, second.id]
