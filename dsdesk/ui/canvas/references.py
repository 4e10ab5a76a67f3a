"""Lists what a node's values may refer to, and writes one into the field that was last edited."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from dsdesk.diagram.conventions import Reference
from dsdesk.ui.widgets import column, copy, label, tooltip

_ROWS_IN_VIEW = 8


class References(QWidget):
    def __init__(
        self, references: Sequence[Reference], sheet: QWidget, name: QLineEdit, say: Callable[[str], None]
    ) -> None:
        """Any one-line field of the `sheet` takes them, apart from `name`."""
        super().__init__()
        self._sheet, self._name, self._say = sheet, name, say
        self._field: QLineEdit | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("Values it can use")
        self.list.setProperty("role", "boxed")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        for each in references:
            QListWidgetItem(each.text, self.list).setToolTip(tooltip(f"{each.text}\n{each.about}"))
        self.list.ensurePolished()
        self.list.setFixedHeight(self.list.sizeHintForRow(0) * min(len(references), _ROWS_IN_VIEW) + 6)
        self.list.itemActivated.connect(self._insert)
        hint = label("Double-click one to put it into the field that you last edited.", "muted", wrap=True)
        self.setLayout(column(8, label("Values it can use", "strong"), self.list, hint, spacing=3))
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._remember)

    def _remember(self, _before: QWidget | None, now: QWidget | None) -> None:
        box = now.lineEdit() if isinstance(now, QComboBox) else now
        if isinstance(box, QLineEdit) and self._sheet.isAncestorOf(box):
            self._field = None if box is self._name else box

    def _insert(self, item: QListWidgetItem) -> None:
        if self._field and self._field in self._sheet.findChildren(QLineEdit):
            self._field.insert(item.text())
            self._field.setFocus()
        else:
            copy(item.text())
            self._say(f"Copied {item.text()}.")
