"""The rows of a timeline: which tasks show, which one is selected, and the time they cover."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from dsdesk.model.run import Task
from dsdesk.model.timings import Explanation, Span

# Beyond these, some platforms cannot turn a timestamp into a date.
EARLIEST = datetime(1970, 1, 3, tzinfo=UTC).timestamp()
LATEST = datetime(2999, 1, 1, tzinfo=UTC).timestamp()


class Outline:
    def __init__(self) -> None:
        self.tasks: Sequence[Task] = ()
        self.rows: list[Task] = []
        self.told = Explanation()
        self.on_path: set[str] = set()
        # Pairs of rows that follow each other on the deciding path.
        self.links: list[tuple[int, int]] = []
        self.collapsed: set[str] = set()
        self.selected_key: str | None = None
        self.zone: tzinfo = UTC
        self.live = False
        self.now: datetime | None = None
        self._as_of: datetime | None = None
        self._first: datetime | None = None
        self._last: datetime | None = None
        self._has_open_bar = False
        self._row_of: dict[str | None, int] = {}

    def update(
        self,
        tasks: Sequence[Task],
        *,
        live: bool,
        zone: tzinfo,
        as_of: datetime | None,
        told: Explanation | None = None,
    ) -> None:
        self.told = told or Explanation()
        self.on_path = set(self.told.path)
        self.tasks, self.live, self.zone, self._as_of = tasks, live, zone, as_of
        starts = [task.start for task in tasks if task.start]
        self._first = min(starts, default=None)
        self._last = max(starts + [task.end for task in tasks if task.start and task.end], default=None)
        self._has_open_bar = any(
            task.start and not task.end and task.seconds(task.start) is not None for task in tasks
        )
        self._list_rows()

    def reset(self) -> None:
        self.collapsed.clear()
        self.selected_key = None

    @property
    def running_until(self) -> datetime:
        """Where the bar of a task that is still running ends."""
        return (self.now if self.live else None) or self._as_of or self._last or datetime.now(UTC)

    @property
    def span(self) -> Span | None:
        """The time that the bars cover, or None while there is none."""
        first = self._first or (self.running_until if self.told.expected else None)
        if first is None:
            return None
        last = max(self._last or first, self.told.end or first)
        if self.live or self._has_open_bar:
            last = max(last, self.running_until)
        start, end = (min(max(edge.timestamp(), EARLIEST), LATEST) for edge in (first, last))
        return start, end

    def span_of(self, task: Task) -> Span | None:
        if task.start is None:
            return self.told.expected.get(task.key)
        start = task.start.timestamp()
        return start, start + (task.seconds(self.running_until) or 0)

    def row_of(self, key: str | None) -> int | None:
        return self._row_of.get(key)

    @property
    def selected(self) -> Task | None:
        row = self.row_of(self.selected_key)
        return None if row is None else self.rows[row]

    def toggle(self, group: Task) -> None:
        self.collapsed ^= {group.key}
        self._list_rows()

    def _list_rows(self) -> None:
        closed = set(self.collapsed)
        self.rows = []
        for task in self.tasks:
            if task.parent in closed:
                closed.add(task.key)
            else:
                self.rows.append(task)
        self._row_of = {task.key: row for row, task in enumerate(self.rows)}
        path = [self._row_of[key] for key in self.told.path if key in self._row_of]
        # An open chain leaves the path to its tasks.
        opened = {self.rows[row].parent for row in path}
        self.links = list(pairwise(row for row in path if self.rows[row].key not in opened))
