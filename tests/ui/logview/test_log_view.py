import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu, QPushButton, QToolButton

from dsdesk.model.run import RunLog
from dsdesk.ui import theme
from dsdesk.ui.logview import LogView

LEFT = Qt.MouseButton.LeftButton
SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
Key = Qt.Key


def line(text, level="INFO"):
    return f"2027-01-04T02:30:33.145Z {level:<7} {text}"


def steps(first, last):
    return [line(f"step {number}") for number in range(first, last)]


FAILURE = ["== V_Orders", line("starting"), line("out of memory", "ERROR")]
FAILED = [line("retried", "ERROR"), *steps(0, 200), *FAILURE, *steps(200, 400)]


def show(view, lines, run_id=1):
    content = "".join(f"{each}\n" for each in lines).encode()
    offset = content.find(b"== V_Orders")
    view.show_log(RunLog("run.log", content, offset if offset >= 0 else None), run_id=run_id)


@pytest.fixture
def hidden_view(qapp, qtbot):
    theme.apply(qapp, "light")
    view = LogView()
    qtbot.addWidget(view)
    view.resize(700, 300)
    return view


@pytest.fixture
def view(hidden_view):
    hidden_view.show()
    return hidden_view


def selected(view):
    return [index.data() for index in view.table.selectionModel().selectedIndexes()]


def in_view(view):
    table = view.table
    rows = range(table.rowAt(0), table.model().rowCount())
    return [
        table.model().index(row).data()
        for row in rows
        if table.rowViewportPosition(row + 1) <= table.viewport().height()
        and table.rowViewportPosition(row) < table.viewport().height()
    ]


def click_row(qtbot, view, row, modifiers=Qt.KeyboardModifier.NoModifier):
    qtbot.mouseClick(
        view.table.viewport(), LEFT, modifiers, QPoint(50, view.table.rowViewportPosition(row) + 5)
    )


def painted_colours(view):
    image = view.table.grab().toImage()
    return {image.pixelColor(x, y).name() for x in range(0, image.width(), 2) for y in range(image.height())}


def test_a_failed_run_opens_at_the_error_of_its_failed_section(view):
    show(view, FAILED)
    assert selected(view) == [FAILURE[-1]]
    assert set(FAILURE) <= set(in_view(view))


def test_a_failure_on_the_last_line_is_in_view_when_the_tab_first_opens(hidden_view):
    show(hidden_view, [*steps(0, 200), *FAILURE])
    hidden_view.show()
    assert FAILURE[-1] in in_view(hidden_view)


def test_a_section_without_an_error_opens_at_its_heading(view):
    show(view, [*steps(0, 200), *FAILURE[:2]])
    assert selected(view) == ["== V_Orders"]


def test_another_run_opens_at_the_top_with_no_search(view, qtbot):
    show(view, FAILED)
    qtbot.keyClicks(view.search_box, "step")
    show(view, steps(0, 300), run_id=2)
    assert (in_view(view)[0], selected(view), view.match_count.text()) == (line("step 0"), [], "")


def test_the_tail_is_followed_only_from_the_end(view, qtbot):
    show(view, steps(0, 100))
    show(view, steps(0, 150))
    assert in_view(view)[0] == line("step 0")
    qtbot.keyClick(view.table, Key.Key_End)
    show(view, steps(0, 200))
    assert in_view(view)[-1] == line("step 199")
    view.resize(700, 200)
    show(view, steps(0, 250))
    assert in_view(view)[-1] == line("step 249")


def test_a_new_failure_is_jumped_to_once_and_stays_in_view(view):
    show(view, steps(0, 200))
    show(view, [*steps(0, 200), *FAILURE])
    show(view, [*steps(0, 200), *FAILURE, *steps(200, 400)])
    assert FAILURE[-1] in in_view(view)
    view.table.verticalScrollBar().setValue(0)
    show(view, [*steps(0, 200), *FAILURE, *steps(200, 500)])
    assert in_view(view)[0] == line("step 0")


@pytest.mark.parametrize("move", ["click", "key", "scroll"])
def test_a_new_failure_leaves_a_reader_who_has_moved_alone(view, qtbot, move):
    show(view, steps(0, 200))
    if move == "click":
        click_row(qtbot, view, 2)
    else:
        qtbot.keyClick(view.table if move == "key" else view.table.verticalScrollBar(), Key.Key_Down)
    before = in_view(view), selected(view)
    show(view, [*steps(0, 200), *FAILURE])
    assert (in_view(view), selected(view)) == before


