"""The marks that a timeline and its legend share."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from dsdesk.ui.theme import colours


def usual(painter: QPainter, left: float, right: float, top: float) -> None:
    colour = QColor(colours().outline)
    colour.setAlphaF(0.6)
    painter.fillRect(QRectF(left, top, right - left, 3), colour)


def dashed() -> QPen:
    pen = QPen(QColor(colours().outline), 1)
    pen.setDashPattern([3, 3])
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


def expected(painter: QPainter, bar: QRectF) -> None:
    painter.setPen(dashed())
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(bar.toRect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)


def link(painter: QPainter, start: QPointF, end: QPointF) -> None:
    """From the end of one task on the deciding path, up or down and then across to the next."""
    colour = QColor(colours().text)
    painter.setPen(QPen(colour, 1.5))
    painter.drawPolyline([start, QPointF(start.x(), end.y()), end])
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawEllipse(end, 2.5, 2.5)
