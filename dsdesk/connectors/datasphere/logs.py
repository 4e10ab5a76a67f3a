"""SAP's task logs, and what their statuses mean."""

import re
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from dsdesk.model.run import State

CHAINS = "TASK_CHAINS"
FLOWS = "REPLICATION_FLOWS"

_STATES = {
    "RUNNING": State.RUNNING,
    "COMPLETED": State.COMPLETED,
    "FAILED": State.FAILED,
    "CANCELED": State.CANCELLED,
    "CANCELLED": State.CANCELLED,
    "NOT_TRIGGERED": State.SKIPPED,
}


def moment(text: object) -> datetime | None:
    """A time as SAP writes it. One without a zone is taken as UTC."""
    try:
        parsed = datetime.fromisoformat(text) if isinstance(text, str) else None
    except ValueError:
        return None
    # Placeholders such as year 1 or 9999 mean "never".
    if parsed is None or not 1990 < parsed.year < 2900:
        return None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


class LogMessage(Struct, rename="camel", gc=False):
    severity: str | None = None
    text: str | None = None
    timestamp: str | None = None
    details: Any = None

    @property
    def is_error(self) -> bool:
        return (self.severity or "").upper() in ("ERROR", "FATAL")


class LogHeader(Struct, rename="camel"):
    """A row of an object's history, or a child of a chain. SAP may leave out any field."""

    log_id: int | None = None
    node_id: int | str | None = None
    status: str | None = None
    sub_status: str | None = None
    start_time: str | None = None
    end_time: str | None = None
    object_id: str | None = None
    space_id: str | None = None
    application_id: str | None = None
    activity: str | None = None
    parent: Any = None

    @property
    def state(self) -> State:
        return _STATES.get((self.status or "").strip().upper().replace(" ", "_"), State.UNKNOWN)

    @property
    def start(self) -> datetime | None:
        return moment(self.start_time)

    @property
    def end(self) -> datetime | None:
        # A running log may carry the end of an earlier attempt.
        return None if self.state is State.RUNNING else moment(self.end_time)

    def is_run_of(self, application: str) -> bool:
        """Cancelling, stopping and the like have logs of their own under the same object."""
        controls = re.search("CANCEL|STOP|PAUSE|RESUME|RESTART|DEPLOY|REMOVE", self.activity or "")
        return self.log_id is not None and self.application_id in (None, application) and not controls


class Log(LogHeader):
    children: list[LogHeader] | None = None
    messages: list[LogMessage] | None = None

    @property
    def errors(self) -> list[str]:
        return [message.text for message in self.messages or () if message.is_error and message.text]

    @property
    def correlation_ids(self) -> list[str]:
        """`details` is JSON inside a string, or plain text."""
        details = " ".join(str(message.details) for message in self.messages or () if message.details)
        return re.findall(r"correlationId\W+([\w-]{1,80})", details)

    def search(self, pattern: str) -> re.Match[str] | None:
        matches = (re.search(pattern, message.text or "") for message in self.messages or ())
        return next(filter(None, matches), None)

    @property
    def planned_tasks(self) -> int:
        """How many tasks a chain has, which its children show only as they start."""
        found = self.search(r"prepared (\d{1,6}) tasks?")
        return int(found[1]) if found else 0

    def space_of(self, chain: str) -> str | None:
        """The space of a nested chain, which a shared one has only in the parent's messages."""
        found = self.search(rf"{CHAINS}/RUN_CHAIN/(\w+)/{re.escape(chain)}\b")
        return found[1] if found else None
