"""Task logs: the record that every run, task and cancellation leaves."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field, replace

from dsdesk.simulator.datasphere.definitions import Task
from dsdesk.simulator.datasphere.refusal import not_found
from dsdesk.simulator.datasphere.timeline import Timeline

_FIRST_LOG_ID = 4_100_001


@dataclass(frozen=True, slots=True)
class Message:
    time: int
    severity: str
    text: str
    details: dict[str, str] | None


@dataclass(slots=True, eq=False)
class Log:
    timeline: Timeline
    id: int
    space: str
    name: str
    kind: tuple[str, str]
    user: str
    parent: str | None
    start: int
    end: int | None = None
    status: str = "RUNNING"
    forced_status: str | None = None
    messages: list[Message] = field(default_factory=list)
    children: list[tuple[int, "Log"]] = field(default_factory=list)
    untriggered: dict[int, Task] = field(default_factory=dict)
    stale_views: list["Log"] = field(default_factory=list)

    @property
    def running(self) -> bool:
        return self.status == "RUNNING"

    @property
    def shown_status(self) -> str:
        return self.forced_status or self.status

    @property
    def task_path(self) -> str:
        return "/".join((*self.kind, self.space, self.name))

    def write(self, text: str, severity: str = "INFO", details: dict[str, str] | None = None) -> None:
        self.messages.append(Message(self.timeline.now, severity, text, details))

    def close(self, status: str) -> None:
        self.status, self.end = status, self.timeline.now
        self.write(f"Task {self.id} ended with status {status}.")

    def fail(self, error: str) -> None:
        self.write(error, "ERROR", {"task": self.task_path, "error": error})
        self.close("FAILED")

    def fail_as_locked(self) -> None:
        self.fail(f"LOCKED: {self.name} is already running.")

    def reopen(self, stale_reads: int, keep_end_time: bool) -> None:
        before = replace(
            self, messages=self.messages[:], children=self.children[:], untriggered=dict(self.untriggered)
        )
        self.stale_views = [before] * stale_reads
        self.status = "RUNNING"
        if not keep_end_time:
            self.end = None

    def read(self) -> "Log":
        """The log as a poll sees it, which just after a retry may be how it was before."""
        return self.stale_views.pop() if self.stale_views else self


class LogBook:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._ids = itertools.count(_FIRST_LOG_ID)
        self._by_id: dict[int, Log] = {}
        self._by_object: defaultdict[tuple[str, str], list[Log]] = defaultdict(list)

    def open(self, space: str, name: str, kind: tuple[str, str], user: str, parent: str | None = None) -> Log:
        log = Log(self._timeline, next(self._ids), space, name, kind, user, parent, self._timeline.now)
        log.write(f"Task {log.id} started.", details={"task": log.task_path})
        self._by_id[log.id] = log
        self._by_object[space, name].append(log)
        return log

    def find(self, log_id: int, space: str | None = None) -> Log:
        log = self._by_id.get(log_id)
        if log is None or space not in (None, log.space):
            raise not_found(f"Task log {log_id} was not found.")
        return log

    def history(self, space: str, name: str) -> list[Log]:
        return self._by_object.get((space, name), [])[::-1]

    def delete(self, log_id: int) -> None:
        log = self.find(log_id)
        del self._by_id[log_id]
        self._by_object[log.space, log.name].remove(log)
