"""What explains a run's time: its tasks' usual durations, what is still to come, and the deciding path."""

import heapq
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from msgspec import Struct, structs

from dsdesk.model.run import State, Task
from dsdesk.model.usual import FEWEST_RUNS, Usual, usual_of
from dsdesk.model.wording import counted

# From and to, in seconds since the epoch.
Span = tuple[float, float]


class Habit(Struct, frozen=True, gc=False):
    """How one task goes in earlier runs. `start` and `end` are median seconds into the run."""

    task: Task
    usual: Usual
    start: float
    end: float


class Habits(Struct, frozen=True):
    runs: int = 0
    usual: dict[str, Usual] = {}
    # By the node of their chain, which is "" at the top, and in the order that they start.
    within: dict[str, list[Habit]] = {}


class Explanation(Struct, frozen=True):
    # The run's tasks, with a row in its place for each one that is still expected.
    tasks: Sequence[Task] = ()
    # By node.
    usual: Mapping[str, Usual] = {}
    # By key, for tasks that have not started.
    expected: Mapping[str, Span] = {}
    end: datetime | None = None
    # A running task is well beyond its usual, so `end` holds only if it ends now.
    is_earliest: bool = False
    # Keys in the order of time, a nested chain before its tasks.
    path: Sequence[str] = ()
    # Why there is no forecast.
    remark: str = ""

    def usual_for(self, task: Task) -> Usual | None:
        """A retried chain holds only the tasks that were left, so nothing is usual for it."""
        return None if task.is_group and task.attempt > 1 else self.usual.get(task.node)


def times_usual(seconds: float | None, usual: Usual | None) -> str:
    """Words only for a duration that is well beyond the usual."""
    if seconds is None or usual is None or seconds <= usual.late_after:
        return ""
    ratio = seconds / max(usual.seconds, 0.1)
    return f"{ratio:,.{1 if ratio < 10 else 0}f}\u00d7 usual"


def too_few(runs: int) -> str:
    return f"No forecast: {counted(runs, 'earlier completed run')}, and it takes {FEWEST_RUNS}."


def habits_of(runs: Sequence[Sequence[Task]]) -> Habits:
    """From the tasks of completed runs, newest first."""
    samples: defaultdict[str, list[tuple[Task, float, float, float]]] = defaultdict(list)
    chain_of: dict[str, str] = {}
    for tasks in runs:
        chain_of |= chains_of(tasks)
        spans = _spans(tasks)
        origin = min((start for start, _end in spans.values()), default=0)
        first = {task.node: spans[task.key][0] for task in reversed(tasks) if task.key in spans}
        for node, task in {task.node: task for task in tasks if task.key in spans}.items():
            start, end = spans[task.key]
            seconds = end - (first[node] if task.is_group else start)
            samples[node].append((task, seconds, first[node] - origin, end - origin))
    within: defaultdict[str, list[Habit]] = defaultdict(list)
    for node, seen in samples.items():
        attempts, durations, starts, ends = zip(*seen, strict=True)
        completed = (seconds for task, seconds, _start, _end in seen if task.state is State.COMPLETED)
        # A task whose errors the chain ignores may never complete.
        if usual := usual_of(completed) or usual_of(durations):
            habit = Habit(attempts[0], usual, statistics.median(starts), statistics.median(ends))
            within[chain_of[node]].append(habit)
    for habits in within.values():
        habits.sort(key=lambda habit: (habit.start, habit.end > habit.start))
    usuals = {habit.task.node: habit.usual for habits in within.values() for habit in habits}
    return Habits(sum(map(bool, runs)), usuals, dict(within))


def chains_of(tasks: Sequence[Task]) -> dict[str, str]:
    """For each node, the node of the chain that holds it."""
    nodes = {task.key: task.node for task in tasks}
    return {task.node: nodes.get(task.parent or "", "") for task in tasks}


def explain(tasks: Sequence[Task], habits: Habits, now: datetime | None) -> Explanation:
    """`now` is None for a run of which nothing more is expected."""
    spans = _spans(tasks)
    known = Explanation(
        tasks, habits.usual, remark="" if habits.runs >= FEWEST_RUNS else too_few(habits.runs)
    )
    if now is None:
        is_over = all(task.state is not State.RUNNING or task.superseded for task in tasks)
        remark = known.remark.replace("forecast", "usual durations")
        return structs.replace(known, path=deciding_path(tasks, spans) if is_over else (), remark=remark)
    if remark := known.remark or _obstacle(tasks, habits):
        return structs.replace(known, remark=remark)
    forecast = _Forecast(tasks, habits, now.timestamp())
    rows = list(forecast.rows(None))
    return structs.replace(
        known,
        tasks=rows,
        expected=forecast.expected,
        end=datetime.fromtimestamp(forecast.end, UTC) if forecast.end > now.timestamp() else None,
        is_earliest=forecast.is_earliest,
        path=deciding_path(rows, spans | forecast.running | forecast.expected),
    )


