"""BW's process chain API. A log ID is text of up to 25 characters, not a number."""

from datetime import date, datetime
from typing import NamedTuple

from dsdesk.connectors.bw.soap import Bw, ServiceOff, equals
from dsdesk.connectors.client import BeforeSend
from dsdesk.model.bw import Entry, moment_in
from dsdesk.model.errors import Refused
from dsdesk.model.run import State
from dsdesk.model.wording import one_line

_STATUSES = {
    "G": (State.COMPLETED, "Successful"),
    "F": (State.COMPLETED, "Completed"),
    "R": (State.FAILED, "Ended with errors"),
    "J": (State.FAILED, "Framework error"),
    "X": (State.CANCELLED, "Cancelled"),
    "A": (State.RUNNING, "Active"),
    "P": (State.WAITING, "Planned"),
    "Q": (State.WAITING, "Released"),
    "Y": (State.WAITING, "Ready"),
    "S": (State.SKIPPED, "Skipped at restart"),
}
# These have a row for each step that leads to them.
_COLLECTORS = ("AND", "OR", "EXOR")


class Status(NamedTuple):
    state: State
    word: str
    message: str = ""


class Step(NamedTuple):
    # The same for every attempt at a step.
    place: str
    type: str
    variant: str
    # What it made, such as a request, or for a chain its log ID.
    instance: str
    status: Status
    start: datetime | None
    end: datetime | None


class Remark(NamedTuple):
    severity: str
    text: str
    # The step that it is about, where BW says so.
    variant: str


def _status(letter: str, message: str = "") -> Status:
    letter = one_line(letter, 20)
    return Status(*_STATUSES.get(letter, (State.UNKNOWN, letter or "Undefined")), one_line(message))


class Chains:
    def __init__(self, bw: Bw) -> None:
        self.bw = bw

    async def listed(self) -> list[Entry]:
        try:
            parameters = {"I_SEL_CHAIN": "*", "I_SEL_TEXT": "*", "E_T_CHAINS": []}
            rows = (await self.bw.call("RSPC_API_GET_CHAINS", parameters)).table("E_T_CHAINS")
        except ServiceOff:
            raise
        except Refused:
            rows = []
        rows = rows or await self.bw.rows("RSPCCHAINT", ("CHAIN_ID", "TXTLG"), equals("OBJVERS", "A"))
        texts = {row.get("CHAIN_ID", ""): row.get("TXTLG", "") for row in rows}
        return [Entry(name, description=one_line(texts[name])) for name in sorted(texts) if name]

    async def start(self, chain: str, before_send: BeforeSend) -> str | None:
        reply = await self.bw.call("RSPC_API_CHAIN_START", {"I_CHAIN": chain}, before_send)
        return one_line(reply.text("E_LOGID"), 60) or None

    async def log_ids(self, chain: str, day: date) -> list[str]:
        """The runs of one day in BW's own time zone."""
        try:
            parameters = {"I_CHAIN": chain, "I_DATE": day.isoformat(), "E_T_LOGS": []}
            rows = (await self.bw.call("RSPC_API_CHAIN_GET_RUNS", parameters)).table("E_T_LOGS")
        except ServiceOff:
            raise
        except Refused:
            conditions = equals("CHAIN_ID", chain), equals("DATUM", f"{day:%Y%m%d}")
            rows = await self.bw.rows("RSPCLOGCHAIN", ("LOG_ID",), *conditions)
        return [one_line(row["LOG_ID"], 60) for row in rows if row.get("LOG_ID")]

    async def status(self, chain: str, log_id: str) -> Status:
        reply = await self.bw.call("RSPC_API_CHAIN_GET_STATUS", {"I_CHAIN": chain, "I_LOGID": log_id})
        return _status(reply.text("E_STATUS"), reply.text("E_MESSAGE"))

    async def steps(self, chain: str, log_id: str) -> list[Step]:
        parameters = {"I_CHAIN": chain, "I_LOGID": log_id, "E_T_PROCESSLIST": []}
        steps = []
        for row in (await self.bw.call("RSPC_API_CHAIN_GET_PROCESSES", parameters)).table("E_T_PROCESSLIST"):
            kind, variant, instance = (
                one_line(row.get(name, ""), 60) for name in ("TYPE", "VARIANTE", "INSTANCE")
            )
            event = () if kind in _COLLECTORS else (row.get("EVENTP_START", ""), row.get("EVENTNO_START", ""))
            start, end = (moment_in(row.get(name, "")) for name in ("STARTTIMESTAMP", "ENDTIMESTAMP"))
            letter = row.get("ACTUAL_STATE", "").strip() or row.get("STATE", "").strip()
            status = _status(letter) if letter or start else Status(State.WAITING, "Not started")
            steps.append(Step(":".join((kind, variant, *event)), kind, variant, instance, status, start, end))
        return steps

    async def log(self, chain: str, log_id: str) -> list[Remark]:
        """BW sends each message's class, number and values, but not its sentence."""
        parameters = {"I_CHAIN": chain, "I_LOGID": log_id, "E_T_LOG": [], "E_T_LOG_DETAILS": []}
        reply = await self.bw.call("RSPC_API_CHAIN_GET_LOG", parameters)
        remarks = []
        for row in reply.table("E_T_LOG_DETAILS") or reply.table("E_T_LOG"):
            values = " ".join(row.get(f"MSGV{number}", "") for number in range(1, 5))
            text = one_line(f"{values} ({row.get('MSGID', '')} {row.get('MSGNO', '')})", 1000)
            severity = {"E": "ERROR", "A": "ERROR", "X": "ERROR", "W": "WARNING"}.get(
                row.get("MSGTY", ""), "INFO"
            )
            remarks.append(Remark(severity, text, one_line(row.get("VARIANTE", ""), 60)))
        return remarks

    async def restart(self, chain: str, log_id: str, before_send: BeforeSend) -> None:
        # Without the flag, the call would last as long as the chain.
        parameters = {"I_CHAIN": chain, "I_LOGID": log_id, "I_DONT_POLL": "X"}
        await self.bw.call("RSPC_API_CHAIN_RESTART", parameters, before_send)
