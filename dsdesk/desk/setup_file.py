"""The file in which an administrator hands out connections and templates. docs/install.md describes it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from dsdesk.desk import template_file
from dsdesk.desk.json_file import check_format, read_json
from dsdesk.model.connection import Connection, SecretHome, Value
from dsdesk.model.connection_kind import SECRET_VARIABLE, Setting
from dsdesk.model.connection_kinds import KINDS, kind_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.model.wording import one_line, some_of

FORMAT = "dsdesk-setup"
VERSION = 1
MAX_CONNECTIONS = 200
_PARTS = ("format", "version", "connections", "templates")
_EXPECTED = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


def written(connections: Sequence[Connection], templates: Sequence[Template]) -> bytes:
    parts = (FORMAT, VERSION, [*map(_entry, connections)], template_file.entries_of(templates))
    return msgspec.json.format(msgspec.json.encode(dict(zip(_PARTS, parts, strict=True)))) + b"\n"


def _entry(connection: Connection) -> dict[str, Value]:
    fields = (*kind_of(connection).fields, SECRET_VARIABLE)
    values = {each.name: value for each in fields if (value := each.value_in(connection)) != each.default}
    return {"kind": connection.kind, **values, "secret_home": connection.secret_home}


def read(path: Path, today: date) -> tuple[list[Connection], list[Template]]:
    """Everything in it, checked, or an error that names the first fault."""
    document = read_json(path)
    check_format(document, path, FORMAT, VERSION)
    if unknown := [one_line(key, 40) for key in document if key not in _PARTS]:
        raise InvalidInput(f"{path.name} has {some_of(unknown)}, besides {some_of(_PARTS)}.")
    return (
        _connections_in(document.get("connections", []), path),
        template_file.templates_in(document.get("templates", []), path, today),
    )


def _connections_in(entries: object, path: Path) -> list[Connection]:
    if not isinstance(entries, list) or len(entries) > MAX_CONNECTIONS:
        raise InvalidInput(f'In {path.name}, "connections" must be a list of at most {MAX_CONNECTIONS}.')
    found: dict[str, Connection] = {}
    for number, entry in enumerate(entries, 1):
        try:
            connection = _connection(entry)
            if found.setdefault(connection.reference.casefold(), connection) is not connection:
                raise InvalidInput("An earlier connection has the same partition and name.")
        except InvalidInput as error:
            raise error.about(f"Connection {number} in {path.name}") from None
    return list(found.values())


def _connection(entry: Any) -> Connection:
    if not isinstance(entry, dict) or not (kind := KINDS.get(str(entry.get("kind")).strip().lower())):
        raise InvalidInput(f'It needs a "kind", which is one of {", ".join(KINDS)}.')
    fields = {each.name: each for each in (*kind.fields, SECRET_VARIABLE)}
    given = {key: value for key, value in entry.items() if key != "kind" and value not in (None, "")}
    home = given.pop("secret_home", None)
    if unknown := [one_line(key, 40) for key in given if key not in fields]:
        raise InvalidInput(
            f"A {kind.key} connection has no {some_of(unknown)}.",
            f"The file holds no secrets, and the fields are: {', '.join(fields)}.",
        )
    draft = kind.blank.with_values({key: _typed(fields[key], value) for key, value in given.items()})
    if home is None:
        home = "environment" if draft.secret_env else "keyring" if kind.expects_secret(draft) else "none"
    try:
        secret_home = SecretHome(str(home).strip().lower())
    except ValueError:
        raise InvalidInput(f'"secret_home" must be one of {", ".join(SecretHome)}.') from None
    return kind.cleaned(structs.replace(draft, secret_home=secret_home))


def _typed(field: Setting, value: object) -> Value:
    wanted = type(field.default)
    try:
        typed: Value = msgspec.convert(value, wanted, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise InvalidInput(f'"{field.name}" must be {_EXPECTED[wanted]}.') from None
    return typed
