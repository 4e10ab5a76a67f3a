"""An editor for each kind of parameter."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, QSize, SignalInstance
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from dsdesk.model.connection import Connection
from dsdesk.model.definition import Kind, Parameter
from dsdesk.ui.forms.files import browse_button
from dsdesk.ui.forms.form import choices, line, searchable
from dsdesk.ui.forms.pickers import ConnectionPicker, NamePicker
from dsdesk.ui.scope import Scope

_EXAMPLES = {
    Kind.DURATION: "Such as 15m, 1h 30m or 30d",
    Kind.URL: "https://…",
    Kind.LINES: "One on each line",
}
_MOST_LINES = 14


class Editor(NamedTuple):
    widget: QWidget
    read: Callable[[], Any]
    changed: SignalInstance
    beside: tuple[QWidget, ...] = ()


def fixed_font(widget: QWidget) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(widget.font().pointSizeF() * 12 / 13)
    return font


class LinesEdit(QPlainTextEdit):
    """It grows with its text, up to a point."""

    def __init__(self, text: str, placeholder: str, *, is_code: bool) -> None:
        super().__init__(text, tabChangesFocus=True, placeholderText=placeholder)
        self._given = text
        self._fewest_lines = 5 if is_code else 3
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        if is_code:
            self.setFont(fixed_font(self))
            self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self._as_shown = self.toPlainText()
        self.blockCountChanged.connect(lambda _count: self.updateGeometry())

    def text(self) -> str:
        """Qt changes line ends and no-break spaces, which must not alter text that nobody edited."""
        shown = self.toPlainText()
        return self._given if shown == self._as_shown else self.document().toRawText().replace("\u2029", "\n")

    def sizeHint(self) -> QSize:
        lines = min(max(self.blockCount(), self._fewest_lines), _MOST_LINES)
        return QSize(100, lines * self.fontMetrics().lineSpacing() + 2 * self.frameWidth() + 14)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class _ListsOnClick(QObject):
    """A click in a box that holds no text of the operator's own opens its list, and typing narrows that."""

    def __init__(self, box: QComboBox) -> None:
        super().__init__(box)
        self._box = box

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.MouseButtonRelease and isinstance(watched, QLineEdit):
            completer = self._box.completer()
            if completer and (not watched.text() or self._box.findText(watched.text()) >= 0):
                watched.selectAll()
                completer.setCompletionPrefix("")
                completer.complete()
        return False


def connection_editor(
    connections: Sequence[Connection], parameter: Parameter, value: str, blank: str, *, is_free: bool
) -> Editor:
    picker = ConnectionPicker(connections, parameter.connects_to, value, blank)
    return _listed(picker, value, is_free=is_free)._replace(beside=(picker.mark,))


def choice_editor(parameter: Parameter, value: str, blank: str, *, is_free: bool) -> Editor:
    none = {} if parameter.default or not blank else {"": blank}
    value = value or parameter.default
    return _listed(choices(none | parameter.choices, value), value, is_free=is_free)


def _listed(box: QComboBox, value: str, *, is_free: bool) -> Editor:
    """If it `is_free`, other text can be typed too."""
    if not is_free:
        return Editor(box, lambda: box.currentData() or "", box.currentIndexChanged)
    # Choosing none is an empty box. As an entry, its text would stand in the way of typing.
    blank = box.itemText(place := box.findData(""))
    box.removeItem(place)
    searchable(box)
    box.setCurrentIndex(box.findData(value))
    if box.currentIndex() < 0:
        box.setEditText(value)
    if typed := box.lineEdit():
        typed.setPlaceholderText(blank)
        typed.installEventFilter(_ListsOnClick(box))

    def read() -> str:
        place = box.findText(box.currentText())
        return str(box.itemData(place)) if place >= 0 else box.currentText()

    return Editor(box, read, box.editTextChanged)


def text_editor(scope: Scope, parameter: Parameter, value: str, blank: str) -> Editor:
    placeholder = parameter.default or blank or _EXAMPLES.get(parameter.kind, "")
    if parameter.kind in (Kind.CODE, Kind.LINES):
        lines = LinesEdit(value, placeholder, is_code=parameter.kind is Kind.CODE)
        return Editor(lines, lines.text, lines.textChanged)
    if parameter.listed_in:
        picker = NamePicker(scope, value, placeholder)
        return Editor(picker, picker.currentText, picker.editTextChanged)
    box = line(value, placeholder)
    beside = (
        (browse_button(scope, box, parameter.label, is_folder=parameter.is_folder),)
        if parameter.kind is Kind.FILE
        else ()
    )
    return Editor(box, lambda: parameter.as_typed(box.text()), box.textChanged, beside)
