import json

import pytest
from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

from dsdesk.diagram.document import Link, Node
from dsdesk.model.run import State
from dsdesk.model.submission import Submission
from dsdesk.simulator.datasphere import Task
from dsdesk.ui.pages.workflows.page import WorkflowsPage
from tests.support import ended, submit, until
from tests.ui.drawing import Hand, activate, open_editor, workflow

pytestmark = pytest.mark.usefixtures("connection")


async def names(desk):
    return [each.name for each in await desk.workflows.listed()]


def words(hand):
    return {hand.scene.nodes[key].node.label: look.word for key, look in hand.scene.states.items()}


async def shown_run(operator, run_id):
    return await until(lambda: (run := operator.runs.pane.run) and run.id == run_id and run)


async def test_a_workflow_is_drawn_saved_run_and_watched(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", gate="v")], parameters=["YEAR"])
    await operator.click("Workflows")
    await operator.sees("No workflows yet")
    _bench, hand = await open_editor(operator)
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "CHAIN")
    await operator.fill("Search tasks", "task chain")
    hand.press("Return")
    await operator.choose("Connection", "Test")
    await operator.fill("Space ID", "S")
    await operator.fill("Task Chain Name", "${CHAIN}")
    await operator.click("Run…")
    await operator.sees("Save the workflow as")
    await operator.fill("Name", "Nightly")
    await operator.click("Save")
    await operator.find("Submit", QAbstractButton)
    await operator.fill("Parameter value", "TC")
    await operator.click("Submit")
    run = await operator.sees_status("Running")
    hand = Hand((await operator.tab("Diagram")).canvas)
    await until(lambda: words(hand) == {"Start": "Completed", "Task chain": "Running"})
    hand.click("Task chain")
    tenant.open_gate("v")
    await until(lambda: words(hand)["Task chain"] == "Completed")
    assert hand.selected == {"Task chain"}
    hand.double_click("Task chain")
    assert (await shown_run(operator, run.id + 1)).name == "TC"
    await until(lambda: f"TC (a task of {run.name})" in operator.runs.list.texts(run.id + 1))
    await operator.click("Show the workflow")
    await shown_run(operator, run.id)
    summary = (await operator.tab("Task summary")).table
    await until(lambda: summary.keys and summary.texts(summary.keys[0])[0] == "Task chain")
    await operator.select(summary, summary.keys[0])
    operator.qtbot.keyClick(summary, Qt.Key.Key_Return)
    await shown_run(operator, run.id + 1)


async def test_a_failed_workflow_is_retried_and_killed_from_the_runs_page(operator, desk, tenant):
    saved = await desk.workflows.save(workflow("W", "Start>A>B"))
    run = await ended(desk, await submit(desk, desk.workflows.submission(saved)))
    operator.window.shell.run_wanted.emit(run.id)
    await shown_run(operator, run.id)
    hand = Hand(operator.runs.pane.tab.canvas)
    await until(lambda: words(hand) == {"Start": "Completed", "A": "Error", "B": "Not run"})
    tenant.add_chain("S", "A", [Task("V", gate="never")])
    await operator.click("Retry…")
    await operator.click("Retry")
    await until(lambda: words(hand) == {"Start": "Completed", "A": "Running", "B": "Waiting"})
    await operator.click("Kill…")
    await operator.click("Kill")
    await operator.sees_status("Killed")
    assert (await desk.runs.detail(run.id)).node_states["A"] is State.CANCELLED
    tab = await operator.tab("Timeline")
    timeline = await until(lambda: tab.timeline)
    await until(lambda: timeline.outline.rows)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        operator.qtbot.keyClick(timeline, key)
    await shown_run(operator, run.id + 1)


async def test_a_local_job_opens_on_its_log_with_its_outputs_and_has_a_trend(operator, desk):
    for _ in range(2):
        run = await ended(desk, await submit(desk, Submission("clear-log", {"olderThan": "30d"})))
    operator.window.shell.run_wanted.emit(run.id)
    await shown_run(operator, run.id)
    await operator.sees("Runs: 0")
    assert operator.runs.pane.tab.title == "Log"
    assert "SAP" not in operator.text
    await operator.tab("Trend")
    other = await operator.find("Compare with")
    await until(lambda: other.currentText().endswith(f"run {run.id - 1}"))


