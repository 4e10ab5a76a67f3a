"""A file that has its final name only once it is whole and on disk."""

import contextlib
import errno
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from dsdesk.model.errors import DeskError, Uncertain

_PUBLISHING = threading.Lock()


class WholeFile:
    def __init__(self, path: Path, token: str, *, replaces: bool, if_taken: str = "") -> None:
        """`if_taken` is the remedy for a file that exists and may not be replaced."""
        self.path = path
        # The same for each try of a run. While it exists, the run has not published.
        self.partial = path.with_name(f".dsdesk-{token}.partial")
        self._replaces, self._if_taken = replaces, if_taken

    def check(self) -> None:
        """Raise now what would go wrong in the end."""
        with self._explaining():
            if not self.path.parent.is_dir():
                raise DeskError(f"There is no folder {self.path.parent}.")
            if not os.access(self.path.parent, os.W_OK):
                raise DeskError(f"The folder {self.path.parent} cannot be written to.")
            if self.path.exists() and not self.path.is_file():
                raise DeskError(f"{self.path} is not a file.")
            if os.path.lexists(self.path) and not self._replaces:
                raise DeskError(f"{self.path} exists already.", self._if_taken)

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
