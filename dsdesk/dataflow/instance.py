"""A running graph, as one instance of an operator sees it."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsdesk.connectors.client import Session
from dsdesk.connectors.control import Control
from dsdesk.connectors.sql.login import Login
from dsdesk.dataflow.channels import Board, Channel, Parcel, Seat
from dsdesk.dataflow.message import MAX_MESSAGE_BYTES
from dsdesk.dataflow.plan import Plan
from dsdesk.dataflow.staging import Stage
from dsdesk.dataflow.table import Table, table_in
from dsdesk.dataflow.taps import Display
from dsdesk.dataflow.values import body_of, converted, rows_in, size_of
from dsdesk.model.errors import DeskError

_LONGEST_REST_SECONDS = 0.05


class CutOff(Exception):
    """The instance ends early, and that is no failure."""


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What a run is given from outside."""

    profile: Path
    # Unique to the run.
    token: str
    # By the connection's ID.
    sessions: Mapping[str, Session] = field(default_factory=dict)
    logins: Mapping[str, Login] = field(default_factory=dict)
    # The nodes that the operator has allowed, and whether a file is one that this graph once created.
    allowed: frozenset[str] = frozenset()
    is_own_file: Callable[[Path], bool] = lambda _path: False
    # Those in the graph's configuration, which a script may print, send or quote in an error.
    passwords: Sequence[str] = ()

    @property
    def files(self) -> Path:
        return self.profile / "files"

    def scrubbed(self, text: str) -> str:
        for password in sorted(self.passwords, key=len, reverse=True):
            text = text.replace(repr(password)[1:-1], "***").replace(password, "***")
        return text


@dataclass
class Shared:
    """What the instances have in common, during one try at the graph."""

    plan: Plan
    surroundings: Surroundings
    board: Board
    stage: Stage
    control: Control
    # Adds a sentence to the run's notice.
    warn: Callable[[str], None]
    displays: defaultdict[str, Display] = field(default_factory=lambda: defaultdict(Display))
    # A Graph Terminator has been reached, and then its time of grace is over.
    ending: threading.Event = field(default_factory=threading.Event)
    cutting: threading.Event = field(default_factory=threading.Event)


class Instance(Control):
    """Sending and receiving block, and raise Interrupted once the instance is stopped."""

    def __init__(self, shared: Shared, seat: Seat) -> None:
        super().__init__()
        self.shared, self.seat, self.step = shared, seat, seat.step
        self.settings = seat.step.settings
        # By thread, the messages that it has taken and not finished with, by port.
        self.in_flight: dict[int, dict[str, Any]] = {}

    def log(self, text: str, severity: str = "INFO") -> None:
        self.shared.control.log(f"{self.seat.label}: {self.shared.surroundings.scrubbed(text)}", severity)

    def stop(self) -> None:
        super().stop()
        self.shared.board.wake(self.seat)

    def send(self, port: str, value: Any, size: int | None = None) -> None:
        """What is sent to a port without a link is dropped."""
        self.check()
        parcel = Parcel(value, size_of(value) if size is None else size, rows_in(value))
        if parcel.size > MAX_MESSAGE_BYTES and not isinstance(body_of(value), Table):
            raise DeskError(f"A message of {parcel.size:,} bytes is larger than 10 MB.", "Send it in parts.")
        for channel in self.seat.outputs.get(port, ()):
            self.shared.board.put(self.seat, self, channel, parcel)

    def check_wanted(self) -> None:
        """For a reader. Once a Graph Terminator's grace is over, it goes on only for a writer's sake."""
        if self.shared.cutting.is_set() and not self.step.feeds_writer:
            self.note_cut_off()
            raise CutOff

    def note_cut_off(self) -> None:
        effect = ", so writers have only what it had sent" if self.step.feeds_writer else ""
        self.shared.warn(f"The Graph Terminator stopped {self.step.label} before its end{effect}.")

    def forward(self, port: str, parcel: Parcel) -> None:
        self.send(port, parcel.value, parcel.size)

    def parcels(self) -> Iterator[tuple[str, Parcel]]:
        """What arrives at any input, until all have ended."""
        every = [each for channels in self.seat.inputs.values() for each in channels]
        while taken := self._take([every]):
            yield taken[0]

    def arrivals(self) -> Iterator[Any]:
        return (parcel.value for _port, parcel in self.parcels())

    def tables(self) -> Iterator[Table]:
        return (table for value in self.arrivals() if (table := table_in(value)) is not None)

    def receive(self, ports: Sequence[str]) -> list[Any]:
        """A message from each of the ports, or nothing once one of them has ended."""
        return [parcel.value for _port, parcel in self._take([self.seat.inputs.get(p, []) for p in ports])]

    def ignore(self, port: str) -> None:
        channels = self.seat.inputs.get(port, [])
        for channel in channels:
            channel.is_ignored = True
        self.shared.board.leave(self.seat, inputs=channels)

    def close(self, port: str) -> None:
        self.shared.board.leave(self.seat, outputs=self.seat.outputs.get(port, []))

    def rest(self, seconds: float) -> bool:
        """False, at once, if the graph is ending."""
        until = time.monotonic() + seconds
        while not self.shared.ending.wait(min(max(0, until - time.monotonic()), _LONGEST_REST_SECONDS)):
            self.check()
            if time.monotonic() >= until:
                return True
        return False

    def _take(self, needs: Sequence[Sequence[Channel]]) -> list[tuple[str, Parcel]]:
        self.in_flight.pop(threading.get_ident(), None)
        found = [
            (each.link.target_port, parcel) for each, parcel in self.shared.board.take(self.seat, self, needs)
        ]
        self.in_flight[threading.get_ident()] = {port: parcel.value for port, parcel in found}
        return [
            (port, parcel._replace(value=converted(parcel.value, self.step.inputs[port])))
            for port, parcel in found
        ]


Behaviour = Callable[[Instance], None]