async def test_unsaved_work_is_guarded_on_leaving_running_and_quitting(operator, desk):
    saved = await desk.workflows.save(workflow("W", "Start>A>B"))
    bench, hand = await open_editor(operator, saved)
    hand.click("B")
    hand.press("Del")
    await operator.click("Run…")
    await operator.sees("Save the changes to W first?")
    await operator.click("Go back")
    await operator.click("Runs")
    for leave in (operator.window.close, operator.window.tray.contextMenu().actions()[-1].trigger):
        leave()
        await operator.sees("Save the changes to W?")
        await operator.click("Go back")
        await operator.back_at_the_window()
    assert bench.isVisible()
    assert not operator.window.has_quit.is_set()
    await operator.click("All workflows")
    await operator.click("Discard changes")
    bench, hand = await open_editor(operator, saved)
    assert hand.labels == ["Start", "A", "B"]
    hand.click("B")
    hand.press("Del")
    operator.window.close()
    await operator.sees("Save the changes to W?")
    await operator.click("Save")
    await until(operator.window.has_quit.is_set)
    assert len((await desk.workflows.get(saved.id)).diagram.nodes) == 2


async def test_saving_with_problems_names_what_will_fail(operator, desk):
    inner = await desk.workflows.save(workflow("Inner", "Start>A"))
    outer = desk.workflows.new()
    nodes = (*outer.diagram.nodes, Node(id="i", kind="workflow", label="I", config={"workflow": "Inner"}))
    diagram = structs.replace(outer.diagram, nodes=nodes, links=(Link(source="start", target="i"),))
    await desk.workflows.save(structs.replace(outer, name="Outer", diagram=diagram))
    bench, hand = await open_editor(operator, inner)
    hand.click("Start>A")
    hand.press("Del", "Ctrl+S")
    await operator.sees("Saved, but Inner cannot run: it has 1 problem.\nUntil it is mended")
    assert "Outer" in bench.banner.text
    hand.press("Ctrl+R")
    await operator.sees("It is not ready to run")
    await operator.click("Close")
    await activate(operator)
    hand.press("Ctrl+Z", "Ctrl+S")
    await until(lambda: not bench.banner.isVisible())


async def test_a_change_made_elsewhere_is_shown_but_never_replaces_unsaved_work(operator, desk):
    saved = await desk.workflows.save(workflow("W", "Start>A"))
    _bench, hand = await open_editor(operator, saved)
    saved = await desk.workflows.save(structs.replace(saved, diagram=workflow("", "Start>A>B").diagram))
    await until(lambda: hand.labels == ["Start", "A", "B"])
    hand.click("A")
    hand.press("Ctrl+D")
    await desk.workflows.save(structs.replace(saved, description="Theirs"))
    await operator.sees("W has been changed elsewhere.")
    await operator.pick("More", "Save as…")
    await operator.sees("Save the workflow as")
    await operator.click("Save")
    await operator.sees("There is already a workflow named W.")
    await operator.fill("Name", "Mine")
    await operator.click("Save")
    await operator.back_at_the_window()
    assert [len(each.diagram.nodes) for each in await desk.workflows.listed()] == [4, 3]


async def test_the_list_duplicates_renames_searches_schedules_and_deletes(operator, desk):
    await desk.workflows.save(workflow("W", "Start>A"))
    await operator.click("Workflows")
    listing = operator.window.findChild(WorkflowsPage).listing
    await until(lambda: listing.chosen)
    await operator.pick("More", "Duplicate…")
    await operator.click("Duplicate")
    await until(lambda: listing.chosen.name == "W copy")
    await operator.pick("More", "Rename…")
    await operator.fill("Name", "Stock")
    await operator.click("Rename")
    await until(lambda: listing.chosen.name == "Stock")
    await operator.fill("Search the workflows", "sto")
    assert [listing.table.texts(key)[:3] for key in listing.table.keys] == [["Stock", "Ready to run", "1"]]
    await operator.pick("More", "Schedule…")
    await operator.click("Cancel")
    await operator.pick("More", "Delete…")
    await operator.click("Delete")
    await operator.sees("No workflow matches")
    assert await names(desk) == ["W"]


async def test_an_import_asks_about_connections_and_names(operator, desk, tmp_path):
    await desk.workflows.save(workflow("W", "Start>A"))
    await operator.click("Workflows")
    listing, path = operator.window.findChild(WorkflowsPage).listing, tmp_path / "w.json"
    await until(lambda: listing.chosen)
    reference = listing.chosen.diagram.nodes[1].config["connection"]
    await operator.pick("More", "Export…")
    await operator.name_file(path)
    await until(path.exists)
    path.write_text(json.dumps(json.loads(path.read_text())).replace("Test", "Theirs"))
    await operator.click("Import…")
    await operator.name_file(path)
    await operator.choose("Names that are taken", "Keep both")
    await operator.choose(reference.rpartition(":")[2].replace("Test", "Theirs"), "Test")
    await operator.click("Import")
    await until(lambda: listing.chosen.name == "W copy")
    assert listing.chosen.diagram.nodes[1].config["connection"] == reference
