import csv
import json
import zipfile
from datetime import UTC, datetime

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QPushButton

from dsdesk.simulator.datasphere import FlowObject, Task
from dsdesk.ui.charts.captions import tooltip
from tests.support import chain_job, draft_for, ended, flow_job, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")


def log_text(tab):
    return tab.view and tab.view.isVisible() and tab.view.table.log.text.content.decode()


async def test_a_chain_is_submitted_with_inputs_and_watched_live(operator, tenant):
    tenant.add_chain("S", "TC_INNER", [Task("V_B", gate="b")])
    tenant.add_chain("S", "TC", [Task("V_A"), Task("TC_INNER", chain=True)], parameters=["YEAR"])
    await operator.click("Submit job…")
    await operator.sees("The ID of the Space where the Task Chain is stored.")
    await operator.fill("Space ID", " s ")
    await operator.choose("Task Chain Name", "TC")
    await operator.choose("Download Task Logs", "All")
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "YEAR")
    await operator.fill("Parameter value", "2027")
    await operator.click("Submit")
    await operator.sees_status("Running")
    timeline = await until(lambda: operator.runs.pane.tab.timeline)
    await until(lambda: [task.name for task in timeline.outline.rows] == ["V_A", "TC_INNER", "V_B"])
    assert timeline.outline.live
    log = await operator.tab("Log")
    await until(lambda: "TC > V_A" in (log_text(log) or ""))
    tenant.open_gate("b")
    await operator.sees_status("Completed")
    summary = (await operator.tab("Task summary")).table
    await until(lambda: [summary.texts(key)[1] for key in summary.keys] == ["Completed"] * 3)
    await operator.tab("Parameters")
    await operator.sees("YEAR = 2027")
    assert tenant.starts[0].parameters == {"YEAR": "2027"}


async def test_pickers_offer_every_page_and_a_forbidden_list_can_be_typed(operator, tenant):
    for number in range(450):
        tenant.add_chain("S", f"TC_{number}", [Task("V")])
    tenant.add_space("SECRET", role=False)
    await operator.click("Submit job…")
    await operator.fill("Space ID", "S")
    names = await operator.find("Task Chain Name", QComboBox)
    await until(lambda: names.count() == 450)
    await operator.fill("Task Chain Name", "c_44")
    assert names.completer().completionCount() == 11
    await operator.fill("Space ID", "SECRET")
    await operator.sees("Type the name; there is no list.")
    assert names.currentText() == "c_44"
    await operator.click("Submit")
    await operator.sees("has no role in the space SECRET")


async def test_a_bad_value_is_named_beside_its_field_and_nothing_is_lost(operator, desk):
    await operator.click("Submit job…")
    await operator.fill("Task Chain Name", "TC Nightly")
    await operator.sees("Task Chain Name cannot be 'TC Nightly'")
    await operator.click("Submit")
    await operator.sees("Space ID is required.")
    assert operator.front.form.values["taskChainTechnicalName"] == "TC Nightly"
    assert (await desk.runs.counts()).active == 0


