"""Receives RSB_API_OHS_3RDPARTY_NOTIFY as SOAP. A notification is acknowledged only once it is stored."""

import asyncio
import base64
import contextlib
import errno
import hmac
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web

from dsdesk.connectors.bw.envelope import Malformed, Message, written
from dsdesk.connectors.client import Session
from dsdesk.model.bw import Notification, moment_in, technical_name, whole_number
from dsdesk.model.bw_connection import CERTIFICATE, PRIVATE_KEY, RFC_NAMESPACE, USER
from dsdesk.model.connection import Check, CheckResult, Connection, is_loopback
from dsdesk.model.errors import DeskError, InvalidInput

MAX_BODY_BYTES = 2**18
MODULE = "RSB_API_OHS_3RDPARTY_NOTIFY"

_BODY_SECONDS = 10
# Wrong passwords are answered one at a time, after this long.
_REFUSAL_SECONDS = 0.2
# The addresses on which this process listens.
_open: set[str] = set()

Keep = Callable[[Notification], Awaitable[None]]


class PortTaken(DeskError):
    pass


@contextlib.asynccontextmanager
async def listening(listener: Connection, password: str, keep: Keep) -> AsyncIterator[None]:
    wanted = b"basic " + base64.b64encode(f"{USER.value_in(listener)}:{password}".encode())
    refusing = asyncio.Lock()

    async def receive(request: web.BaseRequest) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given[:6].lower() + given[6:].strip(), wanted):
            async with refusing:
                await asyncio.sleep(_REFUSAL_SECONDS)
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="dsdesk"'})
        if request.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        return await _answer(request, keep)

    tls = await asyncio.to_thread(_tls, listener)
    server = web.Server(receive, access_log=None, auto_decompress=False, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, _bound(listener), ssl_context=tls).start()
        _open.add(listener.url)
        try:
            yield
        finally:
            _open.discard(listener.url)
    finally:
        await runner.cleanup()


async def _answer(request: web.BaseRequest, keep: Keep) -> web.Response:
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while len(body) <= MAX_BODY_BYTES and (piece := await request.content.read(2**16)):
                body += piece
    except (TimeoutError, ConnectionError):
        return _reply(408, "The notification did not arrive in whole.")
    if len(body) > MAX_BODY_BYTES:
        return _reply(413, f"A notification can have at most {MAX_BODY_BYTES:,} bytes.")
    try:
        await keep(_notification(Message(bytes(body))))
    except (Malformed, InvalidInput) as problem:
        return _reply(400, str(problem))
    except DeskError:
        return _reply(503, "The notification cannot be stored now. Send it again.")
    return _reply(200, "")


def _notification(call: Message) -> Notification:
    if call.name != MODULE:
        raise Malformed(f"Only {MODULE} is served here.")

    def number(name: str) -> int | None:
        found = whole_number(call.text(name))
        if (found is None and call.text(name)) or (found or 0) >= 2**63:
            raise Malformed(f"{name} must be a whole number.")
        return found

    if not (request_id := number("REQUESTID")):
        raise Malformed("REQUESTID is missing.")
    destination = technical_name(call.text("OHDEST"), "OHDEST")
    at = moment_in(call.text("TIMESTAMP"))
    return Notification(destination, request_id, number("DBRECORDS"), number("NUMB_OF_PACKETS") or None, at)


def _reply(status: int, problem: str) -> web.Response:
    said = {"RETURN": {"TYPE": "E" if problem else "S", "MESSAGE": problem[:220]}}
    body = written(RFC_NAMESPACE, f"{MODULE}.Response", said)
    return web.Response(status=status, body=body, content_type="text/xml", charset="utf-8")


def _tls(listener: Connection) -> ssl.SSLContext | None:
    if not (certificate := CERTIFICATE.value_in(listener)):
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With no password given, OpenSSL would ask for one on the terminal.
        context.load_cert_chain(certificate, PRIVATE_KEY.value_in(listener) or None, password="")
    except OSError as error:
        raise DeskError(
            f"The certificate {certificate} or its key cannot be used.",
            "Both must be readable PEM files that belong together, and the key must not be encrypted.",
            str(error),
        ) from None
    return context


def _bound(listener: Connection) -> socket.socket:
    place = urlsplit(listener.url)
    host = place.hostname or ""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, place.port or 0), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = "Unless that is the dsdesk which drives this profile, choose another port."
            raise PortTaken(f"Another program listens on {place.netloc}.", remedy) from None
        remedy = "Give an address of this computer, and a port above 1023."
        raise DeskError(f"dsdesk cannot listen on {place.netloc}.", remedy, str(error)) from None


async def diagnose(session: Session) -> AsyncIterator[Check]:
    listener = session.connection

    async def password() -> tuple[CheckResult, str]:
        await session.password()
        return CheckResult.PASSED, "It is at hand."

    async def tls() -> tuple[CheckResult, str]:
        if await asyncio.to_thread(_tls, listener):
            return CheckResult.PASSED, "The certificate and its key belong together."
        if is_loopback(urlsplit(listener.url).hostname or ""):
            return CheckResult.SKIPPED, "Only this computer can reach it."
        return CheckResult.WARNING, "Plain HTTP is used, so the password travels unencrypted."

    async def port() -> tuple[CheckResult, str]:
        if listener.url in _open:
            return CheckResult.PASSED, f"dsdesk listens on {listener.url}."
        _bound(listener).close()
        return CheckResult.PASSED, "It is free. dsdesk listens on it while the window or `serve` runs."

    for step in (password, tls, port):
        try:
            yield Check(step.__name__, *await step())
        except DeskError as error:
            result = CheckResult.WARNING if isinstance(error, PortTaken) else CheckResult.FAILED
            yield Check(
                step.__name__, result, error.failure.cause, error.failure.remedy, error.failure.details
            )
