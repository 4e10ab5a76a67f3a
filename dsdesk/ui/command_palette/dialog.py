"""The box to type in, and the list of what matches."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.command_palette import entries
from dsdesk.ui.command_palette.entries import Entry
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import ROW_HEIGHT
from dsdesk.ui.widgets import label, search_box

if TYPE_CHECKING:
    from dsdesk.ui.window import MainWindow

_TITLE = "Command palette"
_WIDTH = 820
_ROWS_IN_VIEW = 11
_COLUMNS = (Column("Name", 280), Column("About"), Column("Action", 150))
_KEYS = "↑ ↓ to choose · Enter to go · Esc to close"
_STEPS = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_PageUp: -_ROWS_IN_VIEW,
    Qt.Key.Key_PageDown: _ROWS_IN_VIEW,
}


async def show_palette(window: "MainWindow", menus: Mapping[str, QMenu]) -> None:
    """`menus` are those whose items it offers, each under what to say about them."""
    of_selection = QMenu(window)
    try:
        subject = window.page.offer(of_selection)
        offered = [
            *entries.of_menu(of_selection, subject),
            *(each for about, menu in menus.items() for each in entries.of_menu(menu, about)),
        ]
        offered = [each for each in offered if not each.title.startswith(_TITLE)]
        if chosen := await CommandPalette(window, offered).ask():
            chosen.trigger()
    finally:
        of_selection.deleteLater()


class CommandPalette(Dialog[Entry]):
    def __init__(self, window: "MainWindow", commands: list[Entry]) -> None:
        super().__init__(window, _TITLE, _WIDTH)
        self._shell: Shell = window.shell
        self._entries = commands
        self._loading = self.scope.start(self._load(window))
        self._is_complete = self._has_moved = self._goes_when_listed = False
        self.search = search_box("Type an action, a page, a name, a run's number or a log ID", _WIDTH)
        self.table: Table[Entry] = Table("Matches", _COLUMNS, _cells)
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.table.setFixedHeight(ROW_HEIGHT * _ROWS_IN_VIEW)
        self._footer = label(_KEYS, "muted")
        self.arrange(self.search, self.table, left=(self._footer,))
        self.heading.hide()
        self._refresh = self.scope.refresher(self._list)
        self.search.textChanged.connect(self._on_typed)
        self.table.clicked.connect(self._go)
        self.search.setFocus()
        self._on_typed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, key = self.table.keys, Qt.Key(event.key())
        if key in _STEPS and (current := self.table.current):
            self._has_moved = True
            self.table.choose(keys[min(max(keys.index(current) + _STEPS[key], 0), len(keys) - 1)])
        elif key not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self._has_moved or self._is_complete:
            self._go()
        else:
            # A quick typist's Enter waits for the best match, which may be a run.
            self._goes_when_listed = True

    def _on_typed(self) -> None:
        self._has_moved = self._goes_when_listed = False
        self._is_complete = False
        # What is at hand shows at once, and the runs join it.
        self._show(entries.ranked(self._entries, self.search.text()))
        self._refresh()

    def _show(self, found: list[Entry]) -> None:
        self.table.show_rows(found)
        if not (self._has_moved and self.table.current):
            self.table.choose(*found[:1])

    def _go(self) -> None:
        if chosen := self.table.current:
            self.finish(chosen)

    async def _load(self, window: "MainWindow") -> None:
        self._entries = [*self._entries, *await entries.stored(window), *entries.of_the_pages(window)]

    async def _list(self) -> None:
        await self._loading
        typed = self.search.text()
        runs = await entries.runs(self._shell, typed)
        if typed != self.search.text():
            return
        found = sorted(entries.ranked(self._entries, typed) + runs, key=lambda each: not each.is_exact)
        self._is_complete = True
        self._show(found)
        self._footer.setText(_KEYS if found else "Nothing matches.")
        if self._goes_when_listed:
            self._go()


def _cells(entry: Entry) -> list[Cell]:
    return [
        Cell(entry.title, production=entry.production),
        Cell(entry.about, "muted"),
        Cell(entry.hint, "muted", entry.look),
    ]
