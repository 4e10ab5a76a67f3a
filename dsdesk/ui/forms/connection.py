"""The two forms that are generated from a kind of connection."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLineEdit, QWidget

from dsdesk.connectors.secrets import Secret
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.connection_fields import PROXY_USER
from dsdesk.model.connection_kind import SECRET_VARIABLE, Setting
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.typed import full_path
from dsdesk.ui.forms.files import browse_button
from dsdesk.ui.forms.form import Form, choices, line, number, searchable, tick
from dsdesk.ui.scope import Scope

_HOMES = {
    SecretHome.KEYRING.value: "The system keyring",
    SecretHome.ENVIRONMENT.value: "An environment variable",
    SecretHome.MEMORY.value: "Memory only (asked for after each start)",
}
_NOWHERE = {SecretHome.NONE.value: "Nowhere: it needs none"}


class ConnectionForms:
    def __init__(self, scope: Scope, draft: Connection, *, has_secrets: bool) -> None:
        self.general, self.advanced = Form(label_width=130), Form(label_width=130)
        self._scope, self._draft, self._kind = scope, draft, kind_of(draft)
        self._readers: dict[str, Callable[[], Any]] = {}
        self._with_secret_inside: list[tuple[QLineEdit, Setting]] = []
        # By field, the choice of whether it is given.
        self.modes: dict[str, QComboBox] = {}
        self.usual_home = SecretHome.KEYRING
        is_optional = self._kind.secret_is_optional
        self.home = choices(_HOMES | _NOWHERE if is_optional else _HOMES, draft.secret_home.value)
        unchanged = "Unchanged" if has_secrets else ""
        self.secret = line("", unchanged or ("Empty if it needs none" if is_optional else ""), secret=True)
        self.proxy_password = line("", unchanged, secret=True)

        for field in self._kind.fields:
            self._add(field)
        self.general.add("secret_home", "Keep the secret in", self.home)
        self.general.add("client_secret", self._kind.secret_label, self.secret)
        self._add(SECRET_VARIABLE)
        self.home.currentIndexChanged.connect(self._update)
        self._update()

    @property
    def connection(self) -> Connection:
        values = {name: read() for name, read in self._readers.items()}
        values |= {name: "" for name, box in self.modes.items() if not box.currentData()}
        return structs.replace(
            self._draft.with_values(values), secret_home=SecretHome(self.home.currentData())
        )

    @property
    def typed(self) -> dict[Secret, str]:
        boxes = {Secret.CLIENT_SECRET: self.secret, Secret.PROXY_PASSWORD: self.proxy_password}
        return {secret: box.text() for secret, box in boxes.items() if box.text()}

    def keep_in(self, home: SecretHome) -> None:
        self.home.setCurrentIndex(self.home.findData(home.value))

    def move_secrets(self) -> None:
        """A password that was pasted with an address goes to its own field."""
        for box, field in self._with_secret_inside:
            rest, secret = field.split_secret(box.text()) if field.split_secret else ("", "")
            if secret:
                box.setText(rest)
                self.secret.setText(secret)
                if self.home.currentData() == SecretHome.NONE:
                    self.keep_in(self.usual_home)
                self.general.fields["client_secret"].hint(f"Moved here from the {field.label}.")

    def _add(self, field: Setting) -> None:
        form = self.advanced if field.advanced else self.general
        if mode := field.mode:
            box = self.modes[field.name] = choices({"": mode.without, "given": mode.given})
            box.setCurrentIndex(bool(field.value_in(self._draft)))
            box.currentIndexChanged.connect(partial(self._guess, field))
            form.add(f"{field.name}_mode", mode.label, box)
        editor, self._readers[field.name] = self._editor_for(field)
        beside = []
        if isinstance(editor, QLineEdit):
            editor.textChanged.connect(self._update)
            if field.files:
                beside.append(browse_button(self._scope, editor, field.label, field.files))
            if field.split_secret:
                self._with_secret_inside.append((editor, field))
                editor.editingFinished.connect(self.move_secrets)
        title = "" if isinstance(field.default, bool) else field.label
        made = form.add(field.name, title, editor, field.note, partial(self._check, field), *beside)
        if isinstance(editor, QComboBox):
            editor.editTextChanged.connect(made.validate)
        if field is PROXY_USER:
            form.add("proxy_password", "Proxy password", self.proxy_password)

    def _editor_for(self, field: Setting) -> tuple[QWidget, Callable[[], Any]]:
        value, (least, most) = field.value_in(self._draft), field.limits
        match field.default:
            case bool():
                ticked = tick(field.help, value)
                ticked.toggled.connect(self._update)
                return ticked, ticked.isChecked
            case int():
                whole = number(value, range(int(least), int(most) + 1), field.unit)
                return whole, whole.value
            case float():
                amount = QDoubleSpinBox(minimum=least, maximum=most, decimals=1, suffix=field.unit)
                amount.setValue(value)
                amount.setFixedWidth(160)
                return amount, amount.value
        if field.suggestions:
            offered = searchable(choices({text: text for text in field.suggestions}))
            offered.setEditText(value)
            return offered, offered.currentText
        box = line(value, field.placeholder)
        return box, (lambda: full_path(box.text())) if field.files else box.text

    def _check(self, field: Setting) -> None:
        connection = self.connection
        text = field.value_in(connection)
        if field.mode and not text.strip():
            raise InvalidInput(f"{field.label} is required for this {field.mode.label.lower()}.")
        field.cleaned(
            connection.with_values({field.name: field.split_secret(text)[0]})
            if field.split_secret
            else connection
        )

    def _guess(self, field: Setting, *_: object) -> None:
        box = (self.general.fields | self.advanced.fields)[field.name].editor
        if field.mode and isinstance(box, QLineEdit) and not box.text():
            box.setText(field.mode.guess(self.connection))
        self._update()

    def _update(self) -> None:
        connection = self.connection
        takes_secret = self._kind.takes_secret(connection)
        shown = {field.name: field.applies(connection) for field in self._kind.fields}
        shown |= {name: bool(box.currentData()) for name, box in self.modes.items()}
        shown |= {
            "secret_home": takes_secret,
            "secret_env": takes_secret and SECRET_VARIABLE.applies(connection),
            "client_secret": takes_secret
            and connection.secret_home in (SecretHome.KEYRING, SecretHome.MEMORY),
            "proxy_password": bool(connection.proxy_user.strip()),
        }
        for name, field in (self.general.fields | self.advanced.fields).items():
            field.set_shown(shown.get(name, True))
            field.revalidate()
