"""Browses a BW system's Open Hub destinations and InfoSpokes, and sets a destination's parameters."""

import asyncio
from collections.abc import Sequence

from PySide6.QtWidgets import QTabWidget, QWidget

from dsdesk.desk.bw import Destinations, cleaned_parameters, parameters_in
from dsdesk.model.bw import Details, Entry, Fields, headings_of
from dsdesk.model.connection import Connection
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import some_of
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.forms.form import Form, choices, tick
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.panels import FactList
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import (
    Elided,
    Part,
    ProductionMark,
    button,
    column,
    label,
    no_mnemonic,
    row,
    search_box,
)

_COLUMNS = (Column("Name", 150), Column("Type", 130), Column("Description"))
_SPOKES = "spokes"


def _whereabouts(connection: Connection) -> Part:
    return row(Elided(connection.label, "muted"), ProductionMark(connection.production), None)


class DestinationsDialog(Dialog[None]):
    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell.window, "Open Hub", 1080)
        self._destinations = Destinations(shell.desk, connection)
        self._entries: dict[str, Entry] = {}
        self._details: Details | None = None
        self._asking: asyncio.Task[object] | None = None
        self.kind = choices({"destinations": "Destinations", _SPOKES: "InfoSpokes"})
        self.kind.setAccessibleName("What to list")
        self.search = search_box("Search")
        self.table: Table[str] = Table("Open Hub objects", _COLUMNS, self._cells)
        self.table.setMinimumHeight(400)
        self.title, self.facts, self.tabs = Elided(role="heading"), FactList(), QTabWidget()
        self.tabs.setAccessibleName("Details")
        self.edit = button(
            "Set parameters…", lambda: self.scope.start(self._edit()), glyph="mdi6.pencil-outline"
        )
        refresh = button("Refresh", self._reload, glyph="mdi6.refresh")
        sides = row(
            column(row(self.kind, self.search, None, refresh), self.table),
            column(row(self.title, None, self.edit), self.facts, self.tabs),
            spacing=MARGIN,
        )
        sides.setStretch(0, 4)
        sides.setStretch(1, 5)
        self.arrange(_whereabouts(connection), sides, right=(button("Close", self.reject),))
        self.kind.currentIndexChanged.connect(self._reload)
        self.search.textChanged.connect(self._list)
        self.table.selected.connect(self._on_selected)
        self.table.opened.connect(self.edit.click)
        self.table.setFocus()
        self._reload()

    @property
    def _of_spokes(self) -> bool:
        return bool(self.kind.currentData() == _SPOKES)

    def _ask_bw(self, work: Work) -> None:
        """The newest question replaces one that is still open."""
        if self._asking and self._asking is not asyncio.current_task():
            self._asking.cancel()
        self.banner.say(None)
        self._show(None, "Asking BW…")
        self._asking = self.scope.start(work)

    def show_error(self, error: BaseException) -> None:
        self.title.setText(self.table.current or "")
        super().show_error(error)

    def _reload(self) -> None:
        chosen, self._entries = self.table.current, {}
        self._list()
        self._ask_bw(self._load(chosen))

    async def _load(self, chosen: str | None) -> None:
        self._entries = {each.name: each for each in await self._destinations.listed(spokes=self._of_spokes)}
        self._show(None, "" if self._entries else "BW lists none")
        self._list()
        if keys := self.table.keys:
            self.table.choose(chosen if chosen and chosen in keys else keys[0])

    def _list(self) -> None:
        words = self.search.text().casefold().split()
        texts = ((name, f"{name} {each.description}".casefold()) for name, each in self._entries.items())
        self.table.show_rows([name for name, text in texts if all(word in text for word in words)])

    def _cells(self, name: str) -> list[Cell]:
        entry = self._entries.get(name) or Entry(name)
        return [Cell(name), Cell(entry.type, "muted"), Cell(entry.description)]

    def _on_selected(self) -> None:
        async def load(name: str | None) -> None:
            self._show(await self._destinations.details(name, spoke=self._of_spokes) if name else None, "")

        if self._entries:
            self._ask_bw(load(self.table.current))

    def _show(self, details: Details | None, instead: str) -> None:
        self._details = details
        self.title.setText(details.name if details else instead)
        self.facts.show_facts(list(details.facts.items()) if details else [])
        self.edit.setEnabled(details is not None and not self._of_spokes)
        while page := self.tabs.widget(0):
            self.tabs.removeTab(0)
            page.deleteLater()
        for title, rows in details.tables.items() if details else ():
            if rows:
                self.tabs.addTab(_table_of(title, rows), no_mnemonic(f"{title} ({len(rows):,})"))

    async def _edit(self) -> None:
        if self._details and (
            changed := await ParametersDialog(self, self._destinations, self._details).ask()
        ):
            self._show(changed, "")
            titles = [self.tabs.tabText(place) for place in range(self.tabs.count())]
            self.tabs.setCurrentIndex(
                next((n for n, text in enumerate(titles) if text.startswith("Parameters")), 0)
            )


def _table_of(title: str, rows: Sequence[Fields]) -> Table[int]:
    names = headings_of(rows)
    columns = tuple(Column(name, 100 if len(names) > 2 else 280) for name in names[1:])
    table: Table[int] = Table(
        title, (Column(names[0]), *columns), lambda place: [Cell(rows[place].get(name, "")) for name in names]
    )
    table.show_rows(list(range(len(rows))))
    return table


class ParametersDialog(FormDialog[Details]):
    def __init__(self, parent: QWidget, destinations: Destinations, details: Details) -> None:
        super().__init__(parent, f"Parameters of {details.name}", 620)
        self._destinations, self._name = destinations, details.name
        self._before = dict(parameters_in(details))
        self.pairs = PairsEditor(self._before, "", lambda _value: "")
        self.replace = tick("Delete the parameters that are not listed here", False)
        form = Form(stacked=True)
        form.add("parameters", "Parameters", self.pairs, check=lambda: cleaned_parameters(self.pairs.pairs))
        self.pairs.edited.connect(form.fields["parameters"].revalidate)
        self.arrange(
            _whereabouts(destinations.connection),
            label(
                "BW keeps them with the destination, and sends them with each notification.",
                "muted",
                wrap=True,
            ),
            self.growing(form),
            self.replace,
            right=(
                button("Cancel", self.reject),
                button("Set in BW", lambda: self.work(self._set()), "primary"),
            ),
        )

    async def _set(self) -> None:
        if not self.is_valid():
            return
        pairs, replace = self.pairs.pairs, self.replace.isChecked()
        if not replace:
            if removed := self._before.keys() - dict(pairs).keys():
                raise InvalidInput(f"{some_of(sorted(removed))} would stay in BW.", "Tick the box to delete.")
            # One that was left alone here may have been changed in BW meanwhile.
            if not (pairs := [(name, value) for name, value in pairs if self._before.get(name) != value]):
                self.reject()
                return
        consequence = await self._destinations.consequence(self._name, pairs, replace=replace)
        if not consequence or await confirm(self, "Set the parameters?", consequence, "Set them"):
            self.finish(await self._destinations.set_parameters(self._name, pairs, replace=replace))
