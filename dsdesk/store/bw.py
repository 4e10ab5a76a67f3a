"""BW's notifications, and which run has taken which Open Hub request."""

from typing import NamedTuple

import msgspec

from dsdesk.model.bw import Notification
from dsdesk.store.database import Transaction, encode

NOTIFICATIONS_KEPT = 10_000

# A connection's ID, and a destination's name.
Place = tuple[str, str]


class Taken(NamedTuple):
    run_id: int
    is_green: bool


def add_notification(db: Transaction, listener_id: str, notification: Notification) -> None:
    """One that arrives again replaces the first."""
    values = (listener_id, notification.destination, str(notification.request_id), encode(notification))
    newest = db.execute("INSERT OR REPLACE INTO bw_notifications VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
    db.execute(
        "DELETE FROM bw_notifications WHERE id <= (SELECT id FROM bw_notifications WHERE id <= ?"
        " ORDER BY id DESC LIMIT 1 OFFSET ?)",
        (newest, NOTIFICATIONS_KEPT),
    )


def notifications(db: Transaction, place: Place) -> list[Notification]:
    """The oldest request first."""
    rows = db.execute("SELECT body FROM bw_notifications WHERE (listener_id, destination) = (?, ?)", place)
    found = (msgspec.json.decode(body, type=Notification) for (body,) in rows)
    return sorted(found, key=lambda each: each.request_id)


def taken(db: Transaction, place: Place) -> dict[int, Taken]:
    rows = db.execute(
        "SELECT request_id, run_id, is_green FROM bw_requests WHERE (connection_id, destination) = (?, ?)",
        place,
    )
    return {int(request_id): Taken(run_id, bool(is_green)) for request_id, run_id, is_green in rows}


def take(db: Transaction, place: Place, request_id: int, run_id: int, *, is_green: bool = False) -> None:
    db.execute(
        "INSERT INTO bw_requests VALUES (?, ?, ?, ?, ?) ON CONFLICT (connection_id, destination, request_id)"
        " DO UPDATE SET run_id = excluded.run_id, is_green = max(is_green, excluded.is_green)",
        (*place, str(request_id), run_id, is_green),
    )


def release(db: Transaction, place: Place, request_id: int) -> None:
    db.execute(
        "DELETE FROM bw_requests WHERE (connection_id, destination, request_id) = (?, ?, ?) AND NOT is_green",
        (*place, str(request_id)),
    )
