"""Deletes finished runs that are older than the operator wants to keep."""

from datetime import datetime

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
