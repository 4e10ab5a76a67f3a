"""What becomes of each due time."""

import asyncio

import pytest
from msgspec import structs

from dsdesk.desk.connection_use import usage_of
from dsdesk.desk.desk import open_desk
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.model.alert import AlertKind
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.run import Policy, RunQuery, RunStatus
from dsdesk.model.schedule import MAX_SIDE_BY_SIDE, OnMissed, OnOverlap, Target
from dsdesk.model.timetable import Cron, Immediate, Timetable
from dsdesk.simulator.datasphere import Task
from dsdesk.store import alerts, schedules
from tests.desk.timed import EVERY_SECOND, chain_template, outcomes, scheduled, set_clock
from tests.engine.scenes import gated_chain
from tests.support import draft_for, ended, run_when, until

pytestmark = pytest.mark.usefixtures("connection")


@pytest.fixture
def desk(idle_desk):
    """Nothing fires or runs until the test says so."""
    set_clock(idle_desk, "2027-01-05T12:00:00Z")
    return idle_desk


async def look_at(desk, moment):
    set_clock(desk, moment)
    return await desk.schedules.scheduler.fire_what_is_due()


async def finish(desk, run_id):
    async with desk.driving([run_id]):
        return await ended(desk, run_id)


async def told(desk):
    found = await desk.parts.database.write(alerts.claim_unshown)
    return [alert.title for alert in found if alert.kind is AlertKind.SCHEDULE]


async def test_it_fires_when_due_with_dates_from_the_due_time_in_its_own_zone(desk):
    template = await chain_template(desk, inputParameters={"DAY": "${today}", "UPTO": ""})
    with pytest.raises(InvalidInput, match="needs a value for UPTO"):
        await scheduled(desk, template=template)
    values = {"inputParameters": {"UPTO": "${yesterday}"}}
    schedule = await scheduled(desk, "58 23 * * *", template, "America/New_York", values=values)
    assert 1 < await look_at(desk, "2027-01-06T04:57:50Z") <= 10
    assert await outcomes(desk, schedule) == []
    await look_at(desk, "2027-01-06T05:01:00Z")
    run = await desk.runs.get(1)
    assert run.params["inputParameters"] == {"DAY": "2027-01-05", "UPTO": "2027-01-04"}
    assert (run.submitted_by, await told(desk)) == ("Schedule Nightly", [])


async def test_a_month_switched_off_is_one_row_and_one_alert(desk):
    schedule = await scheduled(desk, EVERY_SECOND)
    await look_at(desk, "2027-02-05T12:00:00Z")
    assert await outcomes(desk, schedule) == [("missed", 31 * 86_400 - 1), ("started", 1)]
    await look_at(desk, "2027-02-05T12:00:01Z")
    await look_at(desk, "2027-02-05T12:00:02Z")
    assert (await outcomes(desk, schedule))[2:] == [("skipped", 2)]
    assert await told(desk) == [
        "The schedule Nightly missed 2,678,399 times",
        "The schedule Nightly was skipped",
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [(OnMissed.SKIP, [("missed", 3)]), (OnMissed.RUN_LAST, [("missed", 2), ("started", 1)])],
)
async def test_the_rule_for_missed_times(desk, rule, expected):
    schedule = await scheduled(desk, on_missed=rule)
    for _ in range(2):
        await look_at(desk, "2027-01-08T09:00:00Z")
    assert (await outcomes(desk, schedule), len(await told(desk))) == (expected, 1)


async def test_times_in_a_pause_are_not_missed_but_those_before_it_are(desk):
    schedule = await scheduled(desk, on_missed=OnMissed.RUN_LAST)
    set_clock(desk, "2027-01-06T09:00:00Z")
    await desk.schedules.set_paused(schedule, paused=True)
    await desk.schedules.save(structs.replace(schedule, name="Edited from a stale form"))
    await look_at(desk, "2027-01-08T02:30:00Z")
    set_clock(desk, "2027-01-09T09:00:00Z")
    await desk.schedules.set_paused(schedule, paused=False)
    await look_at(desk, "2027-01-10T02:30:00Z")
    assert await outcomes(desk, schedule) == [("missed", 1), ("started", 1)]


