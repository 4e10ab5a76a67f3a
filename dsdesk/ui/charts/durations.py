"""A bar for each of a job's runs, against its usual duration."""

from datetime import UTC, tzinfo

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from dsdesk.model.run import RemoteRun, State
from dsdesk.model.timings import times_usual
from dsdesk.model.timings_trend import Trend
from dsdesk.model.wording import duration, full_time
from dsdesk.ui.charts import strokes
from dsdesk.ui.charts.ticks import round_step
from dsdesk.ui.theme import bar_colour, colours, scaled_font
from dsdesk.ui.widgets import column, tooltip

_FEWEST_SLOTS = 10
_LABEL_SPACING = 70
_WORD_WIDTH = 30
_AXIS_WIDTH = 60
# One run that was retried the next morning must not flatten the others.
_TALLEST = 5


class Durations(QWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.trend: Trend | None = None
        self._other = self._known_as = ""
        self._zone: tzinfo = UTC
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.hideButtons()
        # The plot only draws. Input arrives here, in the same coordinates.
        self._plot.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Durations of past runs")
        self.setMinimumSize(240, 100)
        self.setLayout(column(self._plot))

    def show_trend(self, trend: Trend, other: str, zone: tzinfo, known_as: str) -> None:
        """`known_as` says what the rows' IDs are."""
        self.trend, self._other, self._zone, self._known_as = trend, other, zone, known_as
        self.setAccessibleDescription(trend.summary)
        self._draw()

    def place_of(self, slot: float) -> QPointF:
        """Where the foot of a bar is."""
        return QPointF(self._plot.getViewBox().mapViewToScene(QPointF(slot, 0)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            row = self._row_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(self._about(row)) if row else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (row := self._row_at(event.position())):
            self.picked.emit(row.log_id)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._draw()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _row_at(self, point: QPointF) -> RemoteRun | None:
        slot = round(self._plot.getViewBox().mapSceneToView(point).x())
        return self.trend.rows[slot] if self.trend and 0 <= slot < len(self.trend.rows) else None

    def _about(self, row: RemoteRun) -> str:
        late = times_usual(row.seconds, self.trend.usual if self.trend else None)
        facts = " · ".join(filter(None, (row.status, duration(row.seconds), late)))
        return f"{full_time(row.start, self._zone)}\n{facts}\n{self._known_as} {row.log_id}"

    def _draw(self) -> None:
        self._plot.setBackground(colours().window)
        self._plot.clear()
        if self.trend is None:
            return
        rows, usual = self.trend.rows, self.trend.usual
        seconds = [row.seconds or 0 for row in rows]
        top = max(1, *seconds, usual.seconds if usual else 0)
        if usual:
            top = min(top, max(_TALLEST * usual.seconds, usual.late_after, self.trend.this.seconds or 0))
        heights = [min(max(each, top / 100), top) for each in seconds]
        self._draw_axes(rows, top)
        if rows:
            brushes = [self._colour(row, self.trend) for row in rows]
            self._plot.addItem(
                pg.BarGraphItem(
                    x=range(len(rows)), height=heights, width=0.68, brushes=brushes, pen=pg.mkPen(None)
                )
            )
        if usual:
            self._plot.addItem(
                pg.InfiniteLine(
                    usual.seconds, angle=0, pen=pg.mkPen(colours().text, dash=strokes.dashed().dashPattern())
                )
            )
            self._write("usual", self._slots + 0.3, usual.seconds, (1, 0), colours().muted)
        self._label_bars(self.trend, heights, top)

    def _label_bars(self, trend: Trend, heights: list[float], top: float) -> None:
        words = {trend.this.log_id: "this", self._other: "other"}
        marked = [slot for slot, row in enumerate(trend.rows) if row.log_id in words]
        reach = int(_WORD_WIDTH * self._slots / max(self.width() - _AXIS_WIDTH, 1))
        are_close = len(marked) == 2 and marked[1] - marked[0] <= reach
        floor = trend.usual.seconds if trend.usual else 0
        for slot, row in enumerate(trend.rows):
            if glyphs := "\u2191" * ((row.seconds or 0) > top) + "\u00d7" * (row.state is State.FAILED):
                self._write(glyphs, slot, heights[slot], (0.5, 1), colours().muted)
            if slot in marked:
                # Above the usual line and the bars nearby, and turned away from the other word.
                above = max(floor, *heights[max(0, slot - reach) : slot + reach + 1])
                if slot == len(heights) - 1 and heights[slot] < floor - top / 4:
                    above = heights[slot]
                side = (0.8 if slot == marked[0] else 0.3) if are_close else 0.5
                self._write(words[row.log_id], slot, above, (side, 1.5 if glyphs else 1), colours().text)

    @property
    def _slots(self) -> float:
        """With room on the right for the word "usual"."""
        bars = max(_FEWEST_SLOTS, len(self.trend.rows) if self.trend else 0)
        return bars * (1 + 56 / max(self.width() - 100, 100)) - 0.8

    def _colour(self, row: RemoteRun, trend: Trend) -> QColor:
        is_late = row.state is State.COMPLETED and times_usual(row.seconds, trend.usual)
        colour = QColor(colours().warning_bar if is_late else bar_colour(row.state))
        colour.setAlphaF(1 if row is trend.this or row.log_id == self._other else 0.5)
        return colour

    def _draw_axes(self, rows: list[RemoteRun], top: float) -> None:
        step = round_step(top / max(2, self.height() // 60))
        levels = range(0, int(top * 1.1) + 1, step)
        for level in levels:
            self._plot.addItem(pg.InfiniteLine(level, angle=0, pen=pg.mkPen(colours().grid)))
        starts = [(slot, row.start.astimezone(self._zone)) for slot, row in enumerate(rows) if row.start]
        pattern = "%H:%M" if len({start.date() for _slot, start in starts}) == 1 else "%d %b"
        every = int(self._slots * _LABEL_SPACING / max(self.width() - _AXIS_WIDTH, 1)) + 1
        ticks = {
            "left": [(level, duration(level) if level else "0") for level in levels],
            "bottom": [(slot, start.strftime(pattern)) for slot, start in starts[::-every]],
        }
        for side, labels in ticks.items():
            axis = self._plot.getAxis(side)
            axis.setPen(pg.mkPen(None))
            axis.setTextPen(colours().muted)
            axis.setStyle(
                tickFont=scaled_font(self.font(), 12 / 13),
                tickLength=0,
                tickTextOffset=6,
                hideOverlappingLabels=False,
            )
            axis.setTicks([labels])
        self._plot.getAxis("left").setWidth(_AXIS_WIDTH)
        self._plot.getAxis("bottom").setHeight(26)
        headroom = 1 + 40 / max(self.height() - 66, 40)
        self._plot.setRange(xRange=(-0.6, self._slots + 0.3), yRange=(0, top * headroom), padding=0)

    def _write(self, text: str, x: float, y: float, anchor: tuple[float, float], colour: str) -> None:
        item = pg.TextItem(text, colour, anchor=anchor)
        item.setFont(scaled_font(self.font(), 11 / 13))
        item.setPos(x, y)
        self._plot.addItem(item)
