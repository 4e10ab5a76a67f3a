"""An editor for names with values, such as a chain's input parameters."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from dsdesk.ui.forms.form import line
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import tool_button
from dsdesk.ui.widgets import Aside, button, clear, column, holder, row


class PairsEditor(QWidget):
    edited = Signal()
    replaced = Signal()

    def __init__(self, pairs: Mapping[str, str], blank_means: str, preview: Callable[[str], str]) -> None:
        super().__init__()
        self.rows: list[tuple[QLineEdit, QLineEdit]] = []
        self._blank_means = blank_means
        self._preview = preview
        self._lines = column(spacing=4)
        self.add_button = button("Add parameter", lambda: self._add("", "")[0].setFocus(), "link")
        self.setLayout(column(self._lines, row(self.add_button, None, margins=(0, 3, 0, 0)), spacing=2))
        for name, value in pairs.items():
            self._add(name, value)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        typed = ((name.text().strip(), value.text().strip()) for name, value in self.rows)
        return [pair for pair in typed if any(pair)]

    def replace(self, pairs: Mapping[str, str]) -> None:
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        self.rows = []
        clear(self._lines)
        for name, value in pairs.items():
            self._add(name, value)
        if had_focus:
            self.setFocus()
        self.replaced.emit()

    def _add(self, name: str, value: str) -> tuple[QLineEdit, QLineEdit]:
        boxes = line(name, "Name"), line(value, self._blank_means or "Value")
        shown = Aside(self._preview(value))
        remove = tool_button("mdi6.close", "Remove parameter", "Space", lambda: self._remove(boxes, widget))
        layout = row(*boxes, shown, remove, spacing=4)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        widget = holder(layout)
        for box, part in zip(boxes, ("name", "value"), strict=True):
            box.setAccessibleName(f"Parameter {part}")
            box.textEdited.connect(self.edited)
        boxes[1].textChanged.connect(lambda text: shown.setText(self._preview(text)))
        self.rows.append(boxes)
        self._lines.addWidget(widget)
        follow_layout(self.window())
        return boxes

    def _remove(self, boxes: tuple[QLineEdit, QLineEdit], widget: QWidget) -> None:
        self.rows.remove(boxes)
        self.add_button.setFocus()
        widget.hide()
        widget.deleteLater()
        self.edited.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        next((value for _name, value in self.rows if not value.text()), self.add_button).setFocus()
