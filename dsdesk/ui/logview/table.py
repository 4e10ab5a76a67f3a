"""The scrolling lines of a log: keeps the reader's place, follows the tail and copies."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTableView, QWidget

from dsdesk.ui.logview.delegate import LineDelegate
from dsdesk.ui.logview.model import Index, LogModel
from dsdesk.ui.logview.text import LINE_LIMIT, LogText
from dsdesk.ui.theme import MARGIN, icon

_LINES_OF_CONTEXT = 3
_LINE_SPACING = 5
_SIDEWAYS_STEP = 40


class LogTable(QTableView):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.log = LogModel(self)
        self.has_moved = False
        # A line that we showed stays in view, even at the end of a growing log, until the reader moves.
        self._held_row: int | None = None
        self._is_placed = True
        font = self._monospace_font()
        self._metrics = QFontMetricsF(font)
        self._delegate = LineDelegate(self.log, font, self)
        self.setModel(self.log)
        self.setItemDelegate(self._delegate)
        self.setAccessibleName("Log lines")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.horizontalScrollBar().setSingleStep(_SIDEWAYS_STEP)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.hide()
            header.setMinimumSectionSize(1)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(round(self._metrics.height()) + _LINE_SPACING)
        self.verticalScrollBar().actionTriggered.connect(self._note_move)
        self.pressed.connect(self._note_move)

    def open_text(self, text: LogText) -> None:
        self.selectionModel().clear()
        self._set_text(text)
        self.has_moved, self._held_row, self._is_placed = False, None, self.isVisible()
        self.verticalScrollBar().setValue(0)
        self.horizontalScrollBar().setValue(0)

    def update_text(self, text: LogText) -> None:
        """Show a later version of the same log."""
        earlier, follows, top = self.log.text, self._follows_tail(), self.verticalScrollBar().value()
        current = self.currentIndex().row()
        selected = self._selected_ranges()

        def moved(row: int) -> int:
            return text.row_at(text.offset_from(earlier, earlier.start_of(row)))

        self._set_text(text)
        if not text.content.startswith(earlier.content):
            self._select(
                [(moved(first), moved(last)) for first, last in selected],
                moved(current) if current >= 0 else -1,
            )
            self._held_row = None if self._held_row is None else moved(self._held_row)
            top = moved(top)
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum() if follows else top)

    def reveal(self, row: int) -> None:
        """Select a line and bring it into view, with the current match if it holds it."""
        if self.log.text.line_count:
            self._held_row, self._is_placed = row, self.isVisible()
            self._select([(row, row)], row)
            self._scroll_to_held_row()

    def reading_offset(self) -> int:
        """The start of the current line if that is in view, otherwise of the top line."""
        row = self.currentIndex().row()
        return self.log.text.start_of(row if self._is_in_view(row) else self.verticalScrollBar().value())

    def copy_selection(self) -> None:
        if ranges := self._selected_ranges():
            QGuiApplication.clipboard().setText("\n".join(self.log.text.lines(*rows) for rows in ranges))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_selection()
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() + (_SIDEWAYS_STEP if key == Qt.Key.Key_Right else -_SIDEWAYS_STEP))
        else:
            super().keyPressEvent(event)

    def moveCursor(
        self, action: QAbstractItemView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        if action in (self.CursorAction.MoveNext, self.CursorAction.MovePrevious):
            # Qt asks this when the focus arrives and no line is current.
            return self.log.index(self.verticalScrollBar().value())
        self._note_move()
        ends = {self.CursorAction.MoveHome: 0, self.CursorAction.MoveEnd: self.log.text.line_count - 1}
        return self.log.index(ends[action]) if action in ends else super().moveCursor(action, modifiers)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own type-ahead would decode every line, so typing does nothing here."""

    def scrollTo(
        self, index: Index, hint: QAbstractItemView.ScrollHint = QAbstractItemView.ScrollHint.EnsureVisible
    ) -> None:
        # Qt would jump sideways to the start of the one wide column.
        sideways = self.horizontalScrollBar().value()
        super().scrollTo(index, hint)
        self.horizontalScrollBar().setValue(sideways)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        copy = menu.addAction(
            icon("mdi6.content-copy"), "Copy", QKeySequence.StandardKey.Copy, self.copy_selection
        )
        copy.setEnabled(self.selectionModel().hasSelection())
        menu.addAction("Select all", QKeySequence.StandardKey.SelectAll, self.selectAll)
        menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        follows = self._follows_tail() and self.verticalScrollBar().maximum() > 0
        super().resizeEvent(event)
        self._fit_column()
        if follows:
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Behind another tab, the view had no size to place a line by.
        if not self._is_placed:
            self.updateGeometries()
            self._scroll_to_held_row()
            self._is_placed = True

    def _monospace_font(self) -> QFont:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF() * 12 / 13)
        return font

    def _set_text(self, text: LogText) -> None:
        self.log.set_text(text)
        self._fit_column()
        self.updateGeometries()
        self.viewport().update()

    def _fit_column(self) -> None:
        letters = min(self.log.text.longest_line, LINE_LIMIT + len("……"))
        width = round(letters * self._metrics.horizontalAdvance("0")) + 2 * MARGIN
        self.setColumnWidth(0, max(width, self.viewport().width()))

    def _note_move(self) -> None:
        self.has_moved, self._held_row = True, None

    def _follows_tail(self) -> bool:
        bar = self.verticalScrollBar()
        return self._is_placed and self._held_row is None and bar.value() == bar.maximum()

    def _is_in_view(self, row: int) -> bool:
        return 0 <= row - self.verticalScrollBar().value() < self.verticalScrollBar().pageStep()

    def _scroll_to_held_row(self) -> None:
        row = self._held_row
        if row is None:
            return
        if not (self._is_placed and self._is_in_view(row)):
            bar = self.verticalScrollBar()
            bar.setValue(row - min(_LINES_OF_CONTEXT, bar.pageStep() // 2))
        left, right = self._delegate.current_match_edges(row)
        bar, width = self.horizontalScrollBar(), self.viewport().width()
        if left < bar.value() or right > bar.value() + width:
            bar.setValue(0 if right <= width else left - width // 3)
        self.viewport().update()

    def _selected_ranges(self) -> list[tuple[int, int]]:
        selection = self.selectionModel().selection()
        return sorted((selection.at(at).top(), selection.at(at).bottom()) for at in range(selection.count()))

    def _select(self, ranges: list[tuple[int, int]], current: int) -> None:
        selection = QItemSelection()
        for first, last in ranges:
            selection.select(self.log.index(first), self.log.index(last))
        self.setAutoScroll(False)
        self.selectionModel().setCurrentIndex(
            self.log.index(current), QItemSelectionModel.SelectionFlag.NoUpdate
        )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.setAutoScroll(True)
