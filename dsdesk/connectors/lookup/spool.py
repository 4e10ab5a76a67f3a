"""Holds a transfer's batches on disk, so that memory stays flat and the source is read before any change."""

import contextlib
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from dsdesk.model.errors import DeskError
from dsdesk.model.records import encoded

_BUCKETS = 256
_HELD = 100_000


@contextlib.contextmanager
def scratch_file(folder: Path) -> Iterator[IO[bytes]]:
    """Only this user can read it, and the system removes it even if the process is killed."""
    try:
        with tempfile.TemporaryFile(dir=folder, prefix="spool-") as file:
            yield file
    except OSError as error:
        cause = f"The records cannot be kept in {folder}: {error.strerror or error}."
        raise DeskError(cause, "Make room on that disk.") from error


class Repeats:
    """Finds the values that come more than once, holding only a 256th of their hashes at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        # Hashes and positions, in turn.
        self._buckets = [array("q") for _ in range(_BUCKETS)]
        self._held = 0
        # For each time that the buckets were written, where each begins and the last one ends.
        self._offsets: list[array[int]] = []

    def add(self, values: Sequence[Any], positions: Iterable[int]) -> None:
        buckets = self._buckets
        for mark, position in zip(map(hash, map(encoded, values)), positions, strict=False):
            buckets[mark % _BUCKETS].fromlist([mark, position])
        self._held += len(values)
        if self._held >= _HELD:
            self._write()

    def found(self) -> Iterator[tuple[int, int]]:
        """The earlier and the later position of each repeat, in no order."""
        for number, held in enumerate(self._buckets):
            entries = array("q")
            for offsets in self._offsets:
                self._file.seek(offsets[number])
                entries.frombytes(self._file.read(offsets[number + 1] - offsets[number]))
            entries += held
            if len(set(marks := entries[::2])) == len(marks):
                continue
            latest: dict[int, int] = {}
            for mark, position in zip(marks, entries[1::2], strict=True):
                if mark in latest:
                    yield latest[mark], position
                latest[mark] = position

    def _write(self) -> None:
        offsets = array("q", [self._file.tell()])
        for bucket in self._buckets:
            offsets.append(offsets[-1] + self._file.write(bucket.tobytes()))
            del bucket[:]
        self._offsets.append(offsets)
        self._held = 0


class Spool:
    """A line for each batch, exactly as it will be sent."""

    def __init__(self, file: IO[bytes], keys: Repeats, batch_size: int) -> None:
        self.batch_size = batch_size
        self.count = 0
        # By batch: whether it repeats a key of an earlier batch, and so must not overtake that one.
        self.must_follow = bytearray()
        self._file, self._keys = file, keys
        self._waiting: list[Any] = []

    def add(self, records: list[Any], keys: Sequence[Any] = ()) -> None:
        self._keys.add(keys, range(self.count, self.count + len(records)))
        self.count += len(records)
        self._waiting += records
        self._write(len(self._waiting) - len(self._waiting) % self.batch_size)

    def finish(self) -> None:
        self._write(len(self._waiting))
        self._file.flush()
        for earlier, later in self._keys.found():
            if earlier // self.batch_size != later // self.batch_size:
                self.must_follow[later // self.batch_size] = True

    def batches(self) -> Iterator[bytes]:
        self._file.seek(0)
        return (line[:-1] for line in self._file)

    def _write(self, count: int) -> None:
        for start in range(0, count, self.batch_size):
            self._file.write(encoded(self._waiting[start : start + self.batch_size]) + b"\n")
            self.must_follow.append(False)
        del self._waiting[:count]


@contextlib.contextmanager
def spool_in(folder: Path, batch_size: int) -> Iterator[Spool]:
    with scratch_file(folder) as batches, scratch_file(folder) as hashes:
        yield Spool(batches, Repeats(hashes), batch_size)