async def test_production_is_confirmed_and_enter_goes_back(operator, desk, sim, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    await desk.connections.save(draft_for(sim, name="Live", production=True), {})
    await until(lambda: len(operator.window.shell.connections) == 2)
    await operator.submit("Task chain", "S", "TC")
    await operator.sees("Connection is required.")
    await operator.choose("Connection", "Live")
    await operator.click("Submit")
    await operator.sees("Submit TC to production?")
    operator.qtbot.keyClick(operator.front.focusWidget(), Qt.Key.Key_Return)
    await operator.sees("Submit a job")
    await until(lambda: not operator.front.is_working)
    assert tenant.starts == []
    await operator.click("Submit")
    await operator.click("Submit to production")
    assert (await operator.sees_status("Completed")).production
    assert len(tenant.starts) == 1


async def test_the_log_opens_at_the_deepest_failure_and_retry_resumes(operator, desk, tenant):
    tenant.add_chain("S", "TC_INNER", [Task("V_B", fails="out of memory", failing_attempts=1)])
    tenant.add_chain("S", "TC", [Task("V_A", log_lines=300), Task("TC_INNER", chain=True)])
    await submit(desk, chain_job())
    await operator.sees("Task V_B failed: out of memory")
    log = await operator.tab("Log")
    await operator.sees("This run keeps no logs")
    await operator.click("Download all logs")
    await until(lambda: "out of memory" in (log_text(log) or ""))
    await until(lambda: "out of memory" in (log.view.table.currentIndex().data() or ""))
    await operator.click("Retry…")
    await operator.click("Retry")
    await operator.sees_status("Completed")
    timeline = await operator.tab("Timeline")
    await until(
        lambda: (
            timeline.timeline and "V_B, attempt 2" in [task.label for task in timeline.timeline.outline.rows]
        )
    )
    assert len(tenant.starts) == 1


async def test_already_running_offers_to_attach(operator, tenant):
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    theirs = tenant.start_chain("S", "TC")
    await operator.submit("Task chain", "S", "TC")
    await operator.sees("is already running")
    await operator.click("Attach to that run")
    assert (await operator.sees_status("Running")).log_id == str(theirs)


async def test_any_log_id_can_be_attached_to(operator, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    theirs = tenant.start_chain("S", "TC")
    await operator.click("Attach to a run in SAP")
    await operator.fill("Space ID", "S")
    await operator.fill("Log ID", "999")
    await operator.click("Attach")
    await operator.sees("has no log 999 in S")
    await operator.fill("Log ID", str(theirs))
    await operator.click("Attach")
    assert (await operator.sees_status("Completed")).name == "TC"


@pytest.mark.parametrize(("action", "left_running"), [("Cancel in SAP", False), ("Stop watching", True)])
async def test_cancelling_and_stopping_to_watch_are_separate(operator, desk, tenant, action, left_running):
    tenant.add_chain("S", "TC", [Task("V", gate="never")])
    await submit(desk, chain_job())
    await operator.sees_status("Running")
    await operator.click(f"{action}…")
    await operator.click(action)
    await operator.sees_status("Killed")
    assert (tenant.log_status(tenant.starts[0].log_id) == "RUNNING") is left_running


async def test_terminating_offers_to_pause_and_objects_can_be_switched(operator, desk, tenant):
    tenant.add_flow("S", "RF", [FlowObject("A"), FlowObject("B")])
    await submit(desk, flow_job())
    await operator.find("Pause…", QPushButton)
    await operator.click("Terminate in SAP…")
    await operator.sees("The delta position is lost")
    await operator.click("Pause instead")
    await operator.click("Resume…")
    await operator.click("Resume")
    await operator.back_at_the_window()
    objects = await operator.tab("Objects")
    await operator.select(objects.table, "B")
    await until(objects.buttons["pause-objects"].isEnabled)
    objects.buttons["pause-objects"].click()
    await operator.click("Pause")
    await until(lambda: objects.table.texts("B")[1] == "Paused")
    assert objects.table.chosen == ["B"]
    assert [(each.action, each.object) for each in tenant.actions] == [
        ("pause", None),
        ("resume", None),
        ("pause-object", "B"),
    ]


async def test_an_unreadable_status_is_said_and_shown_raw(operator, desk, tenant):
    tenant.quirks.status_shape = "unreadable"
    tenant.add_flow("S", "RF", [FlowObject("A")])
    await submit(desk, flow_job())
    await operator.sees("cannot be read, so failures may go unnoticed")
    raw = await operator.find("SAP's raw answer")
    assert json.loads(raw.toPlainText())


async def test_run_again_keeps_the_values(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["P"])
    await submit(desk, chain_job(inputParameters={"P": "${not a date}"}))
    await operator.click("Run again…")
    await operator.click("Submit")
    await until(lambda: len(tenant.starts) == 2)
    assert tenant.starts[1].parameters == {"P": "${not a date}"}


async def test_the_list_is_filtered_searched_and_sorted(operator, desk, tenant, clock):
    tenant.add_chain("S", "TC_Good", [Task("V")])
    tenant.add_chain("OTHER", "TC_Bad", [Task("V", fails="no")])
    tenant.add_flow("S", "RF", [FlowObject("A")])
    good = (await ended(desk, await submit(desk, chain_job("TC_Good")))).id
    bad = (await ended(desk, await submit(desk, chain_job("TC_Bad", "OTHER")))).id
    live = await submit(desk, flow_job())
    listed = operator.runs.list

    async def lists(*run_ids):
        await until(lambda: listed.keys == list(run_ids))

    await lists(live, bad, good)
    await operator.click("Failed 1")
    await lists(bad)
    await operator.click("Active 1")
    await lists(live)
    await operator.click("All")
    await operator.fill("Search name, space or log ID", "tc_")
    await lists(bad, good)
    await operator.fill("Search name, space or log ID", "%")
    await operator.click("Show all runs")
    header = listed.horizontalHeader()
    await lists(live, bad, good)
    operator.qtbot.mouseClick(
        header.viewport(),
        Qt.MouseButton.LeftButton,
        pos=header.rect().adjusted(header.sectionPosition(1) + 30, 8, 0, 0).topLeft(),
    )
    await until(lambda: listed.query.sort == "name")
    await operator.click("Filter")
    for name, choice, expected in (
        ("Kind", "Task chain", (bad, good)),
        ("Space", "OTHER", (bad,)),
        ("Connection", "Test", (bad,)),
        ("Status", "Completed", ()),
    ):
        await operator.choose(name, choice)
        await lists(*expected)
    await operator.choose("Status", "Any")
    clock.jump(days=3)
    await operator.choose("Period", "Today")
    await lists()
    await operator.choose("Period", "Last 7")
    await lists(bad)


async def test_live_updates_keep_the_selection_and_the_place(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    made = await desk.jobs.submit([chain_job("MISSING")] * 40)
    await until(lambda: operator.window.shell.counts.failed == 40)
    listed = operator.runs.list
    await operator.select(listed, made[10].id)
    top = listed.keys[listed.verticalScrollBar().value()]
    await ended(desk, await submit(desk, chain_job()))
    await until(lambda: len(listed.keys) == 41)
    assert (listed.current, listed.keys[listed.verticalScrollBar().value()]) == (made[10].id, top)


async def test_a_lost_network_is_one_banner_and_rows_show_their_age(operator, desk, sim, tenant, clock):
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    run_id = await submit(desk, chain_job())
    await run_when(desk, run_id, lambda run: run.progress.total)
    sim.stop()
    await operator.sees("No contact with Test.")
    clock.jump(hours=8)
    await until(lambda: operator.runs.list.texts(run_id)[5] == "Last seen 8 h ago")
    tenant.open_gate("go")
    sim.start()
    await operator.sees_status("Completed")
    await until(lambda: "No contact" not in operator.text)


async def test_exports_are_written_where_the_operator_says(operator, desk, tenant, tmp_path):
    tenant.add_chain("S", "TC", [Task("V_A"), Task("V_B", fails="=1+1")])
    await submit(desk, chain_job(downloadLogs="A"))
    await operator.sees_status("Error")
    for opener, entry, name in (
        ("Export", "The listed runs…", "runs.csv"),
        ("More", "Export the task summary…", "tasks.json"),
        ("More", "Export the timeline…", "timeline.png"),
        ("More", "Support bundle…", "bundle.zip"),
    ):
        await operator.pick(opener, entry)
        await operator.name_file(tmp_path / name)
        await operator.sees(f"Wrote {tmp_path / name}")
    await operator.tab("Log")
    await operator.click("Save…")
    await operator.name_file(tmp_path / "saved")
    await operator.sees("saved.log")
    assert [
        row["name"] for row in csv.DictReader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines())
    ] == ["TC"]
    assert [row["name"] for row in json.loads((tmp_path / "tasks.json").read_bytes())] == ["V_A", "V_B"]
    assert QImage(str(tmp_path / "timeline.png")).width() >= 1200
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert bundle.read("correlation-ids.txt")
    assert "=1+1" in (tmp_path / "saved.log").read_text()


async def test_remote_text_stays_text(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="<img src=x><b>bold</b>")])
    await submit(desk, chain_job())
    await operator.sees("<b>bold</b>")
    shown = [label for label in operator.window.findChildren(QLabel) if "<b>" in label.text()]
    assert {label.textFormat() for label in shown} == {Qt.TextFormat.PlainText}
    await until(lambda: "bold" in operator.runs.list.texts(1)[5])
    assert "&lt;b&gt;" in operator.runs.list.model().index(0, 5).data(Qt.ItemDataRole.ToolTipRole)


