"""Streams the rows of an Open Hub request, packet by packet. It changes nothing in BW."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from concurrent import futures
from typing import NamedTuple

from dsdesk.connectors.budget import Urgency, urgency
from dsdesk.connectors.bw.abap import Layout
from dsdesk.connectors.bw.envelope import Malformed
from dsdesk.connectors.bw.hub import FIELDS, OpenHub
from dsdesk.connectors.bw.packets import Decoder, Packet
from dsdesk.connectors.bw.soap import Bw, ServiceOff
from dsdesk.connectors.client import Session
from dsdesk.connectors.control import Control
from dsdesk.model.bw import DEFAULT_CODE_PAGE
from dsdesk.model.errors import DeskError, NotDelivered, Refused, RemoteError, SignInNeeded, Uncertain
from dsdesk.model.wording import counted

MAX_PACKETS = 1_000_000
# How long a packet is asked for again, so that a short outage does not waste the packets before it.
_PATIENCE_SECONDS = 120


class Wanted(NamedTuple):
    destination: str
    request_id: int
    code_page: str = DEFAULT_CODE_PAGE
    with_technical_key: bool = False
    # What BW's notification or its table of requests says, where that is known.
    rows: int | None = None
    packets: int | None = None


async def read_request(
    session: Session, wanted: Wanted, on_trouble: Callable[[RemoteError], object] = lambda _error: None
) -> AsyncGenerator[Packet]:
    """Yields at least one packet, and each has the columns. The rows are complete only if it ends normally.

    NotDelivered means that reading again later may work. Any other DeskError is a failure.
    """
    bw, decoder = Bw(session), Decoder(wanted.code_page)
    rows, packets = 0, wanted.packets
    for number in itertools.count(1):
        packet = await _patiently(bw, decoder, wanted, number, on_trouble)
        packets = packet.packets if packets is None else packets
        if (packet.packets != packets and wanted.rows != 0) or packets > MAX_PACKETS:
            raise DeskError(
                f"Request {wanted.request_id} had {counted(packets, 'packet')}, and now {packet.packets:,}.",
                "It is still loading, or a later request has overwritten it.",
            )
        rows += packet.rows
        if number >= packets:
            _check_count(wanted, rows)
            yield packet if packet.columns else await _with_columns(bw, wanted, packet)
            return
        if packet.columns:
            yield packet


def _check_count(wanted: Wanted, rows: int) -> None:
    if wanted.rows is None and not rows:
        raise DeskError(
            f"BW sent no rows for request {wanted.request_id}, and nothing says that it has none.",
            "Check the request ID, and that no later request has overwritten it.",
        )
    if wanted.rows not in (None, rows):
        raise DeskError(
            f"BW extracted {counted(wanted.rows or 0, 'row')} in request {wanted.request_id}, "
            f"and sent {rows:,}.",
            "Look at the request in BW's monitor.",
        )


async def _patiently(
    bw: Bw, decoder: Decoder, wanted: Wanted, number: int, on_trouble: Callable[[RemoteError], object]
) -> Packet:
    parameters: dict[str, object] = {
        "OHDEST": wanted.destination,
        "REQUESTID": wanted.request_id,
        "PACKETID": number,
        "SKIP_TECKEY": "" if wanted.with_technical_key else "X",
        **({"ENCODING": wanted.code_page} if decoder.module.endswith("RAW") else {}),
        "DATALAYOUT": [],
        "RESULTDATA": [],
    }
    since, pause = time.monotonic(), 0.25
    while True:
        try:
            return await asyncio.to_thread(decoder.decoded, await bw.send(decoder.module, parameters), number)
        except (NotDelivered, Uncertain, ServiceOff) as error:
            failure = error.failure
            # Raised as the plain classes, since the engine would give up on a bad password or certificate.
            if isinstance(error, SignInNeeded):
                raise SignInNeeded(failure.cause, failure.remedy, failure.details) from error
            if number == 1 or time.monotonic() - since > _PATIENCE_SECONDS:
                raise NotDelivered(failure.cause, failure.remedy, failure.details) from error
            on_trouble(error)
        except Refused:
            if wanted.rows != 0:
                raise
            # BW may call it an error that a request without rows has no packet.
            return Packet(number, 0, [], [], 0)
        await asyncio.sleep(pause)
        pause = min(2 * pause, 15)


async def _with_columns(bw: Bw, wanted: Wanted, packet: Packet) -> Packet:
    try:
        details = await OpenHub(bw).destination(
            wanted.destination, with_technical_key=wanted.with_technical_key
        )
        return packet._replace(columns=Layout(details.tables[FIELDS]).columns)
    except Uncertain as error:
        raise error.before_delivery() from error
    except Malformed as problem:
        raise DeskError(f"The fields of {wanted.destination} cannot be read. {problem}") from None


@contextlib.contextmanager
def in_a_thread(
    packets: AsyncGenerator[Packet], loop: asyncio.AbstractEventLoop, control: Control
) -> Iterator[Iterator[Packet]]:
    """For blocking work. The loop fetches the next packet while the thread handles one."""
    ahead: futures.Future[Packet | None] | None = None

    async def fetch() -> Packet | None:
        urgency.set(Urgency.BACKGROUND)
        return await anext(packets, None)

    def each() -> Iterator[Packet]:
        nonlocal ahead
        ahead = asyncio.run_coroutine_threadsafe(fetch(), loop)
        while True:
            while not futures.wait([ahead], 0.05).done:
                control.check()
            if (packet := ahead.result()) is None:
                return
            ahead = asyncio.run_coroutine_threadsafe(fetch(), loop)
            yield packet

    try:
        yield each()
    finally:
        if ahead:
            ahead.cancel()
