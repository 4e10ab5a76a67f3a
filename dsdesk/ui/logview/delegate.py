"""Paints one line of a log."""

from PySide6.QtCore import QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextLine
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from dsdesk.ui.logview.model import Index, LogModel
from dsdesk.ui.logview.text import LineKind
from dsdesk.ui.theme import MARGIN, colours

_MARKER_WIDTH = 3


class LineDelegate(QStyledItemDelegate):
    def __init__(self, model: LogModel, font: QFont, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._font = font
        self._heading_font = QFont(font)
        self._heading_font.setBold(True)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shades, rect = colours(), QRectF(option.rect)
        kind = self._model.text.kind(index.row())
        shown, current_column = self._model.excerpt(index.row())
        layout = self._lay_out(shown, kind)
        line = layout.lineAt(0)
        origin = QPointF(rect.left() + MARGIN, round(rect.center().y() - line.height() / 2))

        def box(start: int, end: int) -> QRectF:
            left, right = (origin.x() + _x_of(line, shown, column) for column in (start, end))
            return QRectF(left, rect.top() + 1, right - left, rect.height() - 2)

        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(shades.selection))
        elif kind is LineKind.HEADING:
            painter.fillRect(rect, QColor(shades.hover))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.fillRect(QRectF(0, rect.top(), _MARKER_WIDTH, rect.height()), QColor(shades.accent))
        for span in self._model.matches.spans(shown):
            painter.fillRect(box(*span), QColor(shades.match))
        if current_column is not None:
            current = box(current_column, current_column + len(self._model.matches.phrase))
            painter.fillRect(current, QColor(shades.match))
            painter.setPen(QColor(shades.text))
            painter.drawRect(current.toRect().adjusted(-1, 0, 0, -1))
        painter.setPen(
            QColor({LineKind.ERROR: shades.danger, LineKind.WARNING: shades.warning}.get(kind, shades.text))
        )
        layout.draw(painter, origin)
        painter.restore()

    def current_match_edges(self, row: int) -> tuple[int, int]:
        """The left and right of the current match in its row, or zeros where the row holds none."""
        shown, column = self._model.excerpt(row)
        if column is None:
            return 0, 0
        layout = self._lay_out(shown, self._model.text.kind(row))
        end = column + len(self._model.matches.phrase)
        left, right = (MARGIN + round(_x_of(layout.lineAt(0), shown, at)) for at in (column, end))
        return left, right

    def _lay_out(self, shown: str, kind: LineKind) -> QTextLayout:
        # Qt would break the line at a line separator.
        layout = QTextLayout(
            shown.replace("\u2028", " "), self._heading_font if kind is LineKind.HEADING else self._font
        )
        layout.setCacheEnabled(True)
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        return layout


def _x_of(line: QTextLine, shown: str, column: int) -> float:
    # Qt counts UTF-16 units where Python counts characters.
    position = column if shown.isascii() else len(shown[:column].encode("utf-16-le")) // 2
    x: float = line.cursorToX(position)[0]  # type: ignore[index]
    return x
