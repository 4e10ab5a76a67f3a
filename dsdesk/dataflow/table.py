"""Rows on a link: by column between operators, and as SAP's table message in a script."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from dsdesk.connectors.tabular.batches import Batch, Columns, by_column, cells_of
from dsdesk.connectors.tabular.spelling import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Spelling
from dsdesk.dataflow.message import Message
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted

_SAMPLED_ROWS = 16
_BYTES_PER_CELL = 56


class Origin(Struct, frozen=True):
    """How the rows of one file or query spell their numbers and dates."""

    name: str = ""
    mark: str = ""
    order: str = ""
    usual_mark: str = ""
    is_text: bool = False

    def spelling(self) -> Spelling:
        return Spelling(self.mark, self.order, usual_mark=self.usual_mark, is_text=self.is_text)


class Table(NamedTuple):
    """One without rows still tells the columns."""

    names: Sequence[str]
    batch: Batch
    origin: Origin
    first_row: int = 1

    @property
    def rows(self) -> int:
        return len(self.batch.columns[0])

    @property
    def size(self) -> int:
        """An estimate of its memory."""
        step = max(1, self.rows // _SAMPLED_ROWS)
        sample = [cell for column in self.batch.columns for cell in column[::step]]
        texts = sum(len(cell) for cell in sample if isinstance(cell, str | bytes))
        return step * (texts + _BYTES_PER_CELL * len(sample))

    def as_message(self, most: int | None = None) -> Message:
        rows = zip(*(column[:most] for column in self.batch.columns), strict=True)
        origin = self.origin
        described = {"version": 1, "columns": [{"name": name} for name in self.names]}
        spelt = {"decimalMark": origin.mark, "usualMark": origin.usual_mark, "dateOrder": origin.order}
        return Message(list(map(list, rows)), {"table": described | {k: v for k, v in spelt.items() if v}})


def without_rows(names: Sequence[str], origin: Origin) -> Table:
    return Table(names, _batch([[] for _name in names]), origin)


def table_in(value: Any) -> Table | None:
    """From SAP's table message, or from a list of dictionaries. Nothing, if it names no column."""
    message = value if isinstance(value, Message) else Message(value)
    if isinstance(message.body, Table):
        return message.body
    rows, described = message.body, message.attributes.get("table")
    rows = [rows] if isinstance(rows, dict) else rows
    described = described if isinstance(described, dict) else {}
    try:
        if not isinstance(rows, list | tuple):
            raise TypeError
        if rows and isinstance(rows[0], dict):
            names = list(dict.fromkeys(name for row in rows for name in row))
            rows = [[row.get(name) for name in names] for row in rows]
        else:
            names = [column["name"] for column in described.get("columns", ())]
        if not all(isinstance(row, list | tuple) for row in rows) or (rows and not names):
            raise TypeError
    except (TypeError, KeyError, AttributeError):
        raise DeskError(
            f"It takes rows, and got {type(message.body).__name__}.",
            "Put a CSV Parser before it. A script sends a list of dictionaries, or a table message.",
        ) from None
    if odd := [len(row) for row in rows if len(row) != len(names)]:
        raise DeskError(f"A row has {counted(odd[0], 'value')}, for {counted(len(names), 'column')}.")

    def given(key: str, *allowed: str) -> str:
        return next((each for each in allowed if each == described.get(key)), "")

    marks = given("decimalMark", POINT, COMMA), given("usualMark", POINT, COMMA)
    origin = Origin("", marks[0], given("dateOrder", DAY_FIRST, MONTH_FIRST), marks[1])
    columns = by_column(cells_of(rows), len(names))
    return Table(list(map(str, names)), _batch(columns), origin) if names else None


def _batch(columns: Columns) -> Batch:
    return Batch(columns, _place)


def _place(index: int) -> str:
    return f"Row {index + 1:,} of a script's message"
