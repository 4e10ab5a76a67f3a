"""What runs in BW keep between their steps."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from dsdesk.engine.local import LocalState
from dsdesk.model.errors import Failure
from dsdesk.processes.remote_job import RemoteState


class Restart(Struct):
    command_id: int
    at: datetime
    # The failed steps as they stood. While they look the same, BW has not taken the restart up.
    failures: str
    # The logs to restart, by ID with their chain, and those for which the call has left.
    logs: dict[str, str]
    sent: list[str] = []


class ChainState(RemoteState):
    # The chain's status at the last poll that read its steps.
    seen: str = ""
    restart: Restart | None = None


class Phase(StrEnum):
    CHECK = "check"
    WAIT = "wait"
    READ = "read"
    # Tell BW green or red.
    REPORT = "report"
    # Follow the chain to its end.
    AFTER = "after"


class HubState(LocalState):
    phase: Phase = Phase.CHECK
    chain: ChainState = field(default_factory=ChainState)
    # Requests up to this one belong to earlier runs.
    after: int = 0
    # So do these, which had been notified before the chain was started.
    notified_before: tuple[int, ...] = ()
    can_list: bool = True
    waiting_since: datetime | None = None
    chain_done_at: datetime | None = None

    request_id: int = 0
    # What BW has said about the request, apart from its packets.
    rows: int | None = None
    packets: int | None = None
    # Red holds back later requests. It is not for an ID that may be another destination's, or one that
    # has been delivered before.
    is_confirmed: bool = False
    was_delivered: bool = False
    # The request is taken, and no reading of it has begun.
    is_unread: bool = False
    # How many readings have ended at an answer that BW botched.
    botched: int = 0

    # How the reading ended: with a summary once the output is durable, or else with a failure.
    summary: str = ""
    failure: Failure | None = None
    has_sent_status: bool = False
