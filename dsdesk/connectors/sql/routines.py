"""Procedures: finding the one that is meant, giving it its values, and reading its messages."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from dsdesk.connectors.sql.database import Database
from dsdesk.connectors.sql.names import Name, name_in, spelled_as_in
from dsdesk.connectors.tabular.batches import Row
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import one_line, sentence, some_of

_SEVERITIES = {"e": "ERROR", "error": "ERROR", "w": "WARNING", "warning": "WARNING"}


class Argument(Struct, frozen=True, kw_only=True):
    # One that has no name goes by its place, counted from 1.
    name: str
    type: str
    takes: bool = True
    gives: bool = False
    has_default: bool = False
    is_table: bool = False
    is_text: bool = False


class Routine(Struct, frozen=True):
    name: Name
    arguments: tuple[Argument, ...]
    is_function: bool = False


class Call(Struct, frozen=True):
    routine: Routine
    values: dict[str, str | None] = {}
    # The argument that gives a table of messages.
    messages: str = ""


class Server(Database):
    """A database that has procedures."""

    @abstractmethod
    def routines(self, name: Name) -> list[Routine]:
        """Those that have this name, in whatever letter case."""

    @abstractmethod
    def call(self, call: Call) -> dict[str, Any]:
        """What it gives back, by name. The caller commits."""

    def planned(self, typed: str, values: Mapping[str, str], messages: str = "") -> Call:
        name = name_in(typed)
        found = self.routines(name)
        found = [each for each in found if each.name.name == name.name] or found
        if not found:
            remedy = "Check its name and schema, and that this user may execute it."
            raise DeskError(f"{self.label} has no procedure {name}.", remedy)
        calls, refusals = [], []
        for routine in found:
            try:
                calls.append(_call_of(routine, values, messages))
            except DeskError as refusal:
                refusals.append(refusal)
        if calls[1:]:
            raise DeskError(f"{len(calls)} procedures called {name} take these parameters.")
        if not calls:
            raise refusals[0]
        return calls[0]

    def report(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        """Log a table of messages, and raise if one is an error."""
        names = [name.casefold() for name in columns]
        if (place := next((at for at, name in enumerate(names) if "severity" in name), None)) is None:
            raise DeskError(f"The messages have no column for their severity, only {some_of(columns)}.")
        first_error = None
        for row in rows:
            text = " ".join(str(cell) for at, cell in enumerate(row) if at != place and cell is not None)
            severity = _SEVERITIES.get(str(row[place]).strip().casefold(), "INFO")
            self.control.log(text, severity)
            if severity == "ERROR" and first_error is None:
                first_error = text
        if first_error is not None:
            raise DeskError(f"The procedure reports an error: {sentence(one_line(first_error))}")


def _call_of(routine: Routine, given: Mapping[str, str], messages: str) -> Call:
    taken = {each.name: each for each in routine.arguments if each.takes}
    remedy = f"It takes {some_of([f'{each.name} ({each.type})' for each in taken.values()], 20) or 'none'}."
    values: dict[str, str | None] = {}
    for typed, text in given.items():
        if (name := spelled_as_in(taken, typed)) is None:
            raise DeskError(f"{routine.name} has no parameter {typed}.", remedy)
        if name in values:
            raise DeskError(f"The parameter {name} is given twice.")
        values[name] = text if text or taken[name].is_text else None
    lacking = (each for each in taken.values() if each.name not in values)
    if missing := [each.name for each in lacking if not each.has_default and not each.gives]:
        raise DeskError(f"{routine.name} needs a value for {some_of(missing)}.", remedy)
    tables = [each.name for each in routine.arguments if each.gives and each.is_table]
    if messages and not spelled_as_in(tables, messages):
        raise DeskError(
            f"{routine.name} has no output table {messages}.", f"It has {some_of(tables) or 'none'}."
        )
    return Call(routine, values, (messages and spelled_as_in(tables, messages)) or "")
