"""The fields of a connection, on two tabs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

from dsdesk.connectors.secrets import Secret
from dsdesk.model.connection import FIELD_LABELS, Connection, SecretHome
from dsdesk.model.errors import InvalidInput
from dsdesk.ui.forms.form import Form, choices, line, number, searchable, tick
from dsdesk.ui.widgets import button

_HOMES = {
    SecretHome.KEYRING.value: "The system keyring",
    SecretHome.ENVIRONMENT.value: "An environment variable",
    SecretHome.MEMORY.value: "Memory only (asked for after each start)",
}
_GRANTS = {"client": "Client credentials (Technical User)", "browser": "Browser (Interactive Usage)"}


class ConnectionForms:
    def __init__(self, draft: Connection, *, has_secrets: bool, browse: Callable[[], None]) -> None:
        self.general, self.advanced = Form(label_width=130), Form(label_width=130)
        self._draft = draft
        self._readers: dict[str, Callable[[], Any]] = {}
        self.grant = choices(_GRANTS, "browser" if draft.uses_browser else "client")
        self.home = choices(_HOMES, draft.secret_home.value)
        unchanged = "Unchanged" if has_secrets else ""
        self.secret, self.proxy_password = line("", unchanged, secret=True), line("", unchanged, secret=True)

        form = self.general
        self._text(form, "name")
        self._text(form, "partition")
        self._tick(form, "production", "Production: marked everywhere, and submissions are confirmed")
        self._text(form, "url", "https://example.eu10.hcs.cloud.sap")
        form.add("grant", "Sign-in", self.grant)
        self._text(
            form,
            "token_url",
            "https://….hana.ondemand.com/oauth/token",
            "From System, Administration, App Integration in SAP Datasphere.",
        )
        self._authorize_url = self._text(form, "authorize_url", "https://….hana.ondemand.com/oauth/authorize")
        self._text(form, "redirect_uri")
        self._text(form, "client_id", "sb-…")
        form.add("secret_home", "Keep the secret in", self.home)
        form.add("client_secret", "Client secret", self.secret)
        self._text(form, "secret_env", "DATASPHERE_SECRET")

        form = self.advanced
        self._text(form, "flow_url", "The tenant address")
        for name in ("connect_timeout", "socket_timeout"):
            seconds = QDoubleSpinBox(minimum=0.1, maximum=3600, decimals=1, suffix=" s")
            seconds.setValue(getattr(draft, name))
            seconds.setFixedWidth(160)
            self._add(form, name, seconds, seconds.value)
        rate = number(draft.requests_per_minute, range(10, 100_001))
        self._add(form, "requests_per_minute", rate, rate.value)
        proxy = searchable(choices({"system": "system", "none": "none"}))
        proxy.setEditText(draft.proxy)
        self._add(
            form,
            "proxy",
            proxy,
            proxy.currentText,
            "system, none, or an address such as proxy.example.com:8080.",
        )
        proxy.editTextChanged.connect(form.fields["proxy"].validate)
        self._text(form, "proxy_user").textChanged.connect(self._update)
        form.add("proxy_password", "Proxy password", self.proxy_password)
        self.ca_file = self._text(
            form, "ca_file", "Only the system's trust store", "", button("Browse…", browse)
        )
        self._tick(form, "lenient_ca", "Allow a CA that breaks the strict X.509 rules")
        self._tick(form, "allow_http", "Allow plain HTTP, which sends secrets unencrypted")
        days = number(draft.sign_in_days, range(1, 3651), " days")
        self._add(form, "sign_in_days", days, days.value)
        self._text(form, "client_expires", "YYYY-MM-DD, to be warned in time")

        for box in (self.grant, self.home):
            box.currentIndexChanged.connect(self._update)
        self._update()

    @property
    def connection(self) -> Connection:
        fields = {name: read() for name, read in self._readers.items()}
        if self.grant.currentData() != "browser":
            fields["authorize_url"] = ""
        return structs.replace(self._draft, **fields, secret_home=SecretHome(self.home.currentData()))

    @property
    def typed(self) -> dict[Secret, str]:
        boxes = {Secret.CLIENT_SECRET: self.secret, Secret.PROXY_PASSWORD: self.proxy_password}
        return {secret: box.text() for secret, box in boxes.items() if box.text()}

    def _add(
        self,
        form: Form,
        name: str,
        editor: QWidget,
        read: Callable[[], Any],
        about: str = "",
        *beside: QWidget,
    ) -> None:
        self._readers[name] = read
        form.add(name, FIELD_LABELS.get(name, ""), editor, about, partial(self._check, name), *beside)

    def _text(
        self, form: Form, name: str, placeholder: str = "", about: str = "", *beside: QWidget
    ) -> QLineEdit:
        box = line(getattr(self._draft, name), placeholder)
        self._add(form, name, box, box.text, about, *beside)
        return box

    def _tick(self, form: Form, name: str, text: str) -> None:
        box = tick(text, getattr(self._draft, name))
        self._add(form, name, box, box.isChecked)
        box.toggled.connect(self._update)

    def _check(self, name: str) -> None:
        if name == "authorize_url" and not self._authorize_url.text().strip():
            raise InvalidInput("Authorization URL is required for browser sign-in.")
        self.connection.clean_field(name)

    def _update(self) -> None:
        browser, in_variable = (
            self.grant.currentData() == "browser",
            self.home.currentData() == SecretHome.ENVIRONMENT,
        )
        token_url = self._readers["token_url"]().strip()
        if browser and not self._authorize_url.text() and token_url.endswith("/token"):
            self._authorize_url.setText(token_url.removesuffix("token") + "authorize")
        shown = dict.fromkeys(("authorize_url", "redirect_uri", "sign_in_days"), browser)
        shown |= {"secret_env": in_variable, "client_secret": not in_variable}
        shown["proxy_password"] = bool(self._readers["proxy_user"]().strip())
        for name, field in (self.general.fields | self.advanced.fields).items():
            if name in shown:
                field.set_shown(shown[name])
            field.revalidate()
