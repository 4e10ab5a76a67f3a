"""Calls a function module, and says what is known when that fails."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from dsdesk.connectors import network
from dsdesk.connectors.bw.envelope import Malformed, Message, written
from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.transport import Answer
from dsdesk.model.bw import Fields
from dsdesk.model.bw_connection import CLIENT, NAMESPACE, PATH, REJECTION
from dsdesk.model.connection import Connection
from dsdesk.model.errors import CredentialsRejected, DeskError, Refused, RemoteError, TooLarge, Uncertain
from dsdesk.model.wording import one_line, sentence

_LARGE_ANSWER_BYTES = 2**18
# These say that the module broke off, not that it declined.
_BREAKDOWNS = ("", "SYSTEM_FAILURE", "COMMUNICATION_FAILURE")
_NO_RIGHTS = "Give the user the authorisation S_RFC for the module's function group; see docs/bw.md."


class ServiceOff(Refused):
    """The request did not get as far as a function module."""


class Botched(Uncertain):
    """BW itself has answered, with a short dump or broken XML. Unlike an outage, that may never pass."""


def address_of(connection: Connection) -> str:
    return f"{connection.url}{PATH.value_in(connection)}?sap-client={CLIENT.value_in(connection)}"


def require_service(answer: Answer, connection: Connection) -> None:
    where = f"{PATH.value_in(connection)} on {network.host_of(answer.url)}"
    if answer.status == 403:
        raise ServiceOff(
            403,
            f"The SOAP service {where} is switched off, or closed to this user.",
            "SAP ships it inactive. Ask the Basis team to activate it in transaction SICF and to let it "
            "through any web dispatcher, or set the connection's SOAP path to a service that is active.",
            answer.details,
        )
    if 300 <= answer.status < 500 and answer.status not in (401, 408):
        raise ServiceOff(
            answer.status,
            f"There is no SOAP service at {where} (HTTP {answer.status}).",
            "Check the connection's address and its SOAP path.",
            answer.details,
        )


class Bw:
    def __init__(self, session: Session) -> None:
        self.session = session
        # BW's clock at its last answer.
        self.now: datetime | None = None

    async def call(
        self, module: str, parameters: Mapping[str, Any], before_send: BeforeSend | None = None
    ) -> Message:
        """BW sends a table back only if the call names it, so give each one as an empty list."""
        answer = await self.send(module, parameters, before_send)
        if len(answer.body) > _LARGE_ANSWER_BYTES:
            return await asyncio.to_thread(reply_in, answer, module)
        return reply_in(answer, module)

    async def send(
        self, module: str, parameters: Mapping[str, Any], before_send: BeforeSend | None = None
    ) -> Answer:
        connection = self.session.connection
        namespace = NAMESPACE.value_in(connection)
        if REJECTION in self.session.learned:
            raise CredentialsRejected(
                f"BW has rejected the user or the password of {connection.label}.",
                "So that the user is not locked, it is not tried again until you sign in or test the "
                "connection.",
            )
        try:
            answer = await self.session.request(
                "POST",
                address_of(connection),
                before_send,
                content=written(namespace, module, parameters),
                headers={
                    "Content-Type": "text/xml; charset=utf-8",
                    "Accept": "text/xml",
                    "SOAPAction": f"{namespace}:{module}",
                },
            )
        except CredentialsRejected:
            self.session.learned.setdefault(REJECTION, "now")
            raise
        except TooLarge as error:
            if before_send is None:
                remedy = "If it is a packet, lower the package size of the data transfer process in BW."
                raise DeskError(error.failure.cause, remedy, f"Module: {module}") from error
            raise
        if b"Envelope" not in answer.body[:500]:
            require_service(answer, connection)
        self.now = answer.date
        return answer

    async def rows(self, table: str, fields: Sequence[str], *conditions: str) -> list[Fields]:
        """Reads a table of BW's own. Each condition must fit a line of 72 characters."""
        reply = await self.call(
            "RFC_READ_TABLE",
            {
                "QUERY_TABLE": table,
                "FIELDS": [{"FIELDNAME": name} for name in fields],
                "OPTIONS": [{"TEXT": "AND " * bool(place) + each} for place, each in enumerate(conditions)],
                "DATA": [],
            },
        )
        try:
            places = {
                row["FIELDNAME"]: (int(row["OFFSET"]), int(row["LENGTH"])) for row in reply.table("FIELDS")
            }
            return [
                {name: row["WA"][places[name][0] : sum(places[name])].strip() for name in fields}
                for row in reply.table("DATA")
            ]
        except (KeyError, ValueError):
            raise Uncertain(f"BW sent the rows of {table} in a form that dsdesk cannot read.") from None


def equals(field: str, text: str) -> str:
    return "{} = '{}'".format(field, text.replace("'", "''"))


def reply_in(answer: Answer, module: str, body: bytes | None = None) -> Message:
    try:
        reply = Message(answer.body if body is None else body)
    except Malformed as problem:
        unusable = answer.unusable(f"{module}: {problem}")
        if answer.status != 200 or answer.is_html:
            raise unusable from None
        raise Botched(unusable.failure.cause, unusable.failure.remedy, unusable.failure.details) from None
    details = f"{answer.details}\nModule: {module}"
    if reply.name == "Fault":
        raise _fault(reply, answer.status, module, details)
    if answer.status != 200 or reply.name not in (f"{module}.Response", f"{module}Response"):
        raise answer.unusable(f"{module} was answered with {reply.name}.")
    for said in (reply.structure("RETURN"), *reply.table("RETURN")):
        if said.get("TYPE", "").strip() in ("E", "A"):
            code = " ".join(filter(None, (said.get("ID"), said.get("NUMBER"))))
            text = one_line(said.get("MESSAGE") or code) or "It gives no reason"
            raise Refused(200, f"BW says: {sentence(text)}", details=f"{details}\nMessage: {one_line(code)}")
    return reply


def _fault(reply: Message, status: int, module: str, details: str) -> RemoteError:
    name = one_line(reply.text("detail/*/Name"), 60)
    text = one_line(reply.text("detail/*/Text") or reply.text("detail/*/Message/Text"))
    code = one_line(f"{reply.text('detail/*/Message/ID')} {reply.text('detail/*/Message/Number')}")
    said = sentence(text or " ".join(filter(None, (name, code))) or one_line(reply.text("faultstring")))
    details += f"\nException: {name} {code}".rstrip() if name else ""
    if name in _BREAKDOWNS and not reply.text("faultcode").endswith("Client"):
        return Botched(f"{module} broke off in BW: {said}", "Look for a short dump in ST22.", details)
    remedy = _NO_RIGHTS if "AUTHORI" in f"{name} {said}".upper() else ""
    return Refused(status, f"BW refused {module}: {said}", remedy, details)
