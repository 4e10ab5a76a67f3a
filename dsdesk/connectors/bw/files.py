"""Writes packets as CSV or Parquet. A file has its final name only once it is whole and on disk."""

import contextlib
import csv
import errno
import hashlib
import importlib.util
import io
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from dsdesk.connectors.bw.packets import Packet
from dsdesk.connectors.tabular.columns import Column, Type
from dsdesk.model.errors import DeskError, Uncertain

# Where semicolons separate, a spreadsheet begins a cell after each one.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+@\uff1d\uff0b\uff0d\uff20-])")
_SIGNS = "=+-@\uff1d\uff0b\uff0d\uff20"
_PUBLISHING = threading.Lock()


class Output:
    def __init__(self, path: Path, token: str, *, replaces: bool) -> None:
        self.path = path
        # The same for each try of a run. While it exists, the run has not published.
        self.partial = path.with_name(f".dsdesk-{token}.partial")
        self._replaces = replaces

    def check(self) -> None:
        """Raise now what would go wrong in the end."""
        with self._explaining():
            if not self.path.parent.is_dir():
                raise DeskError(f"There is no folder {self.path.parent}.")
            if not os.access(self.path.parent, os.W_OK):
                raise DeskError(f"The folder {self.path.parent} cannot be written to.")
            if self.path.exists() and not self.path.is_file():
                raise DeskError(f"{self.path} is not a file.")
            # It may hold an earlier request, which BW has since overwritten.
            if os.path.lexists(self.path) and not self._replaces:
                raise DeskError(
                    f"{self.path} exists already.",
                    "Move it away, put {request} in the file's name, or set Existing data to Replace.",
                )

    @contextlib.contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        with self._explaining():
            with self.partial.open("wb") as file:
                if self.path.exists():
                    self.partial.chmod(self.path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            self._sync_folder()

    def publish(self) -> None:
        with _PUBLISHING, self._explaining():
            self.check()
            self.partial.replace(self.path)

    def make_durable(self) -> None:
        """After `publish`, so a failure here does not mean that nothing was changed."""
        try:
            self._sync_folder()
        except OSError as error:
            raise Uncertain(f"{self.path} is not known to be on disk: {error.strerror}.") from None

    def _sync_folder(self) -> None:
        # Windows cannot open a folder, and some network file systems cannot sync one.
        if os.name == "posix":
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            except OSError as error:
                if error.errno != errno.EINVAL:
                    raise
            finally:
                os.close(folder)

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.partial.unlink()

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeskError(f"{self.path} cannot be written: {error.strerror or error}.") from None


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
        everything = "".join(filter(None, texts))
        if not any(sign in everything for sign in _SIGNS):
            return texts
        if not (found := sum(1 for text in texts if text and _FORMULA.search(text))):
            return texts
        formulas += found
        return [text and _FORMULA.sub(r"\1'", text) for text in texts] if for_spreadsheet else texts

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
