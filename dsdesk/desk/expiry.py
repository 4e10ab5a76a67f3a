"""Warns before a sign-in, a consent or an OAuth client runs out."""

from datetime import UTC, date, datetime, time, timedelta

from msgspec import Struct

from dsdesk.connectors.datasphere.diagnosis import EXPIRY_WARNING_DAYS
from dsdesk.connectors.datasphere.refusals import CONSENT_REMEDY
from dsdesk.model.connection import Connection, Standing


class Expiry(Struct, frozen=True):
    what: str
    at: datetime
    text: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.text} {self.remedy}"


def expiries(connection: Connection, standing: Standing, now: datetime) -> list[Expiry]:
    """Those that are near or past."""
    notice = timedelta(days=EXPIRY_WARNING_DAYS)
    ends = []
    if connection.uses_browser and standing.signed_in_at:
        lifetime = timedelta(days=connection.sign_in_days)
        ends.append(
            ("sign-in", standing.signed_in_at + lifetime, min(notice, lifetime / 6), "Sign in again.")
        )
    if connection.uses_browser and standing.consent_until:
        ends.append(("consent", standing.consent_until, notice, CONSENT_REMEDY))
    if connection.client_expires:
        end = datetime.combine(date.fromisoformat(connection.client_expires), time(), UTC)
        remedy = "Extend it in App Integration in SAP Datasphere, and enter the new date in the connection."
        ends.append(("OAuth client", end, notice, remedy))
    return [
        Expiry(
            what,
            at,
            f"The {what} of {connection.label} {'expires' if now < at else 'expired'} on {at:%Y-%m-%d}.",
            remedy,
        )
        for what, at, ahead, remedy in ends
        if now >= at - ahead
    ]
