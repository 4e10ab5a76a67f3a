"""Paints the status pill and the production mark, for delegates and widgets alike."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from dsdesk.ui.theme import Look, coloured_icon, colours, scaled_font, tone_colours

_PILL_PADDING = 8
_GLYPH_SIZE = 12
_GLYPH_GAP = 4
_WORD_LEFT = _PILL_PADDING + _GLYPH_SIZE + _GLYPH_GAP
_PRODUCTION = "PROD"
_PRODUCTION_PADDING = 5


def pill_width(look: Look, font: QFont) -> int:
    return _WORD_LEFT + QFontMetrics(_pill_font(font)).horizontalAdvance(look.word) + _PILL_PADDING + 1


def paint_pill(painter: QPainter, rect: QRect, look: Look, font: QFont) -> QRect:
    """Paint at the left of `rect`, shortening the word if it must, and return the area taken."""
    word_font = _pill_font(font)
    metrics = QFontMetrics(word_font)
    pill = _centred(rect, rect.left(), min(rect.width(), pill_width(look, font)), metrics.height() + 5)
    text, background = tone_colours(look.tone)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(background))
    painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2)
    glyph = _centred(pill, pill.left() + _PILL_PADDING, _GLYPH_SIZE, _GLYPH_SIZE)
    coloured_icon(look.glyph, text).paint(painter, glyph)
    room = pill.adjusted(_WORD_LEFT, 0, -_PILL_PADDING, 0)
    painter.setFont(word_font)
    painter.setPen(QColor(text))
    word = metrics.elidedText(look.word, Qt.TextElideMode.ElideRight, room.width())
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, word)
    painter.restore()
    return pill


def production_mark_width(font: QFont) -> int:
    return QFontMetrics(_production_font(font)).horizontalAdvance(_PRODUCTION) + 2 * _PRODUCTION_PADDING


def paint_production_mark(painter: QPainter, x: int, rect: QRect, font: QFont) -> QRect:
    """Paint from `x`, centred on the height of `rect`, and return the area taken."""
    mark_font = _production_font(font)
    mark = _centred(rect, x, production_mark_width(font), QFontMetrics(mark_font).height() + 3)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(colours().danger))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(QRectF(mark).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)
    painter.setFont(mark_font)
    painter.drawText(mark, Qt.AlignmentFlag.AlignCenter, _PRODUCTION)
    painter.restore()
    return mark


def _pill_font(font: QFont) -> QFont:
    return scaled_font(font, 12 / 13, QFont.Weight.DemiBold)


def _production_font(font: QFont) -> QFont:
    return scaled_font(font, 10 / 13, QFont.Weight.Bold)


def _centred(rect: QRect, x: int, width: int, height: int) -> QRect:
    return QRect(x, rect.top() + (rect.height() - height) // 2, width, height)
