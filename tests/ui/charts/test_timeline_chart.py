from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolButton, QToolTip

from dsdesk.model.run import State, Task
from dsdesk.ui import theme
from dsdesk.ui.charts import picture
from dsdesk.ui.charts.captions import caption
from dsdesk.ui.charts.rows import caption_left
from dsdesk.ui.charts.timeline import Timeline

BERLIN = ZoneInfo("Europe/Berlin")
LEFT = Qt.MouseButton.LeftButton
Key = Qt.Key


def at(minutes):
    return None if minutes is None else datetime(2027, 10, 31, 0, 30, tzinfo=UTC) + timedelta(minutes=minutes)


def task(name, start=0, end=5, state=State.COMPLETED, **more):
    return Task(
        **{"key": name, "name": name, "status": state.upper(), **more},
        state=state,
        start=at(start),
        end=at(end),
    )


CHAIN = [
    task("rates"),
    task("stage", 5, 20, is_group=True),
    task("inner", 5, 15, parent="stage", depth=1, is_group=True),
    task("journal", 5, 15, parent="inner", depth=2),
    task("balance", 20, None, State.RUNNING),
    task("report", None, None, State.WAITING),
]
MANY = [task(f"t{number}", number, number + 1) for number in range(200)]


@pytest.fixture
def chart(qapp, qtbot):
    theme.apply(qapp, "light")
    chart = Timeline()
    qtbot.addWidget(chart)
    chart.resize(900, 400)
    chart.show()
    chart.set_now(at(30))
    show(chart, CHAIN)
    return chart


def show(chart, tasks, run_id=1, live=True, **more):
    chart.show_tasks(tasks, run_id=run_id, live=live, zone=BERLIN, **more)


def keys(chart):
    return [each.key for each in chart.outline.rows]


def point(chart, key, x=400):
    return QPoint(x, int(chart.plot.rows.row_rect(chart.outline.row_of(key)).center().y()))


def bar(chart, key):
    rows, row = chart.plot.rows, chart.outline.row_of(key)
    return rows.bar_rect(chart.outline.rows[row], rows.row_rect(row), rows.bar_area)


def button(chart, name):
    return next(each for each in chart.findChildren(QToolButton) if each.accessibleName() == name)


def wheel(chart, notches, modifiers=Qt.KeyboardModifier.NoModifier, x=500):
    where, turn = QPointF(x, 100), QPoint(0, 120 * notches)
    event = QWheelEvent(
        where, where, QPoint(), turn, Qt.MouseButton.NoButton, modifiers, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(chart, event)


def tooltip_text(chart, key):
    where = point(chart, key)
    QApplication.sendEvent(chart, QHelpEvent(QEvent.Type.ToolTip, where, chart.mapToGlobal(where)))
    text = QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
    QToolTip.hideText()
    return text


def test_bars_are_painted_in_the_colour_of_their_state_in_either_theme(chart, qapp):
    for mode in ("dark", "light"):
        theme.apply(qapp, mode)
        image = chart.grab().toImage()
        for key, state in (("rates", State.COMPLETED), ("balance", State.RUNNING)):
            assert image.pixelColor(bar(chart, key).center().toPoint()).name() == theme.bar_colour(state)
        assert image.pixelColor(2, 2).name() == theme.colours().window
    assert bar(chart, "report") is None


def test_the_view_follows_a_live_run_until_zoomed_and_fit_brings_that_back(chart, qtbot):
    chart.set_now(at(90))
    assert chart.plot.view[1] > at(90).timestamp()
    assert not button(chart, "Fit").isEnabled()

    qtbot.mouseClick(button(chart, "Zoom in"), LEFT)
    zoomed = chart.plot.view
    chart.set_now(at(200))
    assert chart.plot.view == zoomed

    qtbot.mouseClick(button(chart, "Fit"), LEFT)
    chart.set_now(at(300))
    assert chart.plot.view[1] > at(300).timestamp()


def test_a_task_left_running_in_an_ended_run_stops_at_as_of(chart):
    show(chart, CHAIN, live=False, as_of=at(25))
    chart.set_now(at(500))
    assert bar(chart, "balance").width() == pytest.approx(bar(chart, "rates").width())


def test_the_wheel_scrolls_and_ctrl_wheel_zooms_around_the_pointer(chart):
    show(chart, MANY)
    view = chart.plot.view
    wheel(chart, -1)
    assert chart.scroll_bar.value() > 0
    assert chart.plot.view == view

    rows, moment = chart.plot.rows, at(100).timestamp()
    x = rows.x_of(moment, rows.bar_area)
    wheel(chart, 2, Qt.KeyboardModifier.ControlModifier, x)
    assert chart.plot.view[1] - chart.plot.view[0] < (view[1] - view[0]) / 2
    assert rows.x_of(moment, rows.bar_area) == pytest.approx(x, abs=0.5)


def test_zooming_has_limits_both_ways(chart, qtbot):
    qtbot.keyClicks(chart, "+" * 60)
    assert chart.plot.view[1] - chart.plot.view[0] == pytest.approx(2)
    qtbot.keyClicks(chart, "-" * 90)
    assert chart.plot.view[1] - chart.plot.view[0] <= 5 * 30 * 60


def test_dragging_pans_but_an_unsteady_click_does_not(chart, qtbot):
    left = bar(chart, "stage").left()
    for distance, shift in ((2, 0), (60, 60)):
        qtbot.mousePress(chart, LEFT, pos=QPoint(400, 100))
        qtbot.mouseMove(chart, QPoint(400 + distance, 100))
        qtbot.mouseRelease(chart, LEFT, pos=QPoint(400 + distance, 100))
        assert bar(chart, "stage").left() == pytest.approx(left + shift)
        assert button(chart, "Fit").isEnabled() == bool(shift)


def test_the_triangle_collapses_a_group_with_everything_nested_in_it(chart, qtbot):
    triangle = point(chart, "stage", x=theme.MARGIN + 4)
    qtbot.mouseClick(chart.windowHandle(), LEFT, pos=triangle)
    assert keys(chart) == ["rates", "stage", "balance", "report"]
    qtbot.mouseClick(chart, LEFT, pos=triangle)
    assert len(keys(chart)) == len(CHAIN)


def test_the_keyboard_selects_collapses_and_activates(chart, qtbot):
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Right, Key.Key_Right):
        qtbot.keyClick(chart, key)
    assert chart.accessibleDescription().startswith("journal, Status: COMPLETED")
    qtbot.keyClick(chart, Key.Key_Left)
    qtbot.keyClick(chart, Key.Key_Left)
    assert "journal" not in keys(chart)
    with qtbot.waitSignal(chart.task_activated) as activation:
        qtbot.keyClick(chart, Key.Key_Return)
    assert activation.args == ["inner"]
    qtbot.keyClick(chart, Key.Key_Right)
    assert "journal" in keys(chart)


