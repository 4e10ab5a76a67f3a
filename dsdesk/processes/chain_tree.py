"""Reads a chain's log into a tree of tasks, fetching only the logs that are new or still changing."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Coroutine, Iterable
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct, structs

from dsdesk.connectors.datasphere.logs import CHAINS, Log, LogHeader
from dsdesk.model.errors import Refused, Uncertain
from dsdesk.model.run import State, Task
from dsdesk.model.wording import one_line
from dsdesk.processes import log_text
from dsdesk.processes.datasphere_job import Job

T = TypeVar("T")

MAX_DEPTH = 50
ROOT = "0"
# Task logs are fetched a batch at a time, so that the run shows progress while a large chain's arrive.
_BATCH = 20
_RUNNING_LOG_SECONDS = 5
_TRIES = 4
_NEXT_BATCH_SECONDS = 0.05
_NEXT_TRY_SECONDS = 2


class TreeState(Struct):
    # For each task whose log has been read to its end, the end that it had then.
    read: dict[str, str] = {}
    failed_reads: dict[str, int] = {}
    # Only of tasks that are not in their chain's space.
    spaces: dict[str, str] = {}
    running_logs_at: datetime | None = None


class _Child(Struct):
    """A task, and what is needed to fetch its log."""

    task: Task
    space: str
    title: str

    @property
    def mark(self) -> str:
        return f"{self.task.status} {self.task.end}"


class TreeReader:
    """One poll. `level` is the Download Task Logs parameter."""

    def __init__(self, job: Job, state: TreeState, level: str) -> None:
        self._job = job
        self._context = job.context
        self._state = state
        self._level = level
        self._earlier = {task.key: task for task in job.context.detail.tasks}
        self._earlier_children: defaultdict[str | None, list[Task]] = defaultdict(list)
        for task in self._earlier.values():
            self._earlier_children[task.parent].append(task)
        self._leaves: list[_Child] = []
        self._read: dict[str, str] = {}
        self._notes: dict[str, str] = {}
        self._pause = 0.0

    async def read(self, log: Log) -> float:
        """Put the tasks and logs on the run. If logs remain, returns the seconds to wait before more."""
        target = self._job.target
        if self._level != "N":
            self._context.write_log(ROOT, log_text.section(target.name, log, self._context.run.log_id))
        root = _Child(Task(ROOT, target.name, log.state, "", depth=-1), target.space, target.name)
        tasks = await self._branch(self._children(root, log))
        await self._fetch_leaves()
        tasks = [structs.replace(t, note=self._notes[t.key]) if t.key in self._notes else t for t in tasks]
        self._context.update_detail(tasks=with_attempts(tasks))
        self._state.read |= self._read
        return self._pause

    async def _branch(self, children: list[_Child]) -> list[Task]:
        nested = [child for child in children if child.task.is_group and child.task.log_id]
        subtrees = await _all(self._subtree(child) for child in nested)
        below = {child.task.key: subtree for child, subtree in zip(nested, subtrees, strict=True)}
        self._leaves += [child for child in children if not child.task.is_group and child.task.log_id]
        return [task for child in children for task in (child.task, *below.get(child.task.key, ()))]

    def _children(self, parent: _Child, log: Log) -> list[_Child]:
        return [self._child(parent, log, header, n) for n, header in enumerate(in_order(log.children or []))]

    def _child(self, parent: _Child, log: Log, header: LogHeader, position: int) -> _Child:
        task = task_of(parent.task, header, position)
        if earlier := self._earlier.get(task.key):
            task = structs.replace(task, note=earlier.note)
        space = header.space_id or (task.is_group and log.space_of(task.name)) or parent.space
        if space != parent.space:
            self._state.spaces[task.key] = space
        return self._below(parent, task)

    def _below(self, parent: _Child, task: Task) -> _Child:
        return _Child(task, self._state.spaces.get(task.key, parent.space), f"{parent.title} > {task.name}")

    async def _subtree(self, child: _Child) -> list[Task]:
        key = child.task.key
        if child.task.depth >= MAX_DEPTH:
            self._notes[key] = f"Chains nested more than {MAX_DEPTH} deep are not opened."
        elif self._is_unread(child) and (log := await self._fetch(child, keep=self._level != "N")):
            return await self._branch(self._children(child, log))
        # The chain's own log has not changed, but those of its tasks may still be unread.
        return await self._branch([self._below(child, task) for task in self._earlier_children[key]])

    async def _fetch_leaves(self) -> None:
        clock, everything = self._context.clock, self._level == "A"
        last = self._state.running_logs_at
        running_due = last is None or clock.since(last) >= _RUNNING_LOG_SECONDS
        # A failed task's log is read at every level, since it holds the cause.
        wanted = [
            leaf
            for leaf in self._leaves
            if self._is_unread(leaf)
            and (
                leaf.task.state is State.FAILED or (everything and (leaf.task.state.is_final or running_due))
            )
        ]
        wanted.sort(key=lambda leaf: (leaf.task.state is not State.FAILED, not leaf.task.state.is_final))
        if any(leaf.task.state.is_final for leaf in wanted[_BATCH:]):
            self._pause = max(self._pause, _NEXT_BATCH_SECONDS)
        if any(not leaf.task.state.is_final for leaf in wanted[:_BATCH]):
            self._state.running_logs_at = clock.now()
        await _all(self._fetch(leaf, keep=self._level in ("F", "A")) for leaf in wanted[:_BATCH])

    def _is_unread(self, child: _Child) -> bool:
        return self._state.read.get(child.task.key) != child.mark

    async def _fetch(self, child: _Child, *, keep: bool) -> Log | None:
        task, log = child.task, None
        try:
            log = await self._job.api.log(child.space, task.log_id or "", extended=keep)
        except (Refused, Uncertain) as error:
            if isinstance(error, Uncertain) and self._will_try_again(task):
                return None
            note = f"Its log cannot be read. {error.failure.cause}"
            text = f"{log_text.heading(child.title, task.log_id, task.status)}    {note}\n\n"
        else:
            note = one_line(log.errors[-1], 1000) if log.errors and task.state is State.FAILED else ""
            text = log_text.section(child.title, log, task.log_id) if keep else ""
        self._notes[task.key] = note
        if keep:
            self._context.write_log(task.key, text)
        # A chain may list a task as ended a moment before that task's own log says so.
        lags = log is not None and log.state is State.RUNNING
        if task.state.is_final and not (lags and self._will_try_again(task)):
            self._read[task.key] = child.mark
        return log

    def _will_try_again(self, task: Task) -> bool:
        """Only a few times once the task has ended: one log must not keep the whole run from ending."""
        if not task.state.is_final:
            return True
        tries = self._state.failed_reads[task.key] = self._state.failed_reads.get(task.key, 0) + 1
        if tries < _TRIES:
            self._pause = _NEXT_TRY_SECONDS
        return tries < _TRIES


async def _all(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like gather, but a failure leaves nothing running behind it."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


def task_of(above: Task, header: LogHeader, position: int) -> Task:
    name = one_line(header.object_id or f"Node {header.node_id}")
    key = f"{above.key}/{header.log_id:012}" if header.log_id else f"{above.key}/node {position}"
    is_group = header.application_id == CHAINS
    return Task(
        key=key,
        name=name,
        state=header.state,
        status=one_line(header.status or "", 60),
        node=key if header.node_id is None else f"{above.node}/{header.node_id}:{name}",
        parent=None if above.key == ROOT else above.key,
        depth=above.depth + 1,
        kind=one_line(header.application_id or "", 60).replace("_", " ").capitalize().removesuffix("s"),
        is_group=is_group,
        start=header.start,
        end=header.end,
        log_id=str(header.log_id) if header.log_id else None,
    )


def in_order(children: list[LogHeader]) -> list[LogHeader]:
    """In the order that they started, a task's attempts together, and tasks that never ran last."""
    started = sorted({child.log_id: child for child in children if child.log_id}.items())
    first: dict[object, int] = {}
    for log_id, child in started:
        first.setdefault(log_id if child.node_id is None else child.node_id, log_id)
    started.sort(key=lambda entry: first.get(entry[1].node_id, entry[0]))
    return [child for _, child in started] + [c for c in children if not c.log_id and c.node_id not in first]


def with_attempts(tasks: list[Task]) -> tuple[Task, ...]:
    """Number the attempts across the whole tree, since a retry resumes inside nested chains."""
    last = {task.node: task.key for task in tasks}
    attempts: Counter[str] = Counter()
    numbered = []
    for task in tasks:
        attempts[task.node] += task.log_id is not None
        attempt, superseded = max(1, attempts[task.node]), last[task.node] != task.key
        if (attempt, superseded) != (task.attempt, task.superseded):
            task = structs.replace(task, attempt=attempt, superseded=superseded)
        numbered.append(task)
    return tuple(numbered)


def decisive_failures(tasks: tuple[Task, ...]) -> list[Task]:
    """The failed tasks that still count, the deepest and latest first."""
    moot: set[str] = set()
    for task in tasks:
        # A nested chain that completed has ignored its errors.
        if task.parent in moot or task.superseded or task.state is State.COMPLETED:
            moot.add(task.key)
    failed = [task for task in tasks if task.state is State.FAILED and task.key not in moot]
    parents = {task.parent for task in failed}
    leaves = [task for task in failed if task.key not in parents]
    return sorted(
        leaves, key=lambda task: (task.depth, task.end.timestamp() if task.end else 0), reverse=True
    )
