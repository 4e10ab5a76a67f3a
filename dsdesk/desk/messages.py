"""The inbox: open and past operator messages, and replies to them."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import structs

from dsdesk.desk.parts import Parts, clean_note
from dsdesk.desk.runs import checked_picks
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.message import Choice, Command, Message, MessageStatus, Question
from dsdesk.model.run import Activity, Run
from dsdesk.store import commands, messages, runs, settings
from dsdesk.store.database import Transaction

HISTORY_LENGTH = 2000


class Messages:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database

    async def get(self, message_id: int) -> tuple[Message, Run]:
        return await self._database.read(lambda db: _with_runs(db, [messages.get(db, message_id)])[0])

    async def listed(self, *, history: int = 0) -> list[tuple[Message, Run]]:
        """The open ones, oldest first, and then so many closed ones, newest first."""
        return await self._database.read(
            lambda db: _with_runs(db, messages.open_ones(db) + messages.closed_ones(db, history))
        )

    async def reply(
        self,
        message_id: int,
        key: str,
        picked: Sequence[str] | None = None,
        *,
        seen: Question | None = None,
        note: str = "",
        confirmed: bool = False,
    ) -> Command:
        """The first reply wins. Without `picked`, it applies to everything in `seen`, the message as read."""
        note, actor = clean_note(note), self._parts.actor

        def write(db: Transaction) -> Command:
            message = messages.get(db, message_id)
            _require_open(message)
            choice = reply_named(message.question, key)
            shown = (seen or message.question).items
            names = [item.name for item in shown]
            items: tuple[str, ...] = ()
            if choice.picks != "none" and (shown or picked):
                items = checked_picks(choice, names if picked is None else picked, shown)
            messages.save(
                db,
                structs.replace(
                    message,
                    status=MessageStatus.REPLYING,
                    reply=choice.key,
                    replied_by=actor,
                    note=note,
                    refusal="",
                ),
            )
            command = Command(
                id=0,
                run_id=message.run_id,
                choice=choice,
                items=items,
                passed_over=tuple(name for name in names if name not in items),
                message_id=message_id,
                actor=actor,
                note=note,
                confirmed=confirmed,
            )
            return commands.give(db, command, self._parts.clock.now())

        return await self._database.write(write)

    async def defer(self, message_id: int, *, minutes: int = 0, note: str = "") -> Message:
        note, now = clean_note(note), self._parts.clock.now()

        def write(db: Transaction) -> Message:
            message = messages.get(db, message_id)
            _require_open(message)
            wait = minutes or settings.get(db).remind_minutes
            message = structs.replace(
                message, remind_at=now + timedelta(minutes=wait), note=note or message.note
            )
            messages.save(db, message)
            text = f"Put off message {message_id} for {wait} min"
            runs.record(db, message.run_id, Activity(now, self._parts.actor, text, note))
            return message

        return await self._database.write(write)

    async def remind(self) -> None:
        now = self._parts.clock.now()

        def due(db: Transaction) -> list[Message]:
            waiting = (each for each in messages.open_ones(db) if each.status is MessageStatus.OPEN)
            return [message for message in waiting if message.remind_at and message.remind_at <= now]

        def write(db: Transaction) -> None:
            for message in due(db):
                messages.save(db, structs.replace(message, remind_at=None))
                messages.alert(db, message.run_id, message.question, "Reminder: ", now)

        if await self._database.read(due):
            await self._database.write(write)


def reply_named(question: Question, key: str) -> Choice:
    for choice in question.replies:
        if key.strip().casefold() in (choice.key, choice.label.casefold()):
            return choice
    keys = ", ".join(choice.key for choice in question.replies)
    raise InvalidInput(f"{key[:40]!r} is no reply to this message.", f"Choose one of {keys}.")


def outcome_text(message: Message) -> str:
    """What became of a message, or nothing while it is open."""
    if message.status is MessageStatus.WITHDRAWN:
        return "Withdrawn: it no longer applies"
    labels = {choice.key: choice.label for choice in message.question.replies}
    return f"{message.replied_by} chose {labels.get(message.reply, message.reply)}" if message.reply else ""


def _require_open(message: Message) -> None:
    if message.status is not MessageStatus.OPEN:
        raise Conflict(f"Message {message.id} is no longer open. {outcome_text(message)}.")


def _with_runs(db: Transaction, found: list[Message]) -> list[tuple[Message, Run]]:
    return list(zip(found, runs.get_many(db, [message.run_id for message in found]), strict=True))
