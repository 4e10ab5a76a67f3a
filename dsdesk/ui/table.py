"""A table of keyed rows that keeps its selection and its place while the rows change."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QSettings,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTableView

from dsdesk.ui.cells import Cell, CellPainter, Column, Index
from dsdesk.ui.theme import ROW_HEIGHT
from dsdesk.ui.widgets import copy, tooltip

K = TypeVar("K", bound=Hashable)

_ROOT = QModelIndex()
_NARROWEST_STRETCH = 120
_Role = Qt.ItemDataRole


class _Rows(QAbstractTableModel):
    def __init__(self, columns: tuple[Column, ...], cells_of: Callable[[Any], Sequence[Cell]]) -> None:
        super().__init__()
        self.columns = columns
        self.keys: Sequence[Any] = []
        self.drawn: dict[int, Sequence[Cell]] = {}
        self._cells_of = cells_of

    def cells(self, row: int) -> Sequence[Cell]:
        if row not in self.drawn:
            if len(self.drawn) > 500:
                self.drawn.clear()
            self.drawn[row] = self._cells_of(self.keys[row])
        return self.drawn[row]

    def cell(self, row: int, column: int) -> Cell:
        cells = self.cells(row)
        return cells[column] if cells else Cell()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        text = self.cell(index.row(), index.column()).spoken
        return text if role == _Role.DisplayRole else tooltip(text if len(text) > 14 else "")

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> object:
        if orientation is Qt.Orientation.Horizontal and role == _Role.DisplayRole:
            return self.columns[section].title
        if orientation is Qt.Orientation.Horizontal and role == _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if self.columns[section].right else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return None


class Table(QTableView, Generic[K]):
    selected = Signal()
    opened = Signal()

    def __init__(
        self,
        name: str,
        columns: tuple[Column, ...],
        cells_of: Callable[[K], Sequence[Cell]],
        memory: QSettings | None = None,
        *,
        several: bool = False,
    ) -> None:
        """`cells_of` is asked only for rows in view, and may give nothing for one that is not loaded yet."""
        super().__init__()
        self.fill_menu: Callable[[QMenu], None] = lambda menu: None
        self._rows = _Rows(columns, cells_of)
        self._rows.setParent(self)
        self._memory = memory
        self._is_arranging = True
        self.setAccessibleName(name)
        self.setModel(self._rows)
        self.setItemDelegate(CellPainter(self))
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        modes = QAbstractItemView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if several else modes.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setMinimumSectionSize(48)
        for number, column in enumerate(columns):
            remembered = memory.value(f"{name}/{column.title}", column.width, int) if memory else column.width
            header.resizeSection(
                number, min(remembered, 2000) if isinstance(remembered, int) else column.width
            )
        header.sectionResized.connect(self._on_resized)
        self.doubleClicked.connect(self.opened)
        self._is_arranging = False

    @property
    def keys(self) -> Sequence[K]:
        return self._rows.keys

    @property
    def chosen(self) -> list[K]:
        spans = ((span.top(), span.bottom() + 1) for span in self.selectionModel().selection().toList())
        return [self.keys[row] for row in sorted({row for span in spans for row in range(*span)})]

    @property
    def current(self) -> K | None:
        return next(iter(self.chosen), None)

    def texts(self, key: K) -> list[str]:
        row = self.keys.index(key)
        return [self._rows.cell(row, column).spoken for column in range(len(self._rows.columns))]

    def show_rows(self, keys: Sequence[K]) -> None:
        if keys == self.keys:
            self.redraw()
            return
        chosen, top = self.chosen, self.verticalScrollBar().value()
        anchor = self.keys[top] if 0 < top < len(self.keys) else None
        self._is_arranging = True
        self._rows.beginResetModel()
        self._rows.keys, self._rows.drawn = keys, {}
        self._rows.endResetModel()
        self._select(chosen)
        self.updateGeometries()
        with contextlib.suppress(ValueError):
            top = top if anchor is None else keys.index(anchor)
        self.verticalScrollBar().setValue(top)
        self._is_arranging = False
        if self.chosen != chosen:
            self.selected.emit()

    def redraw(self) -> None:
        """Most tables ask for this every second, so only the cells that have changed are painted again."""
        shown, self._rows.drawn = self._rows.drawn, {}
        if self.isVisible():
            QTimer.singleShot(0, self, lambda: self._repaint_changes(shown))

    def _repaint_changes(self, shown: dict[int, Sequence[Cell]]) -> None:
        view = self.viewport()
        top = max(0, self.rowAt(0))
        for row in range(top, min(len(self.keys), top + view.height() // ROW_HEIGHT + 2)):
            cells, before = self._rows.cells(row), shown.get(row)
            if not (cells and before):
                view.update(0, self.rowViewportPosition(row), view.width(), ROW_HEIGHT)
                continue
            for column, (cell, earlier) in enumerate(zip(cells, before, strict=False)):
                if cell != earlier:
                    self.update(self._rows.index(row, column))

    def choose(self, *keys: K) -> None:
        self._select(keys)
        self.scrollTo(self.currentIndex())

    def _select(self, keys: Sequence[K]) -> None:
        wanted = set(keys)
        if len(wanted) == 1:
            rows = [self.keys.index(keys[0])] if keys[0] in self.keys else []
        else:
            rows = [row for row, key in enumerate(self.keys) if key in wanted] if wanted else []
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        for row in rows:
            selection.select(self._rows.index(row, 0), self._rows.index(row, len(self._rows.columns) - 1))
        if rows:
            self.setAutoScroll(False)
            self.selectionModel().setCurrentIndex(self._rows.index(rows[0], 0), flags.NoUpdate)
            self.setAutoScroll(True)
        self.selectionModel().select(selection, flags.ClearAndSelect)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._is_arranging:
            self.selected.emit()

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would read every row."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End) and self.keys:
            self.choose(self.keys[0 if event.key() == Qt.Key.Key_Home else -1])
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.chosen:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.fill_menu(menu)
            menu.addSeparator()
            menu.addAction("Copy row", self._copy)
            menu.popup(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() is Qt.FocusReason.TabFocusReason and self.keys and not self.chosen:
            self.choose(self.keys[0])
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._stretch()

    def _copy(self) -> None:
        copy("\n".join("\t".join(self.texts(key)) for key in self.chosen))

    def _stretch(self) -> None:
        header, columns = self.horizontalHeader(), self._rows.columns
        stretched = next(number for number, column in enumerate(columns) if not column.width)
        others = header.length() - header.sectionSize(stretched)
        header.resizeSection(stretched, max(_NARROWEST_STRETCH, self.viewport().width() - others))

    def _on_resized(self, number: int, _before: int, width: int) -> None:
        if (column := self._rows.columns[number]).width:
            if self._memory:
                self._memory.setValue(f"{self.accessibleName()}/{column.title}", width)
            self._stretch()
