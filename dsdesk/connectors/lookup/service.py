"""The requests that change one data source."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Self
from urllib.parse import quote

import aiohttp
import httpx
from yarl import URL

from dsdesk.connectors import network
from dsdesk.connectors.client import Session
from dsdesk.connectors.lookup.answers import require_accepted
from dsdesk.connectors.transport import HEADERS, Answer, unanswered
from dsdesk.model import lookup_connection as settings
from dsdesk.model.connection_kind import Setting

_UNSENT = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_MOST_READ = 64 * 1024
# Below what servers allow: a batch on a connection that is just being closed has no known fate.
_KEEP_ALIVE_SECONDS = 1


class Service:
    """Batches go through aiohttp: with dozens in flight, httpx needs many times the processor for each."""

    _pool: aiohttp.ClientSession
    _proxy: httpx.Proxy | None

    def __init__(self, session: Session, data_source: str) -> None:
        self.session, self.data_source = session, data_source
        self._method, self._url = self._route(settings.RECORDS)
        self._target = URL(self._url, encoded=True)

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Self]:
        connection = self.session.connection
        trust, self._proxy = await self.session.transport.way_to(self._url)
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=trust, limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            timeout=aiohttp.ClientTimeout(
                total=connection.connect_timeout + connection.socket_timeout,
                connect=connection.connect_timeout,
                sock_read=connection.socket_timeout,
            ),
            headers=HEADERS | {"Content-Type": "application/json"},
            proxy=_with_login(self._proxy) if self._proxy else None,
        ) as self._pool:
            # It would repeat a PUT whose connection broke.
            self._pool._retry_connection = False
            yield self

    async def clear(self) -> None:
        await self._command(settings.CLEAR, f"the clearing of {self.data_source}")

    async def signal(self, *, every_source: bool) -> None:
        await self._command(settings.SIGNAL_ALL if every_source else settings.SIGNAL, "the signal")

    async def post(self, batch: bytes, what: str) -> None:
        await self._accepted(partial(self._posted, batch), what)

    async def _command(self, route: Setting, what: str) -> None:
        transport = self.session.transport
        await self._accepted(lambda headers: transport.send(*self._route(route), headers=headers), what)

    async def _accepted(self, send: Callable[[dict[str, str]], Awaitable[Answer]], what: str) -> None:
        token = None
        for _ in range(2):
            token = await self.session.oauth.access_token(rejected=token)
            answer = await send({"Authorization": f"Bearer {token}"})
            if answer.status != 401:
                break
        require_accepted(answer, what, token or "")

    def _route(self, route: Setting) -> tuple[str, str]:
        method, path = route.value_in(self.session.connection).split()
        name = quote(self.data_source, safe="")
        return method, self.session.connection.url + path.replace(settings.NAME_PLACE, name)

    async def _posted(self, batch: bytes, headers: dict[str, str]) -> Answer:
        try:
            async with self._pool.request(
                self._method, self._target, data=batch, headers=headers, allow_redirects=False
            ) as response:
                body = bytearray()
                while len(body) < _MOST_READ and (piece := await response.content.readany()):
                    body += piece
                told = httpx.Headers(response.raw_headers)
                return Answer(self._method, self._url, response.status, told, bytes(body))
        except _UNSENT as error:
            alike: httpx.TransportError = httpx.ConnectError(type(error).__name__)
            if isinstance(error, aiohttp.ClientHttpProxyError):
                alike = httpx.ProxyError(str(error.status))
            alike.__cause__ = error
            raise network.explain(alike, self._url, str(self._proxy.url) if self._proxy else None) from None
        except (aiohttp.ClientError, OSError) as error:
            waited = self.session.connection.socket_timeout if isinstance(error, TimeoutError) else None
            raise unanswered(self._method, self._url, error, waited) from None


def _with_login(proxy: httpx.Proxy) -> URL:
    address = URL(str(proxy.url))
    return address.with_user(proxy.auth[0]).with_password(proxy.auth[1]) if proxy.auth else address
