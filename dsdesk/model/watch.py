"""A job, or a whole space, whose runs are followed whoever starts them."""

from datetime import datetime

from msgspec import Struct

from dsdesk.model.deadline import Deadline
from dsdesk.model.errors import Failure

# Four times SAP's default delta interval.
USUAL_STALE_SECONDS = 4 * 3600
MAX_WATCHES = 5000


class Limits(Struct, frozen=True, omit_defaults=True):
    """What the operator expects of a job. A limit of zero is never passed."""

    deadline: Deadline | None = None
    stale_seconds: float = USUAL_STALE_SECONDS
    object_seconds: dict[str, float] = {}


class Acknowledgement(Struct, frozen=True):
    # The key of the finding that was acknowledged; any other finding is news again.
    key: str
    text: str
    by: str
    at: datetime
    note: str = ""


class Watch(Struct, frozen=True, kw_only=True):
    """Without a kind and a name it stands for the space, and makes a watch for each job in it."""

    id: int = 0
    connection_id: str
    kind: str = ""
    space: str
    name: str = ""
    # It is here only because its space is watched.
    by_space: bool = False
    # The operator took it out of its watched space.
    ignored: bool = False
    limits: Limits = Limits()
    acknowledgement: Acknowledgement | None = None
    checked_at: datetime | None = None
    # When SAP was last asked. None makes it due at once.
    tried_at: datetime | None = None
    # Why SAP will not tell about this job, though it can be reached.
    trouble: Failure | None = None
    # Runs up to this log ID have been taken in, and are not taken again once retention has deleted them.
    newest_log_id: int = 0
    # Its recent starts, newest first.
    starts: tuple[datetime, ...] = ()

    @property
    def is_space(self) -> bool:
        return not self.kind

    @property
    def label(self) -> str:
        return f"The space {self.space}" if self.is_space else self.name
