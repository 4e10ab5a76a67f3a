"""The pyqtgraph scene of a timeline: its rows, its time axis and the stretch of time in view."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetricsF, QResizeEvent
from PySide6.QtWidgets import QWidget

from dsdesk.model.timings import Span
from dsdesk.ui.charts.outline import EARLIEST, LATEST, Outline
from dsdesk.ui.charts.rows import TaskRows
from dsdesk.ui.charts.ticks import time_ticks
from dsdesk.ui.theme import GAP, colours, scaled_font

AXIS_HEIGHT = 32

_TICK_SPACING = 105
_SHORTEST_VIEW_SECONDS = 2
_SHORTEST_FIT_SECONDS = 10
# How many lengths of the run the view may stray to either side of it.
_SLACK = 2


class TimePlot(pg.GraphicsView):  # type: ignore[misc]
    def __init__(self, outline: Outline, parent: QWidget | None = None) -> None:
        self.rows = TaskRows(outline)
        self.is_fitted = True
        self._outline = outline
        self._box = pg.ViewBox(enableMouse=False, enableMenu=False, defaultPadding=0)
        self._axis = pg.AxisItem("bottom", maxTickLength=0)
        self._is_built = False
        super().__init__(parent)
        self._box.disableAutoRange()
        self._axis.linkToView(self._box)
        self._axis.setPen(pg.mkPen(None))
        # The number is how far a label may reach past the ends of the axis.
        self._axis.setStyle(tickAlpha=0, tickTextOffset=7, hideOverlappingLabels=_TICK_SPACING)
        for item in (self._box, self.rows, self._axis):
            self.addItem(item)
        self._is_built = True
        self.restyle()

    @property
    def view(self) -> Span:
        start, end = self._box.viewRange()[0]
        return start, end

    def restyle(self) -> None:
        font = scaled_font(self.font(), 12 / 13)
        self.setBackground(colours().window)
        self.rows.setFont(font)
        self._axis.setTickFont(font)
        self._axis.setTextPen(colours().muted)
        self.rows.measure()
        self.redraw()

    def zoom(self, factor: float, x: float | None = None) -> None:
        """Magnify time around the pixel column `x`, or around the middle."""
        area = self.rows.bar_area
        share = 0.5 if x is None else min(max((x - area.left()) / area.width(), 0), 1)
        start, end = self.view
        length = max((end - start) / factor, _SHORTEST_VIEW_SECONDS)
        self._leave_fit(start + share * (end - start - length), length)

    def pan(self, pixels: float) -> None:
        start, end = self.view
        self._leave_fit(start + pixels * (end - start) / self.rows.bar_area.width(), end - start)

    def redraw(self) -> None:
        self.rows.resize(self.width(), self.height() - AXIS_HEIGHT)
        area, span = self.rows.bar_area, self._outline.span
        self._box.setGeometry(area)
        self._axis.setGeometry(QRectF(area.left(), area.bottom(), area.width(), AXIS_HEIGHT))
        self.rows.ticks = []
        if span is not None:
            self._settle_view(span, area.width())
            self.rows.view = self.view
            self.rows.ticks = time_ticks(self.view, span, self._outline.zone, area.width() / _TICK_SPACING)
        width_of = QFontMetricsF(self.rows.font()).horizontalAdvance
        labels = [
            (tick.at, tick.label)
            for tick in self.rows.ticks
            if self.rows.x_of(tick.at, area) + width_of(tick.label) / 2 < self.width()
        ]
        self._axis.setTicks([labels])
        self.rows.update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        # pyqtgraph calls this from its own constructor.
        if self._is_built:
            self.redraw()

    def _leave_fit(self, start: float, length: float) -> None:
        if self._outline.span is not None:
            self.is_fitted = False
            self._box.setXRange(start, start + length)
            self.redraw()

    def _settle_view(self, span: Span, width: float) -> None:
        length = max(span[1] - span[0], _SHORTEST_FIT_SECONDS)
        self._box.setLimits(
            xMin=max(span[0] - _SLACK * length, EARLIEST), xMax=min(span[0] + (1 + _SLACK) * length, LATEST)
        )
        if self.is_fitted:
            before, after = GAP, min(self.rows.widest_caption + 2 * GAP, width / 2)
            per_pixel = length / max(1, width - before - after)
            self._box.setXRange(span[0] - before * per_pixel, span[0] + length + after * per_pixel)
