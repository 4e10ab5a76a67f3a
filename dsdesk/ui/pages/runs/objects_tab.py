"""The tab that shows the state of each object of a flow, and SAP's answer as it was sent."""

from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QStackedWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.message import Choice
from dsdesk.model.run import Item, Run, State
from dsdesk.model.wording import full_time
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.pages.runs.actions import command
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import GAP, MARGIN, look_of_state
from dsdesk.ui.widgets import button, column, label, row, search_box

_COLUMNS = (Column("Object", 220), Column("Status", 160), Column("Last transfer", 200), Column("Cause"))
# The states in which each action on objects makes sense.
_APPLIES = {
    "restart-objects": {State.FAILED},
    "pause-objects": {State.RUNNING, State.WAITING},
    "resume-objects": {State.PAUSED},
}
_WORST_FIRST = {State.FAILED: 0, State.UNKNOWN: 1, State.PAUSED: 2}


class ObjectsTab(Tab):
    title, topic, made_of = "Objects", Topic.DETAIL, "objects"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._items: dict[str, Item] = {}
        self._raw_text = ""
        self.table: Table[str] = Table("Objects", _COLUMNS, self._cells, shell.memory, several=True)
        self.table.fill_menu = self._fill_menu
        self.table.selected.connect(self._update_buttons)
        self.raw = QPlainTextEdit(readOnly=True)
        self.raw.setAccessibleName("SAP's raw answer")
        self.raw.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.search = search_box("Search the objects")
        self.search.setMinimumWidth(240)
        self.search.textChanged.connect(self._list)
        self.buttons = {
            key: button(f"{key.partition('-')[0].capitalize()}…", partial(self._act, key)) for key in _APPLIES
        }
        self._count = label(role="muted")
        self.raw_toggle = button("Raw answer", glyph="mdi6.code-json")
        self.raw_toggle.setCheckable(True)
        self.raw_toggle.toggled.connect(self._show_raw)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.table)
        self._pages.addWidget(self.raw)
        tools = row(
            self.search,
            self._count,
            None,
            *self.buttons.values(),
            self.raw_toggle,
            margins=(MARGIN, GAP, MARGIN, 2),
        )
        self.setLayout(column(tools, self._pages, spacing=0))
        self._update_buttons()

    async def load(self, run: Run) -> None:
        detail = await self.shell.desk.runs.detail(run.id)
        if self.run is None or self.run.id != run.id or (detail.raw and not self._raw_text):
            self.search.clear()
            self.table.clearSelection()
            readable = any(item.state is not State.UNKNOWN for item in detail.objects)
            self.raw_toggle.setChecked(bool(detail.raw) and not readable)
        self.run, self._raw_text = run, detail.raw
        self._items = {
            item.name: item
            for item in sorted(detail.objects, key=lambda item: _WORST_FIRST.get(item.state, 3))
        }
        self._list()
        self._show_raw()

    def _list(self) -> None:
        wanted = self.search.text().strip().casefold()
        self.table.show_rows(
            [
                name
                for name, item in self._items.items()
                if wanted in f"{name} {item.status} {item.cause}".casefold()
            ]
        )
        self._count.setText(f"{len(self.table.keys):,} of {len(self._items):,}" if wanted else "")
        self._update_buttons()

    def _show_raw(self) -> None:
        self._pages.setCurrentIndex(self.raw_toggle.isChecked())
        if self.raw_toggle.isChecked() and self.raw.toPlainText() != self._raw_text:
            place = self.raw.verticalScrollBar().value()
            self.raw.setPlainText(self._raw_text)
            self.raw.verticalScrollBar().setValue(place)

    def _targets(self, key: str) -> list[str]:
        offered = self.run is not None and key in self.run.offers
        return [name for name in self.table.chosen if offered and self._items[name].state in _APPLIES[key]]

    def _update_buttons(self) -> None:
        for key, each in self.buttons.items():
            each.setVisible(self.run is not None and key in self.run.offers)
            each.setEnabled(bool(self._targets(key)))

    def _fill_menu(self, menu: QMenu) -> None:
        for key, each in self.buttons.items():
            if each.isEnabled():
                menu.addAction(each.text(), partial(self._act, key))

    def _act(self, key: str) -> None:
        if self.run:
            choice: Choice = DEFINITIONS[self.run.kind].action(key)
            self.shell.do(command(self.shell, self.run, choice, self._targets(key)))

    def _cells(self, name: str) -> list[Cell]:
        item = self._items[name]
        return [
            Cell(name),
            Cell(look=look_of_state(item.state, item.status.replace("_", " ").capitalize())),
            Cell(full_time(item.last_transfer, self.shell.zone), "muted"),
            Cell(item.cause),
        ]
