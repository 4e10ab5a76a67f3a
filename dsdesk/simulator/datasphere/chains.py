"""The task chain state machine: stages, nesting, retries and cancellation."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dsdesk.simulator.datasphere.definitions import CHAIN_KIND, Chain, Task
from dsdesk.simulator.datasphere.estate import Estate
from dsdesk.simulator.datasphere.logs import Log
from dsdesk.simulator.datasphere.refusal import Refusal, bad_request, conflict
from dsdesk.simulator.datasphere.timeline import milliseconds


@dataclass(slots=True, eq=False)
class Node:
    """A task's progress in one run. It outlives retries, which is how they know where to resume."""

    id: int
    task: Task
    attempts: int = 0
    auto_retries_left: int = 0
    passed: bool = False
    nested: "ChainRun | None" = None


def _fresh_stages(chain: Chain) -> list[list[Node]]:
    return [[Node(*numbered) for numbered in stage] for stage in chain.stages]


class ChainRun:
    def __init__(self, runner: "ChainRunner", log: Log, stages: list[list[Node]]) -> None:
        self.log = log
        self.stages = stages
        self._runner = runner
        self._estate = runner.estate
        self._stage_index = 0
        self._active: dict[Node, Log] = {}
        self._cancelled = False
        self._tell_parent: Callable[[], None] | None = None

    def begin(self, tell_parent: Callable[[], None] | None = None) -> None:
        """Run every task that has not passed yet."""
        self._tell_parent = tell_parent
        self._stage_index = 0
        self._cancelled = False
        waiting = [node for stage in self.stages for node in stage if not node.passed]
        self.log.untriggered = {node.id: node.task for node in waiting}
        self.log.write(f"Loading task chain and prepared {len(waiting)} tasks that are part of this chain.")
        self._start_next_stage()

    def cancel(self) -> None:
        self._cancelled = True
        self.log.write("Cancellation was requested.", "WARNING")
        for node, attempt in list(self._active.items()):
            if node.task.uninterruptible or not attempt.running:
                continue
            if node.nested is not None:
                node.nested.cancel()
            else:
                self._close_as_cancelled(attempt)
                self._attempt_ended(node)

    def _start_next_stage(self) -> None:
        while self._stage_index < len(self.stages):
            waiting = [node for node in self.stages[self._stage_index] if not node.passed]
            for node in waiting:
                node.auto_retries_left = node.task.auto_retries
                self._start_attempt(node)
            if waiting:
                return
            self._stage_index += 1
        self._finish()

    def _start_attempt(self, node: Node) -> None:
        task = node.task
        attempt = self._estate.logs.open(
            task.space or self.log.space, task.name, task.kind, self.log.user, parent=self.log.name
        )
        node.attempts += 1
        self._active[node] = attempt
        self.log.children.append((node.id, attempt))
        self.log.untriggered.pop(node.id, None)
        self.log.write(f"Node {node.id} starts task {attempt.task_path}.")
        if task.chain:
            self._start_nested(node, attempt)
            return
        for line in range(1, task.log_lines + 1):
            attempt.write(f"Partition {line} of {task.log_lines} is queued.")
        complete = partial(self._complete_task, node, attempt)
        self._estate.timeline.after(
            milliseconds(task.seconds), partial(self._runner.pass_gate, task.gate, complete)
        )

    def _start_nested(self, node: Node, attempt: Log) -> None:
        def tell_parent() -> None:
            # Through the timeline, so that a chain that ends at once cannot overtake its siblings' starts.
            self._estate.timeline.after(0, partial(self._attempt_ended, node))

        try:
            chain = self._estate.deployed_chain(attempt.space, attempt.name)
        except Refusal as refusal:
            attempt.fail(refusal.message)
            return tell_parent()
        if self._runner.live_run(chain.space, chain.name):
            attempt.fail_as_locked()
            return tell_parent()
        stages = node.nested.stages if node.nested else _fresh_stages(chain)
        node.nested = self._runner.register(attempt, stages)
        return node.nested.begin(tell_parent)

    def _complete_task(self, node: Node, attempt: Log) -> None:
        if not attempt.running:
            return
        if error := node.task.error_on(node.attempts):
            attempt.fail(error)
        else:
            attempt.close("COMPLETED")
        self._attempt_ended(node)

    def _attempt_ended(self, node: Node) -> None:
        attempt = self._active.pop(node)
        if attempt.status == "COMPLETED":
            node.passed = True
        elif not self._cancelled:
            failure = f"Node {node.id} with task {attempt.task_path} failed"
            if node.auto_retries_left:
                node.auto_retries_left -= 1
                self.log.write(f"{failure} and is retried automatically.", "WARNING")
                self._start_attempt(node)
            elif node.task.ignore_error:
                node.passed = True
                self.log.write(f"{failure}; the error is ignored.", "WARNING")
            else:
                self.log.write(f"{failure}.", "ERROR")
        if self._active:
            return
        if self._cancelled or not all(sibling.passed for sibling in self.stages[self._stage_index]):
            self._finish()
        else:
            self._start_next_stage()

    def _finish(self) -> None:
        if self._cancelled:
            self._close_as_cancelled(self.log)
        else:
            self.log.close("COMPLETED" if self._stage_index == len(self.stages) else "FAILED")
        if self._tell_parent is not None:
            self._tell_parent()

    def _close_as_cancelled(self, log: Log) -> None:
        log.write(f"Task {log.id} was cancelled.", "WARNING")
        log.close(self._estate.quirks.cancelled_status)


