"""A set of flows that were paused together, to be resumed together."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Hold(StrEnum):
    """What the set has done to a flow."""

    UNTRIED = "untried"
    # The pause was about to be sent, and may have arrived.
    PAUSING = "pausing"
    PAUSED = "paused"
    ALREADY_PAUSED = "already paused"
    NOT_PAUSED = "not paused"
    RESUMED = "resumed"
    LEFT = "left as it is"

    @property
    def is_ours(self) -> bool:
        return self in (Hold.PAUSING, Hold.PAUSED)


class Flow(Struct, frozen=True):
    connection_id: str
    space: str
    name: str


class Member(Struct, frozen=True):
    flow: Flow
    hold: Hold = Hold.UNTRIED
    # The run that was paused. A later run of the same flow is somebody else's.
    log_id: str | None = None
    remark: str = ""


class MaintenanceSet(Struct, frozen=True, kw_only=True):
    name: str
    by: str
    at: datetime
    note: str = ""
    members: tuple[Member, ...] = ()

    @property
    def held(self) -> list[Member]:
        return [member for member in self.members if member.hold.is_ours]
