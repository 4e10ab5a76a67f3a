import json
from datetime import timedelta

import pytest

from dsdesk.desk.desk import open_desk
from dsdesk.desk.exports import exported
from dsdesk.desk.handover import handover
from dsdesk.model.alert import AlertKind
from dsdesk.model.deadline import Deadline, suggested
from dsdesk.model.errors import Conflict, DeskError
from dsdesk.model.maintenance import Flow
from dsdesk.model.message import RETRY
from dsdesk.model.run import RunQuery
from dsdesk.model.watch import Limits
from dsdesk.simulator.datasphere import FlowObject, Task
from tests.desk.estate import HOUR, row_when, rows_of, run_nightly, tenant_with_a_past
from tests.support import chain_job, draft_for, ended, flow_job, run_when, submit, until

CHAIN, FLOW = ("task-chain", "TC"), ("replication-flow", "RF")


@pytest.fixture
def tenant(clock):
    return tenant_with_a_past(clock)


def present(tenant):
    tenant.clock.ago = 0


async def alerts_of(desk):
    await desk.overview.raise_alerts()
    return [alert.title for alert in await desk.channels.for_the_desktop(tuple(AlertKind))]


async def test_scheduled_runs_appear_with_tasks_and_logs_and_nothing_is_changed(
    desk, connection, tenant, sim
):
    run_nightly(tenant, "TC", hours_ago=0)
    present(tenant)
    await desk.watches.add(connection, "s", [CHAIN])
    row = await row_when(desk, "TC", "ok")
    assert [mark.status for mark in row.strip] == ["completed"] * 8
    assert (row.run.elsewhere, row.run.unread) == (True, True)
    assert not [request for request in sim.requests if request.path.rstrip("0123456789") != request.path]
    await desk.fresh.runs(row.run.id)
    assert [task.name for task in (await desk.runs.detail(row.run.id)).tasks] == ["V"]
    assert b"== TC" in (await desk.runs.log(row.run.id)).content
    assert {request.method for request in sim.requests if "oauth" not in request.path} == {"GET"}
    assert await alerts_of(desk) == []


async def test_a_failure_names_the_deepest_task_alerts_once_and_clears_on_retry(
    desk, connection, tenant, clock
):
    run_nightly(tenant, "TC", hours_ago=2)
    present(tenant)
    tenant.add_chain("S", "INNER", [Task("V_Deep", fails="no memory", failing_attempts=1)])
    tenant.add_chain("S", "TC", [Task("V"), Task("INNER", chain=True)])
    tenant.start_chain("S", "TC")
    await desk.watches.add(connection, "S", [])
    row = await row_when(desk, "TC", "failed", lambda row: not row.run.unread)
    assert row.finding.reason == "Task V_Deep failed: no memory"
    await desk.overview.acknowledge(row, "told the owner")
    row = await row_when(desk, "TC", "failed")
    assert (row.acknowledgement.note, row.needs_attention) == ("told the owner", False)
    assert await alerts_of(desk) == ["TC ended in error"]
    clock.jump(hours=5)
    await desk.runs.outcome(await desk.runs.command(row.run.id, RETRY))
    assert (await row_when(desk, "TC", "ok")).acknowledgement is None
    assert await alerts_of(desk) == ["TC completed"]
    await row_when(desk, "INNER", "ok")
    assert "Task V_Deep failed" in (await handover(desk)).sections["Failed, and retried"][0][1]
    assert len(await desk.runs.matching(RunQuery(search="TC"))) == 9


async def test_a_colleagues_retry_clears_the_failure(desk, connection, tenant, clock):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V", 1, fails="no", failing_attempts=1), Task("W", gate="go")])
    tenant.start_chain("S", "TC")
    clock.jump(seconds=5)
    await desk.watches.add(connection, "S", [CHAIN])
    failed = await row_when(desk, "TC", "failed", lambda row: not row.run.unread)
    with tenant.at_present():
        tenant.chains.retry("S", "TC")
    clock.jump(seconds=5)
    await row_when(desk, "TC", "running")
    tenant.open_gate("go")
    assert (await row_when(desk, "TC", "ok")).run.id == failed.run.id


async def test_an_end_while_dsdesk_was_closed_is_told_exactly_once(idle_desk, connection, tenant, clock):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V", 60)])
    await idle_desk.watches.add(connection, "S", [CHAIN])
    await row_when(idle_desk, "TC", "unknown", lambda row: row.checked_at)
    tenant.start_chain("S", "TC")
    told = []
    for verdict in ("running", "ok", "ok"):
        async with open_desk(idle_desk.profile, clock=clock) as again:
            await row_when(again, "TC", verdict)
            told += await alerts_of(again)
        clock.jump(minutes=2)
    assert told == ["TC completed"]


