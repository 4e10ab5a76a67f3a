"""Whoever holds the profile's engine lock drives its runs; the others take over when it goes.

A run whose secret the holder lacks is shared, and driven by a process that has it.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from functools import partial
from typing import Any, Protocol

from dsdesk.engine.claims import Claims
from dsdesk.engine.context import Services
from dsdesk.engine.driver import Driver
from dsdesk.engine.local import LocalProcess
from dsdesk.engine.process import Process
from dsdesk.model.errors import ProfileError
from dsdesk.model.run import RunStatus
from dsdesk.store import commands, listing, runs
from dsdesk.store.database import Transaction
from dsdesk.store.events import Changes, Feed, Topic

_log = logging.getLogger(__name__)

_LOCK_POLL_SECONDS = 0.1
# A brief command should not poll every live run of the profile on its way through.
_OTHERS_WAIT_SECONDS = 1.0
# How long the other processes get to take a run, before the holder says that it lacks the secret.
OFFER_SECONDS = 5
_CLAIM_POLL_SECONDS = 0.25
# A sign-in is announced, but the unlocking of a keyring is not.
_SECRET_POLL_SECONDS = 60


class Chores(Protocol):
    """The work besides runs that only one process at a time may do."""

    async def keep_doing(self) -> None:
        """Until cancelled."""

    async def finish(self) -> None:
        """Briefly complete what should not wait for the next holder."""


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
        self._claims = Claims(self._profile)
        self._is_hosting = False
        # For a command, the runs that it stays for.
        self._first: Collection[int] = ()
        # It has driven a run whose secret the holder lacks.
        self.has_stood_in = False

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

    def drives(self, run_id: int) -> bool:
        return self._claims.holds(run_id) or (self.is_driving and not self.is_shared(run_id))

    def is_shared(self, run_id: int) -> bool:
        return self._claims.is_shared(run_id)

    @contextlib.asynccontextmanager
    async def hosting(self, first: Collection[int] = ()) -> AsyncIterator[None]:
        """Drive the runs whenever no other process does. Leaving waits for requests in flight."""
        task = asyncio.create_task(self._host(first))
        self._is_hosting, self._first = True, first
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
                self._is_hosting = False

    async def refresh(self, run_ids: Iterable[int], seconds: float) -> None:
        """Poll these runs once, unless someone is driving them anyway."""
        if self.is_driving or self._is_hosting:
            return
        if not self._profile.take(self._lock):
            run_ids = self._claims.shared().intersection(run_ids)
            if not run_ids:
                return
        try:
            if tasks := [self._start(run_id, poll_once=True) for run_id in run_ids]:
                await asyncio.wait(tasks, timeout=seconds)
        finally:
            await self._leave()

    async def _host(self, first: Collection[int]) -> None:
        others_from = time.monotonic() + (_OTHERS_WAIT_SECONDS if first else 0)
        with self._feed.listening(self._on_changes):
            while True:
                try:
                    if self.is_driving or self._profile.take(self._lock):
                        await self._drive(first)
                except ProfileError as error:
                    self._note_problem(None, error)
                for run_id in self._claims.shared() - self._drivers.keys():
                    if run_id in first:
                        self._attend(run_id)
                    elif time.monotonic() >= others_from:
                        self._start(run_id)
                await asyncio.sleep(_LOCK_POLL_SECONDS)

    async def _drive(self, first: Collection[int]) -> None:
        for driver, _task in self._drivers.values():
            driver.wake()
        for run_id in first:
            self._attend(run_id)
        if first:
            await asyncio.sleep(_OTHERS_WAIT_SECONDS)
        live = await self._services.database.read(listing.needing_a_driver)
        for run_id in (*live, *self._claims.shared()):
            self._start(run_id)
        self._note_problem(None, None)
        await self._chores.keep_doing()

    async def _leave(self, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])
        for driver, _task in self._drivers.values():
            driver.stop()
        # Work that cannot be done again may take hours, and the other runs must not wait for that.
        kept = {
            task
            for run_id, (driver, task) in self._drivers.items()
            if driver.work and driver.work.intent and self._claims.keep(run_id)
        }
        if others := {task for _driver, task in self._drivers.values()} - kept:
            await asyncio.wait(others)
        try:
            if self.is_driving:
                await self._chores.finish()
        finally:
            self._lock.release()
            if kept:
                await asyncio.wait(kept)

    def _attend(self, run_id: int) -> None:
        self._start(run_id)
        self._drivers[run_id][0].attend()

    def _on_changes(self, changes: Changes) -> None:
        for run_id in changes.get(Topic.WORK, ()):
            if self.is_driving:
                self._start(run_id)
            if run_id in self._drivers:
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
            await (self._look(run_id, driver) if poll_once else self._see_through(run_id, driver))
        except Exception:
            _log.exception("Run %d cannot be driven", run_id)
        finally:
            self._claims.release(run_id, for_good=not driver.is_stopping)
            del self._drivers[run_id]
            self._note_problem(run_id, None)

    async def _look(self, run_id: int, driver: Driver) -> None:
        if self.drives(run_id) or (await self._services.has_secrets_of(run_id) and self._claims.take(run_id)):
            await driver.drive(poll_once=True)

    async def _see_through(self, run_id: int, driver: Driver) -> None:
        """Drive the run whenever it is this process's to drive, until it ends or is the holder's again."""
        is_unwanted = False
        while not driver.is_stopping:
            try:
                is_lacking = self.is_shared(run_id) and not await self._services.has_secrets_of(run_id)
                if is_lacking and not self.is_driving:
                    await driver.rest(_SECRET_POLL_SECONDS)
                    continue
                is_unwanted &= await self._await_claim(run_id, driver)
                if not self.drives(run_id):
                    return
                self.has_stood_in |= not self.is_driving
                if self.is_driving and not is_lacking:
                    self._claims.release(run_id, for_good=True)
                is_passed_on = not is_unwanted and await self._is_work_of_another(run_id)
                if not is_passed_on and await driver.drive(is_unwanted=is_unwanted, yields=is_lacking):
                    return
                is_unwanted = await self._is_offered_in_vain(run_id, driver)
            except ProfileError as error:
                self._note_problem(run_id, error)
                await driver.rest(OFFER_SECONDS)

    async def _is_work_of_another(self, run_id: int) -> bool:
        """A command ends with its own runs, which would interrupt local work that it had begun for others."""

        def read(db: Transaction) -> bool:
            run = runs.get(db, run_id)
            if run.status is not RunStatus.QUEUED or not isinstance(self._processes[run.kind], LocalProcess):
                return False
            while run.id not in self._first and run.parent:
                run = runs.get(db, run.parent)
            return run.id not in self._first and not commands.pending_for(db, run_id)

        is_foreign = self.is_driving and bool(self._first) and run_id not in self._first
        return is_foreign and await self._services.database.read(read)

    async def _await_claim(self, run_id: int, driver: Driver) -> bool:
        """Wait for the claim, if the run needs one. False if another process had it."""
        was_free = True
        while self.is_shared(run_id) and not (driver.is_stopping or self._claims.take(run_id)):
            was_free = False
            await driver.rest(_CLAIM_POLL_SECONDS)
        return was_free

    async def _is_offered_in_vain(self, run_id: int, driver: Driver) -> bool:
        if not self._claims.holds(run_id):
            self._claims.share(run_id)
        self._claims.release(run_id)
        before = self._claims.last_claimed(run_id)
        has_stood = await driver.rest(max(OFFER_SECONDS, driver.retry_seconds))
        return has_stood and self._claims.last_claimed(run_id) == before

    def _note_problem(self, run_id: int | None, problem: ProfileError | None) -> None:
        if problem is None:
            self._problems.pop(run_id, None)
            return
        if not self._problems:
            _log.error("%s", problem)
        self._problems[run_id] = problem
