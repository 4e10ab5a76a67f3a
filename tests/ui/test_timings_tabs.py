import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor

from dsdesk.simulator.datasphere import FlowObject
from dsdesk.ui import theme
from tests.desk import nights as fixtures
from tests.support import chain_job, ended, flow_job, submit, until

nights, tenant = fixtures.nights, fixtures.tenant
pytestmark = pytest.mark.usefixtures("connection")


async def opened(operator, run_id):
    await operator.click("Runs")
    await operator.select(operator.runs.list, run_id)
    return await until(lambda: operator.runs.pane.tab.timeline)


def names(timeline):
    return [task.name for task in timeline.outline.rows]


def has_colour(image, colour):
    return QColor(colour).rgb() in memoryview(image.constBits()).cast("I")


async def test_the_timeline_gains_a_forecast_and_calls_out_a_late_task(operator, desk, nights, clock, qtbot):
    nights.play(3)
    nights.today(gate="b")
    timeline = await opened(operator, await submit(desk, chain_job()))
    await until(
        lambda: (
            names(timeline) == ["V_A", "TC_INNER", "V_B", "V_C"] and len(timeline.outline.told.expected) == 1
        )
    )
    assert timeline.legend.entries == [
        "usual duration",
        "expected from earlier runs",
        "path that decides the total time",
    ]
    assert timeline.outline.links == [(0, 2), (2, 3)]
    qtbot.keyClick(timeline, Qt.Key.Key_End)
    qtbot.keyClick(timeline, Qt.Key.Key_Return)
    assert "Expected start" in timeline.accessibleDescription()
    assert operator.runs.pane.tab.title == "Timeline"
    assert not has_colour(timeline.image(), theme.colours().warning)

    clock.jump(minutes=10)
    qtbot.keyClick(timeline, Qt.Key.Key_Up)
    await until(
        lambda: timeline.outline.told.is_earliest and "\u00d7 usual" in timeline.accessibleDescription()
    )
    assert has_colour(timeline.image(), theme.colours().warning)
    nights.tenant.open_gate("b")
    await until(lambda: timeline.legend.entries == ["usual duration", "path that decided the total time"])


async def test_thin_or_unreadable_history_is_said_without_a_dialog(operator, desk, nights, sim):
    nights.play(2)
    nights.today(gate="b")
    timeline = await opened(operator, await submit(desk, chain_job()))
    await until(lambda: timeline.legend.remark == "No forecast: 2 earlier completed runs, and it takes 3.")
    await until(lambda: names(timeline) == ["V_A", "TC_INNER", "V_B"])
    sim.inject("status", status=500, path="/objects/", times=None)
    nights.tenant.open_gate("b")
    await until(lambda: timeline.legend.remark.startswith("Earlier runs cannot be read."))
    await operator.tab("Trend")
    await operator.sees("Showing the runs read earlier.")
    assert operator.front is operator.window


async def test_runs_are_compared_by_the_list_and_by_clicking_a_bar(operator, desk, nights, sim, qtbot):
    nights.play(1, b=900)
    nights.play(1, fails="no memory")
    nights.play(3)
    nights.today()
    await opened(operator, (await ended(desk, await submit(desk, chain_job()))).id)
    tab = await operator.tab("Trend")

    def v_b():
        return len(tab.table.keys) == 5 and tab.table.texts(3)

    await operator.sees("Usually 3m 30s, over 4 runs.")
    await until(lambda: v_b() == ["V_B", "0.0s", "2m 00s", "\u22122m 00s"])
    spot = tab.chart.place_of(0).toPoint() - QPoint(0, 9)
    qtbot.mouseClick(tab.chart, Qt.MouseButton.LeftButton, pos=spot)
    await until(lambda: v_b() == ["V_B", "0.0s", "15m 00s", "\u221215m 00s"])
    box = await operator.find("Compare with")
    sim.stop()
    qtbot.keyClick(box, Qt.Key.Key_Up)
    await operator.sees("The other run's tasks cannot be read.")
    sim.start()
    await operator.choose("Compare with", box.currentText())
    await until(lambda: v_b() and v_b()[2] == "failed · 2m 00s")


async def test_a_flow_has_a_trend_once_it_has_run_before(operator, desk, nights):
    nights.today()
    nights.tenant.add_flow("S", "RF", [FlowObject("MARA")], delta=False)
    await operator.click("Runs")
    for words in ("has run more than once", "No usual duration: 1 earlier completed run"):
        run = await ended(desk, await submit(desk, flow_job()))
        await operator.select(operator.runs.list, run.id)
        await until(lambda run=run: operator.runs.pane.run == run)
        tab = await operator.tab("Trend")
        await operator.sees(words)
    assert [tab.table.texts(key)[0] for key in tab.table.keys] == ["Whole run"]
