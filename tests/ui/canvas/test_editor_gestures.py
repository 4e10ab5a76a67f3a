import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QListWidget

from tests.support import until
from tests.ui.drawing import CTRL, LEFT, PLAIN, SHIFT, open_editor, workflow

pytestmark = pytest.mark.usefixtures("connection")


@pytest.fixture
def opened(operator, desk):
    async def edit(*arguments, **more):
        return await open_editor(operator, await desk.workflows.save(workflow("W", *arguments, **more)))

    return edit


def spot_of(listing, text):
    (item,) = [each for each in listing.findItems(text, Qt.MatchFlag.MatchExactly) if each.flags()]
    listing.scrollToItem(item)
    return listing.visualItemRect(item).center()


def double_click(listing, text):
    for click in (QTest.mouseClick, QTest.mouseDClick):
        click(listing.viewport(), LEFT, PLAIN, spot_of(listing, text))


async def test_the_palette_adds_by_enter_double_click_and_drag(operator):
    bench, hand = await open_editor(operator)
    entries = bench.editor.palette_pane.list
    hand.write("task ch")
    hand.press("Return")
    double_click(entries, "Task chain")
    assert hand.links == {"Start>Task chain", "Task chain>Task chain 2"}
    assert hand.item("Task chain 2").x > hand.item("Task chain").rect.right()
    bench.editor.palette_pane.search.clear()
    for target in (QPoint(-50, 100), QPoint(200, 60)):
        over = entries.viewport().mapFromGlobal(hand.canvas.mapToGlobal(target))
        QTest.mousePress(entries.viewport(), LEFT, PLAIN, spot_of(entries, "Last"))
        QTest.mouseMove(entries.viewport(), over)
        QTest.mouseRelease(entries.viewport(), LEFT, PLAIN, over)
    assert hand.labels == ["Start", "Task chain", "Task chain 2", "Last"]
    assert (hand.pixel("Last") - target).manhattanLength() <= 8


async def test_a_dragged_link_shows_what_fits_and_says_why_not(opened):
    bench, hand = await opened("Start>A>B C")
    let_go = hand.hold(hand.port("B"), "A")
    assert await until(lambda: [end.node for end in hand.canvas.gesture.fitting]) == ["C"]
    let_go()
    assert bench.editor.remark.text() == "This would make a cycle: A comes before B."
    hand.drag(hand.port("B"), "Start")
    assert bench.editor.remark.text() == "Nothing can come before the trigger."
    assert not bench.session.is_unsaved
    hand.drag(hand.port("C", is_output=False), "A")
    assert hand.links == {"Start>A", "A>B", "A>C"}
    assert not bench.editor.remark.isVisible()


async def test_a_links_condition_is_changed_in_the_inspector_or_its_menu(opened, operator):
    _bench, hand = await opened("Start>A>B")
    hand.click("A>B")
    await operator.choose("Fires", "On error")
    assert [each.look[:2] for each in hand.scene.links.values()] == [("", "solid"), ("error", "dashed")]
    await hand.pick("A>B", "Always")
    assert [each.link.config for each in hand.scene.links.values()] == [{}, {"when": "always"}]
    assert (await operator.find("Fires")).currentText() == "Always"


async def test_several_are_selected_moved_and_deleted_and_it_is_all_undone(opened):
    bench, hand = await opened("Start>A>B Start>C")
    before = bench.session.diagram
    hand.drag(hand.pixel("A") - QPoint(0, 90), "C")
    assert hand.selected == {"A", "C"}
    hand.click("B", SHIFT)
    hand.click("C", CTRL)
    hand.drag("A", hand.pixel("A") + QPoint(0, round(-80 * hand.canvas.zoom)))
    moves = [new.y - old.y for old, new in zip(before.nodes, bench.session.diagram.nodes, strict=True)]
    assert moves == [0, -80, -80, 0]
    let_go = hand.hold("A", "C")
    hand.press("Esc")
    let_go()
    assert hand.item("A").y == before.nodes[1].y - 80
    hand.press("Ctrl+A", "Del")
    assert hand.labels == ["Start"]
    hand.press("Ctrl+Z", "Ctrl+Z")
    assert (bench.session.diagram, bench.session.is_unsaved) == (before, False)
    hand.press("Ctrl+Shift+Z", "Ctrl+L")
    assert hand.item("A").y == hand.item("B").y == 0


async def test_a_part_is_pasted_into_another_workflow_without_the_trigger(opened, operator):
    bench, hand = await opened("Start>A>B")
    hand.press("Ctrl+A", "Ctrl+C", "Ctrl+V")
    assert hand.selected == {"A 2", "B 2"}
    assert not hand.item("A 2").rect.intersects(hand.item("A").rect)
    hand.press("Ctrl+X")
    assert not bench.session.is_unsaved
    await operator.click("All workflows")
    bench, hand = await open_editor(operator)
    hand.press("Esc", "Ctrl+V")
    assert (hand.labels, hand.links) == (["Start", "A 2", "B 2"], {"A 2>B 2"})