def test_end_scrolls_to_the_last_task_and_a_double_click_activates_it(chart, qtbot):
    show(chart, MANY)
    qtbot.keyClick(chart, Key.Key_End)
    with qtbot.waitSignal(chart.task_activated) as activation:
        qtbot.mouseDClick(chart, LEFT, pos=point(chart, "t199"))
    assert activation.args == ["t199"]


def test_the_same_run_keeps_the_view_and_a_new_one_resets_it(chart, qtbot):
    show(chart, CHAIN + MANY)
    qtbot.mouseClick(chart, LEFT, pos=point(chart, "stage"))
    qtbot.keyClick(chart, Key.Key_Left)
    qtbot.keyClick(chart, Key.Key_Plus)
    wheel(chart, -5)
    view, place = chart.plot.view, point(chart, "t15")

    show(chart, [task("retry"), *CHAIN, *MANY])
    assert (chart.plot.view, point(chart, "t15"), chart.outline.selected_key) == (view, place, "stage")
    assert "inner" not in keys(chart)

    show(chart, CHAIN + MANY, run_id=2)
    assert (chart.scroll_bar.value(), chart.outline.selected_key) == (0, None)
    assert "inner" in keys(chart)
    assert chart.plot.view[0] < at(0).timestamp()


def test_axis_and_tooltip_agree_across_a_clock_change(chart):
    show(chart, [task("night", 0, 60)], live=False)
    text = tooltip_text(chart, "night")
    for expected in ("02:30:00 CEST", "02:30:00 CET", "1h 00m"):
        assert expected in text
    rows = chart.plot.rows
    x_of = {tick.label: rows.x_of(tick.at, rows.bar_area) for tick in rows.ticks}
    assert (x_of["02:30 CEST"], x_of["02:30 CET"]) == pytest.approx(
        (bar(chart, "night").left(), bar(chart, "night").right())
    )


def test_remote_text_in_a_tooltip_is_not_html(chart):
    remote = {"kind": "<i>View</i>", "log_id": "<u>7</u>", "note": "<img src=x> a &amp; b", "status": "<s>"}
    show(chart, [task("<b>x</b>", **remote)])
    text = tooltip_text(chart, "<b>x</b>")
    for expected in ("<b>x</b>", *remote.values()):
        assert expected in text


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (task("a"), "5m 00s"),
        (task("a", state=State.FAILED), "5m 00s · failed"),
        (task("a", state=State.CANCELLED), "5m 00s · cancelled"),
        (task("a", state=State.UNKNOWN, status="ODD"), "5m 00s · ODD"),
        (task("a", 0, None, State.RUNNING), "9m 00s"),
        (task("a", None, None, State.SKIPPED), "skipped"),
    ],
)
def test_captions(described, expected):
    assert caption(described, at(9)) == expected


@pytest.mark.parametrize(("left", "width"), [(0, 50), (400, 100), (0, 500)])
def test_a_caption_stays_in_view_wherever_its_bar_ends(left, width):
    assert 0 <= caption_left(QRectF(left, 0, width, 16), 90, QRectF(0, 0, 500, 100)) <= 500 - 90


@pytest.mark.parametrize(
    "tasks",
    [[], [CHAIN[-1]], [task("instant", 0, 0)], [task("backwards", 5, 0)], [task("ancient", -(10**8), 10**9)]],
    ids=["none", "unstarted", "instant", "backwards", "centuries"],
)
def test_odd_tasks_can_be_drawn_zoomed_and_exported(chart, qtbot, tasks):
    show(chart, tasks, run_id=2, live=False)
    for key in (Key.Key_Down, Key.Key_Plus, Key.Key_Minus, Key.Key_Minus, Key.Key_Left, Key.Key_Return):
        qtbot.keyClick(chart, key)
    assert not chart.grab().isNull()
    assert not chart.image().isNull()


def test_the_image_holds_rows_that_are_out_of_view_up_to_a_cap(chart, monkeypatch):
    show(chart, [*MANY, task("last", 0, 200, State.FAILED)], live=False)
    image = chart.image()
    column = {
        image.pixelColor(image.width() // 2, y).name() for y in range(200 * theme.ROW_HEIGHT, image.height())
    }
    assert theme.bar_colour(State.FAILED) in column

    monkeypatch.setattr(picture, "MOST_ROWS", 150)
    assert image.height() - chart.image().height() == 51 * theme.ROW_HEIGHT
