"""The table through which every process learns what changed."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any

from dsdesk.model.errors import ProfileError
from dsdesk.store.database import Database, Transaction

_log = logging.getLogger(__name__)


class Topic(StrEnum):
    """What changed. The subject is a run's ID unless the name says otherwise."""

    CONNECTION = "connection"
    RUN = "run"
    # A run appeared, or changed in a way that lists filter or sort by.
    LISTING = "listing"
    DETAIL = "detail"
    LOG = "log"
    ACTIVITY = "activity"
    # There is something new for the run's driver to do.
    WORK = "work"
    # Someone is looking at the run.
    ATTENTION = "attention"
    # These have no subject.
    MESSAGES = "messages"
    TEMPLATES = "templates"
    SETTINGS = "settings"
    ALERTS = "alerts"
    STANDINGS = "standings"
    WATCHES = "watches"
    WATCH_DUE = "watch-due"
    MAINTENANCE = "maintenance"
    DRAWINGS = "drawings"
    SCHEDULES = "schedules"
    FIRINGS = "firings"
    # A second launch asks the open window to come forward.
    RAISE_WINDOW = "raise-window"


RUN_TOPICS = (Topic.RUN, Topic.LISTING, Topic.DETAIL, Topic.LOG, Topic.ACTIVITY, Topic.WORK, Topic.ATTENTION)
Changes = dict[Topic, set[Any]]


def announce(db: Transaction, topic: Topic, subject: int | str = 0) -> None:
    db.execute("INSERT OR REPLACE INTO events (topic, subject) VALUES (?, ?)", (topic, subject))


def _latest(db: Transaction) -> int:
    return int(db.execute("SELECT coalesce(max(sequence), 0) FROM events").fetchone()[0])


def _since(db: Transaction, sequence: int) -> list[tuple[int, str, Any]]:
    return db.execute("SELECT * FROM events WHERE sequence > ? ORDER BY sequence", (sequence,)).fetchall()


class Feed:
    """Follows the events and hands them to listeners."""

    def __init__(self, database: Database, poll_seconds: float) -> None:
        self._database = database
        self._poll_seconds = poll_seconds
        self._listeners: list[Callable[[Changes], None]] = []
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._follow(await self._database.read(_latest)))

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    @contextlib.contextmanager
    def listening(self, listener: Callable[[Changes], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    @contextlib.contextmanager
    def signalling(self, *topics: Topic) -> Iterator[asyncio.Event]:
        """An event that is set by every change in these topics."""
        changed = asyncio.Event()
        with self.listening(lambda changes: changed.set() if changes.keys() & topics else None):
            yield changed

    async def _follow(self, sequence: int) -> None:
        written = self._database.written
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._poll_seconds):
                    await written.wait()
            written.clear()
            changes: Changes = {}
            # Whoever reads or writes next reports a profile that has become unusable.
            with contextlib.suppress(ProfileError):
                for number, topic, subject in await self._database.read(_since, sequence):
                    sequence = number
                    changes.setdefault(Topic(topic), set()).add(subject)
            for listener in list(self._listeners) if changes else ():
                try:
                    listener(changes)
                except Exception:
                    _log.exception("A listener failed")
