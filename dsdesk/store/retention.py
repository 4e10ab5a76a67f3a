"""Deletes finished runs, or just their logs, when they are older than the operator wants to keep."""

from datetime import datetime

from dsdesk.model.run import Activity
from dsdesk.store import runs
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import RUN_TOPICS, Topic, announce
from dsdesk.store.listing import ACTIVE

_EXPIRED = (
    f"FROM runs WHERE started < ?1 AND ended < ?1 AND NOT {ACTIVE}"
    " AND NOT EXISTS (SELECT 1 FROM commands WHERE run_id = runs.id AND pending)"
)


def count_expired(db: Transaction, before: datetime) -> int:
    return int(db.execute(f"SELECT count(*) {_EXPIRED}", (before.timestamp(),)).fetchone()[0])


def delete_expired(db: Transaction, before: datetime, limit: int) -> int:
    # A workflow's tasks stay as long as it does, since they are its record of what is done.
    rows = db.execute(f"SELECT id {_EXPIRED} AND parent IS NULL LIMIT ?2", (before.timestamp(), limit))
    run_ids = [run_id for (run_id,) in rows]
    if run_ids:
        db.execute("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))", (encode(run_ids),))
        db.executemany(
            "DELETE FROM events WHERE topic = ? AND subject = ?",
            [(topic, run_id) for topic in RUN_TOPICS for run_id in run_ids],
        )
        for topic in (Topic.LISTING, Topic.MESSAGES):
            announce(db, topic)
    return len(run_ids)


def with_expired_logs(db: Transaction, before: datetime, after_id: int, limit: int) -> list[int]:
    rows = db.execute(
        f"SELECT id {_EXPIRED} AND id > ?2 AND EXISTS (SELECT 1 FROM log_sections WHERE run_id = runs.id)"
        " ORDER BY id LIMIT ?3",
        (before.timestamp(), after_id, limit),
    )
    return [run_id for (run_id,) in rows]


def delete_logs(db: Transaction, run_ids: list[int], before: datetime, entry: Activity) -> None:
    """Those of the runs that have been retried meanwhile keep theirs."""
    rows = db.execute(
        f"SELECT id {_EXPIRED} AND id IN (SELECT value FROM json_each(?2))",
        (before.timestamp(), encode(run_ids)),
    )
    for (run_id,) in rows.fetchall():
        db.execute("DELETE FROM log_sections WHERE run_id = ?", (run_id,))
        runs.record(db, run_id, entry)
        announce(db, Topic.LOG, run_id)