async def test_late_is_judged_by_the_median_and_not_by_one_bad_night(desk, connection, tenant, clock):
    run_nightly(tenant, "TC", hours_ago=0, nights=[9], minutes=600)
    run_nightly(tenant, "TC", hours_ago=0)
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    tenant.start_chain("S", "TC")
    clock.jump(minutes=14)
    await desk.watches.add(connection, "S", [CHAIN])
    await row_when(desk, "TC", "running", lambda row: row.run.checked_at)
    clock.jump(minutes=16)
    assert "3.0 times the usual 10m" in (await row_when(desk, "TC", "late")).finding.reason
    clock.jump(minutes=1)
    tenant.open_gate("go")
    await row_when(desk, "TC", "late", lambda row: row.run.status == "completed")
    assert sorted(await alerts_of(desk)) == ["TC completed", "TC is late"]


async def test_a_run_that_does_not_appear_is_missed_until_one_does(desk, connection, tenant):
    run_nightly(tenant, "TC", hours_ago=3)
    present(tenant)
    await desk.watches.add(connection, "S", [CHAIN])
    watch = (await row_when(desk, "TC", "ok")).watch
    deadline = suggested(watch.starts, desk.settings.zone)
    assert (
        timedelta(minutes=29)
        <= deadline.latest(desk.clock.now(), desk.settings.zone) - watch.starts[0] - timedelta(days=1)
        <= timedelta(minutes=106)
    )
    await desk.watches.set_limits(watch, Limits(deadline))
    await row_when(desk, "TC", "missed")
    assert await alerts_of(desk) + await alerts_of(desk) == ["TC did not run"]
    tenant.start_chain("S", "TC")
    await row_when(desk, "TC", "running")


async def test_being_offline_makes_nothing_missed_or_failed(desk, connection, tenant, sim, clock):
    run_nightly(tenant, "TC", hours_ago=1, nights=range(4, -1, -1))
    present(tenant)
    (watch,) = await desk.watches.add(connection, "S", [CHAIN])
    await desk.watches.set_limits(
        watch, Limits(Deadline((clock.now() - timedelta(minutes=30)).astimezone(desk.settings.zone).time()))
    )
    await row_when(desk, "TC", "ok")
    sim.stop()
    clock.jump(hours=30)
    await desk.fresh.overview(20)
    (status,) = await desk.connections.statuses()
    assert (status.reach, (await rows_of(desk))["TC"].finding.verdict) == ("offline", "ok")
    sim.start()
    clock.jump(minutes=1)
    await row_when(desk, "TC", "missed")
    assert (await desk.connections.statuses())[0].trouble == ""


async def test_only_an_object_without_transfers_is_stale_and_a_transfer_clears_it(
    desk, connection, tenant, clock
):
    present(tenant)
    tenant.add_flow("S", "RF", [FlowObject("BILLING", retrying_after=1), FlowObject("FINE")])
    tenant.start_flow("S", "RF")
    (watch,) = await desk.watches.add(connection, "S", [FLOW])
    clock.jump(hours=1)
    await row_when(desk, "RF", "running")
    assert await alerts_of(desk) == []
    clock.jump(hours=8, seconds=2)
    row = await row_when(desk, "RF", "stale")
    assert row.finding.reason == "BILLING has had no transfer for 9h 00m (limit 4h 00m)."
    assert row.matches("fine")
    assert await alerts_of(desk) == ["RF is stale"]
    await desk.watches.set_limits(watch, Limits(object_seconds={"BILLING": 10 * HOUR}))
    await row_when(desk, "RF", "running")
    await desk.watches.set_limits(watch, Limits())
    assert await alerts_of(desk) == []
    tenant.set_object_state("S", "RF", "BILLING", "DELTA_RUNNING")
    clock.jump(minutes=5)
    await row_when(desk, "RF", "running")


async def test_each_further_stale_object_alerts_even_beside_a_failed_one(desk, connection, tenant, clock):
    present(tenant)
    objects = [FlowObject("A", retrying_after=1), FlowObject("B", retrying_after=HOUR), FlowObject("C")]
    tenant.add_flow("S", "RF", objects)
    tenant.start_flow("S", "RF")
    await desk.watches.add(connection, "S", [FLOW])
    clock.jump(hours=4.5)
    await desk.overview.acknowledge(await row_when(desk, "RF", "stale"))
    tenant.fail_objects("S", "RF", ["C"], "Locked")
    await row_when(desk, "RF", "failed")
    await alerts_of(desk)
    clock.jump(hours=1)
    await row_when(desk, "RF", "failed", lambda row: "Also B" in row.finding.reason)
    assert await alerts_of(desk) == ["RF is stale"]


