"""One request budget for all traffic of a connection, spent on the most urgent request first."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from enum import IntEnum


class Urgency(IntEnum):
    OPERATOR = 0
    ON_SCREEN = 1
    # The rest of a poll that has had its turn, such as the details of an end.
    FOLLOW_UP = 2
    BACKGROUND = 3


# Whatever the engine does not mark otherwise is something an operator is waiting for.
urgency: ContextVar[Urgency] = ContextVar("urgency", default=Urgency.OPERATOR)
# A list, so that the tasks of one poll share it.
_paid: ContextVar[list["Budget"] | None] = ContextVar("paid", default=None)

# A burst is a sixth of a minute's budget, so the default of 240 stays below SAP's 300 in any minute.
_BURST_SHARE = 1 / 6
# The share of a burst that each level leaves, so that those above it need not queue.
_RESERVED = {Urgency.OPERATOR: 0, Urgency.ON_SCREEN: 0, Urgency.FOLLOW_UP: 1 / 8, Urgency.BACKGROUND: 1 / 4}
_MOST_OWED = 10
# Ranking hundreds of polls for each request of a large budget would be felt in the window.
_RANKING_SECONDS = 0.2

_Turn = asyncio.Future[None]


class Budget:
    """Polls go in the order of their worth, and share equally with other background requests."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._loop = asyncio.get_running_loop()
        self._burst = per_minute * _BURST_SHARE
        self._credit = self._burst
        self._credited_at = self._loop.time()
        self._paused_until = 0.0
        self._queues: dict[Urgency, dict[_Turn, None]] = {level: {} for level in Urgency}
        self._polls: dict[_Turn, Callable[[], float]] = {}
        self._ranked: list[_Turn] = []
        self._ranked_at = 0.0
        # How many requests polls have had beyond those of the background queue.
        self._owed = 0
        self._timer: asyncio.TimerHandle | None = None

    async def spend(self) -> None:
        if (paid := _paid.get()) and paid.pop() is self and self._loop.time() >= self._paused_until:
            return
        turn = self._loop.create_future()
        queue = self._queues[urgency.get()]
        queue[turn] = None
        self._grant()
        try:
            await turn
        finally:
            queue.pop(turn, None)

    def queue_poll(self, worth: Callable[[], float]) -> _Turn:
        """Done once no waiting poll is worth more and one request is paid for. Cancel it to leave."""
        turn = self._loop.create_future()
        self._polls[turn] = worth
        turn.add_done_callback(lambda _: self._polls.pop(turn, None))
        self._grant()
        return turn

    @contextlib.contextmanager
    def prepaid(self) -> Iterator[None]:
        """The first request made in here is the one that `queue_poll` paid for."""
        token = _paid.set([self])
        try:
            yield
        finally:
            _paid.reset(token)

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, self._loop.time() + seconds)

    def _grant(self) -> None:
        if self._timer:
            self._timer.cancel()
        now, rate = self._loop.time(), self.per_minute / 60
        self._credit = min(self._burst, self._credit + (now - self._credited_at) * rate)
        self._credited_at = now
        while self._polls or any(self._queues.values()):
            level = next((level for level, queue in self._queues.items() if queue), Urgency.BACKGROUND)
            needed = 1 + self._burst * _RESERVED[level]
            if (wait := max(self._paused_until - now, (needed - self._credit) / rate)) > 0:
                self._timer = self._loop.call_later(max(wait, 0.002), self._grant)
                return
            with contextlib.suppress(asyncio.InvalidStateError):
                self._take(level, now).set_result(None)
                self._credit -= 1

    def _take(self, level: Urgency, now: float) -> _Turn:
        queue = self._queues[level]
        is_poll = level is Urgency.BACKGROUND and bool(self._polls) and not (queue and self._owed)
        if is_poll or level is Urgency.FOLLOW_UP:
            self._owed = min(self._owed + 1, _MOST_OWED)
        elif level is Urgency.BACKGROUND:
            self._owed = max(self._owed - 1, 0)
        if is_poll:
            return self._take_poll(now)
        turn = next(iter(queue))
        del queue[turn]
        return turn

    def _take_poll(self, now: float) -> _Turn:
        if not self._ranked or now - self._ranked_at > _RANKING_SECONDS:
            self._ranked, self._ranked_at = sorted(self._polls, key=lambda turn: self._polls[turn]()), now
        turn = self._ranked.pop()
        self._polls.pop(turn, None)
        return turn
