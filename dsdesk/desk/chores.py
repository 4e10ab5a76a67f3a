"""What the holder of the engine lock does besides driving runs."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable

from dsdesk.connectors.budget import Urgency, urgency
from dsdesk.desk.bw_listeners import Listeners
from dsdesk.desk.channels import Channels
from dsdesk.desk.connections import Connections
from dsdesk.desk.messages import Messages
from dsdesk.desk.overview import Overview
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.desk.sweeper import Sweeper
from dsdesk.model.errors import ProfileError
from dsdesk.store.events import Topic

_log = logging.getLogger(__name__)

_OFTEN_SECONDS = 5
_SWEEP_SECONDS = 2
_SELDOM_SECONDS = 600
_LAST_DELIVERIES_SECONDS = 10


class Chores:
    def __init__(
        self,
        parts: Parts,
        channels: Channels,
        connections: Connections,
        messages: Messages,
        settings: Preferences,
        overview: Overview,
    ) -> None:
        self._overview = overview
        self._sweeper = Sweeper(parts)
        self._parts = parts
        self._channels = channels
        self._connections = connections
        self._messages = messages
        self._settings = settings
        self._round: asyncio.Task[bool] | None = None

    async def keep_doing(self) -> None:
        urgency.set(Urgency.BACKGROUND)
        await asyncio.gather(
            self._repeat(self._deliver, _OFTEN_SECONDS, Topic.ALERTS),
            self._repeat(self._messages.remind, _OFTEN_SECONDS),
            self._repeat(self._sweeper.start_what_is_due, _SWEEP_SECONDS, Topic.WATCH_DUE),
            self._repeat(self._overview.raise_alerts, 2 * _OFTEN_SECONDS),
            self._repeat(self._connections.warn_of_expiries, _SELDOM_SECONDS, Topic.CONNECTION),
            self._repeat(self._settings.delete_expired, _SELDOM_SECONDS, Topic.SETTINGS),
            Listeners(self._parts).keep_open(),
        )

    async def finish(self) -> None:
        await self._sweeper.stop()
        with contextlib.suppress(TimeoutError, ProfileError):
            async with asyncio.timeout(_LAST_DELIVERIES_SECONDS):
                await self._deliver()
        if self._round:
            await asyncio.wait([self._round])

    async def _deliver(self) -> None:
        while True:
            # A round outlives its caller, so that a claimed alert is either sent or put back.
            if self._round and not self._round.done():
                await asyncio.wait([self._round])
            self._round = asyncio.create_task(self._channels.deliver_round())
            if not await asyncio.shield(self._round):
                return

    async def _repeat(self, chore: Callable[[], Awaitable[None]], seconds: float, *topics: Topic) -> None:
        with self._parts.feed.signalling(*topics) as changed:
            while True:
                changed.clear()
                try:
                    await chore()
                except ProfileError:
                    pass  # The drivers report it.
                except Exception:
                    _log.exception("A chore failed")
                await self._parts.clock.sleep(seconds, changed)
