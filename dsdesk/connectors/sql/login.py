"""What a thread needs to open a database, fetched on the loop."""

from dataclasses import dataclass, field

from dsdesk.connectors.client import Session
from dsdesk.model.connection import Connection, Reach


@dataclass(frozen=True)
class Login:
    session: Session
    password: str = field(repr=False)

    @property
    def connection(self) -> Connection:
        return self.session.connection

    def note(self, reach: Reach) -> None:
        self.session.reach = reach

    def scrubbed(self, text: str) -> str:
        return text.replace(self.password, "***") if self.password else text


async def login_for(session: Session) -> Login:
    return Login(session, await session.password())
