"""Simulated time, in whole milliseconds.

Nothing runs in the background. Events wait in a heap and are played, each at its own due time, when
somebody next looks, so recorded times do not depend on when or how often a client polls.
"""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


@lru_cache(maxsize=32_768)
def iso_time(moment: int) -> str:
    return (_EPOCH + timedelta(milliseconds=moment)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass(slots=True)
class Event:
    action: Callable[[], None] | None

    def cancel(self) -> None:
        self.action = None


class Timeline:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._events: list[tuple[int, int, Event]] = []
        self._order = itertools.count()
        self.now = milliseconds(clock())

    def after(self, delay: int, action: Callable[[], None]) -> Event:
        event = Event(action)
        heapq.heappush(self._events, (self.now + delay, next(self._order), event))
        return event

    def catch_up(self) -> None:
        present = max(self.now, milliseconds(self._clock()))
        while self._events and self._events[0][0] <= present:
            self.now, _, event = heapq.heappop(self._events)
            if event.action is not None:
                event.action()
        self.now = present
