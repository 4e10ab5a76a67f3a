"""Typed columns: as an operator declares them, and matched with those of a source."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct, structs

from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.typed import tidy
from dsdesk.model.wording import some_of

MAX_COLUMNS = 500
MAX_PRECISION = 38
OWN_PREFIX = "dsdesk_"


class Type(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    # These two are met only in tables that others have made.
    ZONED_TIMESTAMP = "timestamp with time zone"
    OTHER = "other"


_SPELLINGS = {
    Type.TEXT: ("text", "string", "varchar", "nvarchar", "char"),
    Type.INTEGER: ("integer", "int", "bigint", "smallint"),
    Type.DECIMAL: ("decimal", "numeric"),
    Type.FLOAT: ("float", "double", "real"),
    Type.BOOLEAN: ("boolean", "bool"),
    Type.DATE: ("date",),
    Type.TIMESTAMP: ("timestamp", "datetime"),
}
_TYPES = {word: type_ for type_, words in _SPELLINGS.items() for word in words}
_DECLARATION = re.compile(
    r'(?:"(.+)"|([^"]*?[^\s":])) ?[: ] ?([a-z]+) ?(?:\( ?(\d{1,6}) ?(?:, ?(\d{1,2}) ?)?\))?', re.I
)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![\d ]*\))")


class Column(Struct, frozen=True):
    name: str
    type: Type
    # The most characters of a text, or digits of a decimal.
    size: int | None = None
    scale: int | None = None
    is_key: bool = False
    allows_empty: bool = True
    # A source need not have it.
    is_optional: bool = False

    @property
    def declaration(self) -> str:
        sizes = ",".join(str(each) for each in (self.size, self.scale) if each is not None)
        return f"{self.name} {self.type}" + (f"({sizes})" if sizes else "")


def folded(name: str) -> str:
    return tidy(name).casefold()


def declared_columns(lines: str, key: str) -> list[Column]:
    parts = (tidy(part) for line in lines.splitlines() for part in _COMMA_OUTSIDE_BRACKETS.split(line))
    columns = [_declared(part) for part in parts if part]
    if len(columns) > MAX_COLUMNS:
        raise InvalidInput(f"A datastore can have at most {MAX_COLUMNS} columns.", field="columns")
    if twice := _repeated([column.name for column in columns]):
        raise InvalidInput(f"Columns names {twice} twice.", field="columns")
    keys = {folded(name.strip(' "')): name.strip() for name in re.split("[,;]", key) if name.strip()}
    known = {folded(column.name) for column in columns}
    if (unknown := [name for each, name in keys.items() if each not in known]) or not keys:
        raise InvalidInput(
            f"The key {some_of(unknown) or key} is not among the columns.",
            f"They are {some_of([column.name for column in columns], 20)}.",
            field="key",
        )
    return [
        structs.replace(each, is_key=True, allows_empty=False) if folded(each.name) in keys else each
        for each in columns
    ]


def _declared(text: str) -> Column:
    found = _DECLARATION.fullmatch(text[:300])
    if not found or (type_ := _TYPES.get(found[3].lower())) is None:
        raise InvalidInput(
            f"A column cannot be {text[:60]!r}.",
            f"Give its name and then one of {', '.join(_SPELLINGS)}.",
            field="columns",
        )
    name, size, scale = (
        (found[1] or "").replace('""', '"') or found[2],
        found[4] and int(found[4]),
        found[5] and int(found[5]),
    )
    if folded(name).startswith(OWN_PREFIX) or not name.isprintable():
        raise InvalidInput(f"A column cannot be called {name[:60]!r}.", field="columns")
    if type_ is Type.DECIMAL:
        if not size or not (scale or 0) <= size <= MAX_PRECISION:
            remedy = f"Give its digits, at most {MAX_PRECISION}, and how many are decimals: decimal(15,2)."
            raise InvalidInput(f"A column cannot be {text[:60]!r}.", remedy, field="columns")
        return Column(name, type_, size, scale or 0)
    if size is not None and (type_ is not Type.TEXT or scale is not None or not size):
        raise InvalidInput(f"A column cannot be {text[:60]!r}.", "Check its size.", field="columns")
    return Column(name, type_, size or None)


def _repeated(names: Sequence[str]) -> str:
    counts = Counter(map(folded, names))
    return next((name for name in names if counts[folded(name)] > 1), "")


def matched(
    offered: Sequence[str], columns: Sequence[Column], source: str, target: str, *, ignore_others: bool
) -> dict[int, Column]:
    """By its place in the source, each column that it fills. Letter case does not matter."""
    by_name = {folded(column.name): column for column in columns} | {
        column.name: column for column in columns
    }
    found = {
        place: column
        for place, name in enumerate(offered)
        if (column := by_name.get(name) or by_name.get(folded(name)))
    }
    filled = Counter(column.name for column in found.values())
    if twice := [name for name, count in filled.items() if count > 1]:
        raise DeskError(f"{source} has the column {twice[0]} twice.")
    missing = [each.name for each in columns if each.name not in filled and not each.is_optional]
    others = [name[:60] or "one without a name" for place, name in enumerate(offered) if place not in found]
    faults = [f"lacks {some_of(missing, 10)}"] if missing else []
    if others and (missing or not found or not ignore_others):
        faults.append(f"has {some_of(others, 10)}, which {target} lacks")
    if faults:
        remedy = f"{target} has {some_of([column.name for column in columns], 20)}."
        raise DeskError(
            f"{source} {', and '.join(faults)}.",
            remedy
            if missing or not found
            else f"{remedy} To load without the others, set Other columns to ignore.",
        )
    return found