async def test_a_clock_that_is_set_back_repeats_nothing_and_says_so(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    schedule = await scheduled(desk)
    await look_at(desk, "2027-01-09T02:30:00Z")
    await finish(desk, 1)
    await told(desk)
    for moment in ("2027-01-06T02:29:00Z", "2027-01-06T02:30:00Z", "2027-01-08T01:00:00Z"):
        await look_at(desk, moment)
    assert await told(desk) == ["The schedule Nightly is held up"]
    for paused in (True, False):
        await desk.schedules.set_paused(schedule, paused=paused)
    await look_at(desk, "2027-01-08T02:30:00Z")
    await finish(desk, 2)
    await look_at(desk, "2027-01-09T02:30:00Z")
    assert await outcomes(desk, schedule) == [("missed", 3), ("started", 1), ("started", 1)]


async def test_a_pending_restart_counts_as_overlap(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="No")])
    template = await chain_template(desk, policy=Policy(restarts=1, restart_delay_seconds=3600))
    schedule = await scheduled(desk, "* * * * *", template)
    await look_at(desk, "2027-01-05T12:01:00Z")
    assert (await finish(desk, 1)).restarted_as == 2
    await look_at(desk, "2027-01-05T12:02:00Z")
    skipped, started = await desk.schedules.history(schedule)
    assert (skipped.firing.reason, started.run.id) == ("Run 2 was still under way.", 2)
    with pytest.raises(Conflict, match="Run 2"):
        await desk.schedules.run_now(schedule)


async def test_one_time_waits_and_starts_when_the_earlier_run_ends(desk, tenant):
    gated_chain(tenant)
    schedule = await scheduled(desk, "* * * * *", on_overlap=OnOverlap.WAIT)
    for minute in (1, 2, 3, 4):
        await look_at(desk, f"2027-01-05T12:0{minute}:00Z")
    assert await outcomes(desk, schedule) == [("started", 1), ("waiting", 1), ("skipped", 2)]
    tenant.open_gate("TC")
    async with desk.driving():
        await until(lambda: len(tenant.starts) == 2)
    assert await outcomes(desk, schedule) == [("started", 1), ("started", 1), ("skipped", 2)]


@pytest.mark.parametrize("has_ended", [True, False])
async def test_a_run_that_was_last_seen_long_ago_is_looked_at_before_a_time_is_skipped(
    desk, tenant, has_ended
):
    gated_chain(tenant)
    schedule = await scheduled(desk)
    await look_at(desk, "2027-01-06T02:30:00Z")
    async with desk.driving([1]):
        await run_when(desk, 1, lambda run: run.status is RunStatus.RUNNING)
    await look_at(desk, "2027-01-07T02:30:00Z")
    if has_ended:
        tenant.open_gate("TC")
        await finish(desk, 1)
    await look_at(desk, "2027-01-07T02:31:10Z")
    assert (await outcomes(desk, schedule))[1:] == [("started" if has_ended else "skipped", 1)]


async def test_side_by_side_has_a_limit_and_pruning_keeps_live_runs(desk, monkeypatch):
    monkeypatch.setattr(schedules, "KEPT_FIRINGS", 3)
    schedule = await scheduled(desk, "* * * * * * */5", on_overlap=OnOverlap.ALLOW)
    for second in range(0, 60, 5):
        await look_at(desk, f"2027-01-05T12:01:{second:02}Z")
    assert await outcomes(desk, schedule) == [("started", 1)] * MAX_SIDE_BY_SIDE + [("skipped", 2)]


async def test_a_target_that_has_become_invalid_is_recorded_and_alerted_daily(desk):
    template = await chain_template(desk)
    schedule = await scheduled(desk, "0 * * * *", template)
    await desk.templates.save(structs.replace(template, defaults=template.defaults | {"space": ""}))
    assert "Space ID is required" in (await desk.schedules.prospects())[schedule.id].problem
    for moment in ("05T13", "05T14", "06T01"):
        await look_at(desk, f"2027-01-{moment}:00:00Z")
    assert await outcomes(desk, schedule) == [("refused", 2), ("missed", 10), ("refused", 1)]
    assert (await told(desk)).count("The schedule Nightly could not start") == 2
    assert await desk.runs.matching(RunQuery()) == []


