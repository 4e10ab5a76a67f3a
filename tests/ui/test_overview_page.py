"""Two shifts, walked in the window: the morning check, and a failure at night."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPushButton

from dsdesk.desk.demo import open_demo
from dsdesk.model.verdict import Verdict
from dsdesk.simulator.datasphere import FlowObject, Task
from dsdesk.ui.pages.overview import OverviewPage
from dsdesk.ui.window import open_window
from tests.desk.estate import HOUR, row_when, run_nightly, tenant_with_a_past
from tests.support import until
from tests.ui.operator import Operator


@pytest.fixture
def tenant(clock):
    return tenant_with_a_past(clock)


def board(operator):
    page = operator.window.findChild(OverviewPage)
    return [tuple(page.table.texts(key)[:2]) for key in page.table.keys]


async def choose_row(operator, name):
    page = operator.window.findChild(OverviewPage)
    key = await until(lambda: next((key for key, row in page.rows.items() if row.watch.name == name), None))
    await operator.select(page.table, key)


async def tick_row(operator, name, text):
    rows = await operator.find(name)
    (item,) = await until(lambda: rows.findItems(text, Qt.MatchFlag.MatchExactly))
    rows.setCurrentItem(item)
    operator.qtbot.keyClick(rows, Qt.Key.Key_Space)


async def test_the_morning_check(operator, desk, connection, tenant, sim, clock, tmp_path):
    for night in range(8, -1, -1):
        for name, hours_ago in (("TC_Absent", 4), ("TC_Slow", 3), ("TC_Fine", 2)):
            run_nightly(tenant, name, hours_ago=hours_ago, nights=[night])
    tenant.clock.ago = 0
    tenant.add_chain("S", "TC_Inner", [Task("V_13"), Task("V_14", fails="out of memory", failing_attempts=1)])
    tenant.add_chain("S", "TC_Nested", [Task("V_1"), Task("TC_Inner", chain=True)])
    tenant.add_chain("S", "TC_Consent", [Task("V", fails="FAIL_CONSENT_EXPIRED")])
    tenant.add_flow("S", "RF_Billing", [FlowObject("VBRP", retrying_after=15 * HOUR), FlowObject("VBRK")])
    tenant.start_flow("S", "RF_Billing")

    # The evening before.
    await operator.click("Overview")
    await operator.click("Watch jobs")
    await operator.fill("Space ID", "S")
    await operator.click("The whole space, with jobs that are added later")
    await operator.click("Watch")
    await until(lambda: ("OK", "TC_Absent") in board(operator))
    await choose_row(operator, "TC_Absent")
    await operator.pick("More", "Deadline and limits…")
    link = await until(
        lambda: next(
            (each for each in operator.front.findChildren(QPushButton) if each.text().startswith("Use ")),
            None,
        )
    )
    await operator.click(link.text())
    await operator.click("Save")
    await until(lambda: ("Running", "RF_Billing") in board(operator) and ("OK", "TC_Fine") in board(operator))

    # The night, with the laptop offline.
    sim.stop()
    clock.jump(hours=22)
    for name in ("TC_Fine", "TC_Nested", "TC_Consent"):
        tenant.start_chain("S", name)
    tenant.add_chain("S", "TC_Slow", [Task("V", 30 * 60)])
    tenant.start_chain("S", "TC_Slow")
    clock.jump(hours=2)
    await operator.sees("No contact with Test.")
    await operator.sees("as last seen (")
    assert {verdict for verdict, _name in board(operator)} == {"OK", "Running", "Unknown"}

    sim.expire_access_tokens()
    sim.start()
    clock.jump(minutes=1)
    worst_first = [
        ("Failed", "TC_Consent"),
        ("Failed", "TC_Inner"),
        ("Failed", "TC_Nested"),
        ("Stale", "RF_Billing"),
        ("Missed", "TC_Absent"),
        ("Late", "TC_Slow"),
        ("OK", "TC_Fine"),
    ]
    await until(lambda: board(operator) == worst_first and "No contact" not in operator.text)

    await choose_row(operator, "TC_Nested")
    await operator.sees("Task V_14 failed: out of memory")
    (await operator.find("Retry…")).setFocus()
    await operator.click("Retry…")
    await operator.click("Retry")
    await until(lambda: ("OK", "TC_Nested") in board(operator))
    assert tenant.starts == []
    page = operator.window.page
    assert operator.window.focusWidget() is page.table

    operator.window.resize(1000, 600)
    await until(lambda: page.table.isColumnHidden(3) and page.table.columnWidth(4) >= 240)
    await operator.fill("Search jobs, objects or causes", "no such job")
    await operator.click("Show all jobs")

    await choose_row(operator, "TC_Consent")
    await operator.sees("A retry cannot help")
    await operator.click("Acknowledge…")
    await operator.fill("Note", "asked the owner to renew")
    await operator.click("Acknowledge")
    await operator.sees("asked the owner to renew")

    await operator.click("Handover…")
    await operator.click("Copy as text")
    await operator.sees("It is on the clipboard.")
    pasted = QGuiApplication.clipboard().text()
    assert all(
        text in pasted
        for text in (
            "FAILED: TC_Consent",
            "log ID",
            "asked the owner",
            "STALE: RF_Billing",
            "MISSED: TC_Absent",
            "Retry",
        )
    )
    await until(lambda: not operator.front.is_working)
    await operator.click("Save as HTML…")
    await operator.name_file(tmp_path / "shift")
    await operator.sees("shift.html")
    await operator.click("Close")

    await choose_row(operator, "TC_Fine")
    await operator.click("Show the run")
    await until(lambda: operator.runs.pane.name.text() == "TC_Fine")
    await operator.sees("started elsewhere")
    timeline = await until(lambda: operator.runs.pane.tab.timeline)
    await until(lambda: [task.name for task in timeline.outline.tasks] == ["V"])


async def test_the_night_failure(idle_desk, connection, tenant, clock, qtbot):
    desk, names = idle_desk, [f"T{number:03}" for number in range(500)]
    tenant.clock.ago = 0
    for flow, objects in (("RF_Big", names), ("RF_Minor_1", ["A"]), ("RF_Minor_2", ["A"])):
        tenant.add_flow("S", flow, map(FlowObject, objects))
        tenant.start_flow("S", flow, "Someone")
    async with desk.driving(), open_window(desk) as window:
        operator = Operator(window, qtbot)
        await operator.click("Overview")
        await operator.click("Watch jobs")
        await operator.fill("Space ID", "S")
        for flow in ("RF_Big", "RF_Minor_1", "RF_Minor_2"):
            await tick_row(operator, "Jobs", flow)
        await operator.click("Watch")
        await row_when(desk, "RF_Big", "running")
        for failed in (names[:20], names[20:60]):
            tenant.fail_objects("S", "RF_Big", failed, "Rejected (616)")
            clock.jump(minutes=2)
            await operator.message()
        await operator.sees("60 replications failed in RF_Big")
        await operator.sees("440 objects are healthy")
        await operator.click("Decide later")
        await operator.click("Pause flows…")
        for flow in ("RF_Minor_1", "RF_Minor_2"):
            await tick_row(operator, "Running flows", flow)
        await operator.click("Pause 2 flows")
        await operator.sees("2 flows paused since")
        for name in names[:5]:
            tenant.set_object_state("S", "RF_Big", name, "DELTA_RUNNING")
        clock.jump(minutes=16)
        await operator.sees("55 replications failed in RF_Big")
        dialog = await operator.message()
        dialog.items.topLevelItem(0).child(0).setCheckState(0, Qt.CheckState.Unchecked)
        await operator.click("Restart Failed Replications")
        await operator.back_at_the_window()
        await row_when(desk, "RF_Big", "failed", lambda row: row.finding.reason.startswith("1 of 500"))
        tenant.fail_objects("S", "RF_Big", names[58:60], "Rejected again")
        clock.jump(minutes=2)
        await operator.sees("2 replications failed in RF_Big")

    # The reboot.
    async with desk.driving(), open_window(desk) as window:
        operator = Operator(window, qtbot)
        assert (await operator.message()).items.ticked == names[58:60]
        await operator.click("Decide later")
        await operator.click("Resume…")
        await operator.click("Resume them")
        await operator.sees("2 resumed")
    done = [(action.action, action.object) for action in tenant.actions]
    assert (
        done
        == [("pause", None)] * 2 + [("restart-object", name) for name in names[6:60]] + [("resume", None)] * 2
    )


async def test_the_demo_opens_on_the_overview_and_shows_every_verdict(qtbot):
    async with open_demo() as desk, desk.driving(), open_window(desk) as window:
        operator = Operator(window, qtbot)
        assert window.findChild(OverviewPage).isVisible()
        await until(lambda: {verdict.lower() for verdict, _name in board(operator)} == set(Verdict))
