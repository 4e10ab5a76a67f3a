"""The dialog that adds or changes a connection, and tests it before it is saved."""

import asyncio

from PySide6.QtWidgets import QTabWidget

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.ui.checks import CheckList
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import file_to_open
from dsdesk.ui.dialogs.sign_in import send_to_browser
from dsdesk.ui.forms.connection import ConnectionForms
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import button, column, holder, label, row


class ConnectionEditor(FormDialog[Connection]):
    def __init__(self, shell: Shell, draft: Connection, source: Connection | None = None) -> None:
        """`source` is the stored connection that is being changed or copied."""
        super().__init__(shell.window, f"Edit {draft.label}" if draft.id else "Add a connection", 980)
        self._shell, self._source = shell, source
        self._testing: asyncio.Task[object] | None = None
        self.fields = ConnectionForms(
            draft, has_secrets=source is not None, browse=lambda: self.work(self._browse())
        )
        self.checks = CheckList()
        self.setMinimumHeight(min(640, self.screen().availableGeometry().height() - 60))
        self.tabs = QTabWidget()
        for form, title in ((self.fields.general, "General"), (self.fields.advanced, "Network and limits")):
            self.tabs.addTab(self.growing(holder(column(form, margins=(0, 12, 4, 0)))), title)
        test = column(
            row(label("Test", "heading"), None, button("Test connection", self._test)),
            self.checks,
            None,
            spacing=12,
        )
        sides = row(self.tabs, test, spacing=MARGIN + 8)
        sides.setStretch(0, 5)
        sides.setStretch(1, 3)
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        self.arrange(sides, right=(button("Cancel", self.reject), save))
        self.fields.general.fields["name"].editor.setFocus()
        self.scope.start(self._look_for_a_keyring())

    async def _look_for_a_keyring(self) -> None:
        if problem := await self._shell.desk.connections.keyring_problem():
            self.fields.general.fields["secret_home"].hint(problem.failure.cause)
            if self._source is None and self.fields.home.currentData() == SecretHome.KEYRING:
                self.fields.home.setCurrentIndex(self.fields.home.findData(SecretHome.MEMORY.value))

    async def _browse(self) -> None:
        if path := await file_to_open(self, "CA file", "Certificates (*.pem *.crt *.cer)"):
            self.fields.ca_file.setText(str(path))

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