async def test_the_repeated_hour_reads_alike_in_table_and_chart(operator, desk, sim, tenant):
    now = [datetime(2027, 10, 31, 0, 30, tzinfo=UTC).timestamp()]
    tenant.__init__(lambda: now[0])
    tenant.add_chain("S", "TC", [Task("V", seconds=3600)])
    log_id = tenant.start_chain("S", "TC")
    now[0] += 7200
    await desk.settings.change(time_zone="Europe/Berlin")
    await desk.jobs.attach(await desk.connections.find("Test"), "S", str(log_id), {})
    await operator.sees_status("Completed")
    timeline = await until(lambda: operator.runs.pane.tab.timeline)
    (task,) = await until(lambda: timeline.outline.rows)
    told = tooltip(task, timeline.outline.running_until, timeline.outline.zone)
    summary = (await operator.tab("Task summary")).table
    await until(lambda: summary.keys)
    assert summary.texts(task.key)[2:5] == ["31 Oct 02:30:00 CEST", "31 Oct 02:30:00 CET", "1h 00m"]
    assert all(text in told for text in ("02:30:00 CEST", "02:30:00 CET", "1h 00m"))


async def test_the_submit_form_works_by_keyboard_and_ignores_the_wheel(operator, desk, sim, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    await desk.connections.save(draft_for(sim, name="Unrelated", production=True), {})
    await until(lambda: len(operator.window.shell.connections) == 2)
    await operator.click("Submit job…")
    await operator.choose("Connection", "Test")
    await operator.fill("Space ID", "S")
    await operator.fill("Task Chain Name", "TC")
    await operator.click("Add parameter")
    dialog, picker = operator.front, operator.visible(QComboBox, "Connection")
    at, none = QPointF(5, 5), Qt.KeyboardModifier.NoModifier
    turn = QWheelEvent(
        at, at, QPoint(), QPoint(0, -120), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(picker, turn)
    assert picker.currentText() == "Test"
    await until((await operator.find("Parameter name")).isVisible)
    operator.visible(QComboBox, "Download Task Logs").setFocus()
    stops = []
    for _ in range(7):
        operator.qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
        stops.append(dialog.focusWidget().accessibleName() or dialog.focusWidget().text())
    assert stops == [
        "Parameter name",
        "Parameter value",
        "Remove parameter",
        "Add parameter",
        "Note",
        "Save as template…",
        "Cancel",
    ]
    operator.qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    await operator.back_at_the_window()
    assert (await desk.runs.counts()).active == len(tenant.starts) == 0
