"""Stored schedules and their firings. Like templates, they name what they use by its ID."""

from datetime import datetime

import msgspec
from msgspec import structs

from dsdesk.model.errors import InvalidInput, NotFound
from dsdesk.model.schedule import Firing, Outcome, Schedule
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce
from dsdesk.store.listing import ACTIVE

KEPT_FIRINGS = 1000

# Each firing of schedule ?1 with its run, and with every restart on error that followed from that.
_ATTEMPTS = """
    WITH RECURSIVE attempts (firing, run) AS (
        SELECT id, run_id FROM firings WHERE schedule_id = ?1 AND outcome = 'started'
        UNION ALL
        SELECT firing, json_extract(body, '$.restarted_as') FROM attempts
        CROSS JOIN runs ON runs.id = run AND status = 'error' CROSS JOIN run_records ON run_id = run
    )
"""
_LIVE = f"FROM attempts CROSS JOIN runs ON runs.id = run WHERE {ACTIVE}"


def listed(db: Transaction) -> list[Schedule]:
    return _schedules(db, "ORDER BY folded_name")


def get(db: Transaction, schedule_id: int) -> Schedule:
    for schedule in _schedules(db, "WHERE id = ?", schedule_id):
        return schedule
    raise NotFound("The schedule has been deleted meanwhile.")


def _schedules(db: Transaction, clause: str, *values: object) -> list[Schedule]:
    rows = db.execute(f"SELECT id, body FROM schedules {clause}", values)
    return [structs.replace(msgspec.json.decode(body, type=Schedule), id=key) for key, body in rows]


def check_name_is_free(db: Transaction, schedule: Schedule) -> None:
    if _schedules(db, "WHERE folded_name = ? AND id != ?", schedule.name.casefold(), schedule.id):
        raise InvalidInput(
            f"There is already a schedule named {schedule.name}.", "Choose another name.", field="name"
        )


def save(db: Transaction, schedule: Schedule, topic: Topic = Topic.SCHEDULES) -> Schedule:
    (key,) = db.execute(
        "INSERT INTO schedules VALUES (?1, ?2, ?3)"
        " ON CONFLICT (id) DO UPDATE SET folded_name = ?2, body = ?3 RETURNING id",
        (schedule.id or None, schedule.name.casefold(), encode(schedule)),
    ).fetchone()
    announce(db, topic)
    return structs.replace(schedule, id=key)


def remove(db: Transaction, schedule_id: int) -> None:
    db.execute("DELETE FROM schedules WHERE id = ?", (schedule_id,))
    announce(db, Topic.SCHEDULES)


def history(db: Transaction, schedule_id: int, limit: int = KEPT_FIRINGS) -> list[Firing]:
    """The newest first."""
    return _firings(db, schedule_id, "ORDER BY id DESC LIMIT ?", limit)


def waiting(db: Transaction, schedule_id: int) -> Firing | None:
    return next(iter(_firings(db, schedule_id, "AND outcome = 'waiting'")), None)


def with_waiting(db: Transaction) -> set[int]:
    return {key for (key,) in db.execute("SELECT schedule_id FROM firings WHERE outcome = 'waiting'")}


def has_fired(db: Transaction, schedule_id: int, due: datetime) -> bool:
    return bool(_firings(db, schedule_id, "AND due = ?", due.timestamp()))


def _firings(db: Transaction, schedule_id: int, clause: str, *values: object) -> list[Firing]:
    rows = db.execute(
        f"SELECT id, run_id, body FROM firings WHERE schedule_id = ? {clause}", (schedule_id, *values)
    )
    return [
        structs.replace(msgspec.json.decode(body, type=Firing), id=key, run_id=run_id)
        for key, run_id, body in rows
    ]


def record(db: Transaction, schedule_id: int, firing: Firing) -> Firing:
    """One with an ID replaces that row. A new one for a time that has fired undoes the transaction."""
    due = None if firing.by else firing.due.timestamp()
    (key,) = db.execute(
        "INSERT INTO firings VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
        " ON CONFLICT (id) DO UPDATE SET outcome = ?4, run_id = ?5, body = ?6 RETURNING id",
        (firing.id or None, schedule_id, due, firing.outcome, firing.run_id, encode(firing)),
    ).fetchone()
    if not firing.id:
        _prune(db, schedule_id)
    announce(db, Topic.FIRINGS)
    return structs.replace(firing, id=key)


def _prune(db: Transaction, schedule_id: int) -> None:
    db.execute(
        f"{_ATTEMPTS} DELETE FROM firings WHERE schedule_id = ?1 AND outcome != 'waiting'"
        " AND id <= (SELECT id FROM firings WHERE schedule_id = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)"
        f" AND id NOT IN (SELECT firing {_LIVE})",
        (schedule_id, KEPT_FIRINGS),
    )


def forget_unstarted_after(db: Transaction, schedule_id: int, now: datetime) -> None:
    """They were recorded by a clock that was ahead, and are still to come."""
    db.execute(
        "DELETE FROM firings WHERE schedule_id = ? AND due > ? AND outcome != ?",
        (schedule_id, now.timestamp(), Outcome.STARTED),
    )


def live_runs(db: Transaction, schedule_id: int) -> list[int]:
    return [
        run_id for (run_id,) in db.execute(f"{_ATTEMPTS} SELECT run {_LIVE} ORDER BY run", (schedule_id,))
    ]
