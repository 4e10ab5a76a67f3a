"""Reads the history of watched jobs, and the contents of watched spaces. It only ever reads."""

import asyncio
import contextlib
import logging
from collections import defaultdict
from datetime import UTC, datetime

from dsdesk.connectors.client import Session
from dsdesk.desk import discovery
from dsdesk.desk.parts import Parts
from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.connection import NOT_DEPLOYED, Connection
from dsdesk.model.errors import (
    Failure,
    InvalidInput,
    NotDelivered,
    ProfileError,
    Refused,
    RemoteError,
    SignInNeeded,
    Throttled,
)
from dsdesk.model.watch import MAX_WATCHES, Watch
from dsdesk.processes.registry import WATCHABLE
from dsdesk.store import alerts, connections, watches
from dsdesk.store.database import Transaction

_log = logging.getLogger(__name__)

_BUDGET_SHARE = 1 / 4
_SHORTEST_SECONDS = 10
_SELDOM_SECONDS = 900
_OFFLINE_SECONDS = 10
_AT_ONCE = 4
# So many bad answers in a row are the tenant's, and not one job's.
_BAD_ANSWERS = 3
_NEVER = datetime.min.replace(tzinfo=UTC)


class Sweeper:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self._sweeps: dict[str, asyncio.Task[None]] = {}
        self._offline_at: dict[str, datetime] = {}

    async def start_what_is_due(self) -> None:
        """Each connection by itself, so that one that does not answer holds up no other."""
        for connection, due in await self._database.read(self._due):
            running, offline_at = self._sweeps.get(connection.id), self._offline_at.get(connection.id)
            resting = offline_at and self._parts.clock.since(offline_at) < _OFFLINE_SECONDS
            if not resting and (running is None or running.done()):
                self._sweeps[connection.id] = asyncio.create_task(self._sweep(connection, due))

    async def sweep_until_done(self) -> None:
        """Everything that is due, the jobs of newly read spaces included."""
        for _round in range(2):
            await self.start_what_is_due()
            if self._sweeps:
                await asyncio.wait(self._sweeps.values())

    async def stop(self) -> None:
        for task in self._sweeps.values():
            task.cancel()
        if self._sweeps:
            await asyncio.wait(self._sweeps.values())

    def _due(self, db: Transaction) -> list[tuple[Connection, list[Watch]]]:
        if not watches.count(db):
            return []
        live, standings, watched = watches.live_jobs(db), connections.standings(db), defaultdict(list)
        for watch in watches.listed(db):
            if not watch.ignored:
                watched[watch.connection_id].append(watch)
        found = []
        for connection in connections.listed(db):
            own = sorted(watched[connection.id], key=lambda watch: watch.tried_at or _NEVER)
            # SAP runs one at a time, so while that one is followed, the history rarely has anything new.
            idle = {watch.id for watch in own if not watch.is_space and watches.key_of(watch) not in live}
            often = max(_SHORTEST_SECONDS, len(idle) * 60 / (connection.requests_per_minute * _BUDGET_SHARE))
            due = [
                each
                for each in own
                if self._is_due(each, often if each.id in idle else max(often, _SELDOM_SECONDS))
            ]
            # Something must find out that a lost connection is back.
            if due := due or (own[:1] if standings[connection.id].trouble else []):
                found.append((connection, due))
        return found

    def _is_due(self, watch: Watch, seconds: float) -> bool:
        return not 0 <= self._parts.clock.since(watch.tried_at or _NEVER) < seconds

    async def _sweep(self, connection: Connection, due: list[Watch]) -> None:
        session, waiting = self._parts.client.session(connection), iter(due)
        bad: list[tuple[Watch, RemoteError]] = []
        answered, in_a_row = False, 0

        async def work(most: int = MAX_WATCHES) -> None:
            nonlocal answered, in_a_row
            while most and in_a_row < _BAD_ANSWERS and (watch := next(waiting, None)):
                most -= 1
                try:
                    await self._look(session, watch)
                except Throttled:
                    continue
                except RemoteError as error:
                    bad.append((watch, error))
                    in_a_row += _BAD_ANSWERS if isinstance(error, NotDelivered) else 1
                else:
                    if not answered:
                        await self._database.write(self._note_contact, connection, None)
                    answered, in_a_row = True, 0

        try:
            # One first, so that a tenant which is out of reach costs one request.
            await work(1)
            async with asyncio.TaskGroup() as group:
                for _ in range(_AT_ONCE):
                    group.create_task(work())
            await self._conclude(connection, bad, is_offline=in_a_row >= _BAD_ANSWERS or not answered)
        except* ProfileError:
            pass  # The drivers report it.
        except* Exception:
            _log.exception("Reading the history failed")
            self._offline_at[connection.id] = self._parts.clock.now()

    async def _conclude(
        self, connection: Connection, bad: list[tuple[Watch, RemoteError]], *, is_offline: bool
    ) -> None:
        now = self._parts.clock.now()

        def write(db: Transaction) -> None:
            for watch, error in bad:
                if not isinstance(error, NotDelivered):
                    fields = {} if is_offline else {"trouble": error.failure}
                    watches.update(db, watch.id, tried_at=now, **fields)
            if is_offline:
                self._note_contact(db, connection, bad[-1][1])

        if bad:
            await self._database.write(write)
            if is_offline:
                self._offline_at[connection.id] = now

    def _note_contact(self, db: Transaction, connection: Connection, error: RemoteError | None) -> None:
        now, trouble, signed_out = (
            self._parts.clock.now(),
            error and error.failure.cause,
            isinstance(error, SignInNeeded),
        )
        standing = connections.standings(db).get(connection.id)
        if standing and (standing.trouble, standing.needs_sign_in) != (trouble or "", signed_out):
            connections.update_standing(db, connection.id, trouble=trouble or "", needs_sign_in=signed_out)
        if signed_out:
            alert = Alert(
                kind=AlertKind.SIGN_IN, title=f"{connection.label} needs a sign-in", text=str(error), at=now
            )
            alerts.add(db, alert, f"sign-in {connection.id} {now.date()}")

    async def _look(self, session: Session, watch: Watch) -> None:
        # Taken before asking, since the answer may say nothing of what starts while it travels.
        now = self._parts.clock.now()
        try:
            if watch.is_space:
                await self._database.write(_fill_space, watch, await _jobs_in(session, watch.space), now)
            else:
                history = await WATCHABLE[watch.kind].history(session, watch.space, watch.name)
                await self._database.write(discovery.take_in, watch.id, session.connection, history, now)
        except Refused as refusal:
            await self._database.write(watches.update, watch.id, trouble=refusal.failure, tried_at=now)


