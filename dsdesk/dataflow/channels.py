"""The bounded queues between operators. One lock guards them all, so that a standstill is seen exactly."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsdesk.connectors.control import Control
from dsdesk.dataflow.plan import Step
from dsdesk.diagram.document import Link

# An empty queue takes a message of any allowed size.
QUEUE_MESSAGES, QUEUE_BYTES = 64, 4 * 2**20


class Parcel(NamedTuple):
    value: Any
    size: int
    rows: int


@dataclass(eq=False)
class Seat:
    """The place of one instance of an operator, which a restarted one takes again."""

    step: Step
    index: int
    inputs: dict[str, list["Channel"]] = field(default_factory=dict)
    outputs: dict[str, list["Channel"]] = field(default_factory=dict)
    # Its threads that can still send or receive, and those of them that wait to.
    threads: int = 1
    waits: list["Wait"] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.step.label + (f", instance {self.index + 1}" if self.step.instances > 1 else "")


@dataclass(eq=False)
class Channel:
    link: Link
    senders: set[Seat]
    receivers: set[Seat]
    # Each with its number in the order of all arrivals.
    queue: deque[tuple[int, Parcel]] = field(default_factory=deque)
    size: int = 0
    messages: int = 0
    rows: int = 0
    # Messages that no one has read or will read.
    unread: int = 0
    # The receiver has no use for further messages, so none counts as lost.
    is_ignored: bool = False
    is_severed: bool = False
    waits: set["Wait"] = field(default_factory=set)

    @property
    def is_over(self) -> bool:
        return not self.queue and (self.is_severed or not self.senders)

    @property
    def is_deaf(self) -> bool:
        return self.is_severed or not self.receivers

    def has_room(self, size: int) -> bool:
        return not self.queue or (len(self.queue) < QUEUE_MESSAGES and self.size + size <= QUEUE_BYTES)

    def wake(self) -> None:
        for wait in self.waits:
            wait.condition.notify()


@dataclass(eq=False)
class Wait:
    channels: Sequence[Channel]
    is_over: Callable[[], bool]
    is_sending: bool
    condition: threading.Condition

    @property
    def awaited(self) -> list[Channel]:
        return [each for each in self.channels if self.is_sending or not (each.queue or each.is_over)]


class Board:
    def __init__(self, seats: Sequence[Seat], links: Sequence[Link]) -> None:
        """Within a group, each instance has its own links. Between groups, a message goes to one instance."""
        self.lock = threading.Lock()
        self.seats = seats
        self.channels: list[Channel] = []
        self._arrivals = itertools.count()
        by_node = {
            key: list(found) for key, found in itertools.groupby(seats, lambda seat: seat.step.node.id)
        }
        for link in links:
            senders, receivers = by_node[link.source], by_node[link.target]
            is_inner = senders[0].step.group is receivers[0].step.group
            ends = [([a], [b]) for a, b in zip(senders, receivers, strict=True)] if is_inner else []
            for sending, receiving in ends or [(senders, receivers)]:
                self.channels.append(channel := Channel(link, set(sending), set(receiving)))
                for seat in sending:
                    seat.outputs.setdefault(link.source_port, []).append(channel)
                for seat in receiving:
                    seat.inputs.setdefault(link.target_port, []).append(channel)

    def put(self, seat: Seat, control: Control, channel: Channel, parcel: Parcel) -> None:
        with self.lock:
            self._wait(
                seat, control, [channel], lambda: channel.is_deaf or channel.has_room(parcel.size), True
            )
            channel.messages += 1
            channel.rows += parcel.rows
            if channel.is_deaf:
                channel.unread += 1
                return
            channel.queue.append((next(self._arrivals), parcel))
            channel.size += parcel.size
            channel.wake()

    def take(
        self, seat: Seat, control: Control, needs: Sequence[Sequence[Channel]]
    ) -> list[tuple[Channel, Parcel]]:
        """The oldest message of each set of channels, or nothing once one set has run dry."""

        def is_dry() -> bool:
            return any(all(each.is_over for each in channels) for channels in needs)

        def is_ready() -> bool:
            return all(any(each.queue for each in channels) for channels in needs)

        every = [each for channels in needs for each in channels]
        with self.lock:
            self._wait(seat, control, every, lambda: is_ready() or is_dry(), False)
            if not is_ready():
                self._leave(seat, every)
                return []
            oldest = (min((c for c in need if c.queue), key=lambda c: c.queue[0][0]) for need in needs)
            return [(channel, self._pop(channel)) for channel in oldest]

    def leave(self, seat: Seat, inputs: Sequence[Channel] = (), outputs: Sequence[Channel] = ()) -> None:
        with self.lock:
            self._leave(seat, inputs)
            for channel in outputs:
                channel.senders.discard(seat)
                channel.wake()

    def sever(self, channels: Sequence[Channel]) -> None:
        """What they hold is still delivered, and nothing more."""
        with self.lock:
            for channel in channels:
                channel.is_severed = True
                channel.wake()

    def count_thread(self, seat: Seat, change: int) -> None:
        with self.lock:
            seat.threads += change

    def wake(self, seat: Seat) -> None:
        with self.lock:
            for wait in seat.waits:
                wait.condition.notify()

    def _pop(self, channel: Channel) -> Parcel:
        _number, parcel = channel.queue.popleft()
        channel.size -= parcel.size
        channel.wake()
        return parcel

    def _leave(self, seat: Seat, inputs: Sequence[Channel]) -> None:
        for channel in inputs:
            channel.receivers.discard(seat)
            while channel.queue and not channel.receivers:
                self._pop(channel)
                channel.unread += 1

    def _wait(
        self,
        seat: Seat,
        control: Control,
        channels: Sequence[Channel],
        is_over: Callable[[], bool],
        is_sending: bool,
    ) -> None:
        control.check()
        if is_over():
            return
        wait = Wait(
            channels, lambda: control.is_stopped or is_over(), is_sending, threading.Condition(self.lock)
        )
        seat.waits.append(wait)
        for channel in channels:
            channel.waits.add(wait)
        wait.condition.wait_for(wait.is_over)
        seat.waits.remove(wait)
        for channel in channels:
            channel.waits.discard(wait)
        control.check()
