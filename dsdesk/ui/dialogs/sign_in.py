"""Asks for what a connection lacks: its secret, a sign-in in the browser, or both."""

from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from dsdesk.connectors.secrets import Secret
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import CredentialsRejected, Failure
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.form import Form, line
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Elided, ProductionMark, button, label, row


def send_to_browser(dialog: Dialog[Any], address: str) -> None:
    waiting = Failure(
        "Waiting for you to sign in in the browser.",
        "If none has opened, Copy details has the address.",
        address,
    )
    dialog.banner.say(waiting, "info")
    dialog.fit(only_grow=True)
    QDesktopServices.openUrl(QUrl.fromEncoded(address.encode()))


class SignInDialog(FormDialog[bool]):
    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell.window, f"Sign in to {connection.label}", 540)
        self._shell, self._connection = shell, connection
        self.secret, self.proxy_password = line(secret=True), line(secret=True)
        self.form = Form(label_width=110)
        in_memory = connection.secret_home is SecretHome.MEMORY
        kept = (
            "It is kept in memory until dsdesk ends." if in_memory else "It replaces the one in the keyring."
        )
        self.form.add("client_secret", kind_of(connection).secret_label, self.secret, kept).set_shown(False)
        self.form.add("proxy", "Proxy password", self.proxy_password).set_shown(
            in_memory and bool(connection.proxy_user)
        )
        accept = button("Sign in", lambda: self.work(self._sign_in()), "primary")
        accept.setDefault(True)
        self.arrange(
            row(Elided(connection.url, "muted"), ProductionMark(connection.production), None),
            label(
                "Runs that wait for it carry on afterwards. Jobs in SAP keep running meanwhile.", wrap=True
            ),
            self.form,
            right=(button("Cancel", self.reject), accept),
        )
        self.work(self._begin())

    async def _begin(self) -> None:
        if await self._shell.desk.connections.has_secret(self._connection) or not self._ask_secret():
            await self._sign_in()

    def _ask_secret(self) -> bool:
        if self._connection.secret_home in (SecretHome.ENVIRONMENT, SecretHome.NONE):
            return False
        self.form.fields["client_secret"].set_shown(True)
        self.secret.setFocus()
        self.fit()
        return True

    async def _open_browser(self, address: str) -> None:
        send_to_browser(self, address)

    async def _sign_in(self) -> None:
        typed = {Secret.CLIENT_SECRET: self.secret.text(), Secret.PROXY_PASSWORD: self.proxy_password.text()}
        try:
            await self._shell.desk.connections.sign_in(
                self._connection, {secret: text for secret, text in typed.items() if text}, self._open_browser
            )
        except CredentialsRejected:
            self._ask_secret()
            raise
        self._shell.noticed.emit(f"Signed in to {self._connection.label}.")
        self.finish(True)
