"""What the simulated BW system holds, and how its chains run."""

import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dsdesk.simulator.bw.records import Field

CLIENT, USER, PASSWORD = "100", "DSDESK", "simulated-Passw0rd"


class Raised(Exception):
    """An ABAP exception, which travels as a SOAP fault."""

    def __init__(self, name: str, text: str = "") -> None:
        self.name, self.text = name, text


class Returned(Exception):
    """A message of type E in RETURN, which travels with HTTP 200."""


@dataclass
class Destination:
    name: str
    fields: Sequence[Field]
    # What the next extraction finds.
    rows: Sequence[Sequence[Any]] = ()
    type: str = "TAB3"
    description: str = ""
    packet_size: int = 1000
    spoke: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    # The address, user and password of a relay's target on this computer.
    notifies: tuple[str, str, str] | None = None


@dataclass
class Request:
    id: int
    destination: Destination
    rows: Sequence[Sequence[Any]]
    start: float
    # What BW claims to have extracted.
    counted: int
    instance: str = field(default_factory=lambda: f"DTPR_{_identifier()}")
    # loading, loaded or failed.
    state: str = "loading"
    # G or R, once the tool has set it.
    status: str = ""
    message: str = ""
    is_overwritten: bool = False
    needs_notifying: bool = False

    @property
    def packets(self) -> int:
        return -(-len(self.rows) // self.destination.packet_size)


@dataclass
class Step:
    variant: str
    type: str = "ABAP"
    seconds: float = 0
    # It fails so many times, and then succeeds.
    failures: int = 0
    # It does not end before this is set.
    gate: threading.Event | None = None
    # The destination that it fills, and whether it stays active until the request is green.
    fills: str = ""
    waits_for_green: bool = False


@dataclass
class StepRun:
    step: Step
    state: str = ""
    start: float = 0
    end: float = 0
    instance: str = ""
    request: Request | None = None


@dataclass
class ChainRun:
    chain: str
    steps: list[StepRun]
    start: float = field(default_factory=time.time)
    log_id: str = field(default_factory=lambda: _identifier())

    @property
    def status(self) -> str:
        states = {each.state for each in self.steps}
        return "R" if "R" in states else "G" if states == {"G"} else "A"


def _identifier() -> str:
    return "0O2T" + uuid.uuid4().hex[:21].upper()


class Warehouse:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.destinations: dict[str, Destination] = {}
        self.chains: dict[str, list[Step]] = {}
        self.descriptions: dict[str, str] = {}
        self.runs: dict[str, ChainRun] = {}
        self.requests: dict[int, Request] = {}
        self.password = PASSWORD
        # SAP locks the user after a few wrong passwords in a row.
        self.wrong_passwords = 0
        self.is_service_active = True
        # Modules, and tables of BW's own, that the user may not use.
        self.forbidden: set[str] = set()
        # What has happened, oldest first.
        self.calls: list[str] = []
        self.statuses: list[tuple[int, str]] = []

    def add_destination(self, destination: Destination) -> Destination:
        self.destinations[destination.name] = destination
        return destination

    def add_chain(self, name: str, steps: Sequence[Step], description: str = "") -> None:
        """The steps run one after another. One of type CHAIN runs the chain that its variant names."""
        self.chains[name] = [Step(f"{name}_START", "TRIGGER"), *steps]
        self.descriptions[name] = description

    def start(self, chain: str) -> ChainRun:
        with self.lock:
            if chain not in self.chains:
                raise Raised("FAILED", f"Chain {chain} is not available in version A")
            run = ChainRun(chain, [StepRun(step) for step in self.chains[chain]])
            self.runs[run.log_id] = run
            self._advance(run)
            return run

    def restart(self, run: ChainRun) -> None:
        """A chain within is not restarted with its parent, which goes on once that one has been."""
        failed = [each for each in run.steps if each.state == "R" and each.step.type != "CHAIN"]
        if not failed:
            raise Raised("FAILED", "There is no process to repeat")
        for each in failed:
            each.state, each.end, each.request = "", 0, None

    def extract(self, name: str, *, finished: bool = True) -> Request:
        """As when BW's own scheduler runs the transfer."""
        with self.lock:
            destination = self.destinations[name]
            for earlier in self.requests.values():
                earlier.is_overwritten |= earlier.destination is destination
            rows = destination.rows
            request = Request(4711 + len(self.requests), destination, rows, time.time(), len(rows))
            self.requests[request.id] = request
            if finished:
                self.finish(request)
            return request

    def finish(self, request: Request) -> None:
        request.state, request.needs_notifying = "loaded", request.destination.notifies is not None

    def advance(self) -> None:
        with self.lock:
            for run in reversed(list(self.runs.values())):
                self._advance(run)

    def _advance(self, run: ChainRun) -> None:
        for each in run.steps:
            if not each.state:
                each.state, each.start = "A", time.time()
                each.instance = self.start(each.step.variant).log_id if each.step.type == "CHAIN" else ""
            if each.step.type == "CHAIN":
                each.state = self.runs[each.instance].status
            elif each.state == "A":
                each.state = self._state_of(each)
            each.end = 0 if each.state == "A" else each.end or time.time()
            if each.state != "G":
                return

    def _state_of(self, each: StepRun) -> str:
        step = each.step
        if step.fills and each.request is None:
            if self._is_held(self.destinations[step.fills]):
                return "A"
            each.request = self.extract(step.fills, finished=False)
            each.instance = each.request.instance
        if time.time() < each.start + step.seconds or (step.gate and not step.gate.is_set()):
            return "A"
        if step.failures:
            step.failures -= 1
            if each.request:
                each.request.state = "failed"
            return "R"
        if each.request and each.request.state == "loading":
            self.finish(each.request)
        return "A" if step.waits_for_green and each.request and each.request.status != "G" else "G"

    def _is_held(self, destination: Destination) -> bool:
        """A third-party tool's table is kept until its request is green, and any table while that is red."""
        holding = ("", "R") if destination.type == "TAB3" else ("R",)
        return any(
            each.destination is destination and each.state != "failed" and each.status in holding
            for each in self.requests.values()
        )
