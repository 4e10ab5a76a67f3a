"""Drawings in folders, by their qualified names. It is used as a Table is."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QIcon
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem

from dsdesk.diagram.document import Drawing
from dsdesk.ui.theme import icon
from dsdesk.ui.widgets import tooltip

_KEY = Qt.ItemDataRole.UserRole


class NameTree(QTreeWidget):
    selected = Signal()
    opened = Signal()

    def __init__(self, title: str, row_of: Callable[[int], tuple[Drawing, QIcon]]) -> None:
        super().__init__()
        self.fill_menu: Callable[[QMenu], None] = lambda menu: None
        self._row_of = row_of
        self._rows: dict[int, QTreeWidgetItem] = {}
        self._folders: dict[tuple[str, ...], QTreeWidgetItem] = {}
        self.setAccessibleName(title)
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.currentItemChanged.connect(lambda: self.selected.emit())
        self.itemActivated.connect(lambda: self.opened.emit())

    @property
    def keys(self) -> list[int]:
        return list(self._rows)

    @property
    def current(self) -> int | None:
        item = self.currentItem()
        return item.data(0, _KEY) if item else None

    def choose(self, key: int) -> None:
        self.setCurrentItem(self._rows[key])

    def show_rows(self, keys: Sequence[int]) -> None:
        current, scrolled_to = self.current, self.verticalScrollBar().value()
        is_same = set(keys) == self._rows.keys()
        closed = [place for place, folder in self._folders.items() if is_same and not folder.isExpanded()]
        with QSignalBlocker(self):
            self._rows, self._folders = {}, {}
            self.clear()
            for key in keys:
                drawing, glyph = self._row_of(key)
                *folders, name = drawing.name.split(".")
                made = self._rows[key] = QTreeWidgetItem(self._folder(tuple(folders)), [name])
                made.setData(0, _KEY, key)
                made.setIcon(0, glyph)
                made.setToolTip(0, tooltip(f"{drawing.name}\n{drawing.description}".strip()))
            self.expandAll()
            if current is not None and current in self._rows:
                self.choose(current)
            for place in self._folders.keys() & closed:
                self._folders[place].setExpanded(False)
        self.verticalScrollBar().setValue(scrolled_to)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.current is not None:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.fill_menu(menu)
            menu.popup(event.globalPos())

    def _folder(self, place: tuple[str, ...]) -> QTreeWidgetItem:
        if not place:
            return self.invisibleRootItem()
        if place not in self._folders:
            self._folders[place] = QTreeWidgetItem(self._folder(place[:-1]), [place[-1]])
            self._folders[place].setIcon(0, icon("mdi6.folder-outline"))
        return self._folders[place]
