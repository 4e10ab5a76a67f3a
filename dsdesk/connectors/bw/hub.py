"""BW's Open Hub API for third-party tools, apart from reading data."""

from collections.abc import Mapping

from dsdesk.connectors.bw.envelope import Message
from dsdesk.connectors.bw.soap import Bw, ServiceOff, equals
from dsdesk.connectors.client import BeforeSend
from dsdesk.model.bw import Details, Entry, Fields, Request, moment_in, whole_number
from dsdesk.model.bw_connection import LOGICAL_SYSTEM
from dsdesk.model.errors import Refused
from dsdesk.model.wording import one_line

TYPE, CHAIN, PARAMETERS, FIELDS = "Type", "Process chain", "Parameters", "Fields"
FILE = "File"

_PREFIX = "RSB_API_OHS_"
_TYPES = {"TAB": "Table", "TAB3": "Third-party tool", "FILE": FILE}
_FACTS = {
    "RFCDESTYPE": TYPE,
    "RFCDATABASETABLENAME": "Table",
    "RFCPROCESSCHAIN": CHAIN,
    "RFCINFOSPOKE": "InfoSpoke",
    "RFCUPDATEMETHOD": "Update method",
    "RFCTLOGOSRC": "Source type",
}
_TABLES = {
    "DBTAB_STRUCTURE": FIELDS,
    "PARAMETERS": PARAMETERS,
    "RFCDTPT": "Transfer processes",
    "RFCPROCESSCHAINT": "Process chains",
    "T_MESSAGES": "Messages",
}
_SIZES = ("OFFSET", "LENGTH", "DECIMALS")
_GREEN, _RED, _DELETED = "2", "3", "4"
_LONGEST_REASON = 200


class OpenHub:
    def __init__(self, bw: Bw) -> None:
        self.bw = bw

    async def destinations(self) -> list[Entry]:
        reply = await self.bw.call(f"{_PREFIX}DEST_GETLIST", {"DEST_TAB": []})
        return _entries(reply.table("DEST_TAB"), "OHDEST")

    async def destination(self, name: str, *, with_technical_key: bool = True) -> Details:
        parameters = {"OHDEST": name, "SKIP_TECKEY": "" if with_technical_key else "X"}
        reply = await self.bw.call(
            f"{_PREFIX}DEST_GETDETAIL", {**parameters, **{each: [] for each in _TABLES}}
        )
        return _details(name, reply, list(_TABLES))

    async def spokes(self) -> list[Entry]:
        module = f"{_PREFIX}SPOKE_GETLIST"
        _inputs, tables = await self._signature(module)
        reply = await self.bw.call(module, {table: [] for table in tables})
        listing = (table for table in tables if table not in ("RETURN", "T_MESSAGES"))
        return _entries([row for table in listing for row in reply.table(table)], "INFOSPOKE")

    async def spoke(self, name: str) -> Details:
        module = f"{_PREFIX}SPOKE_GETDETAIL"
        inputs, tables = await self._signature(module)
        naming = next((each for each in inputs if "SPOKE" in each), "INFOSPOKE")
        return _details(
            name, await self.bw.call(module, {naming: name, **{table: [] for table in tables}}), tables
        )

    async def _signature(self, module: str) -> tuple[list[str], list[str]]:
        """The imports and tables of a module whose parameters SAP has not published."""
        reply = await self.bw.call("RFC_GET_FUNCTION_INTERFACE", {"FUNCNAME": module, "PARAMS": []})
        rows = [(row.get("PARAMCLASS"), row.get("PARAMETER", "").strip()) for row in reply.table("PARAMS")]
        inputs, tables = (
            [name for kind, name in rows if kind == wanted and name.isidentifier()] for wanted in "IT"
        )
        return inputs, tables

    async def set_parameters(self, destination: str, values: Mapping[str, str], *, replace: bool) -> None:
        parameters = {
            "OHDEST": destination,
            "3RDPARTYSYSTEM": LOGICAL_SYSTEM.value_in(self.bw.session.connection),
            # Without it, BW deletes the parameters that the destination has.
            "EXTEND": "" if replace else "X",
            "PARAMETERS": [{"NAME": name, "VALUE": value} for name, value in values.items()],
        }
        await self.bw.call(f"{_PREFIX}DEST_SETPARAMS", parameters)

    async def requests(self, destination: str, after: int = 0) -> list[Request]:
        """Oldest first, from BW's table of requests."""
        rows = await self.bw.rows(
            "RSBKREQUEST",
            ("REQUID", "REQUEST", "TSTATE", "USTATE", "LINESTRANSFERRED", "TSTMP_START"),
            equals("TGT", destination),
            equals("TGTTP", "DEST"),
            f"REQUID > {after}",
        )
        return sorted(filter(None, map(_request, rows)), key=lambda request: request.id)

    async def requests_if_readable(self, destination: str, after: int = 0) -> list[Request] | None:
        """Many sites do not allow tables to be read, and BW/4HANA keeps its requests elsewhere."""
        try:
            return await self.requests(destination, after)
        except ServiceOff:
            raise
        except Refused:
            return None

    async def set_status(self, request_id: int, reason: str, before_send: BeforeSend, *, green: bool) -> None:
        parameters = {
            "REQUESTID": request_id,
            "STATUS": "G" if green else "R",
            "MESSAGE": one_line(reason, _LONGEST_REASON),
        }
        await self.bw.call(f"{_PREFIX}REQUEST_SETSTATUS", parameters, before_send)


def _request(row: Fields) -> Request | None:
    request_id, state = whole_number(row["REQUID"]), row["TSTATE"]
    if request_id is None or _DELETED in (state, row["USTATE"]):
        return None
    return Request(
        request_id,
        row["REQUEST"],
        is_loading=state not in (_GREEN, _RED),
        is_loaded=state == _GREEN,
        rows=whole_number(row["LINESTRANSFERRED"]),
        start=moment_in(row["TSTMP_START"]),
    )


def _entries(rows: list[Fields], key: str) -> list[Entry]:
    entries = {}
    for row in rows:
        name, kind = one_line(row.get(key) or next(iter(row.values()))), one_line(row.get("DESTTYPE", ""))
        entries[name] = Entry(name, _TYPES.get(kind, kind), one_line(row.get("TXTLG", "")))
    return [entries[name] for name in sorted(entries) if name]


def _details(name: str, reply: Message, tables: list[str]) -> Details:
    facts = {_FACTS.get(key, key): one_line(text) for key, text in reply.values.items() if text.strip()}
    if TYPE in facts:
        facts[TYPE] = _TYPES.get(facts[TYPE], facts[TYPE])
    shown = {_TABLES.get(each, each): reply.table(each) for each in tables if each != "RETURN"}
    for row in shown.get(FIELDS, ()):
        row |= {key: str(int(text)) for key, text in row.items() if key in _SIZES and text.isdecimal()}
    return Details(name, facts, shown)
