"""Stored watches, and the runs that belong to each."""

from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from dsdesk.model.run import Item
from dsdesk.model.watch import Watch
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce
from dsdesk.store.listing import ACTIVE

_decode = msgspec.json.Decoder(Watch).decode


class Mark(NamedTuple):
    """As much of a run as a strip of recent runs needs."""

    run_id: int
    log_id: str
    status: str
    started: float
    seconds: float | None
    ended: float | None


class _Objects(msgspec.Struct):
    objects: tuple[Item, ...] = ()


def listed(db: Transaction, clause: str = "1", *values: object) -> list[Watch]:
    rows = db.execute(f"SELECT id, body FROM watches WHERE {clause} ORDER BY space, name", values)
    return [structs.replace(_decode(body), id=key) for key, body in rows]


def count(db: Transaction) -> int:
    return int(db.execute("SELECT count(*) FROM watches").fetchone()[0])


def get(db: Transaction, watch_id: int) -> Watch | None:
    return next(iter(listed(db, "id = ?", watch_id)), None)


def like(db: Transaction, watch: Watch) -> Watch | None:
    return next(iter(listed(db, "(connection_id, kind, space, name) = (?, ?, ?, ?)", *key_of(watch))), None)


def in_space(db: Transaction, watch: Watch) -> list[Watch]:
    """The watches of the jobs in this one's space."""
    return listed(db, "connection_id = ? AND kind != '' AND space = ?", watch.connection_id, watch.space)


def on_connection(db: Transaction, connection_id: str) -> list[Watch]:
    return listed(db, "connection_id = ?", connection_id)


def save(db: Transaction, watch: Watch) -> Watch:
    (key,) = db.execute(
        "INSERT INTO watches VALUES (NULL, ?1, ?2, ?3, ?4, "
        "?5) ON CONFLICT DO UPDATE SET body = ?5 RETURNING id",
        (*key_of(watch), encode(watch)),
    ).fetchone()
    announce(db, Topic.WATCHES)
    if watch.tried_at is None:
        announce(db, Topic.WATCH_DUE)
    return structs.replace(watch, id=key)


def update(db: Transaction, /, watch_id: int, **fields: Any) -> Watch | None:
    """Change some fields of the watch as it is now, unless it has been removed."""
    current = get(db, watch_id)
    return current and save(db, structs.replace(current, **fields))


def remove(db: Transaction, watch: Watch) -> None:
    db.execute("DELETE FROM watches WHERE id = ?", (watch.id,))
    announce(db, Topic.WATCHES)


def marks(db: Transaction, watch: Watch, limit: int) -> list[Mark]:
    """Its latest runs that reached SAP, newest first. Of two that follow one log, the later one counts."""
    rows = db.execute(
        "SELECT id, log_id, status, started, seconds, ended FROM runs INDEXED BY runs_by_name"
        " WHERE name = ?4 AND name = ?4 COLLATE BINARY AND (connection_id, kind, space) = (?1, ?2, ?3)"
        " AND log_id IS NOT NULL ORDER BY started DESC LIMIT ?5",
        (*key_of(watch), limit),
    )
    by_log = {mark.log_id: mark for mark in sorted(map(Mark._make, rows))}
    return sorted(by_log.values(), key=lambda mark: (mark.started, mark.run_id), reverse=True)


def live_jobs(db: Transaction) -> set[tuple[str, str, str, str]]:
    """The jobs that have a run under way here, in the form of `key_of`."""
    rows = db.execute(
        f"SELECT connection_id, kind, space, name FROM runs WHERE {ACTIVE} AND status != 'queued'"
    )
    return set(rows)


def objects_of(db: Transaction, run_id: int) -> tuple[Item, ...]:
    row = db.execute("SELECT body FROM run_details WHERE run_id = ?", (run_id,)).fetchone()
    return msgspec.json.decode(row[0], type=_Objects).objects if row else ()


def key_of(watch: Watch) -> tuple[str, str, str, str]:
    return watch.connection_id, watch.kind, watch.space, watch.name
