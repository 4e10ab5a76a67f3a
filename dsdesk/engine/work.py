"""One try at work that dsdesk does itself, in a thread of its own."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from msgspec import Struct

from dsdesk.connectors.control import Control, Interrupted
from dsdesk.model.errors import DeskError

_log = logging.getLogger(__name__)


class Recovery(StrEnum):
    """What follows when the work's end is never heard of."""

    # Doing it again is safe, because it first finds out what became of the earlier try.
    RESTART = "restart"
    ASK = "ask"


class Result(Struct, frozen=True):
    summary: str = ""
    outputs: dict[str, Any] = {}


class Intent(Struct, frozen=True):
    recovery: Recovery
    # What the run gives if an operator says that it did finish.
    expected: Result = Result()
    # Whatever a later try needs to know of this one.
    notes: dict[str, Any] = {}


class Work(Control):
    """Until `intend` has returned, the work must have changed nothing that outlasts the process."""

    def __init__(self, token: str, earlier: Intent | None, *, only_looks: bool) -> None:
        super().__init__()
        # Unique to the run, and the same for every try.
        self.token = token
        # The intent of an earlier try whose end is not known.
        self.earlier = earlier
        # The intent that is on disk, and one that waits to be stored.
        self.intent: Intent | None = None
        self.unstored: Intent | None = None
        self.end: Result | Exception | None = None
        self.has_news = asyncio.Event()
        self._only_looks = only_looks
        self._stopped_at: float | None = None
        self._stored = threading.Event()
        self._loop = asyncio.get_running_loop()

    def intend(self, intent: Intent) -> None:
        """Call it before doing what cannot be undone. From then on, quitting waits for the work."""
        self.check()
        self._stored.clear()
        self.unstored = intent
        self._tell()
        while not self._stored.wait(0.05):
            self.check()
        self.check()

    def found_undone(self) -> None:
        """Say that the earlier try certainly had no effect."""
        self.earlier = None
        if self._only_looks:
            raise Interrupted

    def start(self, job: "Callable[[Work], Result]") -> None:
        # A daemon, so that a connection attempt that cannot be interrupted does not keep the process alive.
        threading.Thread(target=self._do, args=(job,), name="work", daemon=True).start()

    def go_on(self) -> None:
        """The intent is on disk."""
        self.unstored = None
        self._stored.set()

    def stop(self) -> None:
        self._stopped_at = self._stopped_at or time.monotonic()
        super().stop()

    def leave(self) -> None:
        """The process is quitting, so work that can be done again gives way."""
        if self.intent is None:
            self.stop()

    @property
    def seconds_stopped(self) -> float:
        return time.monotonic() - self._stopped_at if self._stopped_at else 0

    def _do(self, job: "Callable[[Work], Result]") -> None:
        try:
            self.end = job(self)
        except (DeskError, Interrupted) as error:
            self.end = error
        except Exception as error:
            _log.exception("Unexpected error in local work")
            self.end = error
        self._tell()

    def _tell(self) -> None:
        # The loop is closed if this work was given up on.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self.has_news.set)
