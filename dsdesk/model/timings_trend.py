"""A job's durations from run to run, and two runs side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from dsdesk.model.run import RemoteRun, Run, State, Task, usual_in
from dsdesk.model.timings import chains_of, times_usual
from dsdesk.model.usual import FEWEST_RUNS, MOST_RUNS, Usual
from dsdesk.model.wording import counted, duration


def log_order(log_id: str) -> tuple[int, str]:
    return len(log_id), log_id


def before(run: Run, rows: Iterable[RemoteRun]) -> list[RemoteRun]:
    return [row for row in rows if run.log_id is None or log_order(row.log_id) < log_order(run.log_id)]


def completed_before(run: Run, rows: Iterable[RemoteRun]) -> list[RemoteRun]:
    return [row for row in before(run, rows) if row.state is State.COMPLETED]


def as_row(run: Run, now: datetime) -> RemoteRun:
    """A live run is as long as it has become by now."""
    state, end = run.state, run.ended_at if run.status.is_final else now
    return RemoteRun(run.log_id or "", run.status.upper(), run.started_at, state=state, end=end)


class Trend(Struct, frozen=True):
    # Oldest first, with the run that is looked at if it has started.
    rows: list[RemoteRun]
    this: RemoteRun
    # Those before it, newest first.
    completed: list[RemoteRun]

    @property
    def usual(self) -> Usual | None:
        return usual_in(self.completed)

    @property
    def others(self) -> list[RemoteRun]:
        return [row for row in reversed(self.rows) if row is not self.this]

    @property
    def natural_other(self) -> RemoteRun | None:
        """What a run is compared with unless the operator chooses."""
        return next(iter(self.completed or self.others), None)

    @property
    def summary(self) -> str:
        runs, usual = min(len(self.completed), MOST_RUNS), self.usual
        if usual is None:
            return f"No usual duration: {counted(runs, 'earlier completed run')}, and it takes {FEWEST_RUNS}."
        late = times_usual(self.this.seconds, usual)
        return f"Usually {duration(usual.seconds)}, over {runs} runs." + (
            f" This run: {late}." if late else ""
        )


def trend_of(run: Run, ended: Sequence[RemoteRun], now: datetime) -> Trend:
    """`ended` is newest first."""
    this = as_row(run, now)
    rows = [row for row in ended if row.log_id != run.log_id] + ([this] if run.log_id and this.start else [])
    return Trend(sorted(rows, key=lambda row: log_order(row.log_id)), this, completed_before(run, ended))


class Spent(Struct, frozen=True, gc=False):
    """The time of all attempts at a task, and how the last one stands."""

    seconds: float
    state: State
    attempts: int = 1

    @property
    def text(self) -> str:
        state = "" if self.state is State.COMPLETED else self.state.value
        tries = counted(self.attempts, "attempt") if self.attempts > 1 else ""
        return " · ".join(filter(None, (state or tries, duration(self.seconds))))


class Difference(Struct, frozen=True, gc=False):
    name: str
    depth: int
    this: Spent | None
    other: Spent | None

    @property
    def change(self) -> float | None:
        """None also where a task that is still running may yet take longer."""
        if self.this is None or self.other is None:
            return None
        change = self.this.seconds - self.other.seconds
        is_open = (self.this if change < 0 else self.other).state is State.RUNNING
        return None if is_open else change

    @property
    def is_marked(self) -> bool:
        """Both completed or under way, and apart by a fifth and by five seconds."""
        if self.change is None or self.this is None or self.other is None:
            return False
        comparable = {self.this.state, self.other.state} <= {State.COMPLETED, State.RUNNING}
        return comparable and abs(self.change) >= max(5, self.other.seconds / 5)

    @property
    def texts(self) -> tuple[str, str, str]:
        this, other = (side.text if side else duration(None) for side in (self.this, self.other))
        if self.change is None:
            return this, other, ""
        sign = "" if abs(self.change) < 0.05 else "+" if self.change > 0 else "\u2212"
        return this, other, sign + duration(abs(self.change))


def whole(this: RemoteRun, other: RemoteRun) -> Difference:
    sides = [None if row.seconds is None else Spent(row.seconds, row.state) for row in (this, other)]
    return Difference("Whole run", 0, sides[0], sides[1])


def compare(this: Sequence[Task], other: Sequence[Task], now: datetime) -> list[Difference]:
    """A row for each task that either run has, in tree order."""
    tasks = {task.node: task for task in (*this, *other)}
    within: defaultdict[str, list[Task]] = defaultdict(list)
    for node, chain in (chains_of(this) | chains_of(other)).items():
        within[chain].append(tasks[node])
    here, there = _spent(this, now), _spent(other, now)

    def rows(chain: str) -> Iterator[Difference]:
        for task in within.pop(chain, ()):
            yield Difference(task.name, task.depth, here.get(task.node), there.get(task.node))
            yield from rows(task.node)

    return list(rows(""))


def _spent(tasks: Sequence[Task], now: datetime) -> dict[str, Spent]:
    spent: dict[str, Spent] = {}
    for task in tasks:
        if (seconds := task.seconds(now)) is not None:
            earlier = spent.get(task.node, Spent(0, task.state, 0))
            spent[task.node] = Spent(earlier.seconds + seconds, task.state, earlier.attempts + 1)
    return spent
