"""A run, and what is known about it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

from dsdesk.model.errors import Failure, InvalidInput
from dsdesk.model.usual import Usual, usual_of

MAX_RESTARTS = 100


class RunStatus(StrEnum):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    CANCELLING = "cancelling"
    COMPLETED = "completed"
    ERROR = "error"
    KILLED = "killed"

    @property
    def is_final(self) -> bool:
        return self in (RunStatus.COMPLETED, RunStatus.ERROR, RunStatus.KILLED)


class State(StrEnum):
    """What a remote status means to us. The remote word is always kept beside it."""

    WAITING = "waiting"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    UNKNOWN = "unknown"

    @property
    def is_final(self) -> bool:
        return self in (State.COMPLETED, State.FAILED, State.CANCELLED, State.SKIPPED)


_ENDS = {
    RunStatus.COMPLETED: State.COMPLETED,
    RunStatus.ERROR: State.FAILED,
    RunStatus.KILLED: State.CANCELLED,
}


class Task(Struct, frozen=True, omit_defaults=True):
    """One attempt at one task. A run lists them in tree order: a nested chain, then its tasks."""

    key: str
    name: str
    state: State
    status: str
    # The same for every attempt at a task.
    node: str = ""
    parent: str | None = None
    depth: int = 0
    kind: str = ""
    is_group: bool = False
    attempt: int = 1
    # A later attempt exists, so this one no longer decides anything.
    superseded: bool = False
    start: datetime | None = None
    end: datetime | None = None
    log_id: str | None = None
    note: str = ""
    # For a workflow's task, the run that carries it out.
    run_id: int | None = None

    @property
    def label(self) -> str:
        return self.name if self.attempt == 1 else f"{self.name}, attempt {self.attempt}"

    def seconds(self, now: datetime) -> float | None:
        end = self.end or (now if self.state is State.RUNNING else None)
        return None if self.start is None or end is None else max(0.0, (end - self.start).total_seconds())


def task_summary(tasks: tuple[Task, ...]) -> list[dict[str, Any]]:
    """A row for the last attempt at each task, nested ones included."""
    names = {task.key: task.name for task in tasks}
    return [
        {
            "name": task.name,
            "status": task.status,
            "start": iso_time(task.start),
            "end": iso_time(task.end),
            "logId": task.log_id,
            **({"run": task.run_id} if task.run_id else {}),
            "attempts": task.attempt if task.log_id or task.run_id else 0,
            "parent": names.get(task.parent or ""),
        }
        for task in tasks
        if not task.superseded
    ]


def iso_time(moment: datetime | None) -> str | None:
    """A time as SAP writes it: UTC, with milliseconds."""
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Item(Struct, frozen=True, omit_defaults=True):
    """One of the things a run works on or a message is about, such as a replication object."""

    name: str
    state: State = State.UNKNOWN
    status: str = ""
    cause: str = ""
    since: datetime | None = None
    last_transfer: datetime | None = None


class RemoteRun(Struct, frozen=True, omit_defaults=True):
    """A row of a job's history in the remote system."""

    log_id: str
    status: str
    start: datetime | None
    # Another job started it.
    has_parent: bool = False
    state: State = State.UNKNOWN
    end: datetime | None = None

    @property
    def seconds(self) -> float | None:
        return max(0.0, (self.end - self.start).total_seconds()) if self.start and self.end else None


def usual_in(history: Iterable[RemoteRun]) -> Usual | None:
    completed = (row.seconds for row in history if row.state is State.COMPLETED)
    return usual_of(seconds for seconds in completed if seconds is not None)


