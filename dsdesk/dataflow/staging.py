"""Holds back what writers produce until the whole graph has succeeded, and then makes it last."""

import contextlib
import pickle
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import IO, Any, TypeVar

from dsdesk.connectors.control import Control
from dsdesk.connectors.lookup.spool import scratch_file
from dsdesk.dataflow.table import Table
from dsdesk.model.errors import DeskError

_GAP = "\0"

Staged = TypeVar("Staged", bound="Output")


class Turn(IntEnum):
    """What is likeliest to fail commits first, while the rest can still be dropped."""

    SERVICE = 1
    DATABASE = 2
    FILE = 3
    RECEIPT = 4


class Output(ABC):
    turn: Turn
    # Known after `prepare`.
    summary = ""
    rows = 0

    def prepare(self, held: contextlib.ExitStack, control: Control) -> None:  # noqa: B027
        """Do all that can still be undone. `held` is closed after the commits, or instead of them."""

    @abstractmethod
    def commit(self, done: list[str]) -> None:
        """Add to `done` a sentence on each change that has been made, also if it then fails."""


class Stage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._outputs: dict[Hashable, Any] = {}
        self._files = contextlib.ExitStack()
        self._lock = threading.RLock()

    @property
    def outputs(self) -> list[Output]:
        return sorted(self._outputs.values(), key=lambda each: each.turn)

    def output(self, key: Hashable, make: Callable[[], Staged]) -> Staged:
        with self._lock:
            if key not in self._outputs:
                self._outputs[key] = make()
            found: Staged = self._outputs[key]
            return found

    def scratch(self) -> IO[bytes]:
        with self._lock:
            return self._files.enter_context(scratch_file(self._folder))

    def close(self) -> None:
        with self._lock, contextlib.suppress(DeskError):
            self._files.close()


class Tables:
    """Rows that wait on disk, in a file that has no name and so is no one else's to write."""

    def __init__(self, file: IO[bytes]) -> None:
        self.rows = 0
        self._file, self._count = file, 0
        self._lock = threading.Lock()

    def add(self, table: Table) -> None:
        with self._lock:
            pickler = pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
            # Remembering each value would take most of the time.
            pickler.fast = True
            pickler.dump(_with_columns(table, _joined))
            self._file.flush()
            self._count += 1
            self.rows += table.rows

    def __iter__(self) -> Iterator[Table]:
        self._file.seek(0)
        return (_with_columns(pickle.load(self._file), _split) for _each in range(self._count))


def _with_columns(table: Table, change: Callable[[Sequence[Any]], Sequence[Any]]) -> Table:
    return table._replace(batch=table.batch._replace(columns=list(map(change, table.batch.columns))))


def _joined(column: Sequence[Any]) -> Sequence[Any]:
    """One long text is stored several times as fast as many short ones."""
    try:
        text = _GAP.join(column)
    except TypeError:
        return column
    return text if text.count(_GAP) == len(column) - 1 else column


def _split(column: Sequence[Any]) -> Sequence[Any]:
    return column.split(_GAP) if isinstance(column, str) else column
