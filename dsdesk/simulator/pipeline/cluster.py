"""A pipeline engine whose executions follow a script, by the clock and by gates that a test opens."""

import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

TENANT, USER, PASSWORD = "default", "loader", "simulated-cluster-password"


@dataclass
class Group:
    name: str = "default"
    # The component of each operator, by its ID.
    operators: dict[str, str] = field(
        default_factory=lambda: {"graphterminator1": "com.sap.util.graphTerminator"}
    )
    multiplicity: int = 1
    restart_policy: str = "never"


@dataclass
class Graph:
    name: str
    groups: list[Group] = field(default_factory=lambda: [Group()])
    description: str = ""
    # The substitutions that a start must give.
    needs: tuple[str, ...] = ()
    pending_seconds: float = 0
    seconds: float = 0
    stopping_seconds: float = 0
    # It runs at least until this gate is opened.
    gate: str = ""
    # An operator's ID and its message. Under the policy "restart", it fails only the first time.
    fails: tuple[str, str] | None = None
    restart_seconds: float = 0


@dataclass
class Execution:
    graph: Graph
    name: str
    substitutions: dict[str, str]
    submitted: float
    handle: str = field(default_factory=lambda: uuid.uuid4().hex)
    status: str = "pending"
    since: float = 0
    started: float = 0
    stopped: float = 0
    restarts: int = 0
    stop_requested: bool = False
    # Laid over what the engine says about it.
    overrides: dict[str, Any] = field(default_factory=dict)

    @property
    def failing_group(self) -> Group | None:
        operator = self.graph.fails[0] if self.graph.fails else None
        return next((group for group in self.graph.groups if operator in group.operators), None)

    def advance(self, now: float, open_gates: set[str]) -> None:
        while (change := self._next(open_gates)) and self.since + change[1] <= now:
            was_gated = self.status == "running" and self.graph.gate
            self.restarts += self.status == "dead"
            self.move(change[0], now if was_gated else self.since + change[1])

    def move(self, status: str, at: float) -> None:
        self.status, self.since = status, at
        self.started = self.started or (at if status == "running" else 0)
        self.stopped = at if status in ("completed", "dead") else 0

    def _next(self, open_gates: set[str]) -> tuple[str, float] | None:
        graph, failing = self.graph, self.failing_group
        match self.status:
            case "pending":
                return "running", graph.pending_seconds
            case "running" if not graph.gate or graph.gate in open_gates:
                return "dead" if failing and not self.restarts else "completed", graph.seconds
            case "stopping":
                return "completed", graph.stopping_seconds
            case "dead" if failing and failing.restart_policy == "restart":
                return "pending", graph.restart_seconds
        return None


class Cluster:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.password = PASSWORD
        # Whether stopping an execution also removes its record.
        self.discards_on_stop = False
        self.graphs: dict[str, Graph] = {}
        # Every execution that there has been, and the handle of each request to stop one.
        self.starts: list[Execution] = []
        self.stops: list[str] = []
        self.lock = threading.RLock()
        self._kept: dict[str, Execution] = {}
        self._open_gates: set[str] = set()

    def add(self, graph: Graph) -> None:
        self.graphs[graph.name] = graph

    def open_gate(self, gate: str) -> None:
        with self.lock:
            self._open_gates.add(gate)

    def executions(self) -> dict[str, Execution]:
        with self.lock:
            for execution in self._kept.values():
                execution.advance(self.clock(), self._open_gates)
            return dict(self._kept)

    def start(self, graph: str, name: str = "", substitutions: dict[str, str] | None = None) -> Execution:
        with self.lock:
            now = self.clock()
            execution = Execution(self.graphs[graph], name or graph, substitutions or {}, now, since=now)
            self._kept[execution.handle] = execution
            self.starts.append(execution)
            return execution

    def stop(self, handle: str) -> None:
        with self.lock:
            execution = self.executions()[handle]
            self.stops.append(handle)
            if not execution.stop_requested and execution.status != "completed":
                execution.stop_requested = True
                execution.move("stopping", self.clock())
            if self.discards_on_stop:
                del self._kept[handle]

    def collect_garbage(self) -> None:
        with self.lock:
            self._kept = {handle: each for handle, each in self.executions().items() if not each.stopped}
