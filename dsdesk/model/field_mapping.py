"""Turns a source's columns into the properties of JSON records."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from types import NoneType
from typing import Any, NamedTuple

from dsdesk.model import records
from dsdesk.model.composite import parts_of
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.macros.compiler import VALUE, Macro
from dsdesk.model.macros.values import MAX_TEXT, MacroError
from dsdesk.model.wording import sentence, some_of

Column = Sequence[Any]
Record = dict[str, Any]
Path = tuple[str, ...]

PARTS = NAME, JSON_PROP, MACRO = "Name", "JsonProp", "Macro"
MAX_FIELDS = 1000

# Changing its case can make a text three times as long.
_MOST_AT_ONCE = MAX_TEXT // 3
_NUMBERED = re.compile(r"column ?\{?([0-9]{1,4})\}?")


class Field(NamedTuple):
    # Empty if a macro makes the value up.
    name: str
    path: Path
    macro: Macro | None

    @property
    def label(self) -> str:
        return (self.name or ".".join(self.path))[:80]


def fields_in(lines: Iterable[str]) -> list[Field]:
    """Each line is "Name, JsonProp, Macro". Raises InvalidInput."""
    fields: list[Field] = []
    for line in lines:
        if len(fields) == MAX_FIELDS:
            raise InvalidInput(f"There can be at most {MAX_FIELDS:,} fields.")
        try:
            name, prop, source = parts_of(line, PARTS, {MACRO}).values()
            if not name and not (prop and source):
                raise ValueError("needs a column's name, or else a property and a macro")
        except ValueError as error:
            raise InvalidInput(f"The field {line[:60]!r} {error}.", f"Write {', '.join(PARTS)}.") from None
        try:
            field = Field(name, records.path_of(prop or name), Macro(source) if source else None)
            if field.macro and not name and VALUE in field.macro.inputs:
                raise MacroError("a field without a name has no @Value", field.macro.inputs[VALUE])
        except MacroError as error:
            raise InvalidInput(sentence(f"The macro of the field {(name or prop)[:80]}, {error}")) from None
        except ValueError as error:
            raise InvalidInput(f"In the field {name[:80]}, {error}.") from None
        fields.append(field)
    return fields


def position_of(name: str, fields: Sequence[Field]) -> int:
    """By its Name, or else by its JsonProp. Of several with one name, the first is meant."""
    for names in ([each.name for each in fields], [".".join(each.path) for each in fields]):
        if found := _positions(name, names):
            return found[0]
    known = some_of([each.label for each in fields], 20)
    raise InvalidInput(f"There is no field {name[:80]!r}.", f"The fields are {known}.")


def _positions(name: str, names: Sequence[str]) -> list[int]:
    exact = [place for place, each in enumerate(names) if each == name]
    return exact or [place for place, each in enumerate(names) if each.casefold() == name.casefold()]


class Shape:
    """Where in a record each value goes."""

    def __init__(self, places: Iterable[tuple[Path, int]]) -> None:
        """Each path comes with the number of its column. Raises InvalidInput if two collide."""
        self._tree: dict[str, Any] = {}
        for path, column in places:
            holder = self._tree
            for step in path[:-1]:
                holder = holder.setdefault(step, {}) if isinstance(holder, dict) else holder
            if not isinstance(holder, dict) or path[-1] in holder:
                raise InvalidInput(
                    f"The property {'.'.join(path)[:80]} collides with another.",
                    "Give each its own JsonProp. One cannot be both a value and an object.",
                )
            holder[path[-1]] = column

    def records(self, columns: Sequence[Column]) -> list[Record]:
        return _built(self._tree, columns)


def _built(tree: Mapping[str, Any], columns: Sequence[Column]) -> list[Record]:
    """Filled a property at a time, which is faster than making each record from its row."""
    made: list[Record] = list(map(dict.copy, repeat(dict.fromkeys(tree), len(columns[0]))))
    for name, source in tree.items():
        values = _built(source, columns) if isinstance(source, dict) else columns[source]
        for record, value in zip(made, values, strict=True):
            record[name] = value
    return made


class Mapper:
    """The fields, bound to the columns of one source."""

    def __init__(self, fields: Sequence[Field], names: Sequence[str]) -> None:
        """Raises InvalidInput for a column that is missing or ambiguous."""
        self._fields, self._names = fields, [name or "" for name in names]
        # For each field, the column that each of its variables stands for.
        self._sources = [self._sources_of(field) for field in fields]

    def is_made_up(self, position: int) -> bool:
        return not self._sources[position]

    def values(self, columns: Sequence[Column], first_row: int = 1) -> list[Column]:
        """A column for each field, fit for JSON. Raises a DeskError that names the field and the row."""
        converted = []
        for field, values in zip(self._fields, self.mapped(columns, first_row), strict=True):
            try:
                records.check_column(values)
            except records.NotJson as error:
                cause = f"Row {first_row + error.index:,}, field {field.label}: {error}."
                raise DeskError(cause, "Convert it in the query.") from None
            converted.append(values)
        return converted

    def mapped(self, columns: Sequence[Column], first_row: int = 1) -> Iterator[Column]:
        for field, sources in zip(self._fields, self._sources, strict=True):
            given = {name: columns[place] for name, place in sources.items()}
            if field.macro is None:
                yield given[VALUE]
            else:
                yield _at_once(field.macro, given) or _evaluated(field, given, len(columns[0]), first_row)

    def _sources_of(self, field: Field) -> dict[str, int]:
        sources = {}
        inputs = field.macro.inputs if field.macro else {VALUE: 0}
        if field.name and (own := self._column(field.name)) is not None:
            sources[VALUE] = own
        elif VALUE in inputs:
            raise InvalidInput(f"The source has no column {field.label!r}.", self._listing)
        for name in inputs.keys() - {VALUE}:
            if (column := self._column(name)) is None:
                error = MacroError(f"@{name[:40]} is neither a column nor assigned before", inputs[name])
                raise InvalidInput(f"The macro of the field {field.label}, {error}.", self._listing)
            sources[name] = column
        return sources

    def _column(self, name: str) -> int | None:
        found = _positions(name, self._names)
        if len(found) > 1:
            numbered = " or ".join(f"Column {place + 1}" for place in found)
            raise InvalidInput(f"The source has several columns named {name[:80]}.", f"Write {numbered}.")
        # Databases differ in what they call a column without a name, so any one answers to its number.
        number = _NUMBERED.fullmatch(name.casefold())
        if not found and number and 0 < int(number[1]) <= len(self._names):
            return int(number[1]) - 1
        return found[0] if found else None

    @property
    def _listing(self) -> str:
        names = [name[:40] or f"Column {number}" for number, name in enumerate(self._names, 1)]
        return f"Its columns are {some_of(names, 30)}."


def _at_once(macro: Macro, given: Mapping[str, Column]) -> Column | None:
    """A shortcut for a macro on one column of text. Nothing, if it must go row by row."""
    if len(given) != 1 or not macro.is_repeatable:
        return None
    ((name, column),) = given.items()
    if macro.text_steps:
        # A value that is not text raises TypeError.
        with contextlib.suppress(TypeError):
            if len("".join(column)) <= _MOST_AT_ONCE:
                for step in macro.text_steps:
                    column = list(map(step, column))
                return column
    if set(map(type, column)) <= {str, NoneType} and 2 * len(distinct := set(column)) <= len(column):
        with contextlib.suppress(MacroError):
            return list(map({each: macro({name: each}) for each in distinct}.__getitem__, column))
    return None


def _evaluated(field: Field, given: Mapping[str, Column], count: int, first_row: int) -> list[Any]:
    assert field.macro
    macro, names, results = field.macro, tuple(given), list[Any]()
    try:
        for row in zip(*given.values(), strict=True) if given else repeat((), count):
            results.append(macro(dict(zip(names, row, strict=True))))
    except MacroError as error:
        cause = f"Row {first_row + len(results):,}, the macro of the field {field.label}, {error}"
        raise DeskError(sentence(cause)) from None
    return results
