"""An editor for scripts: line numbers, indenting, and colours for Python."""

import keyword
import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QSyntaxHighlighter,
    QTextCursor,
)
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QWidget

from dsdesk.ui.forms.editors import LinesEdit
from dsdesk.ui.theme import colours

_INDENT = "    "
_GUTTER = 46
_LONGEST_COLOURED_LINE = 2000
_TOKEN = re.compile(
    rf"""(?P<muted>#.*)|(?P<success>"[^"]*"|'[^']*')|\b(?P<accent>{"|".join(keyword.kwlist)}|api)\b"""
)


class _Colouring(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for found in _TOKEN.finditer(text[:_LONGEST_COLOURED_LINE]):
            self.setFormat(
                found.start(), len(found[0]), QColor(getattr(colours(), found.lastgroup or "text"))
            )


class _Gutter(QWidget):
    def __init__(self, editor: "CodeEdit") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor = self._editor
        block = editor.firstVisibleBlock()
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            painter.setPen(QColor(colours().muted))
            while block.isValid():
                top = round(editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top())
                if top > self.height():
                    break
                room = QRect(0, top, _GUTTER - 10, editor.fontMetrics().height())
                painter.drawText(room, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
                block = block.next()


class CodeEdit(LinesEdit):
    def __init__(self, text: str, *, is_python: bool, is_read_only: bool = False) -> None:
        """Text that is only to be read is wrapped, so that nothing hides beyond the edge."""
        super().__init__(text, "", is_code=True)
        self.setReadOnly(is_read_only)
        self.setTabChangesFocus(is_read_only)
        if not is_read_only:
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setViewportMargins(_GUTTER, 0, 0, 0)
        self._gutter = _Gutter(self)
        self.updateRequest.connect(lambda: self._gutter.update())
        if is_python:
            _Colouring(self.document())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        view = self.viewport().geometry()
        self._gutter.setGeometry(view.x() - _GUTTER, view.y(), _GUTTER, view.height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor, key = self.textCursor(), event.key()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if self.isReadOnly() or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            indent = before[: len(before) - len(before.lstrip())]
            self.insertPlainText("\n" + indent + self._step * before.rstrip().endswith(":"))
        elif key == Qt.Key.Key_Backtab or (key == Qt.Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(cursor, back=key == Qt.Key.Key_Backtab)
        elif key == Qt.Key.Key_Tab:
            self.insertPlainText(self._step)
        else:
            super().keyPressEvent(event)

    @property
    def _step(self) -> str:
        return "\t" if "\n\t" in self.toPlainText() else _INDENT

    def _shift_lines(self, cursor: QTextCursor, *, back: bool) -> None:
        document, step, start = self.document(), self._step, cursor.selectionStart()
        first, last = (document.findBlock(at) for at in (start, max(start, cursor.selectionEnd() - 1)))
        cursor.beginEditBlock()
        for number in range(first.blockNumber(), last.blockNumber() + 1):
            line = QTextCursor(document.findBlockByNumber(number))
            if not back:
                line.insertText(step)
            elif found := re.match(r"\t| {1,4}", line.block().text()):
                line.setPosition(line.position() + found.end(), QTextCursor.MoveMode.KeepAnchor)
                line.removeSelectedText()
        cursor.endEditBlock()
