"""Basic authentication that does not get the user locked by repeating a wrong password."""

import asyncio
from collections.abc import Awaitable, Callable

import httpx

from dsdesk.connectors import network
from dsdesk.connectors.transport import Answer
from dsdesk.model.errors import CredentialsRejected

Send = Callable[[httpx.Auth], Awaitable[Answer]]


class Basic:
    def __init__(self, user: str, password: Callable[[], Awaitable[str]]) -> None:
        self._user, self._password = user, password
        self._accepted: httpx.Auth | None = None
        # It lasts as long as the session, which a sign-in or a change replaces.
        self._rejection: CredentialsRejected | None = None
        self._trying = asyncio.Lock()

    async def authorised(self, send: Send) -> Answer:
        """Until the password has been accepted, one request at a time carries it."""
        async with self._trying:
            if self._rejection:
                raise self._rejection.with_traceback(None)
            if (login := self._accepted) is None:
                login = httpx.BasicAuth(self._user, await self._password())
                answer = self._checked(await send(login))
                self._accepted = login if answer.status < 400 else None
                return answer
        return self._checked(await send(login))

    def _checked(self, answer: Answer) -> Answer:
        if answer.status == 401:
            self._rejection = CredentialsRejected(
                f"{network.host_of(answer.url)} rejected the user {self._user} or the password.",
                "Check that the user is not locked, and sign in again.",
                answer.details,
            )
            raise self._rejection
        return answer
