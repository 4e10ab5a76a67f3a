"""The templates as a tree by application, with the favourites on top."""

from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel, QSignalBlocker, Qt
from PySide6.QtGui import QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import Connection
from dsdesk.model.template import Template
from dsdesk.ui import marks
from dsdesk.ui.cells import Index
from dsdesk.ui.forms.pickers import connections_cell
from dsdesk.ui.theme import icon, scaled_font

# A row is known by the folders above it, and a template's row by its ID as well.
_Place = tuple[str | int, ...]

_FAVOURITES = "\0favourites"
_IS_PRODUCTION = Qt.ItemDataRole.UserRole
_KIND, _CONNECTION = 1, 2
_WIDTH_FOR_THE_KIND = 540


class _Marked(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if index.data(_IS_PRODUCTION):
            after_text = option.rect.left() + option.fontMetrics.horizontalAdvance(index.data()) + 15
            left = min(after_text, option.rect.right() - marks.production_mark_width(option.font))
            marks.paint_production_mark(painter, left, option.rect, option.font)


class TemplateTree(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[_Place, QTreeWidgetItem] = {}
        self._templates: dict[int, Template] = {}
        self.setAccessibleName("Templates")
        self.setHeaderLabels(["Name", "Kind", "Connection"])
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setItemDelegateForColumn(_CONNECTION, _Marked(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_KIND, 150)
        self.setColumnWidth(_CONNECTION, 170)

    @property
    def chosen(self) -> list[Template]:
        """In the order shown. A folder stands for everything in it."""
        selected = {place for place, each in self._rows.items() if each.isSelected()}
        inside = (
            place
            for place in self._rows
            if any(place[:depth] in selected for depth in range(1, len(place) + 1))
        )
        return [
            self._templates[key]
            for key in dict.fromkeys(place[-1] for place in inside)
            if isinstance(key, int)
        ]

    def choose(self, *template_ids: int) -> None:
        rows = [
            each
            for place, each in self._rows.items()
            if place[-1] in template_ids and place[0] != _FAVOURITES
        ]
        if rows:
            self.setCurrentItem(rows[0])
        for each in rows:
            each.setSelected(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setColumnHidden(_KIND, self.width() < _WIDTH_FOR_THE_KIND)
        super().resizeEvent(event)

    def choose_the_first(self) -> None:
        self.setCurrentItem(next(each for each in self._rows.values() if not each.childCount()))

    def show_templates(
        self, templates: Sequence[Template], connections: Sequence[Connection], *, open_all: bool
    ) -> None:
        selected = {place for place, each in self._rows.items() if each.isSelected()}
        closed = {place for place, each in self._rows.items() if each.childCount() and not each.isExpanded()}
        scrolled_to = self.verticalScrollBar().value()
        self._templates = {template.id: template for template in templates}
        in_order = sorted(
            templates,
            key=lambda each: (not each.folders, [*map(str.casefold, each.folders)], each.name.casefold()),
        )
        star = icon("mdi6.star", "warning_bar")
        with QSignalBlocker(self):
            self._rows = {}
            self.clear()
            placed = [([_FAVOURITES], each) for each in in_order if each.favourite] + [
                (each.folders, each) for each in in_order
            ]
            for folders, template in placed:
                definition = DEFINITIONS[template.kind]
                used, is_production = connections_cell(definition, template.defaults, connections, "Asked")
                texts = [template.label, definition.label, used]
                made = self._rows[(*folders, template.id)] = QTreeWidgetItem(
                    self._folder(tuple(folders)), texts
                )
                made.setData(_CONNECTION, _IS_PRODUCTION, is_production)
                if template.favourite:
                    made.setIcon(0, star)
            self.expandAll()
            for place in self._rows.keys() & (set() if open_all else closed):
                self._rows[place].setExpanded(False)
            for place in self._rows.keys() & selected:
                self.setCurrentItem(self._rows[place], 0, QItemSelectionModel.SelectionFlag.NoUpdate)
                self._rows[place].setSelected(True)
        self.verticalScrollBar().setValue(scrolled_to)
        self.itemSelectionChanged.emit()

    def _folder(self, place: tuple[str, ...]) -> QTreeWidgetItem:
        if not place:
            return self.invisibleRootItem()
        if place not in self._rows:
            made = QTreeWidgetItem(
                self._folder(place[:-1]), ["Favourites" if place[-1] == _FAVOURITES else place[-1]]
            )
            made.setIcon(0, icon("mdi6.folder-outline"))
            made.setFont(0, scaled_font(self.font(), 1, QFont.Weight.DemiBold))
            self._rows[place] = made
        return self._rows[place]
