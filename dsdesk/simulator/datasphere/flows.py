"""The replication flow state machine: a run, and the objects that load, fail and restart inside it."""

from dataclasses import dataclass, field, replace
from functools import partial

from dsdesk.simulator.datasphere.definitions import FLOW_KIND, Flow, FlowObject
from dsdesk.simulator.datasphere.estate import SCHEDULER, Estate
from dsdesk.simulator.datasphere.logs import Log
from dsdesk.simulator.datasphere.refusal import conflict, not_found
from dsdesk.simulator.datasphere.timeline import Event, milliseconds

FLOW_ACTIONS = ("stop", "pause", "resume")
OBJECT_ACTIONS = ("restart-object", "pause-object", "resume-object")
TRANSFERRING = ("INITIAL_RUNNING", "DELTA_RUNNING")
_PAUSABLE = (*TRANSFERRING, "RETRYING")


@dataclass(slots=True, eq=False)
class Replication:
    """One object in one run."""

    definition: FlowObject
    state: str = "CREATED"
    error: str | None = None
    loaded: bool = False
    last_transfer: int | None = None
    # The states still to come, each with its due time.
    script: list[tuple[int, str]] = field(default_factory=list)
    next_event: Event | None = None
    paused_at: int = 0
    state_before_pause: str = ""
    stale_views: list["Replication"] = field(default_factory=list)

    def read(self) -> "Replication":
        """The object as a poll sees it, which just after a restart may be how it was before."""
        return self.stale_views.pop() if self.stale_views else self

    def hold_script(self) -> None:
        if self.next_event is not None:
            self.next_event.cancel()


