"""Shows an execution's groups, and the operators in them, as a run's tasks and in its log."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from msgspec import structs

from dsdesk.connectors.pipeline.executions import Allocation, Execution, Reported, moment
from dsdesk.engine.context import Context
from dsdesk.model.run import Progress, State, Task, iso_time, task_summary
from dsdesk.model.wording import counted, one_line
from dsdesk.processes.log_text import entry
from dsdesk.processes.pipeline.definition import GraphState

MOST_ROWS = 5000
# It sorts before the groups' sections.
GRAPH_SECTION = "#graph"
_CHANGES_KEPT = 20
_LONGEST_MESSAGE = 20_000


class Report:
    def __init__(self, context: Context, state: GraphState) -> None:
        self._context, self._state = context, state
        self._earlier = {task.key: task for task in context.detail.tasks}

    def show(self, execution: Execution, groups: list[Allocation]) -> None:
        context = self._context
        title = f"{context.run.name} (handle {execution.handle}, named {self._state.name})"
        self._log(GRAPH_SECTION, title, execution, execution.said)
        # A graph that has ended may come without the groups that it had.
        if tasks := tuple(islice(self._tasks(execution, groups), MOST_ROWS)):
            context.update_detail(tasks=tasks)
        context.update(progress=_progress(execution, groups))

    def close(self, end: datetime, *, is_whole: bool) -> None:
        """Leave no row under way. `is_whole` if the graph did all its work."""
        tasks = tuple(_closed(task, end, is_whole=is_whole) for task in self._context.detail.tasks)
        self._context.update_detail(tasks=tasks)
        self._context.output(taskSummary=task_summary(tasks))

    def _tasks(self, execution: Execution, groups: list[Allocation]) -> Iterator[Task]:
        """What is dead comes first, where it is seen without scrolling."""
        instances: dict[str, list[Allocation]] = defaultdict(list)
        for group in groups:
            instances[one_line(group.group_name or "") or "default"].append(group)
        named = (
            (group, f"group {name} {number}", f"{name} ({number} of {len(alike)})" if alike[1:2] else name)
            for name, alike in sorted(instances.items())
            for number, group in enumerate(alike, 1)
        )
        for group, key, label in sorted(named, key=lambda each: _lives(each[0])):
            restarts = f"Restarted {counted(group.restart_count, 'time')}. " if group.restart_count else ""
            row = Task(key, label, group.state, "", key, kind="Group", is_group=True, note=restarts)
            yield self._filled(row, f"Group {label}", group, execution, moment(execution.stopped))
            for each in sorted({each.id: each for each in group.processes or ()}.values(), key=_lives):
                own, operator = f"{key}/{each.id}", one_line(each.id)
                row = Task(own, operator, each.state, "", own, key, 1, one_line(each.component_id or ""))
                yield self._filled(row, f"{label} > {operator}", each, execution, moment(each.published))

    def _filled(
        self, row: Task, title: str, part: Reported, execution: Execution, end: datetime | None
    ) -> Task:
        """The cluster gives no start for a part of a graph, so the graph's own stands in."""
        self._log(row.key, title, part, row.note + part.said)
        earlier = self._earlier.get(row.key)
        start = None if row.state is State.WAITING else moment(execution.started)
        end = end or moment(execution.stopped) or self._context.clock.now()
        if earlier and earlier.state is row.state and earlier.end:
            end = earlier.end
        is_routine = row.state not in (State.FAILED, State.UNKNOWN, State.WAITING)
        return structs.replace(
            row,
            status=one_line(part.status or "", 60),
            start=start,
            end=max(start, end) if start and row.state.is_final else None,
            note=one_line(row.note + ("" if is_routine else part.said), 1000),
        )

    def _log(self, section: str, title: str, part: Reported, said: str) -> None:
        """The cluster tells only the present, so each change is noted when it is seen."""
        status = one_line(part.status or "", 60)
        severity = {State.FAILED: "ERROR", State.UNKNOWN: "WARNING"}.get(part.state, "INFO")
        text = f"{status}: {said[:_LONGEST_MESSAGE]}" if said else status
        line = entry(iso_time(self._context.clock.now()), severity, text)
        lines = self._state.journal.get(section, [])
        if not lines or lines[-1].partition(" ")[2] != line.partition(" ")[2]:
            lines = self._state.journal[section] = [*lines, line][-_CHANGES_KEPT:]
            self._context.write_log(section, f"== {title}: {status}\n{''.join(lines)}\n")


def _lives(part: Reported) -> bool:
    return part.state is not State.FAILED


def _closed(task: Task, end: datetime, *, is_whole: bool) -> Task:
    if not task.state.is_final:
        task = structs.replace(task, end=task.start and max(task.start, end))
        if is_whole:
            return structs.replace(task, state=State.COMPLETED, status="completed")
        return structs.replace(task, state=State.UNKNOWN, status=f"last seen {task.status}")
    # An operator is "stopped" and a group "completed" whether or not its work was done.
    was_cut_short = task.state is State.COMPLETED and not is_whole
    return structs.replace(task, state=State.CANCELLED, status="stopped") if was_cut_short else task


def _progress(execution: Execution, groups: list[Allocation]) -> Progress:
    if execution.word != "running" or not groups:
        return Progress(one_line(execution.status or "", 60))
    running = sum(group.state is State.RUNNING for group in groups)
    return Progress(f"{running} of {counted(len(groups), 'group')} running")
