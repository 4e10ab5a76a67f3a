"""A kind of connection, declared once. Its form, options, facts and test all come from it."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, structs

from dsdesk.model.connection import Connection, SecretHome, Value, clean_variable
from dsdesk.model.errors import InvalidInput

Condition = Callable[[Connection], bool]


def always(_connection: Connection) -> bool:
    return True


def never(_connection: Connection) -> bool:
    return False


class Mode(Struct, frozen=True):
    """A choice between two ways of working, made by giving a field or leaving it empty."""

    label: str
    without: str
    given: str
    # What the field probably holds, judging by the others.
    guess: Callable[[Connection], str]


class Setting(Struct, frozen=True, kw_only=True):
    """A field of a connection. One that `Connection` has no attribute for is kept in its `settings`."""

    name: str
    label: str
    # For the option, and for a tick's text.
    help: str = ""
    # For the form: beneath the editor, and in it while it is empty.
    note: str = ""
    placeholder: str = ""
    # Its type decides the editor and the option's type.
    default: Value = ""
    required: bool = False
    advanced: bool = False
    applies: Condition = always
    # Gives text as it is stored, or raises a ValueError that completes "<the label> …".
    clean: Callable[[Connection, str], str] = lambda _connection, text: text
    # Separates pasted text from a secret in it.
    split_secret: Callable[[str], tuple[str, str]] | None = None
    limits: tuple[float, float] = (0, 10**9)
    unit: str = ""
    suggestions: tuple[str, ...] = ()
    # For a file: the filter of the dialog that picks it.
    files: str = ""
    mode: Mode | None = None
    # The option that turns a tick off, if it is not "no-<option>".
    opposite: str = ""

    @property
    def option(self) -> str:
        return self.name.replace("_", "-")

    def value_in(self, connection: Connection) -> Any:
        if self.name in connection.__struct_fields__:
            return getattr(connection, self.name)
        return connection.settings.get(self.name, self.default)

    def cleaned(self, connection: Connection) -> Value:
        """Its value as it is stored, or an InvalidInput that names it."""
        try:
            return self._cleaned(connection, self.value_in(connection))
        except ValueError as error:
            raise InvalidInput(f"{self.label} {error}", field=self.name) from None

    def _cleaned(self, connection: Connection, value: Value) -> Value:
        if isinstance(value, str):
            text = value.strip()
            if not text.isprintable() or len(text) > 2000:
                raise ValueError("must be one line of at most 2,000 characters.")
            if not self.applies(connection):
                return text if self.default else ""
            if not text and self.required:
                raise ValueError("is required.")
            return self.clean(connection, text) if text else self.default
        least, most = self.limits
        if not least <= value <= most:
            raise ValueError(f"must be between {least:,} and {most:,}{self.unit}.")
        return value


SECRET_VARIABLE = Setting(
    name="secret_env",
    label="Secret variable",
    placeholder="The variable's name",
    required=True,
    applies=lambda connection: connection.secret_home is SecretHome.ENVIRONMENT,
    clean=lambda _connection, text: clean_variable(text),
)


class ConnectionKind(Struct, frozen=True, kw_only=True):
    key: str
    label: str
    # Completes "Add a connection to …".
    leads_to: str
    fields: tuple[Setting, ...]
    # Gives attributes that follow from the cleaned fields, such as a token URL from a realm.
    derive: Callable[[Connection], Mapping[str, Value]] = lambda _connection: {}

    secret_label: str
    secret_is_optional: bool = False
    takes_secret: Condition = always
    # Whether the terminal should ask for an optional secret.
    expects_secret: Condition = always
    # With it, requests carry this user and the secret by Basic authentication, instead of an OAuth token.
    basic_user: Callable[[Connection], str] | None = None

    # What to check when its token service says no, unless that service is SAP's.
    token_advice: str = ""
    # Servers differ on whether Basic credentials are percent-encoded, and a form leaves no such doubt.
    posts_credentials: bool = False

    # "module:function", imported when first needed. Given a session, it yields a Check for each step.
    diagnosis: str
    steps: dict[str, str]
    # The step that proves the secret. Those before it prove the way there.
    sign_in_step: str
    # Its diagnosis also takes a space, and a way to sign in through the browser.
    has_spaces: bool = False

    @property
    def blank(self) -> Connection:
        return Connection(kind=self.key).with_values({each.name: each.default for each in self.fields})

    def cleaned(self, draft: Connection) -> Connection:
        """The connection as it is stored, or an InvalidInput that names the first bad field."""
        if not self.takes_secret(draft):
            draft = structs.replace(draft, secret_home=SecretHome.NONE)
        elif draft.secret_home is SecretHome.NONE and not self.secret_is_optional:
            raise InvalidInput(f"{self.secret_label} is required.", field="secret_home")
        made = draft.with_values({each.name: each.cleaned(draft) for each in (*self.fields, SECRET_VARIABLE)})
        return made.with_values(self.derive(made))
