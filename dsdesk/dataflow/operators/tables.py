"""The CSV parser, the CSV formatter and the field mapper."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import structs

from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.csv_reader import SEPARATORS, CsvReader
from dsdesk.connectors.tabular.formulas import defused
from dsdesk.connectors.tabular.spelling import COMMA, POINT
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import Message
from dsdesk.dataflow.table import Origin, Table, without_rows
from dsdesk.dataflow.values import Series, batch_attributes, body_of, bytes_of
from dsdesk.diagram.graph.operators_base import TRUE
from dsdesk.diagram.graph.operators_own import AUTO
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted, some_of

_CHUNK_BYTES = 2**20
# Decoding more at once would keep the window waiting.
_PARSED_BYTES = 2**16


def send_rows(instance: Instance, names: Sequence[str], batches: Iterable[Batch], origin: Origin) -> None:
    rows = 0
    for batch in batches:
        instance.send("out", Message(table := Table(names, batch, origin, rows + 1)))
        rows += table.rows
        instance.progress(counted(rows, "row"))
        instance.check_wanted()
    if not rows:
        instance.send("out", Message(without_rows(names, origin)))


def parse_csv(instance: Instance) -> None:
    settings, arrivals = instance.settings, instance.arrivals()

    def chunks(first: Any) -> Iterator[bytes]:
        series = Series()
        for value in itertools.chain([first], arrivals):
            series.follow(value)
            content = bytes_of(value)
            yield from (
                content[start : start + _PARSED_BYTES] for start in range(0, len(content), _PARSED_BYTES)
            )
            if not series.is_open:
                return
        # Its reader may have been cut off too.
        instance.check_wanted()
        series.finish()

    for number, first in enumerate(arrivals):
        reader = CsvReader(
            chunks(first),
            encoding="utf-8" if isinstance(body_of(first), str) else settings["encoding"],
            separator=SEPARATORS.get(settings["separator"], ""),
            has_header=settings["header"] == TRUE,
        )
        if reader.title_lines:
            instance.log(f"Passed over {counted(reader.title_lines, 'line')} above the header.")
        mark, order = ("" if settings[key] == AUTO else settings[key] for key in ("decimalMark", "dateOrder"))
        usual = POINT if reader.separator == COMMA else ""
        origin = Origin(f"{instance.step.node.id} {number}", mark, order, usual, is_text=True)
        send_rows(instance, reader.names, reader.batches(), origin)


def format_csv(instance: Instance) -> None:
    settings, names, numbers = instance.settings, None, itertools.count()
    is_guarded = settings["forSpreadsheet"] == TRUE

    # Without the mark, Excel does not read the file as UTF-8.
    unsent = bytearray("\ufeff".encode() if is_guarded else b"")

    def send(rows: Iterable[Iterable[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=SEPARATORS[settings["separator"]]).writerows(rows)
        unsent.extend(bytes_of(text.getvalue()))
        while len(unsent) > _CHUNK_BYTES:
            cut = unsent.rfind(b"\n", 0, _CHUNK_BYTES) + 1 or _CHUNK_BYTES
            instance.send("out", Message(bytes(unsent[:cut]), batch_attributes(next(numbers), is_last=False)))
            del unsent[:cut]

    def cells(column: Sequence[Any]) -> Sequence[Any]:
        if not {bytes, list, dict}.isdisjoint(map(type, column)):
            column = [each.hex() if type(each) is bytes else _as_json(each) for each in column]
        return [defused(each) if type(each) is str else each for each in column] if is_guarded else column

    for table in instance.tables():
        if names is None:
            names = table.names
            send([cells(names)] if settings["header"] == TRUE else [])
        send(zip(*map(cells, columns_as(table, names)), strict=True))
    if names is not None:
        instance.send("out", Message(bytes(unsent), batch_attributes(next(numbers), is_last=True)))


def _as_json(value: Any) -> Any:
    return bytes_of(value).decode() if isinstance(value, list | dict) else value


def columns_as(table: Table, names: Sequence[str]) -> list[Sequence[Any]]:
    if list(table.names) == list(names):
        return table.batch.columns
    if sorted(table.names) != sorted(set(names)):
        raise DeskError(f"The columns changed from {some_of(names, 10)} to {some_of(table.names, 10)}.")
    return [table.batch.columns[table.names.index(name)] for name in names]


def map_fields(instance: Instance) -> None:
    # It brings the parser of macros, which is slow to import.
    from dsdesk.model.field_mapping import Mapper, fields_in

    fields = fields_in(instance.settings["fields"].splitlines())
    names = [".".join(field.path) for field in fields]
    has_macros = any(field.macro for field in fields)
    for given, tables in itertools.groupby(instance.tables(), lambda table: table.names):
        mapper = Mapper(fields, given)
        for table in tables:
            columns, origin = list(mapper.mapped(table.batch.columns, table.first_row)), table.origin
            if has_macros and origin.is_text:
                # Not every value is text any more, so what stood for NULL must become it.
                origin = structs.replace(origin, is_text=False)
                columns = [_with_nulls(column) for column in columns]
            instance.send(
                "out", Message(Table(names, Batch(columns, table.batch.place), origin, table.first_row))
            )


def _with_nulls(column: Sequence[Any]) -> Sequence[Any]:
    return column if all(column) else [None if each == "" else each for each in column]
