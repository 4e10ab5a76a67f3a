"""Stored runs: one at a time, with their state, detail, log and activity."""

import itertools
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import structs

from dsdesk.model.errors import NotFound
from dsdesk.model.run import Activity, Run, RunDetail, RunStatus
from dsdesk.model.submission import Draft
from dsdesk.store import listing
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce

_decode_run = msgspec.json.Decoder(Run).decode


def insert(db: Transaction, run: Run, state: str = "{}", *, needs_a_driver: bool = True) -> Run:
    cursor = db.execute(
        "INSERT INTO runs (kind, name, space, connection_id, batch, status, started, seconds, "
        "log_id, ended, is_news, parent) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            run.kind,
            run.name,
            run.space,
            run.connection_id,
            run.batch and run.batch.id,
            *_listed_values(run),
            run.parent,
        ),
    )
    run = structs.replace(run, id=cursor.lastrowid)
    db.execute("INSERT INTO run_records VALUES (?, ?, ?, NULL)", (run.id, encode(run), state))
    announce(db, Topic.LISTING, run.id)
    if needs_a_driver:
        want(db, run.id)
    if run.parent:
        want(db, run.parent)
    return run


def add(db: Transaction, draft: Draft, how: str, note: str = "") -> Run:
    """Insert a run that someone has asked for, and record how."""
    run = insert(db, draft.run)
    save_document(db, run.id, draft.document)
    text = f"Attached to log ID {run.log_id}" if run.log_id else how
    record(db, run.id, Activity(run.submitted_at, run.submitted_by, text, note))
    return run


def want(db: Transaction, run_id: int) -> None:
    announce(db, Topic.WORK, run_id)


def read_again(db: Transaction, run_id: int, because: str) -> None:
    """Have an ended run read from the remote system once more, and its end told anew."""
    update(
        db, structs.replace(get(db, run_id), unread=True, is_news=True, reread_for=because), state(db, run_id)
    )
    want(db, run_id)


def update(db: Transaction, run: Run, state: str) -> None:
    db.execute("UPDATE run_records SET body = ?, state = ? WHERE run_id = ?", (encode(run), state, run.id))
    announce(db, Topic.RUN, run.id)
    moved = db.execute(
        "UPDATE runs SET status = ?1, started = ?2, seconds = ?3, log_id = ?4, ended = ?5, is_news = ?6"
        " WHERE id = ?7 AND (status, started, seconds, log_id, ended, is_news) IS NOT (?1, ?2, ?3, "
        "?4, ?5, ?6)",
        (*_listed_values(run), run.id),
    )
    if moved.rowcount:
        announce(db, Topic.LISTING, run.id)
        if run.batch and run.status.is_final:
            for run_id in listing.at_the_front(db, run.batch, RunStatus.QUEUED):
                announce(db, Topic.WORK, run_id)


def _listed_values(run: Run) -> tuple[Any, ...]:
    end = run.ended_at if run.status.is_final else None
    started = (run.started_at or run.submitted_at).timestamp()
    return run.status, started, end and run.seconds(end), run.log_id, end and end.timestamp(), run.is_news


def get_many(db: Transaction, run_ids: Iterable[int]) -> list[Run]:
    """The runs that exist, in the order asked for."""
    rows = db.execute(
        "SELECT run_records.body, label, production, needs_reply, last_message_id, runs.parent, reopened"
        " FROM json_each(?) AS wanted CROSS JOIN runs ON runs.id = wanted.value"
        " JOIN run_records ON run_id = runs.id"
        " JOIN connections ON connections.id = connection_id ORDER BY wanted.key",
        (encode(list(run_ids)),),
    )
    return [
        structs.replace(
            run := _decode_run(body),
            connection=label,
            production=bool(production) or (run.production and bool(run.also_uses)),
            parent=parent,
            retried_at=datetime.fromtimestamp(reopened, UTC) if reopened else None,
            needs_reply=bool(needs_reply),
            last_message_id=last_message_id,
        )
        for body, label, production, needs_reply, last_message_id, parent, reopened in rows
    ]


def get(db: Transaction, run_id: int) -> Run:
    for run in get_many(db, [run_id]):
        return run
    raise NotFound(f"There is no run {run_id}.", "`dsdesk runs` lists them.")


def state(db: Transaction, run_id: int) -> str:
    return str(db.execute("SELECT state FROM run_records WHERE run_id = ?", (run_id,)).fetchone()[0])


def document(db: Transaction, run_id: int) -> str:
    row = db.execute("SELECT body FROM run_documents WHERE run_id = ?", (run_id,)).fetchone()
    return row[0] if row else ""


def save_document(db: Transaction, run_id: int, body: str) -> None:
    if body:
        db.execute("INSERT INTO run_documents VALUES (?, ?)", (run_id, body))


def reopened_at(db: Transaction, run_id: int) -> datetime | None:
    (moment,) = db.execute("SELECT reopened FROM run_records WHERE run_id = ?", (run_id,)).fetchone()
    return datetime.fromtimestamp(moment, UTC) if moment else None


def note_reopening(db: Transaction, run_id: int, moment: datetime) -> None:
    db.execute("UPDATE run_records SET reopened = ? WHERE run_id = ?", (moment.timestamp(), run_id))


def detail(db: Transaction, run_id: int) -> RunDetail:
    row = db.execute("SELECT body FROM run_details WHERE run_id = ?", (run_id,)).fetchone()
    return msgspec.json.decode(row[0], type=RunDetail) if row else RunDetail()


def save_detail(db: Transaction, run_id: int, run_detail: RunDetail) -> None:
    db.execute("INSERT OR REPLACE INTO run_details VALUES (?, ?)", (run_id, encode(run_detail)))
    announce(db, Topic.DETAIL, run_id)


def log_sections(db: Transaction, run_id: int) -> list[tuple[str, bytes]]:
    """A section's name is also its place in the log."""
    return db.execute(
        "SELECT section, content FROM log_sections WHERE run_id = ? ORDER BY section", (run_id,)
    ).fetchall()


def save_log_sections(db: Transaction, run_id: int, sections: Mapping[str, str]) -> None:
    changed = db.executemany(
        "INSERT INTO log_sections VALUES (?1, ?2, ?3)"
        " ON CONFLICT (run_id, section) DO UPDATE SET content = ?3 WHERE content != ?3",
        [(run_id, section, text.encode()) for section, text in sections.items()],
    )
    if changed.rowcount > 0:
        announce(db, Topic.LOG, run_id)


def activity(db: Transaction, run_id: int) -> list[Activity]:
    rows = db.execute("SELECT body FROM activity WHERE run_id = ? ORDER BY id", (run_id,))
    return [msgspec.json.decode(body, type=Activity) for (body,) in rows]


def activity_since(db: Transaction, since: datetime) -> list[tuple[int, Activity]]:
    """Of all runs, oldest first."""
    rows = db.execute("SELECT run_id, body FROM activity ORDER BY id DESC")
    entries = ((run_id, msgspec.json.decode(body, type=Activity)) for run_id, body in rows)
    return list(itertools.takewhile(lambda entry: entry[1].at >= since, entries))[::-1]


def record(db: Transaction, run_id: int, entry: Activity) -> None:
    db.execute("INSERT INTO activity (run_id, body) VALUES (?, ?)", (run_id, encode(entry)))
    announce(db, Topic.ACTIVITY, run_id)
