"""Names of tables and procedures: as operators type them, and as SQL wants them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dsdesk.model.errors import InvalidInput

_PART = r'"(?:[^"]|"")+"|\[[^\]]+\]|[^."\[]+'


class Name(NamedTuple):
    schema: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    @property
    def sql(self) -> str:
        return ".".join(quoted(part) for part in self if part)

    def plus(self, suffix: str) -> "Name":
        return Name(self.schema, self.name + suffix)


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def name_in(text: str, *, has_schemas: bool = True) -> Name:
    """A dot parts the schema from the name, except within quotes or in a name such as demo.db::orders."""
    if not text.isprintable():
        raise InvalidInput(f"{text[:60]!r} cannot be a name in a database.")
    found = re.fullmatch(rf"(?:({_PART})\.)?({_PART})", text)
    if not found or (not {*text} & {*'"['} and ("::" in text or not has_schemas)):
        return Name(None, text)
    return Name(found[1] and _unquoted(found[1]), _unquoted(found[2]))


def _unquoted(part: str) -> str:
    if part.startswith('"'):
        return part[1:-1].replace('""', '"')
    return part[1:-1] if part.startswith("[") else part


def spelled_as_in(names: Iterable[str], wanted: str) -> str | None:
    """The very name, or else the only one that differs from it in letter case alone."""
    alike = {name for name in names if name.casefold() == wanted.casefold()}
    return wanted if wanted in alike else alike.pop() if len(alike) == 1 else None