async def test_what_it_names_can_be_renamed_and_not_deleted(desk, sim):
    other = await desk.connections.save(draft_for(sim, name="Other"), {})
    template = await chain_template(desk)
    await scheduled(desk, template=template, values={"connection": "other"})
    with pytest.raises(Conflict, match="the schedule Nightly"):
        await desk.templates.remove([template])
    await desk.templates.save(structs.replace(template, name="Renamed"))
    await desk.connections.save(structs.replace(other, name="QA"), {})
    await look_at(desk, "2027-01-06T02:30:00Z")
    run = await desk.runs.get(1)
    assert (run.template, run.connection) == ("Renamed", "QA")


async def test_the_templates_connection_does_not_stand_in_for_a_deleted_one(desk, sim):
    other = await desk.connections.save(draft_for(sim, name="Other"), {})
    schedule = await scheduled(desk, values={"connection": "other"})
    assert (await desk.parts.database.read(usage_of, other)).users == ["the schedule Nightly"]
    await desk.connections.remove(other)
    await look_at(desk, "2027-01-06T02:30:00Z")
    assert await outcomes(desk, schedule) == [("refused", 1)]
    with pytest.raises(InvalidInput, match="deleted"):
        await desk.schedules.save((await desk.schedules.find("Nightly")).schedule)


async def test_a_workflow_gets_its_parameters_and_the_due_day(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["DAY", "WHO"])
    await chain_template(desk, inputParameters={"DAY": "${today}", "WHO": ""})
    nodes = (
        Node(id="start", kind="trigger", config={"parameters": {"WHO": ""}}),
        Node(id="task", kind="template", label="Load", config={"template": "TC"}),
    )
    diagram = Diagram(nodes=nodes, links=(Link(source="start", target="task"),))
    drawing = await desk.workflows.save(structs.replace(desk.workflows.new(), name="Night", diagram=diagram))
    target = Target("workflow", drawing.id)
    with pytest.raises(InvalidInput, match="no parameter WHOM"):
        await scheduled(desk, target=target, values={"parameters": {"WHO": "me", "WHOM": "x"}})
    await scheduled(
        desk, "0 22 * * *", target=target, values={"parameters": {"WHO": "me"}}, on_missed=OnMissed.RUN_LAST
    )
    with pytest.raises(Conflict, match="the schedule Nightly"):
        await desk.workflows.remove(drawing)
    await look_at(desk, "2027-01-06T09:00:00Z")
    assert (await finish(desk, 1)).status is RunStatus.COMPLETED
    assert (await desk.runs.get(2)).params["inputParameters"] == {"DAY": "2027-01-05", "WHO": "me"}


async def test_an_immediate_one_runs_when_saved_and_not_when_edited(desk):
    schedule = await scheduled(desk, Immediate())
    assert (await desk.schedules.save(structs.replace(schedule, name="Once")))[1] is None
    assert (await outcomes(desk, schedule), await desk.schedules.count_active()) == ([("started", 1)], 0)
    with pytest.raises(InvalidInput, match="have passed"):
        await desk.schedules.save(
            structs.replace(schedule, timetable=Timetable(Cron("2015 * * * 0 0 0"), "UTC"))
        )


async def test_a_waiting_command_neither_fires_nor_keeps_the_window_from_it(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    schedule = await scheduled(desk)
    set_clock(desk, "2027-01-06T02:30:00Z")
    async with desk.driving([]), open_desk(desk.profile, clock=desk.clock) as window:
        await until(lambda: desk.is_driving)
        assert not window.schedules.scheduler.is_running_anywhere
        assert await outcomes(desk, schedule) == []
        async with window.driving():
            await until(lambda: tenant.starts)
            assert (desk.schedules.scheduler.is_running_anywhere, window.is_driving) == (True, False)


async def test_two_that_look_at_once_fire_once_and_old_rows_go(desk, tenant, monkeypatch):
    monkeypatch.setattr(schedules, "KEPT_FIRINGS", 2)
    tenant.add_chain("S", "TC", [Task("V")])
    schedule = await scheduled(desk)
    async with open_desk(desk.profile, clock=desk.clock) as other:
        for number in (1, 2, 3):
            await asyncio.gather(
                *(look_at(each, f"2027-01-0{5 + number}T02:30:00Z") for each in (desk, other))
            )
            await finish(desk, number)
    assert ([each.run.id for each in await desk.schedules.history(schedule)], len(tenant.starts)) == (
        [3, 2],
        3,
    )
