"""The connections, with the selected one's settings and its test."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from dsdesk.desk import connection_facts
from dsdesk.desk.connections import Status
from dsdesk.model.bw_connection import BW
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import Failure
from dsdesk.processes.bw.kinds import load
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.checks import CheckList
from dsdesk.ui.dialogs.connection_editor import ConnectionEditor
from dsdesk.ui.dialogs.prompts import confirm, tell
from dsdesk.ui.dialogs.sign_in import SignInDialog
from dsdesk.ui.dialogs.tenant_check import TenantCheckDialog
from dsdesk.ui.forms.form import line
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.pages.page import Page
from dsdesk.ui.panels import Banner, EmptyState, FactList
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.status_bar import look_of_reach
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import (
    Elided,
    ProductionMark,
    button,
    column,
    holder,
    label,
    page_header,
    row,
    scrolled,
)

_COLUMNS = (
    Column("Name", 240),
    Column("Kind", 150),
    Column("Partition", 130),
    Column("Address"),
    Column("State", 190),
)


class ConnectionsPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._statuses: dict[str, Status] = {}
        self._testing: asyncio.Task[object] | None = None
        self._wanted = ""
        self.table: Table[str] = Table("Connections", _COLUMNS, self._cells, shell.memory)
        Narrowing(self.table, _COLUMNS, "Partition", least=200)
        self._name, self._mark = Elided(role="heading"), ProductionMark()
        self.facts, self.checks, self.banner = FactList(), CheckList(), Banner()
        self.space = line("", "Space to test (optional)")
        self.space.setAccessibleName("Space to test")
        self.space.setFixedWidth(180)
        self.space.returnPressed.connect(self._test)
        self._buttons = [
            button("Sign in…", lambda: self._do(self._sign_in), glyph="mdi6.login"),
            button("Open Hub…", lambda: self._do(self._browse_bw), glyph="mdi6.database-export-outline"),
            button("Edit…", lambda: self._do(self._edit), glyph="mdi6.pencil-outline"),
            button("Duplicate…", lambda: self._do(self._duplicate), glyph="mdi6.content-copy"),
            button("Delete…", lambda: self._do(self._delete), "danger", "mdi6.trash-can-outline"),
        ]
        self._check = button("Check the tenant…", lambda: self._do(self._check_tenant))
        test = row(label("Test", "strong"), None, self.space, button("Test connection", self._test))
        sides = row(
            column(self.facts, None),
            column(test, self.checks, row(self._check, None), None),
            spacing=2 * MARGIN,
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        top = row(self._name, self._mark, None, *self._buttons)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(
            scrolled(holder(column(top, self.banner, sides, margins=(MARGIN, 12, MARGIN, 12), spacing=12)))
        )
        splitter.setSizes([225, 465])
        self._body = QStackedWidget()
        self._body.addWidget(splitter)
        self._empty = EmptyState(
            "mdi6.power-plug-outline",
            "No connections yet",
            "A connection leads to where jobs run, such as a Datasphere tenant or a SQL database.",
            [("Add a connection", self.add), ("Try the demo", shell.demo_wanted.emit)],
        )
        self._body.addWidget(self._empty)
        self.setLayout(
            column(
                page_header("Connections", None, button("Add connection…", self.add, "primary")),
                self._body,
                spacing=0,
            )
        )
        self.table.selected.connect(self._on_selected)
        self.table.opened.connect(lambda: self._do(self._edit))
        self.table.fill_menu = self._fill_menu
        shell.statuses_changed.connect(self._list)
        self._list()

    def add(self) -> None:
        self.shell.do(self._open_editor(Connection(), None))

    def offer(self, menu: QMenu) -> str:
        if self.table.current:
            self._fill_menu(menu)
        return self._name.text()

    async def reveal(self, key: int | str) -> None:
        self.table.choose(str(key))

    def _list(self) -> None:
        self._statuses = {status.connection.id: status for status in self.shell.statuses}
        self.table.show_rows(list(self._statuses))
        self._body.setCurrentIndex(0 if self._statuses else 1)
        self.setFocusProxy(self.table if self._statuses else self._empty.buttons[0])
        if self._wanted in self._statuses:
            self.table.choose(self._wanted)
            self._wanted = ""
        elif self._statuses and self.table.current is None:
            self.table.choose(self.table.keys[0])
        self._show_current()

    def _cells(self, connection_id: str) -> list[Cell]:
        status = self._statuses[connection_id]
        each = status.connection
        return [
            Cell(each.name, production=each.production),
            Cell(kind_of(each).label, "muted"),
            Cell(each.partition, "muted"),
            Cell(each.url),
            Cell(look=look_of_reach(status)),
        ]

    def _on_selected(self) -> None:
        if self._testing:
            self._testing.cancel()
        self.checks.reset()
        self._show_current()

    def _show_current(self) -> None:
        if status := self._statuses.get(self.table.current or ""):
            self._name.setText(status.connection.label)
            self._mark.setVisible(status.connection.production)
            self.facts.show_facts(connection_facts.listed(status.connection))
            kind = kind_of(status.connection)
            self.checks.show_steps(kind.steps)
            self.space.setVisible(kind.has_spaces)
            self._check.setVisible(kind.has_spaces)
            self._buttons[0].setVisible(status.connection.secret_home is not SecretHome.NONE)
            self._buttons[1].setVisible(kind is BW)
            self.banner.say(Failure(status.trouble) if status.trouble else None, "warning")

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Test connection", self._test)
        for each in (self._check, *self._buttons):
            if not each.isHidden():
                menu.addAction(each.icon(), each.text(), each.click)

    def _do(self, action: Callable[[Connection], Work]) -> None:
        if status := self._statuses.get(self.table.current or ""):
            self.shell.do(action(status.connection))

    def _test(self) -> None:
        if self.table.current:
            self._testing = self.shell.scope.start(self._run_test(self.table.current, self._testing))

    async def _run_test(self, connection_id: str, earlier: asyncio.Task[object] | None) -> None:
        if earlier:
            earlier.cancel()
            await asyncio.wait([earlier])
        connections = self.shell.desk.connections
        await self.checks.follow(connections.test(await connections.get(connection_id), self.space.text()))
        self.shell.refresh_statuses()

    async def _open_editor(self, draft: Connection, source: Connection | None) -> None:
        if saved := await ConnectionEditor(self.shell, draft, source).ask():
            self._wanted = saved.id
            await self.shell.load()
            self._list()
            self._test()

    async def _sign_in(self, connection: Connection) -> None:
        if await SignInDialog(self.shell, connection).ask():
            self._test()

    async def _browse_bw(self, connection: Connection) -> None:
        await load("dsdesk.desk.bw")
        from dsdesk.ui.dialogs.bw_destinations import DestinationsDialog

        await DestinationsDialog(self.shell, connection).ask()

    async def _check_tenant(self, connection: Connection) -> None:
        await TenantCheckDialog(self.shell, connection, self.space.text()).ask()

    async def _edit(self, connection: Connection) -> None:
        await self._open_editor(connection, connection)

    async def _duplicate(self, connection: Connection) -> None:
        await self._open_editor(await self.shell.desk.connections.copy_of(connection), connection)

    async def _delete(self, connection: Connection) -> None:
        connections = self.shell.desk.connections
        usage = await connections.usage(connection)
        consequence = f"Its settings and secrets are deleted, and its past runs stay. {usage.consequence}"
        about = [row(Elided(connection.url, "muted"), ProductionMark(connection.production), None)]
        # With live runs it is refused, and the refusal says why.
        if usage.live_runs or await confirm(
            self, f"Delete {connection.label}?", consequence, "Delete", about=about
        ):
            problem = await connections.remove(connection)
            if problem:
                await tell(self, problem.failure, "Its secrets are still in the keyring")
