"""Paints the rows of a timeline that are in view: names, bars and captions."""

import heapq
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsWidget, QStyleOptionGraphicsItem, QWidget

from dsdesk.model.run import State, Task
from dsdesk.model.timings import Span, times_usual
from dsdesk.model.wording import duration, one_line
from dsdesk.ui.charts import strokes
from dsdesk.ui.charts.captions import caption, status_text
from dsdesk.ui.charts.outline import Outline
from dsdesk.ui.charts.ticks import Tick
from dsdesk.ui.theme import GAP, MARGIN, ROW_HEIGHT, bar_colour, colours, scaled_font

# Holds "now" and the expected end above the first row.
HEADROOM = 20

_INDENT = 18
_DEEPEST_INDENT = 8
_TRIANGLE_WIDTH = 14
_BAR_HEIGHT = 16
_CAPTION_HEIGHT = 14
_THINNEST_BAR = 3
_NARROWEST_NAMES = 190
_LONGEST_DURATION = "00m 00s"
_LONGEST_RATIO = " · 0.0\u00d7 usual"
_CENTRED = Qt.AlignmentFlag.AlignCenter
_LEFT = Qt.AlignmentFlag.AlignVCenter


class TaskRows(QGraphicsWidget):
    """Works in pixels, so that corners and text keep their shape at any zoom."""

    def __init__(self, outline: Outline) -> None:
        super().__init__()
        self._outline = outline
        self._widest_name = 0.0
        self.widest_caption = 0.0
        self.view: Span = (0.0, 1.0)
        self.ticks: Sequence[Tick] = ()
        self.scrolled = 0
        self.has_focus = False

    def measure(self) -> None:
        """Find the room that names and captions need, without measuring thousands of them."""
        tasks, width_of = self._outline.tasks, QFontMetricsF(self.font()).horizontalAdvance
        longest = heapq.nlargest(12, tasks, key=lambda task: len(task.label) + 3 * task.depth)
        self._widest_name = max(
            (
                _name_left(task) + QFontMetricsF(self._font_of(task)).horizontalAdvance(one_line(task.label))
                for task in longest
            ),
            default=0,
        )
        samples = {task.status: task for task in tasks if task.state not in (State.COMPLETED, State.RUNNING)}
        endings = [f" · {status_text(task)}" for task in samples.values() if task.start]
        if self._outline.told.usual:
            endings.append(_LONGEST_RATIO)
        self.widest_caption = max(width_of(_LONGEST_DURATION + ending) for ending in ("", *endings))

    @property
    def bar_area(self) -> QRectF:
        width = self.size().width()
        left = round(max(_NARROWEST_NAMES, min(self._widest_name + MARGIN, 0.38 * width)))
        return QRectF(left, HEADROOM, max(1, width - left - GAP), max(1, self.size().height() - HEADROOM))

    @property
    def _row_area(self) -> QRectF:
        return self.rect().adjusted(0, HEADROOM, 0, 0)

    def x_of(self, at: float, area: QRectF) -> float:
        return area.left() + (at - self.view[0]) / (self.view[1] - self.view[0]) * area.width()

    def row_rect(self, row: int) -> QRectF:
        return QRectF(0, HEADROOM + row * ROW_HEIGHT - self.scrolled, self.size().width(), ROW_HEIGHT)

    def task_at(self, point: QPointF) -> Task | None:
        row = int(point.y() - HEADROOM + self.scrolled) // ROW_HEIGHT
        in_view = HEADROOM <= point.y() < self.size().height()
        return self._outline.rows[row] if in_view and row < len(self._outline.rows) else None

    @staticmethod
    def is_on_triangle(task: Task, point: QPointF) -> bool:
        return task.is_group and _indent(task) - GAP <= point.x() < _name_left(task)

    def bar_rect(self, task: Task, row: QRectF, area: QRectF) -> QRectF | None:
        """The part of a task's bar that is in view."""
        if (span := self._outline.span_of(task)) is None:
            return None
        left, right = self.x_of(span[0], area), self.x_of(span[1], area)
        left, right = max(left, area.left()), min(max(right, left + _THINNEST_BAR), area.right())
        if right <= left:
            return None
        return QRectF(left, row.top() + (ROW_HEIGHT - _BAR_HEIGHT) // 2, right - left, _BAR_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setFont(self.font())
        if not self._outline.rows:
            painter.setPen(QColor(colours().muted))
            painter.drawText(self.rect(), _CENTRED, "No tasks yet" if self._outline.live else "No tasks")
            return
        area = self.bar_area
        self._paint_selection(painter)
        self._paint_grid(painter, area)
        self._paint_end(painter, area, self._paint_now(painter, area))
        painter.save()
        painter.setClipRect(self._row_area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        metrics = QFontMetricsF(self.font())
        first, last = self.scrolled // ROW_HEIGHT, int(self.scrolled + area.height()) // ROW_HEIGHT
        for row, task in enumerate(self._outline.rows[first : last + 1], first):
            rect = self.row_rect(row)
            self._paint_name(painter, task, rect, area)
            self._paint_bar(painter, metrics, task, rect, area)
        painter.setClipRect(area)
        self._paint_path(painter, area, first, last)
        painter.restore()

    def _font_of(self, task: Task) -> QFont:
        is_on_path = task.key in self._outline.on_path
        return scaled_font(self.font(), 1, QFont.Weight.DemiBold) if is_on_path else self.font()

    def _paint_path(self, painter: QPainter, area: QRectF, first: int, last: int) -> None:
        outline, beyond = self._outline, area.adjusted(-GAP, -ROW_HEIGHT, GAP, ROW_HEIGHT)

        def point(at: float, y: float) -> QPointF:
            x = min(max(self.x_of(at, area), beyond.left()), beyond.right())
            return QPointF(x, min(max(y, beyond.top()), beyond.bottom()))

        for one, other in outline.links:
            if (one < first and other < first) or (one > last and other > last):
                continue
            before, after = outline.span_of(outline.rows[one]), outline.span_of(outline.rows[other])
            # The bar of a running task does not yet reach the end that the path goes on from.
            if before and after:
                edge = self.row_rect(one).center().y() + (_BAR_HEIGHT if other > one else -_BAR_HEIGHT) / 2
                is_running = outline.rows[one].state is State.RUNNING
                start = point(after[0] if is_running else before[1], edge)
                strokes.link(painter, start, point(after[0], self.row_rect(other).center().y()))

    def _paint_selection(self, painter: QPainter) -> None:
        row = self._outline.row_of(self._outline.selected_key)
        if row is not None:
            rect = self.row_rect(row)
            painter.fillRect(rect & self._row_area, QColor(colours().selection))
            if self.has_focus:
                underline = rect.adjusted(0, ROW_HEIGHT - 1, 0, 0)
                painter.fillRect(underline & self._row_area, QColor(colours().accent))

    def _paint_grid(self, painter: QPainter, area: QRectF) -> None:
        painter.setPen(QColor(colours().grid))
        for tick in self.ticks:
            x = round(self.x_of(tick.at, area))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))

    def _paint_name(self, painter: QPainter, task: Task, row: QRectF, area: QRectF) -> None:
        colour = QColor(colours().text if task.start else colours().muted)
        if task.is_group:
            is_closed = task.key in self._outline.collapsed
            corners = ((-2, -4), (3, 0), (-2, 4)) if is_closed else ((-4, -2), (4, -2), (0, 3))
            centre = QPointF(_indent(task) + 4, row.center().y())
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawPolygon([centre + QPointF(*corner) for corner in corners])
        room = QRectF(_name_left(task), row.top(), max(0, area.left() - _name_left(task) - GAP), ROW_HEIGHT)
        # Names in one chain tend to differ at the end.
        font = self._font_of(task)
        name = QFontMetricsF(font).elidedText(
            one_line(task.label), Qt.TextElideMode.ElideMiddle, room.width()
        )
        painter.setPen(colour)
        painter.setFont(font)
        painter.drawText(room, _LEFT, name)
        painter.setFont(self.font())

    def _paint_bar(
        self, painter: QPainter, metrics: QFontMetricsF, task: Task, row: QRectF, area: QRectF
    ) -> None:
        bar = self.bar_rect(task, row, area)
        usual, is_expected = self._outline.told.usual_for(task), task.key in self._outline.told.expected
        if usual and task.start:
            left, right = (self.x_of(task.start.timestamp() + each, area) for each in (0, usual.seconds))
            left, right = max(left, area.left()), min(max(right, left + _THINNEST_BAR), area.right())
            if left < right:
                strokes.usual(painter, left, right, row.center().y() + _BAR_HEIGHT / 2 + 2)
        if (task.start or is_expected) and bar is None:
            return
        if bar is not None:
            # A square end says that the bar goes on beyond the view.
            overhang = (-GAP if bar.left() <= area.left() else 0, GAP if bar.right() >= area.right() else 0)
            painter.save()
            painter.setClipRect(area)
            if is_expected:
                strokes.expected(painter, bar.adjusted(overhang[0], 0, overhang[1], 0))
            else:
                _fill_rounded(painter, bar.adjusted(overhang[0], 0, overhang[1], 0), bar_colour(task.state))
            painter.restore()
        late = times_usual(task.seconds(self._outline.running_until), usual)
        text = " · ".join(filter(None, (caption(task, self._outline.running_until), late)))
        if is_expected and usual:
            text = f"about {duration(usual.seconds)}"
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, area.width() - 2 * GAP)
        width = metrics.horizontalAdvance(text) + GAP
        left = area.left() + GAP / 2 if bar is None else caption_left(bar, width, area)
        label = QRectF(left, row.center().y() - _CAPTION_HEIGHT / 2, width, _CAPTION_HEIGHT)
        is_selected = task.key == self._outline.selected_key
        _fill_rounded(painter, label, colours().selection if is_selected else colours().window)
        failed_for_good = task.state is State.FAILED and not task.superseded
        shades = colours()
        painter.setPen(QColor(shades.danger if failed_for_good else shades.warning if late else shades.muted))
        painter.drawText(label, _CENTRED | Qt.TextFlag.TextDontClip, text)

    def _paint_now(self, painter: QPainter, area: QRectF) -> QRectF:
        """Returns the room that its word takes."""
        word = QRectF()
        if not self._outline.live or self._outline.span is None:
            return word
        x = round(self.x_of(self._outline.running_until.timestamp(), area))
        if area.left() <= x <= area.right():
            painter.setPen(QColor(colours().muted))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            word = QRectF(0, 0, QFontMetricsF(self.font()).horizontalAdvance("now") + 2, HEADROOM)
            word.moveLeft(min(x - word.width() / 2, self.size().width() - word.width()))
            painter.setPen(QColor(colours().text))
            painter.drawText(word, _CENTRED, "now")
        return word

    def _paint_end(self, painter: QPainter, area: QRectF, taken: QRectF) -> None:
        told = self._outline.told
        if (
            told.end is None
            or not area.left() <= (x := round(self.x_of(told.end.timestamp(), area))) <= area.right()
        ):
            return
        painter.setPen(strokes.dashed())
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        clock = "%H:%M:%S" if self.view[1] - self.view[0] < 600 else "%H:%M"
        text = (
            f"{'earliest' if told.is_earliest else 'expected'} end "
            f"{told.end.astimezone(self._outline.zone):{clock}}"
        )
        words = QRectF(0, 0, QFontMetricsF(self.font()).horizontalAdvance(text) + 2, HEADROOM)
        words.moveLeft(
            min(max(x - words.width() / 2, taken.right() + GAP), self.size().width() - words.width())
        )
        if not words.intersects(taken):
            painter.setPen(QColor(colours().muted))
            painter.drawText(words, _CENTRED, text)


def caption_left(bar: QRectF, width: float, area: QRectF) -> float:
    """After the bar where there is room, otherwise before it, otherwise over its end."""
    space = GAP / 2
    if bar.right() + space + width <= area.right():
        return bar.right() + space
    if bar.left() - space - width >= area.left():
        return bar.left() - space - width
    return area.right() - width - GAP


def _fill_rounded(painter: QPainter, rect: QRectF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(rect, 3, 3)


def _indent(task: Task) -> int:
    return MARGIN + _INDENT * min(task.depth, _DEEPEST_INDENT)


def _name_left(task: Task) -> int:
    return _indent(task) + (_TRIANGLE_WIDTH if task.is_group else 0)