async def _jobs_in(session: Session, space: str) -> set[tuple[str, str]]:
    found = set()
    for kind, process in WATCHABLE.items():
        parameter = process.definition.naming
        for entry in await process.listed(session, parameter.listed_in, space):
            with contextlib.suppress(InvalidInput):
                if entry.remark != NOT_DEPLOYED:
                    found.add((kind, parameter.clean(entry.name)))
    return found


def _fill_space(db: Transaction, space: Watch, jobs: set[tuple[str, str]], now: datetime) -> None:
    if watches.get(db, space.id) is None:
        return
    present = {(watch.kind, watch.name): watch for watch in watches.in_space(db, space)}
    new, room = sorted(jobs - present.keys()), max(0, MAX_WATCHES - watches.count(db))
    for kind, name in new[:room]:
        watches.save(
            db,
            Watch(connection_id=space.connection_id, kind=kind, space=space.space, name=name, by_space=True),
        )
    for job in present.keys() - jobs:
        # One with a deadline stays, since its disappearing is just what the operator wants to hear of.
        if present[job].by_space and not present[job].limits.deadline:
            watches.remove(db, present[job])
    full = Failure(f"{len(new) - room:,} of its jobs are not watched: the limit is {MAX_WATCHES:,} in all.")
    watches.update(db, space.id, checked_at=now, tried_at=now, trouble=full if len(new) > room else None)