class Progress(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    done: int = 0
    total: int = 0


class Tap(Struct, frozen=True, omit_defaults=True):
    """What a wiretap or a terminal shows: the latest of `count` entries, oldest first."""

    entries: tuple[str, ...] = ()
    count: int = 0


class Flow(Struct, frozen=True, omit_defaults=True):
    """What has gone along one link of a graph."""

    # Its source, source port, target and target port.
    link: tuple[str, str, str, str]
    messages: int = 0
    # Of the messages that are tables.
    rows: int = 0
    # Messages that the target has yet to read.
    waiting: int = 0


class RunDetail(Struct, frozen=True, omit_defaults=True):
    """The large part of a run, read only when it is looked at."""

    tasks: tuple[Task, ...] = ()
    objects: tuple[Item, ...] = ()
    outputs: dict[str, Any] = {}
    # The remote answer as it was sent, where we read it only in part.
    raw: str = ""
    # The log section that holds the deepest failure.
    failed_section: str | None = None
    # The newest of a flow, which may never end with a failure that has them.
    correlation_ids: tuple[str, ...] = ()
    # For a run that is drawn on the canvas.
    node_states: dict[str, State] = {}
    # For a graph: a few words on a node's state, the traffic on each link, and the wiretaps by node.
    node_notes: dict[str, str] = {}
    flows: tuple[Flow, ...] = ()
    taps: dict[str, Tap] = {}


class Policy(Struct, frozen=True, omit_defaults=True, rename="camel", forbid_unknown_fields=True):
    """What is done when a run fails or runs late. Zero switches a rule off."""

    restarts: int = 0
    restart_delay_seconds: float = 300
    overdue_seconds: float = 0

    def cleaned(self) -> "Policy":
        if not 0 <= self.restarts <= MAX_RESTARTS:
            raise InvalidInput(f"Restarts must be between 0 and {MAX_RESTARTS}.", field="restarts")
        for field, label in (
            ("restart_delay_seconds", "Restart delay"),
            ("overdue_seconds", "Overdue limit"),
        ):
            if not 0 <= getattr(self, field) <= 30 * 86_400:
                raise InvalidInput(f"{label} must be between 0 and 30 days.", field=field)
        return self


class Batch(Struct, frozen=True):
    """Runs submitted together, of which only the `cap` oldest that have not ended may be under way."""

    id: str
    cap: int


class Run(Struct, frozen=True, kw_only=True):
    id: int
    kind: str
    name: str
    space: str
    connection_id: str
    connection: str
    production: bool
    params: dict[str, Any]
    status: RunStatus
    submitted_at: datetime
    submitted_by: str
    started_at: datetime | None = None
    ended_at: datetime | None = None
    # When the remote system last answered for this run.
    checked_at: datetime | None = None
    log_id: str | None = None
    # The log ID was deduced from the history, because the answer to the start was lost.
    inferred: bool = False
    progress: Progress = Progress()
    usual: Usual | None = None
    # Something about the remote run that the operator should know.
    notice: str = ""
    # Why the remote system cannot be asked right now.
    trouble: Failure | None = None
    needs_sign_in: bool = False
    failure: Failure | None = None
    # Keys of the definition's actions that apply now.
    offers: tuple[str, ...] = ()
    last_message_id: int | None = None
    needs_reply: bool = False
    template: str = ""
    policy: Policy = Policy()
    batch: Batch | None = None
    # It waits for its turn in the batch, or for `not_before`.
    held: bool = False
    not_before: datetime | None = None
    # Which restart on error this run is, and the run that restarts it in turn.
    restart: int = 0
    restarted_as: int | None = None
    overdue: bool = False
    # A watch found it in SAP's history.
    elsewhere: bool = False
    # It ran as a task of another job.
    nested: bool = False
    # It has ended, and so far only the history's row about it is known. Its end may still be news.
    unread: bool = False
    is_news: bool = False
    # The history's row that last made it be read again, which must not do so twice.
    reread_for: str = ""
    # An operator ended it here while it went on in SAP.
    left: bool = False
    # When a retry last brought it back to life.
    retried_at: datetime | None = None
    # By parameter, the ID of each connection or stored thing that it named at submission.
    bound: dict[str, str] = {}
    # The IDs of the further connections that it or its tasks use.
    also_uses: tuple[str, ...] = ()
    # The workflow's run of which this is a task, and the task's node there.
    parent: int | None = None
    node: str = ""

    @property
    def state(self) -> State:
        return _ENDS.get(self.status, State.RUNNING)

    @property
    def connection_ids(self) -> tuple[str, ...]:
        return (self.connection_id, *self.also_uses) if self.connection_id else self.also_uses

    @property
    def remote_id(self) -> str | None:
        if self.log_id is None:
            return None
        return ":".join(
            str(part) for part in (self.id, self.log_id, self.last_message_id) if part is not None
        )

    @property
    def end_key(self) -> str:
        """Names this end, so that it alerts once whoever notices it. A retry has an end of its own."""
        return f"ended {self.id} {self.ended_at}"

    def seconds(self, now: datetime) -> float | None:
        end = self.ended_at if self.status.is_final else now
        if self.started_at is None or end is None:
            return None
        return max(0.0, (end - self.started_at).total_seconds())


class RunLog(Struct, frozen=True):
    """A run's process file, as UTF-8."""

    file_name: str
    content: bytes
    # The byte offset of the section that holds the deepest failure.
    failure_offset: int | None = None
    # Where each task's section begins.
    offsets: dict[str, int] = {}


class Activity(Struct, frozen=True):
    """One line of a run's record: who did what, and when."""

    at: datetime
    actor: str
    text: str
    note: str = ""


class RunQuery(Struct, frozen=True, kw_only=True):
    """Which runs to list, and in what order. Empty fields do not filter."""

    statuses: tuple[RunStatus, ...] = ()
    needs_reply: bool = False
    search: str = ""
    kind: str = ""
    connection_id: str = ""
    space: str = ""
    since: datetime | None = None
    until: datetime | None = None
    sort: str = "started"
    descending: bool = True


class RunCounts(Struct, frozen=True):
    active: int = 0
    needs_reply: int = 0
    failed: int = 0


ACTIVE_STATUSES = tuple(status for status in RunStatus if not status.is_final)
