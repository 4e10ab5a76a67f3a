"""Keeps each BW listener open while this process drives the profile."""

import asyncio
import contextlib

from dsdesk.desk.parts import Parts
from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.bw import Notification
from dsdesk.model.bw_connection import LISTENER
from dsdesk.model.connection import Connection, Reach
from dsdesk.model.errors import DeskError, ProfileError, SignInNeeded
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery
from dsdesk.processes.bw.definitions import OPEN_HUB
from dsdesk.processes.bw.kinds import load
from dsdesk.store import alerts, connections, listing, runs
from dsdesk.store import bw as stored
from dsdesk.store.database import Transaction
from dsdesk.store.events import Changes, Topic

_RETRY_SECONDS = 5


class Listeners:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._open: dict[str, contextlib.AsyncExitStack] = {}

    async def keep_open(self) -> None:
        """Until cancelled. A listener that was changed, if only in its password, is opened anew."""
        changed: set[str] = set()
        woken = asyncio.Event()

        def note(changes: Changes) -> None:
            if Topic.CONNECTION in changes:
                changed.update(changes[Topic.CONNECTION])
                woken.set()

        try:
            with self._parts.feed.listening(note):
                while True:
                    woken.clear()
                    while changed:
                        await self._close(changed.pop())
                    is_complete = False
                    with contextlib.suppress(ProfileError):
                        is_complete = await self._open_the_rest()
                    await self._parts.clock.sleep(float("inf") if is_complete else _RETRY_SECONDS, woken)
        finally:
            for listener_id in list(self._open):
                await self._close(listener_id)

    async def _close(self, listener_id: str) -> None:
        if stack := self._open.pop(listener_id, None):
            await stack.aclose()

    async def _open_the_rest(self) -> bool:
        wanted = [
            each for each in await self._parts.database.read(connections.listed) if each.kind == LISTENER.key
        ]
        for listener in (each for each in wanted if each.id not in self._open):
            session = self._parts.client.session(listener)
            try:
                await self._listen(listener, await session.password())
                session.reach = Reach.ONLINE
            except DeskError as error:
                session.reach = Reach.SIGN_IN if isinstance(error, SignInNeeded) else Reach.OFFLINE
                now = self._parts.clock.now()
                alert = Alert(
                    kind=AlertKind.ERROR, title=f"{listener.label} is not listening", text=str(error), at=now
                )
                await self._parts.database.write(alerts.add, alert, f"listener {listener.id} {now.date()}")
        return len(self._open) == len(wanted)

    async def _listen(self, listener: Connection, password: str) -> None:
        await load("dsdesk.connectors.bw.listener")
        from dsdesk.connectors.bw.listener import listening

        stack = contextlib.AsyncExitStack()

        async def keep(notification: Notification) -> None:
            await self._parts.database.write(_store, listener.id, notification)

        await stack.enter_async_context(listening(listener, password, keep))
        self._open[listener.id] = stack


def _store(db: Transaction, listener_id: str, notification: Notification) -> None:
    stored.add_notification(db, listener_id, notification)
    for run_id in listing.matching(db, RunQuery(statuses=ACTIVE_STATUSES, kind=OPEN_HUB.key)):
        runs.want(db, run_id)
