"""What is known of a running workflow's tasks. It is rebuilt from their runs, which are the record."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from dsdesk.diagram.workflow.kinds import is_task
from dsdesk.diagram.workflow.walk import Walk
from dsdesk.model.run import Run, RunStatus, State, Task
from dsdesk.model.typed import tidy
from dsdesk.processes.workflow.plan import Plan


class Tasks:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.nodes = {node.id: node for node in plan.diagram.nodes}
        self.labelled = {tidy(node.label).casefold(): node.id for node in plan.diagram.nodes if is_task(node)}
        # By node, each attempt's run by its ID, oldest first.
        self.attempts: dict[str, dict[int, Run]] = defaultdict(dict)
        # The IDs of the runs that have not ended, or that a command may bring back.
        self.live: set[int] = set()
        self.runs: dict[int, Run] = {}
        self.newest = 0
        self.walk = Walk(plan.diagram, {})
        # The tasks within tasks, by run, and the runs for which they must be read again.
        self.inner: dict[int, tuple[Task, ...]] = {}
        self.unread: set[int] = set()
        self.told_to_stop: set[int] = set()

    def latest(self, node_id: str) -> Run | None:
        return next(reversed(self.attempts[node_id].values()), None)

    @property
    def live_runs(self) -> list[Run]:
        return [self.runs[run_id] for run_id in sorted(self.live)]

    @property
    def unsuccessful(self) -> list[Run]:
        found = (self.latest(node_id) for node_id in self.nodes)
        return [run for run in found if run and run.status in (RunStatus.ERROR, RunStatus.KILLED)]

    def take_in(
        self, runs: Iterable[Run], steered: Collection[int], again: Collection[int], *, anew: bool
    ) -> None:
        """A run in `again` counts as if its task had not been started."""
        touched = {}
        for run in runs:
            self.attempts[run.node][run.id] = self.runs[run.id] = touched[run.node] = run
            self.newest = max(self.newest, run.id)
            self.unread.add(run.id)
            if run.status.is_final and run.id not in steered:
                self.live.discard(run.id)
            else:
                self.live.add(run.id)
        states = {node_id: self._state(node_id) for node_id in touched}
        known = self.walk.states
        # A task that has come back to life takes back the links that its end fired.
        if anew or any(known.get(key) not in (State.RUNNING, state) for key, state in states.items()):
            started = filter(None, map(self.latest, self.nodes))
            self.walk = Walk(
                self.plan.diagram,
                {
                    run.node: self._state(run.node)
                    for run in started
                    if run.id not in again or run.id in self.live
                },
            )
            return
        for node_id, state in states.items():
            if state is not known[node_id]:
                self.walk.end(node_id, state)

    def _state(self, node_id: str) -> State:
        run = self.latest(node_id)
        return State.RUNNING if run is None or run.id in self.live else run.state
