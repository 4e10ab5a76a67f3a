"""The searchable list of what can be added to a diagram."""

from collections import defaultdict

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QWidget

from dsdesk.diagram.dialect import Dialect, PaletteEntry
from dsdesk.model.wording import one_line
from dsdesk.ui.canvas.view import ENTER
from dsdesk.ui.theme import GAP, icon, scaled_font
from dsdesk.ui.widgets import column, label, search_box, tooltip


class _Entries(QListWidget):
    """Qt's own drag and drop nests the event loop, so this reports the held pointer instead."""

    chosen = Signal(object)
    carried = Signal(object, QPoint)
    dropped = Signal()

    def __init__(self) -> None:
        super().__init__()
        # By row. A heading has none.
        self.entries: list[PaletteEntry | None] = []
        self._held: tuple[PaletteEntry, QPoint] | None = None
        self.setProperty("role", "plain")
        self.setIconSize(QSize(16, 16))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER:
            super().keyPressEvent(event)
        elif self.currentRow() >= 0 and (entry := self.entries[self.currentRow()]):
            self.chosen.emit(entry.node)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        entry = self._entry_under(event)
        self._held = (entry, event.position().toPoint()) if entry else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            entry, start = self._held
            if (event.position().toPoint() - start).manhattanLength() >= QApplication.startDragDistance():
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
                self.carried.emit(entry.node, event.globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._held = None
        self.viewport().unsetCursor()
        self.dropped.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if entry := self._entry_under(event):
            self.chosen.emit(entry.node)

    def _entry_under(self, event: QMouseEvent) -> PaletteEntry | None:
        row = self.indexAt(event.position().toPoint()).row()
        return self.entries[row] if row >= 0 and event.button() is Qt.MouseButton.LeftButton else None


class Palette(QWidget):
    def __init__(self, noun: str) -> None:
        super().__init__()
        self.search, self.list = search_box(f"Search {noun}s", 400), _Entries()
        self.search.setMinimumWidth(120)
        self.list.setAccessibleName("Palette")
        self._offered: list[tuple[PaletteEntry, str]] = []
        self._hint = label(role="muted", wrap=True)
        self.setLayout(column(self.search, self.list, self._hint, margins=(12, GAP, GAP, GAP), spacing=4))
        self.search.textChanged.connect(self._fill)
        self.search.installEventFilter(self)

    def offer(self, dialect: Dialect) -> None:
        offered = [(entry, dialect.kind_of(entry.node).icon) for entry in dialect.palette()]
        if offered != self._offered:
            self._offered = offered
            self._fill()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The list is steered from the search box."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() is QEvent.Type.KeyPress
            and event.key() in (*ENTER, Qt.Key.Key_Up, Qt.Key.Key_Down)
        ):
            self.list.keyPressEvent(event)
            self.search.selectAll()
            return True
        return False

    def _fill(self) -> None:
        wanted = self.search.text().casefold().strip()
        found = defaultdict(list)
        for entry, glyph in self._offered:
            text = f"{entry.node.label} {entry.category} {entry.description}".casefold()
            if all(word in text for word in wanted.split()):
                found[entry.category].append((entry, glyph))
        self.list.clear()
        self.list.entries = []
        for category, entries in found.items():
            heading = QListWidgetItem(category, self.list)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(scaled_font(self.font(), 11 / 13, QFont.Weight.DemiBold))
            self.list.entries += [None, *(entry for entry, _glyph in entries)]
            for entry, glyph in entries:
                item = QListWidgetItem(icon(glyph), one_line(entry.node.label), self.list)
                item.setToolTip(tooltip(f"{entry.node.label}\n{entry.description}".strip()))
        self._hint.setText("Double-click or drag one." if found else "Nothing matches.")
        labels = {row: each.node.label.casefold() for row, each in enumerate(self.list.entries) if each}
        if wanted and labels:
            self.list.setCurrentRow(min(labels, key=lambda row: _rank(labels[row], wanted)))


def _rank(name: str, wanted: str) -> tuple[bool, ...]:
    return name != wanted, not name.startswith(wanted), wanted not in name
