"""Stored operator messages. A run has at most one that is not closed."""

from datetime import datetime

import msgspec
from msgspec import structs

from dsdesk.model.alert import AlertKind, alert_about
from dsdesk.model.errors import NotFound
from dsdesk.model.message import Message, MessageStatus, Question
from dsdesk.model.run import Activity
from dsdesk.store import alerts, runs
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce


def _select(db: Transaction, clause: str, *values: object) -> list[Message]:
    rows = db.execute(f"SELECT body FROM messages WHERE {clause}", values)
    return [msgspec.json.decode(body, type=Message) for (body,) in rows]


def get(db: Transaction, message_id: int) -> Message:
    for message in _select(db, "id = ?", message_id):
        return message
    raise NotFound(f"There is no message {message_id}.", "`dsdesk messages` lists the open ones.")


def open_ones(db: Transaction) -> list[Message]:
    return sorted(_select(db, "NOT closed"), key=lambda message: message.id)


def closed_ones(db: Transaction, limit: int) -> list[Message]:
    return _select(db, "closed ORDER BY id DESC LIMIT ?", limit)


def open_for(db: Transaction, run_id: int) -> Message | None:
    return next(iter(_select(db, "run_id = ? AND NOT closed", run_id)), None)


def save(db: Transaction, message: Message) -> None:
    db.execute(
        "UPDATE messages SET closed = ?, body = ? WHERE id = ?",
        (message.status.is_closed, encode(message), message.id),
    )
    db.execute(
        "UPDATE runs SET needs_reply = ?, last_message_id = ? WHERE id = ?",
        (message.status is MessageStatus.OPEN, message.id, message.run_id),
    )
    announce(db, Topic.MESSAGES)
    for topic in (Topic.RUN, Topic.LISTING):
        announce(db, topic, message.run_id)


def ask(db: Transaction, run_id: int, question: Question | None, now: datetime) -> None:
    """Make the run's open message match what it asks now: raise, update or withdraw it."""
    current = open_for(db, run_id)
    if current and question and current.question.key == question.key:
        if current.question != question:
            most = max(current.most_items, len(current.question.items))
            save(db, structs.replace(current, question=question, most_items=most))
        return
    if current:
        save(db, structs.replace(current, status=MessageStatus.WITHDRAWN, closed_at=now))
        runs.record(db, run_id, Activity(now, "", f"Message {current.id} withdrawn: it no longer applies"))
    if question:
        message_id = db.execute("INSERT INTO messages VALUES (NULL, ?, 0, '')", (run_id,)).lastrowid or 0
        save(
            db,
            Message(
                id=message_id, run_id=run_id, question=question, status=MessageStatus.OPEN, raised_at=now
            ),
        )
        runs.record(db, run_id, Activity(now, "", f"Message {message_id} raised: {question.title}"))
        alert(db, run_id, question, "", now)


def alert(db: Transaction, run_id: int, question: Question, prefix: str, now: datetime) -> None:
    run = runs.get(db, run_id)
    alerts.add(db, alert_about(run, AlertKind.MESSAGE, prefix + question.title, question.digest, now))