def test_the_place_and_the_search_survive_lines_that_appear_above(view, qtbot):
    show(view, steps(0, 400))
    qtbot.keyClicks(view.search_box, "step 25")
    qtbot.keyClick(view.search_box, Key.Key_Return)
    before = in_view(view)
    show(view, [*steps(0, 10), line("step 25 again"), line("late"), *steps(10, 400)])
    assert (in_view(view), selected(view)) == (before, [line("step 250")])
    assert view.match_count.text() == "3 of 12"


def test_search_ignores_case_steps_both_ways_and_wraps(view, qtbot):
    show(view, [line("Änderung"), *steps(0, 100), line("änderung, ÄNDERUNG")])
    view.search_box.insert("äNDERUNG")
    assert view.match_count.text() == "1 of 3"
    assert theme.colours().match in painted_colours(view)
    qtbot.keyClick(view.search_box, Key.Key_Return)
    assert view.match_count.text() == "2 of 3"
    assert selected(view)[0] in in_view(view)
    qtbot.keyClick(view.table, Key.Key_F3)
    qtbot.keyClick(view.table, Key.Key_F3)
    assert view.match_count.text() == "1 of 3"
    qtbot.keyClick(view.search_box, Key.Key_Return, SHIFT)
    assert view.match_count.text() == "3 of 3"
    previous = next(each for each in view.findChildren(QToolButton) if each.text() == "Previous match")
    qtbot.mouseClick(previous, LEFT)
    assert view.match_count.text() == "2 of 3"


def test_search_goes_on_from_the_line_the_reader_picked(view, qtbot):
    show(view, steps(0, 100))
    qtbot.keyClicks(view.search_box, "step")
    click_row(qtbot, view, 5)
    qtbot.keyClick(view.table, Key.Key_F3)
    assert view.match_count.text() == "6 of 100"


def test_a_phrase_is_not_a_pattern_and_escape_clears_it(view, qtbot):
    show(view, steps(0, 5))
    qtbot.keyClicks(view.search_box, ".*(")
    qtbot.keyClick(view.search_box, Key.Key_Return)
    assert view.match_count.text() == "No matches"
    qtbot.keyClick(view.search_box, Key.Key_Escape)
    assert view.search_box.text() == view.match_count.text() == ""


def test_a_match_far_along_a_huge_line_is_shown_and_the_line_is_copied_whole(view, qtbot):
    huge = line("x" * 100_000 + "needle")
    show(view, [huge])
    qtbot.keyClicks(view.search_box, "needle")
    assert theme.colours().match in painted_colours(view)
    sideways = view.table.horizontalScrollBar().value()
    click_row(qtbot, view, 0)
    assert view.table.horizontalScrollBar().value() == sideways > 0
    qtbot.keyClick(view.table, Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == huge


def test_the_context_menu_copies_the_selected_lines_in_order(view, qtbot):
    show(view, steps(0, 10))
    click_row(qtbot, view, 4)
    click_row(qtbot, view, 5, SHIFT)
    click_row(qtbot, view, 1, CONTROL)
    where = QPoint(50, 50)
    QApplication.sendEvent(
        view.table.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, where, where)
    )
    menu = view.findChild(QMenu)
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    assert QApplication.clipboard().text().split("\n") == [line(f"step {number}") for number in (1, 4, 5)]


def test_go_to_offset_selects_that_line_or_the_last(view):
    show(view, steps(0, 300))
    view.go_to_offset(view.table.log.text.content.index(b"step 150"))
    assert selected(view) == [line("step 150")]
    view.go_to_offset(10**9)
    assert selected(view) == [line("step 299")]


def test_a_log_may_be_empty_or_shrink(view, qtbot):
    for lines in ([], steps(0, 300), steps(0, 3), []):
        show(view, lines)
        view.go_to_offset(5000)
        view.search_box.setText("step")
        qtbot.keyClick(view.table, Key.Key_F3)
        qtbot.keyClick(view.table, Key.Key_End)
        assert view.table.model().rowCount() == len(lines)
        view.grab()


def test_focus_search_and_added_tools_work_by_keyboard(view, qtbot):
    save = QPushButton("Save")
    view.add_tool(save)
    save.show()
    with qtbot.waitActive(view):
        view.activateWindow()
    view.focus_search()
    assert view.search_box.hasFocus()
    qtbot.keyClick(view.search_box, Key.Key_Tab)
    assert save.hasFocus()
