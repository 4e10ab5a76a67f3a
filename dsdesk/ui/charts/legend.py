"""The line below a timeline that says what its marks mean, or why there is no forecast."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dsdesk.model.timings import Explanation
from dsdesk.ui.charts import strokes
from dsdesk.ui.theme import GAP, MARGIN, colours, scaled_font
from dsdesk.ui.widgets import tooltip

LEGEND_HEIGHT = 24

_SAMPLE_WIDTH = 24
_USUAL, _EXPECTED = "usual duration", "expected from earlier runs"


class Legend(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.entries: list[str] = []
        self.remark = ""
        self.indent: float = MARGIN

    def describe(self, told: Explanation) -> None:
        path = f"path that {'decides' if told.end else 'decided'} the total time"
        shown = ((_USUAL, told.usual), (_EXPECTED, told.expected), (path, told.path))
        self.entries, self.remark = [text for text, present in shown if present], told.remark
        self.setAccessibleName(f"Legend: {', '.join(self.entries)}. {self.remark}")
        self.setToolTip(tooltip(self.remark))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        font = scaled_font(self.font(), 12 / 13)
        metrics, left, middle = QFontMetricsF(font), self.indent, LEGEND_HEIGHT // 2 - 3
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for text in self.entries:
                sample = QRectF(left, middle - 6, _SAMPLE_WIDTH, 12)
                if text == _USUAL:
                    strokes.usual(painter, left, sample.right(), middle - 1)
                elif text == _EXPECTED:
                    strokes.expected(painter, sample)
                else:
                    strokes.link(
                        painter, QPointF(left + 4, sample.top()), QPointF(sample.right(), middle + 2)
                    )
                left = self._write(painter, font, text, sample.right() + GAP, middle) + MARGIN
            remark = metrics.elidedText(self.remark, Qt.TextElideMode.ElideRight, self.width() - left - GAP)
            self._write(painter, font, remark, left, middle)

    @staticmethod
    def _write(painter: QPainter, font: QFont, text: str, left: float, middle: float) -> float:
        room = QRectF(left, 0, QFontMetricsF(font).horizontalAdvance(text) + 1, 2 * middle)
        painter.setFont(font)
        painter.setPen(QColor(colours().muted))
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        return room.right()