class ChainRunner:
    def __init__(self, estate: Estate) -> None:
        self.estate = estate
        self._latest: dict[tuple[str, str], ChainRun] = {}
        self._open_gates: set[str] = set()
        self._held_at_gate: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)

    def live_run(self, space: str, name: str) -> ChainRun | None:
        run = self._latest.get((space, name))
        return run if run and run.log.running else None

    def register(self, log: Log, stages: list[list[Node]]) -> ChainRun:
        run = self._latest[log.space, log.name] = ChainRun(self, log, stages)
        return run

    def start(self, space: str, name: str, user: str, parameters: dict[str, str]) -> tuple[Log, bool]:
        """Return the new log, and whether a run really began."""
        chain = self.estate.deployed_chain(space, name)
        if unknown := sorted(parameters.keys() - chain.parameters):
            raise bad_request(f"Task chain {name} has no input parameter {', '.join(unknown)}.")
        if live := self.live_run(space, name):
            return self.estate.reject_second_run(live.log, user), False
        log = self.estate.logs.open(space, name, CHAIN_KIND, user)
        for parameter in chain.parameters:
            log.write(f"Input parameter {parameter} is '{parameters.get(parameter, '')}'.")
        self.register(log, _fresh_stages(chain)).begin()
        return log, True

    def retry(self, space: str, name: str) -> Log:
        self.estate.deployed_chain(space, name)
        run = self._latest.get((space, name))
        if run is None or run.log.status in ("RUNNING", "COMPLETED"):
            raise conflict(f"{name} can be retried only when its latest run failed or was cancelled.")
        quirks = self.estate.quirks
        log = self.estate.logs.find(run.log.id)
        log.reopen(quirks.stale_reads_after_retry, quirks.end_time_survives_retry)
        log.write("The run is retried from where it failed.")
        run.begin()
        return log

    def cancel(self, space: str, log_id: int, user: str) -> Log:
        """Return the log that the caller is told about, which need not be the run's."""
        log = self.estate.logs.find(log_id, space)
        run = self.live_run(space, log.name)
        if run is None or run.log is not log:
            raise conflict(f"Task log {log_id} is not a running task chain.")
        run.cancel()
        if not self.estate.quirks.cancel_has_own_log:
            return log
        receipt = self.estate.logs.open(space, log.name, (CHAIN_KIND[0], "CANCEL"), user)
        receipt.close("COMPLETED")
        return receipt

    def pass_gate(self, gate: str | None, proceed: Callable[[], None]) -> None:
        if gate is None or gate in self._open_gates:
            proceed()
        else:
            self._held_at_gate[gate].append(proceed)

    def open_gate(self, gate: str) -> None:
        self._open_gates.add(gate)
        for proceed in self._held_at_gate.pop(gate, []):
            proceed()
