"""The folder that holds one operator's data."""

import os
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

from dsdesk.model.errors import ProfileError


class Profile:
    def __init__(self, folder: Path | None = None) -> None:
        default = os.environ.get("DSDESK_HOME") or platformdirs.user_data_dir("dsdesk", appauthor=False)
        self.folder = (folder or Path(default)).expanduser().absolute()
        self.database = self.folder / "dsdesk.sqlite"
        self.log = self.folder / "dsdesk.log"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(error) from error

    def lock(self, name: str) -> BaseFileLock:
        """A lock that the system releases when its holder dies; a soft one would outlive a crash."""
        return FileLock(self.folder / f"{name}.lock", thread_local=False, fallback_to_soft=False)

    def take(self, lock: BaseFileLock, seconds: float = 0) -> bool:
        try:
            lock.acquire(timeout=seconds)
        except Timeout:
            return False
        except OSError as error:
            raise self._unusable(error) from error
        return True

    def _unusable(self, error: OSError) -> ProfileError:
        return ProfileError(
            f"The profile folder {self.folder} cannot be used: {error.strerror}.",
            "Set DSDESK_HOME to a local folder that you may write to.",
        )
