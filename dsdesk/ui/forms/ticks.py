"""A list to tick. The ticks outlast a search that hides their rows."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

K = TypeVar("K", bound=Hashable)


class TickList(QTreeWidget, Generic[K]):
    def __init__(self, name: str, headings: Sequence[str]) -> None:
        super().__init__()
        self.ticked: set[K] = set()
        self.keys: list[K] = []
        self.setAccessibleName(name)
        self.setHeaderLabels(list(headings))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.itemChanged.connect(self._on_tick)

    def sizeHint(self) -> QSize:
        return QSize(400, 230)

    def show_rows(self, rows: Mapping[K, Sequence[str]]) -> None:
        self.keys = list(rows)
        # Rows keep the height that they had when added, so the stylesheet must apply first.
        self.ensurePolished()
        with QSignalBlocker(self):
            self.clear()
            for place, (key, texts) in enumerate(rows.items()):
                item = QTreeWidgetItem(self, list(texts))
                item.setData(0, Qt.ItemDataRole.UserRole, place)
                item.setCheckState(
                    0, Qt.CheckState.Checked if key in self.ticked else Qt.CheckState.Unchecked
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and (chosen := self.selectedItems()):
            all_ticked = all(item.checkState(0) is Qt.CheckState.Checked for item in chosen)
            for item in chosen:
                item.setCheckState(0, Qt.CheckState.Unchecked if all_ticked else Qt.CheckState.Checked)
        else:
            super().keyPressEvent(event)

    def _on_tick(self, item: QTreeWidgetItem) -> None:
        change = self.ticked.add if item.checkState(0) is Qt.CheckState.Checked else self.ticked.discard
        change(self.keys[item.data(0, Qt.ItemDataRole.UserRole)])
