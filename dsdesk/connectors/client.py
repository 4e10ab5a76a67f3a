"""The one client that every form, page and run of a process shares."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

from dsdesk.connectors.budget import Budget
from dsdesk.connectors.secrets import Secrets
from dsdesk.model.connection import Connection, Reach
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import NotDelivered, RemoteError, SignInNeeded, Throttled

if TYPE_CHECKING:
    import httpx

    from dsdesk.connectors.transport import Answer

BeforeSend = Callable[[], Awaitable[None]]

_DEFAULT_RETRY_SECONDS = 5
_MAX_RETRY_SECONDS = 900


class Session:
    """A connection's authorised requests, within its budget."""

    def __init__(self, connection: Connection, secrets: Secrets, budget: Budget | None = None) -> None:
        # Listing and reporting need no HTTP library, and start sooner without.
        from dsdesk.connectors.basic import Basic
        from dsdesk.connectors.oauth import OAuth
        from dsdesk.connectors.transport import POOL_SIZE, Transport

        self.connection = connection
        self.transport = Transport(connection, secrets)
        self.oauth = OAuth(connection, secrets, self.transport)
        self._secrets = secrets
        user = kind_of(connection).basic_user
        self._basic = Basic(user(connection), self.password) if user else None
        self.reach = Reach.UNTRIED
        # What a connector has found out about this system, such as which route answers.
        self.learned: dict[str, str] = {}
        self.budget = budget or Budget(connection.requests_per_minute)
        # httpx's own queue for the pool takes time that grows with its square.
        self._slots = asyncio.Semaphore(POOL_SIZE)

    def for_this_loop(self) -> "Session":
        """Another like it, for a thread that runs an event loop of its own."""
        return Session(self.connection, self._secrets)

    async def password(self) -> str:
        """Nothing if the connection has none. Raises SignInNeeded if it has one that this process lacks."""
        try:
            return await self._secrets.required(self.connection)
        except SignInNeeded:
            self.reach = Reach.SIGN_IN
            raise

    async def request(
        self, method: str, url: str, before_send: BeforeSend | None = None, **options: Any
    ) -> "Answer":
        """`before_send` runs once all the waiting is over, to record that the request is about to leave."""
        from dsdesk.connectors import network

        async def send(auth: "httpx.Auth") -> "Answer":
            if before_send:
                await before_send()
            return await self.transport.send(method, url, auth=auth, **options)

        await self.budget.spend()
        try:
            async with self._slots:
                if self._basic:
                    answer = await self._basic.authorised(send)
                else:
                    await self.oauth.access_token()
                    answer = await send(self.oauth)
            if answer.status == 401:
                raise (SignInNeeded if self.connection.uses_browser else NotDelivered)(
                    f"{network.host_of(url)} does not accept the token of {self.connection.label}.",
                    "Check that the tenant address and the OAuth client belong together.",
                    answer.details,
                )
        except RemoteError as error:
            self.reach = Reach.SIGN_IN if isinstance(error, SignInNeeded) else Reach.OFFLINE
            raise
        self.reach = Reach.ONLINE
        if answer.status == 429:
            seconds = retry_after(answer)
            self.budget.pause(seconds)
            cause = f"{network.host_of(url)} is limiting requests, and asks to wait {seconds:.0f} s."
            raise Throttled(
                cause, "If this recurs, lower the connection's requests a minute.", answer.details
            )
        return answer

    async def aclose(self) -> None:
        await self.oauth.close()
        await self.transport.close()


def retry_after(answer: "Answer") -> float:
    text = answer.headers.get("retry-after") or answer.headers.get("x-ratelimit-reset") or ""
    try:
        if answer.date and text.endswith("GMT"):
            seconds = (parsedate_to_datetime(text) - answer.date).total_seconds()
        else:
            seconds = float(text)
    except ValueError:
        return _DEFAULT_RETRY_SECONDS
    return min(max(seconds, 0.1), _MAX_RETRY_SECONDS) if math.isfinite(seconds) else _DEFAULT_RETRY_SECONDS


class Client:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self._sessions: dict[str, Session] = {}
        self._budgets: dict[tuple[str, int], Budget] = {}
        # Requests may still be in flight on these, so they are closed with the client.
        self._replaced: list[Session] = []

    def session(self, connection: Connection) -> Session:
        session = self._sessions.get(connection.id)
        if session is None or session.connection != connection:
            self.reset(connection.id)
            rate = connection.requests_per_minute
            budget = self._budgets.setdefault((connection.id, rate), Budget(rate))
            session = self._sessions[connection.id] = Session(connection, self.secrets, budget)
        return session

    def reach(self, connection_id: str) -> Reach:
        session = self._sessions.get(connection_id)
        return session.reach if session else Reach.UNTRIED

    def reset(self, connection_id: str) -> None:
        """Begin afresh with a connection whose settings or secrets changed."""
        if session := self._sessions.pop(connection_id, None):
            self._replaced.append(session)

    async def close(self) -> None:
        for session in (*self._sessions.values(), *self._replaced):
            await session.aclose()
