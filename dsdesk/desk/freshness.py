"""Brings stored data up to date on request, whether this process, another or none drives the runs."""

import asyncio
import contextlib
from collections.abc import Collection, Sequence

from dsdesk.desk.connections import Connections
from dsdesk.desk.jobs import WATCHED_KINDS
from dsdesk.desk.overview import Overview
from dsdesk.desk.parts import Parts
from dsdesk.desk.runs import Runs
from dsdesk.desk.sweeper import Sweeper
from dsdesk.desk.watches import Watches
from dsdesk.engine.host import Host
from dsdesk.model.errors import DeskError
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery, RunStatus
from dsdesk.store.events import Topic

_REFRESH_SECONDS = 3
_READ_SECONDS = 20
_READ_AT_ONCE, _READ_ALL_SECONDS = 200, 1200
# Looking at runs must not start one.
_UNDER_WAY = tuple(status for status in ACTIVE_STATUSES if status is not RunStatus.QUEUED)


class Freshness:
    def __init__(
        self,
        parts: Parts,
        host: Host,
        runs: Runs,
        watches: Watches,
        overview: Overview,
        connections: Connections,
    ) -> None:
        self._parts = parts
        self._host = host
        self._runs = runs
        self._watches = watches
        self._overview = overview
        self._connections = connections

    @property
    def _is_driven(self) -> bool:
        return self._host.is_driving or self._host.is_driven_elsewhere

    async def runs(self, run_id: int | None = None) -> None:
        """Bring one live run, or all, up to date, unless another process is following them anyway."""
        live = await self._runs.matching(RunQuery(statuses=_UNDER_WAY))
        found = await self._runs.get_many(each for each in live if run_id in (None, each))
        # A step of any other kind would do work, or start some.
        if wanted := [run.id for run in found if run.kind in WATCHED_KINDS]:
            await self._host.refresh(wanted, _REFRESH_SECONDS)
        if run_id:
            await self.found_runs([run_id])

    async def found_runs(self, run_ids: Collection[int], seconds: float = _READ_SECONDS) -> None:
        """Fetch the tasks and logs of those runs of which only the history's row is known."""

        async def unread() -> list[int]:
            return [run.id for run in await self._runs.get_many(run_ids) if run.unread and not run.trouble]

        async def all_read() -> bool | None:
            return not await unread() or None

        if not (wanted := [run.id for run in await self._runs.get_many(run_ids) if run.unread]):
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self._is_driven:
                    await self._runs.want(wanted)
                    await self._parts.until(all_read, Topic.RUN)
                while wanted and not self._is_driven:
                    await self._host.refresh(wanted, seconds)
                    wanted = await unread()

    async def all_found_runs(self, run_ids: Sequence[int]) -> None:
        """Like `found_runs`, for a result that would be wrong without them."""
        for start in range(0, len(run_ids), _READ_AT_ONCE):
            some = run_ids[start : start + _READ_AT_ONCE]
            await self.found_runs(some, _READ_ALL_SECONDS)
            for run in await self._runs.get_many(some):
                if run.unread:
                    why = run.trouble.cause if run.trouble else ""
                    raise DeskError(
                        f"Run {run.id} was started elsewhere, "
                        f"and its tasks cannot be read from SAP now. {why}",
                        "Try again, or narrow the filters to leave it out.",
                    )

    async def overview(self, seconds: float) -> bool:
        """Bring the Overview up to date. False if the time ran out first."""
        began, in_time = self._parts.clock.now(), False

        async def swept() -> bool | None:
            troubled = {each.connection.id for each in await self._connections.statuses() if each.trouble}
            waiting = (row for row in await self._overview.rows() if row.connection.id not in troubled)
            fresh = (
                row.checked_at if row.run and not row.run.status.is_final else row.watch.tried_at
                for row in waiting
            )
            return all(fresh) or None

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self._is_driven:
                    await self._watches.make_due()
                    await self._parts.until(swept, Topic.WATCHES, Topic.STANDINGS, Topic.RUN)
                else:
                    await self._sweep_alone(seconds)
                in_time = True
        failed = [row.run.id for row in await self._overview.rows() if row.run and row.run.failure]
        await self.found_runs(failed, max(_REFRESH_SECONDS, seconds - self._parts.clock.since(began)))
        await self._overview.raise_alerts()
        return in_time

    async def _sweep_alone(self, seconds: float) -> None:
        sweeper = Sweeper(self._parts)
        try:
            # Live runs first, since a job whose run turns out to have ended may have a newer one.
            seen = await self._poll_watched(set(), seconds)
            await self._watches.make_due()
            await sweeper.sweep_until_done()
            await self._poll_watched(seen, seconds)
        finally:
            await sweeper.stop()

    async def _poll_watched(self, but: set[int], seconds: float) -> set[int]:
        runs = [row.run for row in await self._overview.rows() if row.run]
        live = {run.id for run in runs if not run.status.is_final or run.is_news}
        await self._host.refresh(live - but, seconds)
        return live
