"""Sends one HTTP request for a connection, and says what is known when it fails."""

import asyncio
import ssl
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx
import msgspec

from dsdesk import __version__
from dsdesk.connectors import network
from dsdesk.connectors.secrets import Secret, Secrets
from dsdesk.model.connection import Connection, origin_of
from dsdesk.model.errors import DeskError, SignInNeeded, TooLarge, Uncertain
from dsdesk.model.wording import one_line

T = TypeVar("T")

POOL_SIZE = 20
HEADERS = {"User-Agent": f"dsdesk/{__version__}", "Accept": "application/json"}
MAX_ANSWER_BYTES = 256 * 2**20
# Parsing more than this on the loop would be felt in the window.
_LARGE_ANSWER_BYTES = 2**18
_CORRELATION_HEADERS = ("x-correlationid", "x-vcap-request-id", "x-request-id")


class Answer(msgspec.Struct, frozen=True):
    method: str
    url: str
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("content-type", "")

    @property
    def date(self) -> datetime | None:
        """The server's clock."""
        try:
            moment = parsedate_to_datetime(self.headers.get("date", ""))
        except ValueError:
            return None
        return moment if moment.tzinfo else None

    @property
    def details(self) -> str:
        """What a support ticket needs."""
        lines = [f"{self.method} {self.url}", f"HTTP {self.status}"]
        if correlation := next(filter(None, map(self.headers.get, _CORRELATION_HEADERS)), None):
            lines.append(f"Correlation ID: {one_line(correlation)}")
        return "\n".join(lines)

    def unusable(self, problem: str = "") -> Uncertain:
        if self.status >= 300:
            what = f"HTTP {self.status}"
        else:
            what = "a web page instead of data" if self.is_html else "data that dsdesk cannot read"
        return Uncertain(
            f"{network.host_of(self.url)} answered with {what}.",
            "This usually passes. If it stays, test the connection.",
            f"{self.details}\n{one_line(problem)}".strip(),
        )

    async def parsed(self, shape: type[T]) -> T:
        try:
            if len(self.body) > _LARGE_ANSWER_BYTES:
                return await asyncio.to_thread(msgspec.json.decode, self.body, type=shape, strict=False)
            return msgspec.json.decode(self.body, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.unusable(str(error)) from error

    def fields(self) -> dict[str, Any]:
        """The body as a JSON object, or an empty one: error answers come in any shape."""
        try:
            return msgspec.json.decode(self.body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return {}


class Transport:
    def __init__(self, connection: Connection, secrets: Secrets) -> None:
        self._connection = connection
        self._secrets = secrets
        self._timeout = httpx.Timeout(connection.socket_timeout, connect=connection.connect_timeout)
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()
        self._proxies: dict[str, httpx.Proxy | None] = {}

    @property
    def origins(self) -> list[str]:
        urls = (self._connection.url, self._connection.flow_url, self._connection.token_url)
        return list(dict.fromkeys(origin_of(url) for url in urls if url))

    async def send(self, method: str, url: str, **options: Any) -> Answer:
        """Raises Unreachable if nothing was sent, and Uncertain if it was and no answer came."""
        client = await self._opened()
        proxy = self._proxies[origin_of(url)]
        proxy_url = str(proxy.url) if proxy else None
        challenges: list[list[str]] = []

        # httpx reports a refused tunnel without the headers that say which sign-in the proxy wants.
        async def note_challenge(event: str, info: dict[str, Any]) -> None:
            if event.endswith("receive_response_headers.complete") and info["return_value"][1] == 407:
                challenges.append(httpx.Headers(info["return_value"][3]).get_list("proxy-authenticate"))

        try:
            extensions = {"trace": note_challenge} if proxy else None
            async with client.stream(method, url, extensions=extensions, **options) as response:
                answer = Answer(method, url, response.status_code, response.headers, await _body_of(response))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
            if not challenges:
                raise network.explain(error, url, proxy_url) from error
        except httpx.HTTPError as error:
            waited = self._timeout.read if isinstance(error, httpx.TimeoutException) else None
            raise unanswered(method, url, error, waited) from error
        if challenges:
            raise network.proxy_refusal(proxy_url or "", challenges[0])
        return answer

    async def way_to(self, url: str) -> tuple[ssl.SSLContext, httpx.Proxy | None]:
        """The trust and the proxy, for requests that another library sends."""
        await self._opened()
        return network.trust_for(self._connection), self._proxies[origin_of(url)]

    async def issuer_of(self, origin: str) -> str | None:
        if origin not in self._proxies or not origin.startswith("https:"):
            return None
        return await network.issuer_of(origin, self._proxies[origin], self._timeout)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _opened(self) -> httpx.AsyncClient:
        async with self._opening:
            if self._client is None:
                # Building the first client imports the HTTP stack, which the window would feel.
                self._client = await asyncio.to_thread(self._build, await self._proxy_login())
            return self._client

    async def _proxy_login(self) -> tuple[str, str] | None:
        if not self._connection.proxy_user:
            return None
        try:
            password = await self._secrets.get(self._connection, Secret.PROXY_PASSWORD)
        except DeskError as error:
            raise SignInNeeded(error.failure.cause, error.failure.remedy) from error
        return self._connection.proxy_user, password or ""

    def _build(self, proxy_login: tuple[str, str] | None) -> httpx.AsyncClient:
        trust = network.trust_for(self._connection)
        # One more than the requests in flight, so that a token can be fetched while all of them wait for it.
        limits = httpx.Limits(max_connections=POOL_SIZE + 1, max_keepalive_connections=POOL_SIZE + 1)
        routes = {}
        for origin in self.origins:
            address = network.proxy_for(self._connection, origin)
            proxy = self._proxies[origin] = httpx.Proxy(address, auth=proxy_login) if address else None
            routes[origin] = httpx.AsyncHTTPTransport(
                verify=trust, limits=limits, proxy=proxy, trust_env=False
            )
        return httpx.AsyncClient(
            mounts=routes,
            verify=trust,
            timeout=self._timeout,
            trust_env=False,
            headers=HEADERS,
        )


def unanswered(method: str, url: str, error: Exception, waited: float | None) -> Uncertain:
    problem = f"did not answer within {waited:g} s" if waited else "closed the connection"
    return Uncertain(
        f"{network.host_of(url)} {problem}.",
        "This usually passes. If it stays, test the connection.",
        f"{method} {url}\n{type(error).__name__}",
    )


async def _body_of(response: httpx.Response) -> bytes:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_ANSWER_BYTES:
            raise TooLarge(f"{response.url.host} sent an answer of more than {MAX_ANSWER_BYTES // 2**20} MB.")
    return b"".join(chunks)
