"""Says who may drive a run that the holder of the engine lock has shared with the other processes.

A run that is not shared is the holder's, and needs no claim. A shared one is driven only under its claim,
a lock that ends with its process. Only the holder shares a run, and only the claimant ends the sharing.
"""

import contextlib
import os
import time
from pathlib import Path

from filelock import BaseFileLock

from dsdesk.model.errors import ProfileError
from dsdesk.store.profile import Profile

# Each keeps a file open, and macOS allows a process 256.
MOST_CLAIMS = 150


class Claims:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        # An empty file for each shared run. The lock's own would not do, since trying a lock creates it.
        self._folder = profile.folder / "shared-runs"
        self._held: dict[int, BaseFileLock] = {}

    def shared(self) -> set[int]:
        try:
            return {int(name) for name in os.listdir(self._folder) if name.isdecimal()}  # noqa: PTH208
        except OSError:
            return set()

    def last_claimed(self, run_id: int) -> int | None:
        """A value that changes whenever the run is claimed, or None if it is not shared."""
        try:
            return self._mark(run_id).stat().st_mtime_ns
        except FileNotFoundError:
            return None

    def is_shared(self, run_id: int) -> bool:
        return self.last_claimed(run_id) is not None

    def holds(self, run_id: int) -> bool:
        return run_id in self._held

    def share(self, run_id: int) -> None:
        """For the holder, which must take the claim at once if it is still driving the run."""
        try:
            self._folder.mkdir(exist_ok=True)
            self._mark(run_id).touch()
        except OSError as error:
            raise ProfileError(f"{self._folder} cannot be written: {error.strerror}.") from error

    def take(self, run_id: int) -> bool:
        lock = self._profile.lock(f"run-{run_id}")
        if len(self._held) >= MOST_CLAIMS or not self._profile.take(lock):
            return False
        self._held[run_id] = lock
        try:
            os.utime(self._mark(run_id), ns=(time.time_ns(),) * 2)
        except OSError:
            # The sharing has ended meanwhile.
            self.release(run_id)
        return self.holds(run_id)

    def keep(self, run_id: int) -> bool:
        """Claim a run that this process is driving, so that it stays here without the engine lock."""
        if self.holds(run_id):
            return True
        lock = self._profile.lock(f"run-{run_id}")
        with contextlib.suppress(ProfileError):
            if self._profile.take(lock):
                self._held[run_id] = lock
                self.share(run_id)
                return True
        return False

    def release(self, run_id: int, *, for_good: bool = False) -> None:
        """`for_good` leaves the run to the holder again."""
        if lock := self._held.pop(run_id, None):
            # While still locked: afterwards the file could be another process's claim.
            with contextlib.suppress(OSError):
                if for_good:
                    self._mark(run_id).unlink()
                Path(lock.lock_file).unlink()
            lock.release()

    def _mark(self, run_id: int) -> Path:
        return self._folder / str(run_id)