def deciding_path(tasks: Sequence[Task], spans: Mapping[str, Span]) -> list[str]:
    """Back from the task that ended last, each time to the one that ended last before it began."""
    children: defaultdict[str | None, list[str]] = defaultdict(list)
    for task in tasks:
        if task.key in spans:
            children[task.parent].append(task.key)

    def backwards(parent: str | None) -> Iterator[str]:
        limit = float("inf")
        for key in sorted(children.get(parent, ()), key=lambda key: spans[key][::-1])[::-1]:
            start, end = spans[key]
            if end <= limit:
                limit = start
                if key in children:
                    yield from backwards(key)
                yield key

    return list(backwards(None))[::-1]


def _spans(tasks: Sequence[Task]) -> dict[str, Span]:
    return {
        task.key: (task.start.timestamp(), max(task.start, task.end).timestamp())
        for task in tasks
        if task.start and task.end
    }


def _obstacle(tasks: Sequence[Task], habits: Habits) -> str:
    started = [task for task in tasks if task.start and not task.superseded]
    if not habits.usual or any(task.node not in habits.usual for task in started):
        return "No forecast: the tasks differ from those of earlier runs."
    open_chains = {None, *(task.key for task in started if task.is_group and not task.state.is_final)}
    last_start = {task.parent: task.start for task in sorted(started, key=lambda task: task.start or 0)}
    for task in started:
        has_failed = task.state in (State.FAILED, State.CANCELLED) and task.parent in open_chains
        # A chain that has started a task since then ignores the error.
        if has_failed and task.end and task.end > (last_start[task.parent] or task.end):
            return "No forecast: a task has failed."
    return ""


class _Forecast:
    """SAP does not publish a chain's links, so a task is taken to wait for all that usually end before it."""

    def __init__(self, tasks: Sequence[Task], habits: Habits, now: float) -> None:
        self.expected: dict[str, Span] = {}
        self.running: dict[str, Span] = {}
        self.is_earliest = False
        self._habits = habits
        self._now = now
        self._started = {task.node: task for task in tasks if task.start}
        self._children: defaultdict[str | None, list[Task]] = defaultdict(list)
        self._coming: defaultdict[str | None, list[Task]] = defaultdict(list)
        for task in tasks:
            self._children[task.parent].append(task)
        origin = min((task.start.timestamp() for task in tasks if task.start), default=now)
        self.end = self._play(None, origin, 0)

    def rows(self, parent: str | None) -> Iterator[Task]:
        coming = self._coming.get(parent, [])
        # SAP may list a task before it starts.
        replaced = {task.node for task in coming}
        listed = (task for task in self._children.get(parent, ()) if task.start or task.node not in replaced)
        for task in (*listed, *coming):
            yield task
            if task.is_group:
                yield from self.rows(task.key)

    def _play(self, chain: Task | None, began: float, usually_began: float) -> float:
        """When the last of a chain's tasks ends."""
        habits = self._habits.within.get(chain.node if chain else "", [])
        reached = max((habit.start for habit in habits if habit.task.node in self._started), default=-1)
        under_way: list[tuple[float, float]] = []
        free, usually_free, last = began, usually_began, began
        for habit in habits:
            while under_way and under_way[0][0] <= habit.start:
                usual_end, end = heapq.heappop(under_way)
                free, usually_free = max(free, end), max(usually_free, usual_end)
            if (task := self._started.get(habit.task.node)) and task.start:
                start = task.start.timestamp()
                if task.state.is_final:
                    end = max(start, task.end.timestamp()) if task.end else start
                else:
                    end = self._end_of(task, habit, start)
                    self.running[task.key] = (start, end)
            elif free < self._now and habit.start < reached and habit.end <= reached:
                # Nothing holds it up, and what follows it has begun: the run has passed it by.
                continue
            else:
                task = self._announce(habit.task, chain)
                start = max(self._now, free + max(0, habit.start - usually_free))
                end = self._end_of(task, habit, start)
                self.expected[task.key] = (start, end)
            heapq.heappush(under_way, (habit.end, end))
            last = max(last, end)
        return last

    def _end_of(self, task: Task, habit: Habit, start: float) -> float:
        if task.node in self._habits.within:
            return max(self._now, self._play(task, start, habit.start))
        self.is_earliest |= start + habit.usual.late_after < self._now
        return max(self._now, start + habit.usual.seconds)

    def _announce(self, like: Task, chain: Task | None) -> Task:
        parent = chain.key if chain else None
        task = Task(
            key=f"expected{like.node}",
            name=like.name,
            state=State.WAITING,
            status="",
            node=like.node,
            parent=parent,
            depth=like.depth,
            kind=like.kind,
            is_group=like.is_group,
        )
        self._coming[parent].append(task)
        return task