async def test_a_pause_becomes_stale_unless_a_maintenance_set_holds_it(desk, connection, tenant, clock):
    present(tenant)
    for name in ("RF", "RF_HELD"):
        tenant.add_flow("S", name, [FlowObject("A")])
        tenant.start_flow("S", name, "colleague")
    await desk.watches.add(connection, "S", [])
    clock.jump(hours=1)
    await row_when(desk, "RF_HELD", "running")
    tenant.control_flow("S", "RF", "pause")
    await desk.maintenance.pause("Patch", [Flow(connection.id, "S", "RF_HELD")], "")
    clock.jump(hours=8)
    assert (await row_when(desk, "RF", "stale")).finding.reason.startswith("The flow is paused.")
    await row_when(desk, "RF_HELD", "running", lambda row: row.finding.reason == "Paused for maintenance.")


async def test_a_space_takes_its_suggested_deadlines_at_once(desk, connection, tenant):
    run_nightly(tenant, "TC", hours_ago=2)
    present(tenant)
    space = await desk.watches.add(connection, "S", [])
    await row_when(desk, "TC", "ok")
    (changed,) = await desk.watches.use_suggestions(space, desk.settings.zone)
    assert (changed.name, bool(changed.limits.deadline)) == ("TC", True)
    assert await desk.watches.use_suggestions(space, desk.settings.zone) == []


@pytest.mark.parametrize(
    ("shape", "verdict", "said"),
    [("minimal", "running", "staleness cannot be checked"), ("unreadable", "unknown", "cannot be read")],
)
async def test_what_sap_does_not_tell_is_said(desk, connection, tenant, shape, verdict, said):
    present(tenant)
    tenant.quirks.status_shape = shape
    tenant.add_flow("S", "RF", [FlowObject("A")])
    tenant.start_flow("S", "RF")
    await desk.watches.add(connection, "S", [FLOW])
    await row_when(desk, "RF", verdict, lambda row: said in row.finding.reason)


async def test_a_watched_flow_asks_once_and_stays_watched_after_the_reply(desk, connection, tenant, clock):
    present(tenant)
    tenant.add_flow("S", "RF", [FlowObject("A", fails_after=0), FlowObject("B")])
    tenant.start_flow("S", "RF")
    await desk.watches.add(connection, "S", [FLOW])
    ((message, first),) = await until(desk.messages.listed)
    await desk.runs.outcome(await desk.messages.reply(message.id, "complete"))
    await row_when(desk, "RF", "failed", lambda row: row.run.id != first.id)
    assert await desk.messages.listed() == []
    tenant.fail_objects("S", "RF", ["B"])
    clock.jump(minutes=5)
    ((message, _run),) = await until(desk.messages.listed)
    assert [item.name for item in message.question.items] == ["B"]


async def test_our_own_start_is_not_taken_for_a_strangers(desk, connection, tenant, sim):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V")])
    sim.inject("delay", method="POST", path="/run/", after_effect=True, seconds=1)
    run_id = await submit(desk, chain_job())
    await until(lambda: tenant.starts)
    await desk.watches.add(connection, "S", [CHAIN])
    await ended(desk, run_id)
    await row_when(desk, "TC", "ok")
    assert await desk.runs.matching(RunQuery()) == [run_id]


async def test_a_space_gains_new_jobs_and_keeps_out_what_was_unwatched(desk, connection, tenant):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V")])
    tenant.add_chain("S", "DRAFT", [Task("V")], deployed=False)
    tenant.add_flow("S", "RF", [FlowObject("A")])
    tenant.add_space("CLOSED", role=False)
    log_id = tenant.start_flow("S", "RF")
    for space in ("S", "CLOSED"):
        await desk.watches.add(connection, space, [])
    flow = await row_when(desk, "RF", "running")
    assert (
        "has no role in the space CLOSED"
        in (await row_when(desk, "", "unknown", lambda row: row.finding.key)).finding.reason
    )
    await desk.watches.remove([flow.watch])
    await ended(desk, flow.run.id)
    tenant.add_chain("S", "NEW", [Task("V")])
    await row_when(desk, "NEW", "unknown")
    assert set(await rows_of(desk)) == {"", "TC", "NEW"}
    assert tenant.log_status(log_id) == "RUNNING"
    await desk.watches.remove([await desk.watches.find("S/")])
    assert set(await rows_of(desk)) == {""}


async def test_one_jobs_bad_answers_spoil_no_other_row(idle_desk, connection, tenant, sim):
    present(tenant)
    for name in ("BAD", "GOOD"):
        tenant.add_chain("S", name, [Task("V")])
        tenant.start_chain("S", name)
    sim.inject("status", path="objects/BAD", times=None)
    await idle_desk.watches.add(connection, "S", [("task-chain", "BAD"), ("task-chain", "GOOD")])
    await row_when(idle_desk, "GOOD", "ok")
    assert "HTTP 500" in (await rows_of(idle_desk))["BAD"].finding.reason
    assert (await idle_desk.connections.statuses())[0].trouble == ""


