"""Whoever holds the profile's engine lock drives its runs; the others take over when it goes."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from filelock import BaseFileLock

from dsdesk.engine.context import Services
from dsdesk.engine.driver import Driver
from dsdesk.engine.process import Process
from dsdesk.model.errors import ProfileError
from dsdesk.store import listing
from dsdesk.store.events import Changes, Feed, Topic

_log = logging.getLogger(__name__)

_LOCK_POLL_SECONDS = 0.1
# A brief command should not poll every live run of the profile on its way through.
_OTHERS_WAIT_SECONDS = 1.0


class Chores(Protocol):
    """The work besides runs that only one process at a time may do."""

    async def keep_doing(self) -> None:
        """Until cancelled."""

    async def finish(self) -> None:
        """Briefly complete what should not wait for the next holder."""


def _give_up(claim: BaseFileLock) -> None:
    claim.release()
    with contextlib.suppress(OSError):
        Path(claim.lock_file).unlink()


async def _give_up_after(claim: BaseFileLock, task: asyncio.Task[None]) -> None:
    await asyncio.wait([task])
    _give_up(claim)


class Host:
    def __init__(
        self, services: Services, feed: Feed, processes: Mapping[str, Process[Any]], chores: Chores
    ) -> None:
        # By the ID of the run that it stops, so that one run's success does not hide another's trouble.
        self._problems: dict[int | None, ProfileError] = {}
        self._services = services
        self._profile = services.database.profile
        self._feed = feed
        self._processes = processes
        self._chores = chores
        self._lock = self._profile.lock("engine")
        self._drivers: dict[int, tuple[Driver, asyncio.Task[None]]] = {}

    @property
    def problem(self) -> ProfileError | None:
        """Set while the profile cannot be read or written, so that runs cannot move."""
        return next(iter(self._problems.values()), None)

    @property
    def is_driving(self) -> bool:
        return self._lock.is_locked

    @property
    def is_driven_elsewhere(self) -> bool:
        if self.is_driving:
            return False
        free = self._profile.take(self._lock)
        self._lock.release()
        return not free

    @contextlib.asynccontextmanager
    async def hosting(self, first: Collection[int] = ()) -> AsyncIterator[None]:
        """Drive the runs whenever no other process does. Leaving waits for requests in flight."""
        task = asyncio.create_task(self._host(first))
        try:
            yield
        finally:
            task.cancel()
            leaving = asyncio.create_task(self._leave(after=task))
            try:
                await asyncio.shield(leaving)
            finally:
                # A signal that comes while leaving must not abandon a request either.
                await asyncio.wait([leaving])

    async def refresh(self, run_ids: Iterable[int], seconds: float) -> None:
        """Poll these runs once, unless someone is driving them anyway."""
        if self.is_driving or not self._profile.take(self._lock):
            return
        try:
            if tasks := [self._start(run_id, poll_once=True) for run_id in run_ids]:
                await asyncio.wait(tasks, timeout=seconds)
        finally:
            await self._leave()

    async def _host(self, first: Collection[int]) -> None:
        while True:
            try:
                if self.is_driving or self._profile.take(self._lock):
                    await self._drive(first)
            except ProfileError as error:
                self._note_problem(None, error)
            await asyncio.sleep(_LOCK_POLL_SECONDS)

    async def _drive(self, first: Collection[int]) -> None:
        with self._feed.listening(self._on_changes):
            for run_id in first:
                self._start(run_id)
                self._drivers[run_id][0].attend()
            if first:
                await asyncio.sleep(_OTHERS_WAIT_SECONDS)
            for run_id in await self._services.database.read(listing.needing_a_driver):
                self._start(run_id)
            self._note_problem(None, None)
            await self._chores.keep_doing()

    async def _leave(self, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])
        for driver, _task in self._drivers.values():
            driver.stop()
        # Work that cannot be done again may take hours, and the other runs must not wait for that.
        claims = [
            (self._claim_on(run_id), task)
            for run_id, (driver, task) in self._drivers.items()
            if driver.work and driver.work.intent
        ]
        with contextlib.suppress(ProfileError):
            for claim, _task in claims:
                self._profile.take(claim)
        kept = {task for claim, task in claims if claim.is_locked}
        if others := {task for _driver, task in self._drivers.values()} - kept:
            await asyncio.wait(others)
        try:
            if self.is_driving:
                await self._chores.finish()
        finally:
            self._lock.release()
            await asyncio.gather(*(_give_up_after(claim, task) for claim, task in claims))

    def _claim_on(self, run_id: int) -> BaseFileLock:
        """Held by a former driver that is still finishing the run's work."""
        return self._profile.lock(f"run-{run_id}")

    async def _is_claimed(self, run_id: int, driver: Driver, *, waits: bool) -> bool:
        if not (self._profile.folder / f"run-{run_id}.lock").exists():
            return False
        claim = self._claim_on(run_id)
        while not self._profile.take(claim):
            if driver.is_stopping or not waits:
                return True
            await asyncio.sleep(_LOCK_POLL_SECONDS)
        _give_up(claim)
        return False

    def _on_changes(self, changes: Changes) -> None:
        for run_id in changes.get(Topic.WORK, ()):
            self._start(run_id)
            self._drivers[run_id][0].notify()
        for run_id in changes.get(Topic.ATTENTION, set()) & self._drivers.keys():
            self._drivers[run_id][0].attend()
        if Topic.CONNECTION in changes:
            for driver, _task in self._drivers.values():
                driver.wake()

    def _start(self, run_id: int, *, poll_once: bool = False) -> asyncio.Task[None]:
        if run_id not in self._drivers:
            driver = Driver(run_id, self._services, self._processes, partial(self._note_problem, run_id))
            self._drivers[run_id] = driver, asyncio.create_task(self._run(run_id, driver, poll_once))
        return self._drivers[run_id][1]

    async def _run(self, run_id: int, driver: Driver, poll_once: bool) -> None:
        try:
            if not await self._is_claimed(run_id, driver, waits=not poll_once):
                await driver.drive(poll_once=poll_once)
        except Exception:
            _log.exception("Run %d cannot be driven", run_id)
        finally:
            del self._drivers[run_id]
            self._note_problem(run_id, None)

    def _note_problem(self, run_id: int | None, problem: ProfileError | None) -> None:
        if problem is None:
            self._problems.pop(run_id, None)
            return
        if not self._problems:
            _log.error("%s", problem)
        self._problems[run_id] = problem
