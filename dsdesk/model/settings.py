"""What an operator may set for the whole profile."""

from typing import Literal

from msgspec import Struct

from dsdesk.model.alert import USUAL_ALERTS, AlertKind

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
REMIND_MINUTES = range(1, 1441)
RETENTION_DAYS = range(36_501)


class Settings(Struct, frozen=True, kw_only=True, rename="kebab"):
    theme: Literal["system", "light", "dark"] = "system"
    # An IANA name; empty for this computer's zone.
    time_zone: str = ""
    desktop_alerts: tuple[AlertKind, ...] = USUAL_ALERTS
    remind_minutes: int = 15
    # Finished runs older than this are deleted; 0 keeps them all.
    retention_days: int = 0