async def test_retention_does_not_bring_old_runs_back(desk, connection, tenant):
    run_nightly(tenant, "TC", hours_ago=1)
    present(tenant)
    await desk.watches.add(connection, "S", [CHAIN])
    await row_when(desk, "TC", "ok")
    await desk.settings.change(retention_days=3)
    await desk.settings.delete_expired()
    assert len((await row_when(desk, "TC", "ok")).strip) == 2


async def test_a_watched_connection_cannot_move_and_takes_its_watches_along(idle_desk, connection, sim):
    await idle_desk.watches.add(connection, "S", [CHAIN])
    with pytest.raises(Conflict, match="while jobs on it are watched"):
        await idle_desk.connections.save(draft_for(sim, id=connection.id, url="https://other.example"), {})
    assert "1 watched job" in (await idle_desk.connections.usage(connection)).consequence
    await idle_desk.connections.remove(connection)
    assert await idle_desk.overview.rows() == []


async def test_the_handover_has_causes_replies_notes_and_log_ids_as_text(desk, connection, tenant):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V", fails="<script>x</script>")])
    tenant.add_flow("S", "RF", [FlowObject("A", fails_after=0, error="Locked")])
    log_id = tenant.start_chain("S", "TC")
    await desk.watches.add(connection, "S", [CHAIN])
    await desk.overview.acknowledge(
        await row_when(desk, "TC", "failed", lambda row: not row.run.unread), "owner called"
    )
    flow = await run_when(desk, await submit(desk, flow_job()), lambda run: run.needs_reply)
    await desk.runs.outcome(await desk.messages.reply(flow.last_message_id, "error", note="see the morning"))
    summary = await handover(desk)
    for expected in (
        f"FAILED: TC · Test · S · log ID {log_id}",
        "Task V failed: <script>",
        "Correlation ID",
        "Note: owner called",
        "Locked: A",
        "chose Finish Job in Error",
        "Note: see the morning",
        f"log ID {flow.log_id}",
    ):
        assert expected in summary.text
    page = summary.page.decode()
    assert "&lt;script&gt;" in page
    assert not any(outside in page for outside in ("<script", "src=", "href=", "url("))


async def test_an_export_of_tasks_reads_found_runs_or_says_that_it_cannot(idle_desk, connection, tenant, sim):
    run_nightly(tenant, "TC", hours_ago=0)
    present(tenant)
    await idle_desk.watches.add(connection, "S", [CHAIN])
    run_ids = [mark.run_id for mark in (await row_when(idle_desk, "TC", "ok")).strip]
    sim.stop()
    with pytest.raises(DeskError, match="cannot be read from SAP now"):
        await exported(idle_desk, "tasks", run_ids, "json")
    sim.start()
    assert len(json.loads(await exported(idle_desk, "tasks", run_ids, "json"))) == 8


async def test_a_flow_that_a_colleague_stops_alerts_once(desk, connection, tenant, clock):
    present(tenant)
    tenant.add_flow("S", "RF", [FlowObject("A")])
    tenant.start_flow("S", "RF")
    await desk.watches.add(connection, "S", [FLOW])
    await row_when(desk, "RF", "running")
    tenant.control_flow("S", "RF", "stop")
    for _ in range(2):
        clock.jump(minutes=3)
        await row_when(desk, "RF", "failed")
    assert await alerts_of(desk) == ["RF has failed"]


async def test_a_log_that_sap_never_closes_hides_no_later_run(desk, connection, tenant, clock):
    present(tenant)
    tenant.add_chain("S", "TC", [Task("V")])
    tenant.force_status(tenant.start_chain("S", "TC"), "RUNNING")
    await desk.watches.add(connection, "S", [CHAIN])
    await row_when(desk, "TC", "running")
    clock.jump(minutes=20)
    later = tenant.start_chain("S", "TC")
    clock.jump(minutes=20)
    assert (await row_when(desk, "TC", "ok")).run.log_id == str(later)


async def test_a_row_that_disagrees_with_our_verdict_alerts_no_second_time(desk, connection, tenant, clock):
    tenant.clock.ago = -60
    tenant.quirks.already_running = "locked"
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    tenant.start_chain("S", "TC")
    await ended(desk, await submit(desk, chain_job()))
    tenant.open_gate("go")
    await desk.watches.add(connection, "S", [CHAIN])
    for _ in range(3):
        clock.jump(minutes=2)
        await row_when(desk, "TC", "ok")
    assert await alerts_of(desk) == ["TC ended in error"]
