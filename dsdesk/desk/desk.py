"""One open profile, with everything that can be done to it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from logging.handlers import RotatingFileHandler

from dsdesk.desk.channels import Channels
from dsdesk.desk.chores import Chores
from dsdesk.desk.connections import Connections
from dsdesk.desk.jobs import Jobs
from dsdesk.desk.maintenance import Maintenance
from dsdesk.desk.messages import Messages
from dsdesk.desk.overview import Overview
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.desk.runs import Runs
from dsdesk.desk.sweeper import Sweeper
from dsdesk.desk.templates import Templates
from dsdesk.desk.timings import Timings
from dsdesk.desk.watches import Watches
from dsdesk.engine.clock import Clock
from dsdesk.engine.context import Services
from dsdesk.engine.host import Host
from dsdesk.model.errors import Conflict, DeskError, ProfileError
from dsdesk.model.message import Command
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery, RunStatus
from dsdesk.processes.registry import PROCESSES
from dsdesk.store.events import Changes, Topic, announce
from dsdesk.store.profile import Profile

_REFRESH_SECONDS = 3
_READ_SECONDS = 20
_READ_AT_ONCE, _READ_ALL_SECONDS = 200, 1200
# Looking at runs must not start one.
_UNDER_WAY = tuple(status for status in ACTIVE_STATUSES if status is not RunStatus.QUEUED)


class Desk:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.profile = parts.profile
        self.feed = parts.feed
        self.clock = parts.clock
        self.settings = Preferences(parts)
        self.connections = Connections(parts)
        self.jobs = Jobs(parts)
        self.runs = Runs(parts)
        self.messages = Messages(parts)
        self.templates = Templates(parts, self.settings)
        self.channels = Channels(parts)
        self.timings = Timings(parts)
        self.watches = Watches(parts)
        self.overview = Overview(parts, self.settings)
        self.maintenance = Maintenance(parts)
        chores = Chores(parts, self.channels, self.connections, self.messages, self.settings, self.overview)
        self._host = Host(Services(parts.database, parts.client, parts.clock), parts.feed, PROCESSES, chores)

    @property
    def is_driving(self) -> bool:
        return self._host.is_driving

    @property
    def is_driven_elsewhere(self) -> bool:
        return self._host.is_driven_elsewhere

    @property
    def problem(self) -> ProfileError | None:
        """Why no run can move, while that is so."""
        return self._host.problem

    def driving(self, first: Collection[int] = ()) -> AbstractAsyncContextManager[None]:
        """Drive the profile's runs whenever no other process does."""
        return self._host.hosting(first)

    async def refresh(self, run_id: int | None = None) -> None:
        """Bring one live run, or all, up to date, unless another process is following them anyway."""
        live = await self.runs.matching(RunQuery(statuses=_UNDER_WAY))
        if wanted := [each for each in live if run_id in (None, each)]:
            await self._host.refresh(wanted, _REFRESH_SECONDS)
        if run_id:
            await self.read([run_id])

    async def read(self, run_ids: Collection[int], seconds: float = _READ_SECONDS) -> None:
        """Fetch the tasks and logs of those runs of which only the history's row is known."""

        async def unread() -> list[int]:
            return [run.id for run in await self.runs.get_many(run_ids) if run.unread and not run.trouble]

        async def all_read() -> bool | None:
            return not await unread() or None

        if not (wanted := [run.id for run in await self.runs.get_many(run_ids) if run.unread]):
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self.is_driving or self.is_driven_elsewhere:
                    await self.runs.want(wanted)
                    await self.parts.until(all_read, Topic.RUN)
                while wanted and not self.is_driving and not self.is_driven_elsewhere:
                    await self._host.refresh(wanted, seconds)
                    wanted = await unread()

    async def read_all(self, run_ids: Sequence[int]) -> None:
        """Like `read`, for a result that would be wrong without them."""
        for start in range(0, len(run_ids), _READ_AT_ONCE):
            some = run_ids[start : start + _READ_AT_ONCE]
            await self.read(some, _READ_ALL_SECONDS)
            for run in await self.runs.get_many(some):
                if run.unread:
                    why = run.trouble.cause if run.trouble else ""
                    raise DeskError(
                        f"Run {run.id} was started elsewhere, "
                        f"and its tasks cannot be read from SAP now. {why}",
                        "Try again, or narrow the filters to leave it out.",
                    )

    async def settle(self, commands: Collection[Command]) -> None:
        """Drive until these have been carried out, or have turned out not to apply any more."""
        async with self.driving([command.run_id for command in commands]):
            for command in commands:
                with contextlib.suppress(Conflict):
                    await self.runs.outcome(command)

    async def refresh_watched(self, seconds: float) -> None:
        """Bring the Overview up to date, as far as that takes no longer than this."""
        began = self.clock.now()

        async def swept() -> bool | None:
            troubled = {each.connection.id for each in await self.connections.statuses() if each.trouble}
            waiting = (row for row in await self.overview.rows() if row.connection.id not in troubled)
            fresh = (
                row.checked_at if row.run and not row.run.status.is_final else row.watch.tried_at
                for row in waiting
            )
            return all(fresh) or None

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self.is_driving or self.is_driven_elsewhere:
                    await self.watches.make_due()
                    await self.parts.until(swept, Topic.WATCHES, Topic.STANDINGS, Topic.RUN)
                else:
                    await self._sweep_alone(seconds)
        failed = [row.run.id for row in await self.overview.rows() if row.run and row.run.failure]
        await self.read(failed, max(_REFRESH_SECONDS, seconds - self.clock.since(began)))
        await self.overview.raise_alerts()

    async def _sweep_alone(self, seconds: float) -> None:
        sweeper = Sweeper(self.parts)
        try:
            # Live runs first, since a job whose run turns out to have ended may have a newer one.
            seen = await self._poll_watched(set(), seconds)
            await self.watches.make_due()
            await sweeper.sweep_until_done()
            await self._poll_watched(seen, seconds)
        finally:
            await sweeper.stop()

    async def _poll_watched(self, but: set[int], seconds: float) -> set[int]:
        runs = [row.run for row in await self.overview.rows() if row.run]
        live = {run.id for run in runs if not run.status.is_final or run.is_news}
        await self._host.refresh(live - but, seconds)
        return live

    async def raise_window(self) -> None:
        await self.parts.database.write(announce, Topic.RAISE_WINDOW)


@contextlib.asynccontextmanager
async def open_desk(
    profile: Profile | None = None, *, clock: Clock | None = None, poll_seconds: float = 0.05
) -> AsyncIterator[Desk]:
    """`poll_seconds` is how soon another process's changes are seen."""
    parts = Parts(profile or Profile(), clock or Clock(), poll_seconds)

    def forget_sessions(changes: Changes) -> None:
        for connection_id in changes.get(Topic.CONNECTION, ()):
            parts.client.reset(connection_id)

    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(parts.database.close)
        stack.push_async_callback(parts.client.close)
        await parts.feed.start()
        stack.push_async_callback(parts.feed.stop)
        stack.enter_context(parts.feed.listening(forget_sessions))
        desk = Desk(parts)
        await desk.settings.load()
        yield desk


def log_to(profile: Profile) -> None:
    """Unexpected errors go to the profile's log, and never to the operator's screen."""
    handler = RotatingFileHandler(profile.log, maxBytes=2**20, backupCount=3, encoding="utf-8", delay=True)
    logging.basicConfig(
        handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True
    )
    logging.captureWarnings(True)
    logging.raiseExceptions = False
