"""Stored commands: written by any process, and carried out by the one that drives the runs."""

from datetime import datetime

import msgspec
from msgspec import structs

from dsdesk.model.message import Command, CommandStatus, MessageStatus
from dsdesk.model.run import Activity
from dsdesk.model.wording import some_of
from dsdesk.store import messages, runs
from dsdesk.store.database import Transaction, encode
from dsdesk.store.events import Topic, announce

NOT_CARRIED_OUT = "was not carried out"


def give(db: Transaction, command: Command, now: datetime) -> Command:
    command_id = db.execute("INSERT INTO commands VALUES (NULL, ?, 1, '')", (command.run_id,)).lastrowid
    command = structs.replace(command, id=command_id)
    _save(db, command)
    text = command.choice.label
    if command.message_id:
        text = f"Replied to message {command.message_id}: {text}"
    if command.items:
        text += f" ({some_of(command.items, 500)})"
    runs.record(db, command.run_id, Activity(now, command.actor, text, command.note))
    announce(db, Topic.WORK, command.run_id)
    return command


def get(db: Transaction, command_id: int) -> Command:
    (body,) = db.execute("SELECT body FROM commands WHERE id = ?", (command_id,)).fetchone()
    return msgspec.json.decode(body, type=Command)


def pending_for(db: Transaction, run_id: int) -> list[Command]:
    rows = db.execute("SELECT body FROM commands WHERE run_id = ? AND pending ORDER BY id", (run_id,))
    return [msgspec.json.decode(body, type=Command) for (body,) in rows]


def settle(db: Transaction, command: Command, refusal: str, now: datetime) -> None:
    """Record the outcome. A refused reply leaves its message open, with the reason."""
    _save(
        db,
        structs.replace(
            command, status=CommandStatus.REFUSED if refusal else CommandStatus.DONE, refusal=refusal
        ),
    )
    if refusal:
        runs.record(
            db, command.run_id, Activity(now, "", f"{command.choice.label} {NOT_CARRIED_OUT}: {refusal}")
        )
    message = messages.open_for(db, command.run_id)
    if message is None or message.id != command.message_id:
        return
    if refusal:
        message = structs.replace(
            message, status=MessageStatus.OPEN, refusal=refusal, reply=None, replied_by=None, remind_at=None
        )
        # Whoever replied may have left by now, believing that it was done.
        messages.alert(db, command.run_id, message.question, "Reply not carried out: ", now)
    else:
        message = structs.replace(message, status=MessageStatus.ANSWERED, refusal="", closed_at=now)
    messages.save(db, message)


def _save(db: Transaction, command: Command) -> None:
    pending = command.status is CommandStatus.PENDING
    db.execute(
        "UPDATE commands SET pending = ?, body = ? WHERE id = ?", (pending, encode(command), command.id)
    )
    announce(db, Topic.RUN, command.run_id)
