"""A schedule, and the record of what became of each of its times."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from dsdesk.model.timetable import Timetable

# A time that is noticed later than this has been missed.
GRACE = timedelta(minutes=5)
MAX_SIDE_BY_SIDE = 10
ONLY_WHILE_RUNNING = "Schedules fire only while the dsdesk window or “dsdesk serve” is running."


class OnMissed(StrEnum):
    SKIP = "skip"
    RUN_LAST = "run-last"


class OnOverlap(StrEnum):
    SKIP = "skip"
    WAIT = "wait"
    ALLOW = "allow"


MISSED_LABELS = {
    OnMissed.SKIP: "Wait for the next time",
    OnMissed.RUN_LAST: "Run once, for the last missed time",
}
OVERLAP_LABELS = {
    OnOverlap.SKIP: "Skip the new time",
    OnOverlap.WAIT: "Start when the earlier run ends",
    OnOverlap.ALLOW: f"Run side by side, up to {MAX_SIDE_BY_SIDE}",
}


class Target(Struct, frozen=True):
    kind: Literal["template", "workflow"]
    id: int


class Schedule(Struct, frozen=True, kw_only=True):
    id: int = 0
    name: str
    target: Target
    # They fill or override the target's own. Like a template's, they may hold dates.
    values: dict[str, Any] = {}
    timetable: Timetable
    on_missed: OnMissed = OnMissed.SKIP
    on_overlap: OnOverlap = OnOverlap.SKIP
    paused: bool = False
    # The first time that has not been dealt with, and what the clock showed when that was worked out.
    next_due: datetime | None = None
    counted_at: datetime | None = None


class Outcome(StrEnum):
    STARTED = "started"
    WAITING = "waiting"
    SKIPPED = "skipped"
    MISSED = "missed"
    REFUSED = "refused"


class Firing(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One due time, or several in a row that started nothing for the same reason."""

    id: int = 0
    due: datetime
    last_due: datetime
    times: int = 1
    outcome: Outcome
    # When it was recorded.
    at: datetime
    reason: str = ""
    # The run that it started, or else the one that stood in its way.
    run_id: int | None = None
    # Who asked for it, if it was not the timetable.
    by: str = ""
