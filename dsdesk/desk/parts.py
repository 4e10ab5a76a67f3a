"""What the desk's services share."""

import getpass
from collections.abc import Awaitable, Callable
from typing import TypeVar

from dsdesk.connectors.client import Client
from dsdesk.connectors.secrets import Secrets
from dsdesk.engine.clock import Clock
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import plain
from dsdesk.store.database import Database
from dsdesk.store.events import Feed, Topic
from dsdesk.store.profile import Profile

T = TypeVar("T")

MAX_NOTE_LENGTH = 2000


class Parts:
    def __init__(self, profile: Profile, clock: Clock, poll_seconds: float) -> None:
        self.profile = profile
        self.clock = clock
        self.database = Database(profile)
        self.feed = Feed(self.database, poll_seconds)
        self.secrets = Secrets(lambda: profile.lock("secrets"))
        self.client = Client(self.secrets)
        try:
            self.actor = plain(getpass.getuser())
        except (KeyError, OSError):
            self.actor = "An operator"

    async def until(self, look: Callable[[], Awaitable[T | None]], *topics: Topic) -> T:
        """Look now, and again after each change in these topics, until something is found."""
        with self.feed.signalling(*topics) as changed:
            while (found := await look()) is None:
                await changed.wait()
                changed.clear()
            return found


def clean_note(note: str) -> str:
    if len(note) > MAX_NOTE_LENGTH:
        raise InvalidInput(f"The note is longer than {MAX_NOTE_LENGTH:,} characters.", field="note")
    return plain(note).strip()
