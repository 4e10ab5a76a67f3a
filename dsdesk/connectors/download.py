"""Streams a file from the web, in a thread. A download that is cut short is an error."""

import contextlib
import socket
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpx

from dsdesk import __version__
from dsdesk.connectors import network
from dsdesk.connectors.control import Control
from dsdesk.model.connection import Connection, is_loopback
from dsdesk.model.errors import DeskError, InvalidInput, NotDelivered
from dsdesk.model.wording import one_line

MAX_REDIRECTS = 10
_PIECE_BYTES = 2**16
_GZIP = 16 + zlib.MAX_WBITS
_HEADERS = {"User-Agent": f"dsdesk/{__version__}", "Accept": "text/csv, */*", "Accept-Encoding": "gzip"}


class Download(NamedTuple):
    chunks: Iterator[bytes]
    charset: str | None


def without_query(url: httpx.URL | str) -> str:
    """For logs and messages, since a query often holds a signature."""
    return str(httpx.URL(url).copy_with(query=None, fragment=None, userinfo=b""))


def checked(address: str, *, allow_http: bool) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        raise InvalidInput("URL is not a web address.", field="url") from None
    if url.scheme != "https" and not (url.scheme == "http" and (allow_http or is_loopback(url.host))):
        cause = f"{without_query(url)} is not HTTPS, so anyone on the way could alter the data."
        raise InvalidInput(cause, "Use https://, or allow plain HTTP for this job.", field="url")
    return url


@contextlib.contextmanager
def downloading(address: str, way: Connection, control: Control) -> Iterator[Download]:
    """`way` has the proxy, the trust, the timeouts, and whether plain HTTP is allowed."""
    url = checked(address, allow_http=way.allow_http)
    cookies = httpx.Cookies()
    for _hop in range(MAX_REDIRECTS + 1):
        control.progress(f"Asking {url.host}")
        with _requesting(url, way, cookies, control) as response:
            if not response.next_request:
                _require_a_file(response)
                control.log(f"Reading {without_query(url)}")
                yield Download(_body(response, way, control), response.charset_encoding)
                return
        onward = response.next_request.url
        if url.scheme == "https" and onward.scheme != "https":
            raise DeskError(f"{url.host} redirects to {without_query(onward)}, which is not HTTPS.")
        url = checked(str(onward), allow_http=way.allow_http)
    raise DeskError(f"{without_query(address)} redirects more than {MAX_REDIRECTS} times.")


@contextlib.contextmanager
def _requesting(
    url: httpx.URL, way: Connection, cookies: httpx.Cookies, control: Control
) -> Iterator[httpx.Response]:
    proxy, streams = network.proxy_for(way, str(url)), []

    def note_stream(event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            streams.append(info["return_value"])

    def hang_up() -> None:
        socket.socket.shutdown(streams[-1].get_extra_info("socket"), socket.SHUT_RDWR)

    client = httpx.Client(
        verify=network.trust_for(way),
        proxy=proxy,
        timeout=httpx.Timeout(way.socket_timeout),
        headers=_HEADERS,
        cookies=cookies.jar,
        trust_env=False,
    )
    with client, control.interrupted_by(hang_up):
        try:
            request = client.build_request("GET", url, extensions={"trace": note_stream})
            response = client.send(request, stream=True)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise network.explain(error, without_query(url), proxy) from None
        except httpx.HTTPError as error:
            raise NotDelivered(f"{url.host} {_problem(error, way)}.") from None
        with contextlib.closing(response):
            yield response


def _problem(error: httpx.HTTPError, way: Connection) -> str:
    is_late = isinstance(error, httpx.TimeoutException)
    return f"was silent for {way.socket_timeout:g} s" if is_late else "closed the connection"


def _require_a_file(response: httpx.Response) -> None:
    where, status = without_query(response.url), response.status_code
    if status != httpx.codes.OK:
        cause = f"{where} answers with HTTP {status} {one_line(response.reason_phrase, 60)}".strip() + "."
        raise (NotDelivered if status in (429, 502, 503, 504) else DeskError)(cause)
    if response.headers.get("content-encoding", "identity").lower() not in ("identity", "gzip"):
        raise DeskError(f"{where} is compressed in a way that was not asked for.")


def _body(response: httpx.Response, way: Connection, control: Control) -> Iterator[bytes]:
    headers, host, last = response.headers, response.url.host, b""
    is_packed = headers.get("content-encoding", "").lower() == "gzip"
    try:
        for chunk in _unpacked(response.iter_raw()) if is_packed else response.iter_raw():
            control.check()
            if not last and chunk.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
                raise DeskError(
                    f"{host} answers with a web page instead of a file.", "It may want a sign-in."
                )
            last = chunk or last
            yield chunk
    except httpx.HTTPError as error:
        got = f"{response.num_bytes_downloaded:,} bytes"
        raise DeskError(f"The download was cut short: {host} {_problem(error, way)} after {got}.") from None
    except zlib.error:
        raise DeskError("The download was cut short or damaged: it cannot be unpacked.") from None
    control.check()
    if not (is_packed or "content-length" in headers or "transfer-encoding" in headers):
        if last and not last.rstrip(b"\0").endswith((b"\n", b"\r")):
            raise DeskError(f"The download seems cut short: {host} names no length, and stops within a line.")
        control.log(
            f"{host} names no length, so a download that stops at a line's end would pass.", "WARNING"
        )


def _unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx would neither notice a missing end nor limit how much one chunk unpacks to."""
    unpacker = zlib.decompressobj(_GZIP)
    for chunk in chunks:
        while chunk:
            unpacker = zlib.decompressobj(_GZIP) if unpacker.eof else unpacker
            yield unpacker.decompress(chunk, _PIECE_BYTES)
            chunk = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
    yield unpacker.flush()
    if not unpacker.eof:
        raise zlib.error