async def test_foreign_clipboard_content_is_harmless(opened, operator):
    bench, hand = await opened("Start>A")
    QApplication.clipboard().setText("text")
    hand.press("Ctrl+V")
    assert bench.editor.remark.text() == "The clipboard holds no part of a workflow."
    odd = """{"dialect": "workflow", "diagram": {"nodes": [{"id": "a", "kind": "task-chain", "label": "<b>",
        "x": 1e300, "config": {"space": 5, "inputParameters": [1]}}, {"id": "a", "kind": "?"}],
        "links": [{"source": "a", "target": "nowhere"}]}}"""
    for held in ("", '{"a":' * 100_000, '{"dialect": 1}', odd.replace("workflow", "graph"), odd):
        QApplication.clipboard().setText(held)
        hand.press("Ctrl+V")
    assert (hand.labels, hand.links) == (["Start", "A", "<b>", ""], {"Start>A"})
    hand.press("Right", "Right")
    await until(lambda: len(bench.session.problems) == 3)


async def test_keys_alone_select_link_move_and_edit(opened):
    bench, hand = await opened("Start>A B")
    hand.press("Right", "Right")
    assert hand.selected == {"A"}
    hand.press("C", "Down", "Return")
    assert hand.links == {"Start>A", "A>B"}
    hand.press("L", "Del")
    assert hand.links == {"A>B"}
    hand.press("Down", "Shift+Down", "Ctrl+Right", "Ctrl+Right")
    assert (hand.selected, hand.item("B").x) == ({"A", "B"}, 16)
    hand.press("Ctrl+Z", "Esc", "Down", "Return")
    assert hand.item("B").x == 0
    hand.write("Close books")
    hand.press("Esc")
    assert (hand.selected, hand.canvas.hasFocus()) == ({"Close books"}, True)
    hand.press("Ctrl+Z")
    assert (hand.selected, bench.session.history.to_undo) == ({"B"}, "deleting")


async def test_the_wheel_zooms_around_the_pointer_and_the_view_pans(opened, operator):
    bench, hand = await opened("Start>A>B")
    canvas, spot = hand.canvas, hand.pixel("B")
    fitted = (canvas.zoom, canvas.origin)
    turn = (QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(canvas, QWheelEvent(QPointF(spot), QPointF(spot), *turn))
    assert canvas.zoom == pytest.approx(fitted[0] * 1.25**2)
    hand.drag(spot, spot - QPoint(100, 40), Qt.MouseButton.MiddleButton)
    assert (hand.pixel("B") - spot + QPoint(100, 40)).manhattanLength() <= 3
    await operator.click("Actual size")
    hand.press("-")
    assert canvas.zoom == pytest.approx(0.8)
    await operator.click("Fit to the window")
    assert (canvas.zoom, canvas.origin) == fitted
    assert not bench.session.is_unsaved


async def test_a_problem_leads_to_its_field_and_goes_when_it_is_mended(opened, operator):
    bench, hand = await opened("Start>A>B", {"B": {"space": "${NOWHERE}"}}, SPACE="S")
    (problem,) = bench.session.problems
    assert list(hand.scene.problems) == ["B"]
    double_click(bench.editor.problems, problem.text)
    assert hand.selected == {"B"}
    assert bench.editor.inspector.sheet.form.fields["space"].error.startswith("Space ID uses 'NOWHERE'")
    await operator.fill("Space ID", "")
    references = await operator.find("Values it can use", QListWidget)
    assert references.findItems("${A.status}", Qt.MatchFlag.MatchExactly)
    double_click(references, "${SPACE}")
    await until(lambda: bench.editor.verdict.look.word == "Ready to run")
    assert hand.item("B").node.config["space"] == "${SPACE}"
    assert (hand.scene.problems, bench.editor.problems.isVisible()) == ({}, False)


async def test_a_rename_carries_references_along_and_refuses_a_taken_name(opened, operator):
    bench, hand = await opened("Start>A>B", {"B": {"space": "${A.status}"}})
    hand.click("A")
    await operator.fill("Name", "b")
    await operator.sees("Another task is called that. It stays A.")
    hand.write("ooks")
    assert hand.item("B").node.config["space"] == "${books.status}"
    hand.click(QPoint(5, 5))
    await operator.fill("Description", "Nightly")
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "YEAR")
    assert hand.item("Start").node.config["parameters"] == {"YEAR": ""}
    await operator.click("Undo")
    assert (bench.session.draft.description, operator.visible(QLineEdit, "Parameter name")) == (
        "Nightly",
        None,
    )


async def test_tab_goes_through_the_editor_in_reading_order(opened):
    _bench, hand = await opened("Start>A")
    hand.press("Right", "Right", "Ctrl+F")
    passed = []
    for _ in range(40):
        passed.append(QApplication.focusWidget().accessibleName())
        hand.press("Tab")
    wanted = ["Search tasks", "Arrange", "Diagram", "Name", "Space ID", "Values it can use", "Overview"]
    assert [name for name in dict.fromkeys(passed) if name in wanted] == wanted