class FlowRun:
    def __init__(self, estate: Estate, flow: Flow, log: Log) -> None:
        self.flow = flow
        self.log = log
        self.state = self._working_state = "ACTIVE" if flow.delta else "RUNNING"
        self.replications = {each.name: Replication(each) for each in flow.objects}
        self._estate = estate
        self._paused_with_flow: list[Replication] = []
        for replication in self.replications.values():
            self._load(replication, troubled=True)
        self._complete_if_loaded()

    def replication(self, name: str, by: str = "source") -> Replication:
        if by == "target":
            found = next((r for r in self.replications.values() if r.definition.target_name == name), None)
        else:
            found = self.replications.get(name)
        if found is None:
            raise not_found(f"Replication flow {self.flow.name} has no object {name}.")
        return found

    def control(self, action: str) -> None:
        if (self.state == "PAUSED") != (action == "resume"):
            raise conflict(f"Cannot {action} {self.flow.name} while it is {self.state.lower()}.")
        match action:
            case "stop":
                self.log.write("The replication flow was stopped on request.", "WARNING")
                self.finish("STOPPED", self._estate.quirks.stopped_flow_status)
            case "pause":
                self._pause()
            case "resume":
                self._resume()
            case _:
                raise ValueError(f"Unknown flow action {action!r}")

    def control_object(self, action: str, name: str) -> None:
        replication = self.replication(name, self._estate.quirks.objects_addressed_by)
        if self.state == "PAUSED":
            raise conflict(f"{self.flow.name} is paused; resume it first.")
        if action == "restart-object":
            replication.stale_views = [replace(replication)] * self._estate.quirks.stale_reads_after_restart
            self._load(replication, troubled=False)
        elif action == "pause-object" and replication.state in _PAUSABLE:
            self._pause_object(replication)
        elif action == "resume-object" and replication.state == "PAUSED":
            self._resume_object(replication)
        else:
            raise conflict(f"Cannot {action} {name} in state {replication.state}.")
        self.log.write(f"Action {action} was carried out for object {name}.")

    def force(self, name: str, state: str, error: str | None = None) -> None:
        """Put an object in a state, where it stays until somebody acts on it."""
        replication = self.replication(name)
        replication.hold_script()
        replication.script = []
        self._enter(replication, state, error)
        self._complete_if_loaded()

    def finish(self, state: str, log_status: str) -> None:
        for replication in self.replications.values():
            replication.hold_script()
            if replication.state not in ("FAILED", "COMPLETED"):
                self._enter(replication, "COMPLETED" if state == "COMPLETED" else "STOPPED")
        self.state = state
        if state == "FAILED":
            self.log.write("The replication flow failed.", "ERROR")
        self.log.close(log_status)

    def _pause(self) -> None:
        if self.log.user == SCHEDULER:
            raise conflict(f"{self.flow.name} was started by a schedule and cannot be paused.")
        self._paused_with_flow = [each for each in self.replications.values() if each.state in _PAUSABLE]
        for replication in self._paused_with_flow:
            self._pause_object(replication)
        self.state = "PAUSED"
        self.log.write("The replication flow was paused.")

    def _resume(self) -> None:
        for replication in self._paused_with_flow:
            if replication.state == "PAUSED":
                self._resume_object(replication)
        self.state = self._working_state
        self.log.write("The replication flow was resumed.")

    def _pause_object(self, replication: Replication) -> None:
        replication.hold_script()
        replication.paused_at, replication.state_before_pause = self._estate.timeline.now, replication.state
        self._enter(replication, "PAUSED")

    def _resume_object(self, replication: Replication) -> None:
        lost = self._estate.timeline.now - replication.paused_at
        replication.script = [(due + lost, state) for due, state in replication.script]
        self._enter(replication, replication.state_before_pause or "INITIAL_RUNNING")
        self._schedule(replication)

    def _load(self, replication: Replication, troubled: bool) -> None:
        definition = replication.definition
        script = {"DELTA_RUNNING" if self.flow.delta else "COMPLETED": definition.seconds}
        if troubled and definition.retrying_after is not None:
            script["RETRYING"] = definition.retrying_after
        if troubled and definition.fails_after is not None:
            script["FAILED"] = definition.fails_after
            script.pop("COMPLETED", None)
        now = self._estate.timeline.now
        replication.hold_script()
        replication.script = sorted((now + milliseconds(seconds), state) for state, seconds in script.items())
        replication.loaded = False
        self._enter(replication, "INITIAL_RUNNING")
        self._schedule(replication)

    def _schedule(self, replication: Replication) -> None:
        if replication.script:
            timeline = self._estate.timeline
            delay = replication.script[0][0] - timeline.now
            replication.next_event = timeline.after(delay, partial(self._play_next, replication))

    def _play_next(self, replication: Replication) -> None:
        _, state = replication.script.pop(0)
        self._enter(replication, state)
        if state == "COMPLETED":
            self._complete_if_loaded()
        elif state != "FAILED":
            self._schedule(replication)

    def _enter(self, replication: Replication, state: str, error: str | None = None) -> None:
        name = replication.definition.name
        if replication.state in TRANSFERRING:
            replication.last_transfer = self._estate.timeline.now
        replication.state, replication.error = state, None
        if state == "FAILED":
            replication.error = error = error or replication.definition.error
            self.log.write(f"Object {name} failed: {error}", "ERROR", {"object": name, "error": error})
        elif state in ("DELTA_RUNNING", "COMPLETED") and not replication.loaded:
            replication.loaded = True
            self.log.write(f"The initial load of object {name} is complete.")

    def _complete_if_loaded(self) -> None:
        if not self.flow.delta and all(each.state == "COMPLETED" for each in self.replications.values()):
            self.finish("COMPLETED", "COMPLETED")


class FlowRunner:
    def __init__(self, estate: Estate) -> None:
        self._estate = estate
        self._latest: dict[tuple[str, str], FlowRun] = {}

    def start(self, space: str, name: str, user: str) -> tuple[Log, bool]:
        """Return the new log, and whether a run really began."""
        flow = self._estate.deployed_flow(space, name)
        latest = self._latest.get((space, name))
        if latest and latest.log.running:
            return self._estate.reject_second_run(latest.log, user), False
        log = self._estate.logs.open(space, name, FLOW_KIND, user)
        self._latest[space, name] = FlowRun(self._estate, flow, log)
        return log, True

    def live_run(self, space: str, name: str) -> FlowRun:
        self._estate.deployed_flow(space, name)
        run = self._latest.get((space, name))
        if run is None or not run.log.running:
            raise conflict(f"Replication flow {name} is not running.")
        return run

    def current(self, space: str, name: str) -> tuple[str, list[Replication]]:
        """The flow's state and its objects, whether or not it has ever run."""
        flow = self._estate.deployed_flow(space, name)
        if run := self._latest.get((space, name)):
            return run.state, list(run.replications.values())
        return "NOT_STARTED", [Replication(each) for each in flow.objects]
