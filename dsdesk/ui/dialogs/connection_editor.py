"""The dialog that adds or changes a connection, and tests it before it is saved."""

import asyncio

from PySide6.QtWidgets import QTabWidget

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_fields import NAMING
from dsdesk.model.connection_kinds import KINDS, kind_of
from dsdesk.ui.checks import CheckList
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.sign_in import send_to_browser
from dsdesk.ui.forms.connection import ConnectionForms
from dsdesk.ui.forms.form import Form, choices
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import button, column, holder, label, row


class ConnectionEditor(FormDialog[Connection]):
    def __init__(self, shell: Shell, draft: Connection, source: Connection | None = None) -> None:
        """`source` is the stored connection that is being changed or copied."""
        super().__init__(shell.window, f"Edit {draft.label}" if draft.id else "Add a connection", 980)
        self._shell, self._source = shell, source
        self._testing: asyncio.Task[object] | None = None
        self.checks, self.tabs = CheckList(), QTabWidget()
        self.setMinimumHeight(min(640, self.screen().availableGeometry().height() - 60))
        self.kind = choices({key: kind.label for key, kind in KINDS.items()}, draft.kind)
        self.kind.currentIndexChanged.connect(self._switch_kind)
        left = column(self.tabs)
        left.setStretch(0, 1)
        if source is None:
            chooser = Form(label_width=130)
            chooser.add("kind", "Kind", self.kind)
            left.insertWidget(0, chooser)
        self._show_fields(draft)
        test = column(
            row(label("Test", "heading"), None, button("Test connection", self._test)),
            self.checks,
            None,
            spacing=12,
        )
        sides = row(left, test, spacing=MARGIN + 8)
        sides.setStretch(0, 5)
        sides.setStretch(1, 3)
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        self.arrange(sides, right=(button("Cancel", self.reject), save))
        self.fields.general.fields["name"].editor.setFocus()

    def _show_fields(self, draft: Connection) -> None:
        while page := self.tabs.widget(0):
            self.tabs.removeTab(0)
            page.setEnabled(False)
            page.deleteLater()
        has_secrets = self._source is not None and self._source.secret_home is not SecretHome.NONE
        self.fields = ConnectionForms(self.scope, draft, has_secrets=has_secrets)
        for form, title in ((self.fields.general, "General"), (self.fields.advanced, "Network and limits")):
            if form.fields:
                self.tabs.addTab(self.growing(holder(column(form, margins=(0, 12, 4, 0)))), title)
        self.checks.show_steps(kind_of(draft).steps)
        self.scope.start(self._look_for_a_keyring())

    def _switch_kind(self) -> None:
        if self._testing:
            self._testing.cancel()
        self.banner.say(None)
        typed = self.fields.connection
        kept = {field.name: field.value_in(typed) for field in NAMING}
        self._show_fields(KINDS[self.kind.currentData()].blank.with_values(kept))
        follow_layout(self)

    async def _look_for_a_keyring(self) -> None:
        if problem := await self._shell.desk.connections.keyring_problem():
            fields = self.fields
            fields.usual_home = SecretHome.MEMORY
            fields.general.fields["secret_home"].hint(problem.failure.cause)
            if self._source is None and fields.home.currentData() == SecretHome.KEYRING:
                needs_one = fields.typed or not kind_of(fields.connection).secret_is_optional
                fields.keep_in(SecretHome.MEMORY if needs_one else SecretHome.NONE)

    def is_valid(self) -> bool:
        self.fields.move_secrets()
        return super().is_valid()

    def _test(self) -> None:
        if self.is_valid():
            self._testing = self.scope.start(self._run_test(self._testing))

    async def _run_test(self, earlier: asyncio.Task[object] | None) -> None:
        if earlier:
            earlier.cancel()
            await asyncio.wait([earlier])

        async def open_browser(address: str) -> None:
            send_to_browser(self, address)

        self.banner.say(None)
        connections = self._shell.desk.connections
        await self.checks.follow(
            connections.test_draft(self.fields.connection, self.fields.typed, self._source, open_browser)
        )
        self.banner.say(None)

    async def _save(self) -> None:
        if self.is_valid():
            self.finish(
                await self._shell.desk.connections.save(
                    self.fields.connection, self.fields.typed, self._source
                )
            )
