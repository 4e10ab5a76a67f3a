"""Paints one node."""

import math
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPen, QPixmap

from dsdesk.diagram.layout import PORT_ROW
from dsdesk.ui import marks
from dsdesk.ui.canvas.items import HEAD_HEIGHT, PORT_RADIUS, Face
from dsdesk.ui.theme import Look, Tone, coloured_icon, colours, scaled_font, tone_colours

# Ports, badges and the selection's ring reach this far beyond a node.
OVERHANG = 10
_TEXT_LEFT = 50
_LEFT, _RIGHT, _CENTRE = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignRight,
    Qt.AlignmentFlag.AlignHCenter,
)


class Card(NamedTuple):
    face: Face
    is_selected: bool = False
    state: Look | None = None
    # How bad its problem is.
    trouble: Tone | None = None

    @property
    def tone(self) -> Tone:
        return self.trouble or (self.state.tone if self.state else Tone.NEUTRAL)


def picture_of(card: Card, scale: float, font: QFont) -> QPixmap:
    width, height = card.face.size
    picture = QPixmap(*(math.ceil((side + 2 * OVERHANG) * scale) for side in (width, height)))
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(scale, scale)
        painter.translate(OVERHANG, OVERHANG)
        paint_card(painter, card, font)
    return picture


def paint_card(painter: QPainter, card: Card, font: QFont) -> None:
    """With its top left corner at the origin."""
    face, shades = card.face, colours()
    body = QRectF(0, 0, *face.size)
    is_small = face.is_junction and not face.port_rows
    radius = 18 if is_small else 8
    if card.is_selected:
        painter.setPen(QPen(QColor(shades.accent), 2))
        painter.setBrush(QColor(shades.accent_soft))
        painter.drawRoundedRect(body.adjusted(-3, -3, 3, 3), radius + 3, radius + 3)
    edge = shades.border if card.tone is Tone.NEUTRAL else tone_colours(card.tone)[0]
    painter.setPen(QPen(QColor(edge), 1.3))
    painter.setBrush(QColor(shades.surface))
    painter.drawRoundedRect(body.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
    (_paint_junction if is_small else _paint_head)(painter, card, font)
    _paint_ports(painter, face, font)
    if card.trouble:
        _paint_badge(painter, body, Look(card.trouble, "fa6s.exclamation", ""))
    elif card.state and is_small:
        _paint_badge(painter, body, card.state)


def _paint_head(painter: QPainter, card: Card, font: QFont) -> None:
    face, shades = card.face, colours()
    ink, tile = tone_colours(card.state.tone if card.state else Tone.INFO)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(tile))
    painter.drawRoundedRect(QRectF(11, 12, 32, 32), 7, 7)
    coloured_icon(face.icon, ink).paint(painter, QRect(17, 18, 20, 20))
    room = round(face.size[0]) - _TEXT_LEFT - 8
    top = 7 if card.state else 10
    title = scaled_font(font, 1, QFont.Weight.DemiBold)
    _write(painter, QRect(_TEXT_LEFT, top, room, 18), face.label, title, shades.text)
    if card.state:
        marks.paint_pill(painter, QRect(_TEXT_LEFT, 28, room, 21), card.state, font)
    else:
        _write(
            painter, QRect(_TEXT_LEFT, 29, room, 16), face.caption, scaled_font(font, 11 / 13), shades.muted
        )


def _paint_junction(painter: QPainter, card: Card, font: QFont) -> None:
    face, shades, width = card.face, colours(), round(card.face.size[0])
    coloured_icon(face.icon, shades.muted).paint(painter, QRect(width // 2 - 10, 9, 20, 20))
    # Its kind matters more than a name that does not tell it.
    text = face.label if face.label.startswith(face.caption) or not face.inputs else face.caption
    title = scaled_font(font, 12 / 13, QFont.Weight.DemiBold)
    _write(painter, QRect(7, 30, width - 14, 17), text, title, shades.text, _CENTRE)


def _paint_ports(painter: QPainter, face: Face, font: QFont) -> None:
    shades, width = colours(), round(face.size[0])
    if face.port_rows:
        painter.fillRect(QRectF(1, HEAD_HEIGHT, width - 2, 1), QColor(shades.grid))
    for x, ports, side in ((0, face.inputs, _LEFT), (width, face.outputs, _RIGHT)):
        for place, port in enumerate(ports):
            y = face.port_height(place)
            painter.setPen(QPen(QColor(shades.outline), 1.4))
            painter.setBrush(QColor(shades.surface))
            painter.drawEllipse(QPointF(x, y), PORT_RADIUS, PORT_RADIUS)
            room = QRect(width // 2 if x else 11, round(y - PORT_ROW / 2), width // 2 - 11, PORT_ROW)
            _write(painter, room, port.name, scaled_font(font, 11 / 13), shades.muted, side)


def _paint_badge(painter: QPainter, body: QRectF, look: Look) -> None:
    painter.setPen(QPen(QColor(colours().sidebar), 2))
    painter.setBrush(QColor(tone_colours(look.tone)[0]))
    painter.drawEllipse(QPointF(body.right() - 6, 2), 10, 10)
    coloured_icon(look.glyph, colours().accent_text).paint(
        painter, QRect(round(body.right()) - 12, -4, 12, 12)
    )


def _write(
    painter: QPainter, room: QRect, text: str, font: QFont, colour: str, side: Qt.AlignmentFlag = _LEFT
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    # Names that are alike tend to differ at their end.
    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room.width())
    painter.drawText(room, side | Qt.AlignmentFlag.AlignVCenter, shown)
