"""The handle with which tests and the demo script a tenant, from any thread."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from dsdesk.simulator.datasphere.chains import ChainRunner
from dsdesk.simulator.datasphere.definitions import Chain, Flow, FlowObject, Steps, number_stages
from dsdesk.simulator.datasphere.estate import SCHEDULER, Estate
from dsdesk.simulator.datasphere.flows import FlowRunner
from dsdesk.simulator.datasphere.quirks import Quirks


class Start(NamedTuple):
    space: str
    name: str
    log_id: int
    parameters: dict[str, str]


class Action(NamedTuple):
    action: str
    space: str
    name: str
    object: str | None = None


class Tenant:
    """Its methods raise `Refusal` where the API would answer with an error."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.consent: Literal["CONSENT_GIVEN", "NO_CONSENT", "CONSENT_EXPIRED"] = "CONSENT_GIVEN"
        self.consent_valid_until = datetime.now(UTC) + timedelta(days=300)
        self.starts: list[Start] = []
        self.actions: list[Action] = []
        self._lock = threading.RLock()
        # These three may be touched only inside `at_present`.
        self.estate = Estate(clock)
        self.chains = ChainRunner(self.estate)
        self.flows = FlowRunner(self.estate)

    @property
    def quirks(self) -> Quirks:
        return self.estate.quirks

    @contextmanager
    def at_present(self) -> Iterator[None]:
        """Hold the tenant still, with everything that was due by now played out."""
        with self._lock:
            self.estate.timeline.catch_up()
            yield

    def add_space(self, name: str, label: str = "", role: bool = True) -> None:
        with self.at_present():
            space = self.estate.ensure_space(name)
            space.label, space.role = label, role

    def add_chain(
        self,
        space: str,
        name: str,
        steps: Steps,
        deployed: bool = True,
        parameters: Iterable[str] = (),
        label: str = "",
    ) -> None:
        """Define a chain, or redefine it for later runs. A list among the steps runs in parallel."""
        chain = Chain(space, name, label, deployed, number_stages(steps), tuple(parameters))
        with self.at_present():
            self.estate.ensure_space(space).chains[name] = chain

    def add_flow(
        self,
        space: str,
        name: str,
        objects: Iterable[FlowObject],
        delta: bool = True,
        deployed: bool = True,
        label: str = "",
    ) -> None:
        flow = Flow(space, name, label, deployed, tuple(objects), delta)
        with self.at_present():
            self.estate.ensure_space(space).flows[name] = flow

    def start_chain(self, space: str, name: str, user: str = SCHEDULER) -> int:
        with self.at_present():
            return self.chains.start(space, name, user, {})[0].id

    def start_flow(self, space: str, name: str, user: str = SCHEDULER) -> int:
        with self.at_present():
            return self.flows.start(space, name, user)[0].id

    def open_gate(self, name: str) -> None:
        with self.at_present():
            self.chains.open_gate(name)

    def control_flow(self, space: str, flow: str, action: Literal["stop", "pause", "resume"]) -> None:
        with self.at_present():
            self.flows.live_run(space, flow).control(action)

    def fail_objects(self, space: str, flow: str, names: Iterable[str], error: str | None = None) -> None:
        with self.at_present():
            for name in names:
                self.flows.live_run(space, flow).force(name, "FAILED", error)

    def set_object_state(self, space: str, flow: str, name: str, state: str) -> None:
        with self.at_present():
            self.flows.live_run(space, flow).force(name, state)

    def finish_flow(self, space: str, flow: str, status: str = "COMPLETED") -> None:
        with self.at_present():
            self.flows.live_run(space, flow).finish(status, status)

    def delete_log(self, log_id: int) -> None:
        with self.at_present():
            self.estate.logs.delete(log_id)

    def force_status(self, log_id: int, status: str | None) -> None:
        """Make a log read `status` while its run carries on underneath; None shows the truth again."""
        with self.at_present():
            self.estate.logs.find(log_id).forced_status = status

    def log_status(self, log_id: int) -> str:
        with self.at_present():
            return self.estate.logs.find(log_id).shown_status

    def flow_state(self, space: str, name: str) -> str:
        with self.at_present():
            return self.flows.current(space, name)[0]

    def object_states(self, space: str, name: str) -> dict[str, str]:
        with self.at_present():
            return {each.definition.name: each.state for each in self.flows.current(space, name)[1]}
