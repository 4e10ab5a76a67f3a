"""What a thread needs to open a database, fetched on the loop."""

import time

from dsdesk.connectors.client import Session
from dsdesk.model.connection import Connection, Reach

_REJECTION_SECONDS = 60


class Login:
    def __init__(self, session: Session, password: str) -> None:
        self.session, self.password = session, password

    @property
    def connection(self) -> Connection:
        return self.session.connection

    @property
    def was_just_rejected(self) -> bool:
        """A workflow's tasks would otherwise repeat a wrong password until the user is locked."""
        return time.monotonic() < float(self.session.learned.get(self._rejection, 0))

    def note(self, reach: Reach) -> None:
        self.session.reach = reach
        until = time.monotonic() + _REJECTION_SECONDS if reach is Reach.SIGN_IN else 0
        self.session.learned[self._rejection] = str(until)

    @property
    def _rejection(self) -> str:
        return f"rejected {hash(self.password)}"

    def scrubbed(self, text: str) -> str:
        return text.replace(self.password, "***") if self.password else text


async def login_for(session: Session) -> Login:
    return Login(session, await session.password())
