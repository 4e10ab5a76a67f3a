"""Events that a person should hear of, and the channels that carry them."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from dsdesk.model.connection import SecretHome
from dsdesk.model.run import Run


class AlertKind(StrEnum):
    MESSAGE = "message"
    ERROR = "error"
    OVERDUE = "overdue"
    VERDICT = "verdict"
    SCHEDULE = "schedule"
    SIGN_IN = "sign-in"
    COMPLETED = "completed"


ALERT_LABELS = {
    AlertKind.MESSAGE: "A run needs a reply",
    AlertKind.ERROR: "A run ends in error",
    AlertKind.OVERDUE: "A run is overdue",
    AlertKind.VERDICT: "A watched job is late, missed or stale",
    AlertKind.SCHEDULE: "A schedule misses a time or cannot start",
    AlertKind.SIGN_IN: "A sign-in is needed or expires soon",
    AlertKind.COMPLETED: "A run completes",
}
USUAL_ALERTS = tuple(kind for kind in AlertKind if kind is not AlertKind.COMPLETED)


class Alert(Struct, frozen=True, kw_only=True):
    kind: AlertKind
    title: str
    text: str
    at: datetime
    run_id: int | None = None


def alert_about(run: Run, kind: AlertKind, title: str, text: str, now: datetime) -> Alert:
    place = (run.connection + (" (PROD)" if run.production else ""), run.space, f"run {run.id}")
    where = " · ".join(filter(None, map(str.strip, (*place, f"log ID {run.log_id}" if run.log_id else ""))))
    return Alert(kind=kind, title=title, text=f"{text}\n{where}".strip(), at=now, run_id=run.id)


class Channel(Struct, frozen=True, kw_only=True):
    """An e-mail address, chat or webhook. Its address holds a token, so it is kept as a secret."""

    id: str = ""
    name: str = ""
    service: str = ""
    kinds: tuple[AlertKind, ...] = USUAL_ALERTS
    secret_home: SecretHome = SecretHome.KEYRING
    secret_env: str = ""
    allow_unencrypted: bool = False
    # Why the last delivery failed, until one succeeds.
    trouble: str = ""
