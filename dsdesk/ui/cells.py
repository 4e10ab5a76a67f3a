"""What a table cell shows, and how it is painted."""

from typing import NamedTuple, Protocol, cast

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from dsdesk.model.wording import one_line
from dsdesk.ui import marks
from dsdesk.ui.theme import GAP, MARGIN, Look, coloured_icon, colours

Index = QModelIndex | QPersistentModelIndex

_PADDING = 9
_INDENT = 18
_BAR_WIDTH = 70
_GLYPH_SIZE = 14
_STRIP_STEP = 7
_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class Cell(NamedTuple):
    text: str = ""
    # A field of Colours.
    colour: str = "text"
    look: Look | None = None
    production: bool = False
    fraction: float | None = None
    depth: int = 0
    # A small icon after the text, and what it means.
    glyph: str = ""
    remark: str = ""
    # Shown in place of the text: a colour and a height from 0 to 1 for each.
    bars: tuple[tuple[str, float], ...] = ()

    @property
    def spoken(self) -> str:
        remark = "production" if self.production else self.remark
        return self.look.word if self.look else self.text + (f" ({remark})" if remark else "")


class Column(NamedTuple):
    title: str
    # Zero takes up the width that is left.
    width: int = 0
    right: bool = False


class CellSource(Protocol):
    columns: tuple[Column, ...]

    def cell(self, row: int, column: int) -> Cell: ...


class CellPainter(QStyledItemDelegate):
    """Asks the model for one Cell instead of Qt's many roles, which keeps a repaint cheap."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        source, number, shades = cast(CellSource, index.model()), index.column(), colours()
        cell, rect, state = source.cell(index.row(), number), option.rect, option.state
        selected = QStyle.StateFlag.State_Selected in state
        if selected:
            painter.fillRect(rect, QColor(shades.selection))
        focused = selected and option.widget.hasFocus()
        painter.fillRect(
            rect.left(), rect.bottom(), rect.width(), 1, QColor(shades.accent if focused else shades.grid)
        )
        left = (_PADDING if number else MARGIN) + cell.depth * _INDENT
        room = rect.adjusted(left, 0, -(MARGIN if number == len(source.columns) - 1 else _PADDING), -1)
        if cell.look:
            marks.paint_pill(painter, room, cell.look, option.font)
            return
        if cell.bars:
            _paint_strip(painter, room, cell.bars)
            return
        if cell.fraction is not None:
            room.setLeft(_paint_bar(painter, room, cell.fraction) + GAP)
        if cell.production:
            room.setRight(room.right() - marks.production_mark_width(option.font) - 5)
        if cell.glyph:
            room.setRight(room.right() - _GLYPH_SIZE)
        metrics = option.fontMetrics
        text = metrics.elidedText(one_line(cell.text), Qt.TextElideMode.ElideRight, room.width())
        painter.setFont(option.font)
        painter.setPen(QColor(getattr(shades, cell.colour)))
        painter.drawText(room, _RIGHT if source.columns[number].right else _LEFT, text)
        if cell.glyph:
            spot = QRect(
                room.left() + metrics.horizontalAdvance(text) + 5,
                room.center().y() - _GLYPH_SIZE // 2 + 1,
                _GLYPH_SIZE,
                _GLYPH_SIZE,
            )
            coloured_icon(cell.glyph, shades.muted).paint(painter, spot)
        if cell.production:
            marks.paint_production_mark(
                painter, room.left() + metrics.horizontalAdvance(text) + 5, room, option.font
            )


def _paint_bar(painter: QPainter, room: QRect, fraction: float) -> int:
    track = QRect(room.left(), room.center().y() - 2, min(_BAR_WIDTH, room.width() // 2), 6)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, width in (
        (colours().border, track.width()),
        (colours().accent, round(track.width() * fraction)),
    ):
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRect(track.left(), track.top(), width, track.height()), 3, 3)
    painter.restore()
    return track.right()


def _paint_strip(painter: QPainter, room: QRect, bars: tuple[tuple[str, float], ...]) -> None:
    """The newest that fit. A failure hangs below the line, so that colour is not all that tells it."""
    line = room.bottom() - 9
    for place, (colour, share) in enumerate(bars[-max(1, room.width() // _STRIP_STEP) :]):
        height = max(3, round(share * 16))
        below = 5 if colour == "danger_bar" else 0
        painter.fillRect(
            room.left() + place * _STRIP_STEP,
            line - height,
            _STRIP_STEP - 2,
            height + below,
            QColor(getattr(colours(), colour)),
        )
