"""One request budget for all traffic of a connection, spent on the most urgent request first."""

import asyncio
import contextlib
from contextvars import ContextVar
from enum import IntEnum


class Urgency(IntEnum):
    OPERATOR = 0
    ON_SCREEN = 1
    BACKGROUND = 2


# Whatever the engine does not mark otherwise is something an operator is waiting for.
urgency: ContextVar[Urgency] = ContextVar("urgency", default=Urgency.OPERATOR)

# A burst is a sixth of a minute's budget, so the default of 240 stays below SAP's 300 in any minute.
_BURST_SHARE = 1 / 6
# Background polls leave this share of a burst, so that an operator's action never queues behind them.
_RESERVED_SHARE = 1 / 4


class Budget:
    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._loop = asyncio.get_running_loop()
        self._burst = per_minute * _BURST_SHARE
        self._credit = self._burst
        self._credited_at = self._loop.time()
        self._paused_until = 0.0
        self._queues: dict[Urgency, dict[asyncio.Future[None], None]] = {level: {} for level in Urgency}
        self._timer: asyncio.TimerHandle | None = None

    async def spend(self) -> None:
        turn = self._loop.create_future()
        queue = self._queues[urgency.get()]
        queue[turn] = None
        self._grant()
        try:
            await turn
        finally:
            queue.pop(turn, None)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, self._loop.time() + seconds)

    def _grant(self) -> None:
        if self._timer:
            self._timer.cancel()
        now, rate = self._loop.time(), self.per_minute / 60
        self._credit = min(self._burst, self._credit + (now - self._credited_at) * rate)
        self._credited_at = now
        for level, queue in self._queues.items():
            needed = 1 + (self._burst * _RESERVED_SHARE if level is Urgency.BACKGROUND else 0)
            while queue:
                wait = max(self._paused_until - now, (needed - self._credit) / rate)
                if wait > 0:
                    self._timer = self._loop.call_later(max(wait, 0.002), self._grant)
                    return
                turn = next(iter(queue))
                del queue[turn]
                with contextlib.suppress(asyncio.InvalidStateError):
                    turn.set_result(None)
                    self._credit -= 1
