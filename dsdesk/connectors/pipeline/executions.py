"""An execution of a graph as the pipeline engine describes it. Go writes null for what is empty."""

import re
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

from dsdesk.model.run import State

_LATEST_SECONDS = 4_102_444_800
_STATES = {
    "pending": State.WAITING,
    "initializing": State.WAITING,
    "running": State.RUNNING,
    "stopping": State.RUNNING,
    "paused": State.PAUSED,
    "completed": State.COMPLETED,
    "dead": State.FAILED,
}


def moment(seconds: object) -> datetime | None:
    """Zero means not yet."""
    if isinstance(seconds, int | float) and 0 < seconds < _LATEST_SECONDS:
        return datetime.fromtimestamp(seconds, UTC)
    return None


class Reported(Struct, kw_only=True, rename="camel"):
    status: str | None = None
    message: Any = None

    @property
    def word(self) -> str:
        return (self.status or "").lower()

    @property
    def state(self) -> State:
        return _STATES.get(self.word, State.UNKNOWN)

    @property
    def said(self) -> str:
        if self.message is None or isinstance(self.message, str):
            return self.message or ""
        return msgspec.json.encode(self.message).decode()


class Operator(Reported):
    id: str
    component_id: str | None = None
    # When it last told its status.
    published: Any = None

    @property
    def state(self) -> State:
        return State.COMPLETED if self.word == "stopped" else super().state


class Allocation(Reported):
    """One instance of a group."""

    group_name: str | None = None
    restart_count: int | None = None
    processes: list[Operator] | None = None


class Execution(Reported):
    handle: str
    src: str | None = None
    name: str | None = None
    termination_requested: bool | None = None
    started: Any = None
    stopped: Any = None
    # Its shape is only assumed, so it is read apart from the status.
    allocations: Any = None

    def __post_init__(self) -> None:
        # It becomes part of an address.
        if not re.fullmatch(r"[\w-]{1,100}", self.handle, re.ASCII):
            raise ValueError("The handle is malformed")

    def groups(self) -> list[Allocation] | None:
        """None if they cannot be read."""
        try:
            return msgspec.convert(self.allocations or [], list[Allocation], strict=False)
        except msgspec.ValidationError:
            return None
