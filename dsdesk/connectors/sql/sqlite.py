"""SQLite. A file takes one writer at a time, so jobs take turns rather than fail."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import sqlalchemy as sa

from dsdesk.connectors.sql.database import Database, Use
from dsdesk.connectors.tabular.batches import Columns
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import duration

_BUSY = 5
_VALUES_PER_STATEMENT = 700
_POLL_SECONDS = 0.2
_TURNS: dict[Path, threading.RLock] = {}


class Sqlite(Database):
    product = "SQLite"
    driver = "pysqlite"
    has_schemas = False
    parses_text = True
    # How long the file is waited for.
    patience: float = 6 * 3600

    @property
    def path(self) -> Path:
        # Since version 2.1, SQLAlchemy undoes the escapes itself.
        text = self.url.database or ""
        return Path(
            (unquote(text) if sa.__version__.startswith("2.0.") else text).removeprefix("file:")
        ).resolve()

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """The file is this thread's alone, as far as this process goes."""
        lock, since = _TURNS.setdefault(self.path, threading.RLock()), time.monotonic()
        while not lock.acquire(timeout=_POLL_SECONDS):
            self._wait(since, "another job")
        try:
            yield
        finally:
            lock.release()

    @contextlib.contextmanager
    def opened(self, use: Use) -> Iterator[Self]:
        with self.turn(), super().opened(use):
            yield self

    def _way_in(self, use: Use) -> tuple[sa.URL, dict[str, Any]]:
        if not self.path.is_file():
            if use is not Use.CREATE or not self.path.parent.is_dir():
                remedy = f"Check the URL of {self.label}. Only Create datastore makes a new file."
                raise DeskError(f"There is no file {self.path}.", remedy)
            self.control.log(f"Creating the file {self.path}.", "WARNING")
        # Not "ro" for reading, which could not undo what a crashed writer has left.
        mode = self.url.query.get("mode") or ("rwc" if use is Use.CREATE else "rw")
        arguments = {"uri": True, "timeout": _POLL_SECONDS, "isolation_level": None}
        query = {"mode": mode, "uri": "true"}
        return self.url.set(database=self.path.as_uri(), query=query), arguments

    def _refusal(self, error: Exception, said: str) -> DeskError:
        return DeskError(f"{self.path} cannot be opened: {said}", "Check its permissions.")

    def _begin(self, use: Use) -> None:
        """Take every lock now, so that no later statement can find the file busy."""
        if use is Use.READ:
            self.raw.execute("PRAGMA query_only = ON")
            self.raw.execute("BEGIN")
        self._is_writing, since = use is not Use.READ, time.monotonic()
        while True:
            try:
                self.raw.execute(
                    "BEGIN EXCLUSIVE" if self._is_writing else "SELECT count(*) FROM sqlite_master"
                )
                return
            except self.raw.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != _BUSY:
                    raise
            self._wait(since, "another program")

    def _wait(self, since: float, holder: str) -> None:
        if time.monotonic() - since > self.patience:
            raise DeskError(f"{self.path} has been in use by {holder} for {duration(self.patience)}.")
        self.control.progress(f"Waiting for {holder} that uses {self.label}")

    def _insert(self, into: str, batches: Iterable[Columns]) -> None:
        """Many rows to a statement take half the time of one each."""
        for columns in batches:
            width = len(columns)
            cells: list[Any] = [None] * (width * len(columns[0]))
            for place, column in enumerate(columns):
                cells[place::width] = column
            marks, size = f"({','.join('?' * width)})", width * max(1, _VALUES_PER_STATEMENT // width)
            for start in range(0, len(cells), size):
                some = cells[start : start + size]
                self.raw.execute(
                    f"INSERT INTO {into} VALUES {','.join([marks] * (len(some) // width))}", some
                )

    def _interrupt(self) -> None:
        self.raw.interrupt()

    def _streaming(self, query: str, values: list[str]) -> Any:
        if not self._is_writing:
            return super()._streaming(query, values)
        # A query would otherwise see the rows that are being loaded from it.
        self.raw.execute(f"CREATE TEMP TABLE dsdesk_result AS {query}", values)
        return super()._streaming("SELECT * FROM temp.dsdesk_result ORDER BY _rowid_", [])


@contextlib.contextmanager
def turns_at(*databases: Database) -> Iterator[None]:
    """A job that uses several files takes them all first, and in one order, so that two cannot deadlock."""
    files = [database for database in databases if isinstance(database, Sqlite)]
    with contextlib.ExitStack() as stack:
        for database in sorted(files, key=lambda each: each.path):
            stack.enter_context(database.turn())
        yield


def are_one_file(one: Database, other: Database) -> bool:
    return isinstance(one, Sqlite) and isinstance(other, Sqlite) and one.path == other.path
