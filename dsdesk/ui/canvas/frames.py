"""The frame around a group's nodes."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen

from dsdesk.diagram.document import Group
from dsdesk.diagram.edits import Selection
from dsdesk.model.wording import one_line
from dsdesk.ui.canvas.items import NodeItem
from dsdesk.ui.theme import colours, scaled_font

_PADDING = 16
_TITLE_HEIGHT = 20
# What a frame adds to the height of its nodes.
FRAME_HEIGHT = 2 * _PADDING + _TITLE_HEIGHT


class Frame:
    def __init__(self, group: Group, caption: str, members: Sequence[NodeItem]) -> None:
        self.group, self.caption, self._members = group, one_line(caption), members
        self.selection = Selection(frozenset(item.node.id for item in members), group=group.id)

    @property
    def rect(self) -> QRectF:
        """It follows nodes that are being dragged."""
        around = QRectF()
        for item in self._members:
            around = around.united(item.rect)
        return around.adjusted(-_PADDING, -_PADDING - _TITLE_HEIGHT, _PADDING, _PADDING)

    def paint(self, painter: QPainter, font: QFont, *, is_selected: bool) -> None:
        shades, rect = colours(), self.rect
        fill = QColor(shades.accent)
        fill.setAlpha(30 if is_selected else 14)
        edge = QPen(QColor(shades.outline), 1.2, Qt.PenStyle.DashLine)
        painter.setPen(QPen(QColor(shades.accent), 2) if is_selected else edge)
        painter.setBrush(fill)
        painter.drawRoundedRect(rect, 12, 12)
        painter.setFont(scaled_font(font, 12 / 13, QFont.Weight.DemiBold))
        painter.setPen(QColor(shades.muted))
        room = QRectF(rect.x() + _PADDING, rect.y() + 7, rect.width() - 2 * _PADDING, _TITLE_HEIGHT)
        text = painter.fontMetrics().elidedText(self.caption, Qt.TextElideMode.ElideMiddle, int(room.width()))
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
