"""Operator messages, and the commands by which an operator steers a run."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from dsdesk.model.run import Item
from dsdesk.model.wording import one_line, sentence, some_of

# Actions that mean the same for every kind of job that has them.
KILL, STOP_WATCHING, RETRY, DOWNLOAD_LOGS = "kill", "stop-watching", "retry", "download-logs"
RETRY_AFRESH = "retry-afresh"


class Choice(Struct, frozen=True, omit_defaults=True):
    """Something an operator may do to a run: a reply to its message, or an action on it."""

    key: str
    label: str
    consequence: str
    destructive: bool = False
    # Whether it acts on items that the operator picks.
    picks: Literal["none", "one", "some"] = "none"
    # It ends the remote run, so it must be confirmed when that run was only inferred to be ours.
    stops_remote: bool = False


class Question(Struct, frozen=True, omit_defaults=True):
    """What a run asks. While it keeps asking with the same key, that is one message."""

    key: str
    title: str
    summary: str
    replies: tuple[Choice, ...]
    items: tuple[Item, ...] = ()
    # The headings of the tick, name, cause and time columns.
    headings: tuple[str, str, str, str] = ("", "Name", "Cause", "Since")

    @property
    def text(self) -> str:
        return "\n".join((f"{self.title}: {self.summary}", *self._causes(len(self.items))))

    @property
    def digest(self) -> str:
        """Short enough for a notification."""
        return "\n".join((sentence(self.summary[:1].upper() + self.summary[1:]), *self._causes(5)[:3]))

    def _causes(self, names_each: int) -> list[str]:
        return [
            f"{one_line(cause, 1000)}: {some_of([item.name for item in items], names_each)}"
            for cause, items in by_cause(self.items).items()
        ]


def by_cause(items: Iterable[Item]) -> dict[str, list[Item]]:
    """Group items by cause, the largest group first.

    Causes that differ only in the item's own name, or in a long number or ID, are one cause.
    """
    alike: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        nameless = re.sub(rf"(?<!\w){re.escape(item.name)}(?!\w)", "…", item.cause)
        alike[re.sub(r"\b(?=[\w-]*\d)[0-9a-fA-F-]{8,}\b", "…", nameless)].append(item)
    return {
        group[0].cause if len({item.cause for item in group}) == 1 else pattern: group
        for pattern, group in sorted(alike.items(), key=lambda entry: -len(entry[1]))
    }


class MessageStatus(StrEnum):
    OPEN = "open"
    REPLYING = "replying"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"

    @property
    def is_closed(self) -> bool:
        return self in (MessageStatus.ANSWERED, MessageStatus.WITHDRAWN)


class Message(Struct, frozen=True, kw_only=True):
    id: int
    run_id: int
    question: Question
    status: MessageStatus
    raised_at: datetime
    closed_at: datetime | None = None
    # Set by "Decide later": the message stays in the inbox, and comes up again then.
    remind_at: datetime | None = None
    reply: str | None = None
    replied_by: str | None = None
    note: str = ""
    # Why the last reply could not be carried out.
    refusal: str = ""
    # The most items that it has listed before a change.
    most_items: int = 0


class CommandStatus(StrEnum):
    PENDING = "pending"
    DONE = "done"
    REFUSED = "refused"


class Command(Struct, frozen=True, kw_only=True):
    """A choice that an operator made, waiting for the process that drives the run."""

    id: int
    run_id: int
    choice: Choice
    items: tuple[str, ...] = ()
    # Items that the operator saw in the message and left out.
    passed_over: tuple[str, ...] = ()
    message_id: int | None = None
    actor: str
    note: str = ""
    # The operator knew that the run was inferred.
    confirmed: bool = False
    status: CommandStatus = CommandStatus.PENDING
    refusal: str = ""
