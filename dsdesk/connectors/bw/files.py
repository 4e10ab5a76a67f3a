"""Writes packets as CSV or Parquet."""

import contextlib
import csv
import hashlib
import importlib.util
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from dsdesk.connectors.bw.packets import Packet
from dsdesk.connectors.tabular.columns import Column, Type
from dsdesk.connectors.tabular.formulas import FORMULA, defused
from dsdesk.model.errors import DeskError

_SIGNS = "=+-@\uff1d\uff0b\uff0d\uff20"
# Finds in a whole column, several times faster, whether FORMULA would match in any of its texts.
_ANY_FORMULA = re.compile(f'[;\t\r\n][ "]*+[{re.escape(_SIGNS)}]')


def digest_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def write_csv(file: BinaryIO, packets: Iterable[Packet], *, for_spreadsheet: bool) -> int:
    """Returns how many texts a spreadsheet would take for formulas. For one, they get an apostrophe."""
    # Without the mark, Excel does not read the file as UTF-8.
    file.write("\ufeff".encode() if for_spreadsheet else b"")
    formulas, has_header = 0, False

    def checked(texts: Sequence[str | None]) -> Sequence[str | None]:
        nonlocal formulas
        everything = "\n" + "\n".join(filter(None, texts))
        if not any(sign in everything for sign in _SIGNS) or not _ANY_FORMULA.search(everything):
            return texts
        formulas += sum(1 for text in texts if text and FORMULA.search(text))
        return [text and defused(text) for text in texts] if for_spreadsheet else texts

    def write(rows: Iterable[Iterable[str | None]]) -> None:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        file.write(text.getvalue().encode())

    for packet in packets:
        if not has_header:
            write([checked([column.name for column in packet.columns])])
            has_header = True
        for batch in packet.batches:
            pairs = zip(packet.columns, batch.columns, strict=True)
            cells = [checked(values) if column.type is Type.TEXT else values for column, values in pairs]
            write(zip(*cells, strict=True))
    return formulas


def require_parquet() -> None:
    if importlib.util.find_spec("pyarrow") is None:
        raise DeskError(
            "Parquet needs pyarrow, which is not installed.", 'Run: pip install "dsdesk[parquet]"'
        )


def write_parquet(file: BinaryIO, packets: Iterable[Packet]) -> None:
    """A row group for each packet."""
    require_parquet()
    import pyarrow as pa
    import pyarrow.parquet as pq

    def type_of(column: Column) -> Any:
        if column.type is Type.DECIMAL:
            return pa.decimal128(column.size, column.scale)
        plain = {Type.INTEGER: pa.int64(), Type.FLOAT: pa.float64(), Type.DATE: pa.date32()}
        return plain.get(column.type, pa.string())

    with contextlib.ExitStack() as stack:
        writer = None
        for packet in packets:
            schema = pa.schema([(column.name, type_of(column)) for column in packet.columns])
            writer = writer or stack.enter_context(pq.ParquetWriter(file, schema))
            texts = [
                pa.chunked_array([batch.columns[place] for batch in packet.batches], pa.string())
                for place in range(len(schema))
            ]
            try:
                writer.write_table(pa.table(texts, names=schema.names).cast(schema))
            except pa.ArrowInvalid as error:
                raise DeskError(
                    f"Packet {packet.number} does not fit its columns in Parquet: {error}"
                ) from None
