"""The function modules. Each takes the call's parameters, and gives all its exports and tables."""

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from dsdesk.simulator.bw import records
from dsdesk.simulator.bw.warehouse import ChainRun, Destination, Raised, Request, Returned, StepRun, Warehouse

Values = dict[str, Any]
Module = Callable[[Warehouse, Values], Values]

MODULES: dict[str, Module] = {"RFC_PING": lambda _bw, _call: {}}
# SAP has not published these two, so their parameters are made up.
_SIGNATURES = {
    "RSB_API_OHS_SPOKE_GETLIST": (("E", "RETURN"), ("T", "SPOKE_TAB")),
    "RSB_API_OHS_SPOKE_GETDETAIL": (("I", "INFOSPOKE"), ("E", "RETURN"), ("T", "DBTAB_STRUCTURE")),
}


def _module(name: str) -> Callable[[Module], Module]:
    return lambda function: MODULES.setdefault(name, function)


def stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y%m%d%H%M%S.%f}0" if moment else "0.0000000"


def _run(bw: Warehouse, call: Values) -> ChainRun:
    run = bw.runs.get(call.get("I_LOGID", ""))
    if run is None or run.chain != call.get("I_CHAIN"):
        raise Raised("FAILED", "The log does not exist")
    return run


def _destination(bw: Warehouse, call: Values) -> Destination:
    if (found := bw.destinations.get(call.get("OHDEST", ""))) is None:
        raise Returned(f"Open hub destination {call.get('OHDEST', '')} does not exist")
    return found


def _request(bw: Warehouse, call: Values) -> Request:
    if (found := bw.requests.get(int(call.get("REQUESTID") or 0))) is None:
        raise Returned(f"Request {call.get('REQUESTID')} does not exist")
    return found


def _fields(destination: Destination, call: Values) -> list[records.Field]:
    return [*(() if call.get("SKIP_TECKEY") else records.TECHNICAL_KEY), *destination.fields]


@_module("RSPC_API_GET_CHAINS")
def _chains(bw: Warehouse, _call: Values) -> Values:
    return {"E_T_CHAINS": [{"CHAIN_ID": name, "TXTLG": text} for name, text in bw.descriptions.items()]}


@_module("RSPC_API_CHAIN_START")
def _start(bw: Warehouse, call: Values) -> Values:
    return {"E_LOGID": bw.start(call.get("I_CHAIN", "")).log_id}


@_module("RSPC_API_CHAIN_GET_RUNS")
def _runs(bw: Warehouse, call: Values) -> Values:
    wanted = call["I_CHAIN"], call["I_DATE"].replace("-", "")
    found = (run for run in bw.runs.values() if (run.chain, stamp(run.start)[:8]) == wanted)
    return {"E_T_LOGS": [{"LOG_ID": run.log_id, "DATUM": call["I_DATE"]} for run in found]}


@_module("RSPC_API_CHAIN_GET_STATUS")
def _status(bw: Warehouse, call: Values) -> Values:
    status = _run(bw, call).status
    return {"E_STATUS": status, "E_MESSAGE": "The chain has ended with errors" * (status == "R")}


@_module("RSPC_API_CHAIN_GET_PROCESSES")
def _processes(bw: Warehouse, call: Values) -> Values:
    def row(place: int, each: StepRun) -> Values:
        names = {"TYPE": each.step.type, "VARIANTE": each.step.variant, "INSTANCE": each.instance}
        times = {"STARTTIMESTAMP": stamp(each.start), "ENDTIMESTAMP": stamp(each.end)}
        return {
            **names,
            "STATE": each.state,
            "ACTUAL_STATE": each.state,
            "EVENTP_START": f"E{place}",
            **times,
        }

    # BW does not list them in the order in which they run.
    return {"E_T_PROCESSLIST": [row(*each) for each in enumerate(_run(bw, call).steps)][::-1]}


@_module("RSPC_API_CHAIN_GET_LOG")
def _log(bw: Warehouse, call: Values) -> Values:
    said = {"G": ("S", "Process finished"), "R": ("E", "The database ran out of space")}
    rows = [
        {"MSGID": "RSPC", "MSGNO": "051", "MSGTY": said[each.state][0], "MSGV1": said[each.state][1]}
        | {"VARIANTE": each.step.variant}
        for each in _run(bw, call).steps
        if each.state in said
    ]
    return {"E_T_LOG": rows, "E_T_LOG_DETAILS": rows}


@_module("RSPC_API_CHAIN_RESTART")
def _restart(bw: Warehouse, call: Values) -> Values:
    bw.restart(_run(bw, call))
    return {}


@_module("RSB_API_OHS_DEST_GETLIST")
def _destinations(bw: Warehouse, _call: Values) -> Values:
    found = bw.destinations.values()
    return {
        "DEST_TAB": [
            {"OHDEST": each.name, "DESTTYPE": each.type, "TXTLG": each.description} for each in found
        ]
    }


@_module("RSB_API_OHS_DEST_GETDETAIL")
def _detail(bw: Warehouse, call: Values) -> Values:
    found = _destination(bw, call)
    filling = [
        (chain, step) for chain, steps in bw.chains.items() for step in steps if step.fills == found.name
    ]
    return {
        "RFCDESTYPE": found.type,
        "RFCDATABASETABLENAME": f"/BIC/OH{found.name}",
        "RFCPROCESSCHAIN": filling[0][0] if len(filling) == 1 else "",
        "RFCINFOSPOKE": found.spoke,
        "DBTAB_STRUCTURE": records.layout(_fields(found, call)),
        "PARAMETERS": [{"NAME": name, "VALUE": value} for name, value in found.parameters.items()],
        "RFCDTPT": [{"DTP": step.variant} for _chain, step in filling],
        "RFCPROCESSCHAINT": [{"CHAIN_ID": chain} for chain, _step in filling],
    }


@_module("RSB_API_OHS_DEST_SETPARAMS")
def _set_parameters(bw: Warehouse, call: Values) -> Values:
    found = _destination(bw, call)
    if not call.get("_--33RDPARTYSYSTEM"):
        raise Returned("Specify the third-party system")
    given = {row["NAME"]: row["VALUE"][:60] for row in call.get("PARAMETERS") or ()}
    found.parameters = (found.parameters if call.get("EXTEND") == "X" else {}) | given
    return {}


@_module("RSB_API_OHS_SPOKE_GETLIST")
def _spokes(bw: Warehouse, _call: Values) -> Values:
    found = (each for each in bw.destinations.values() if each.spoke)
    return {"SPOKE_TAB": [{"INFOSPOKE": each.spoke, "TXTLG": each.description} for each in found]}


@_module("RSB_API_OHS_SPOKE_GETDETAIL")
def _spoke(bw: Warehouse, call: Values) -> Values:
    for each in bw.destinations.values():
        if each.spoke and each.spoke == call.get("INFOSPOKE"):
            return {
                "OHDEST": each.name,
                "RFCUPDATEMETHOD": "F",
                "DBTAB_STRUCTURE": records.layout(each.fields),
            }
    raise Returned(f"InfoSpoke {call.get('INFOSPOKE')} does not exist")


@_module("RFC_GET_FUNCTION_INTERFACE")
def _interface(_bw: Warehouse, call: Values) -> Values:
    if call.get("FUNCNAME") not in _SIGNATURES:
        raise Raised("FU_NOT_FOUND")
    return {
        "PARAMS": [{"PARAMCLASS": kind, "PARAMETER": name} for kind, name in _SIGNATURES[call["FUNCNAME"]]]
    }


@_module("RSB_API_OHS_DEST_READ_DATA")
def _read_text(bw: Warehouse, call: Values) -> Values:
    return _read(bw, call, None)


def _read(bw: Warehouse, call: Values, code_page: str | None) -> Values:
    destination, request = _destination(bw, call), _request(bw, call)
    if request.destination is not destination:
        raise Returned(f"Request {request.id} does not belong to {destination.name}")
    # A request that is still loading shows what it has so far.
    total = 0 if request.is_overwritten else len(request.rows) // (1 if request.state == "loaded" else 2)
    number, size, fields = int(call.get("PACKETID") or 0), destination.packet_size, _fields(destination, call)
    places = range(total)[(number - 1) * size : number * size] if number else range(total)
    lines = []
    for place in places:
        key = () if call.get("SKIP_TECKEY") else (request.id, place // size + 1, place % size + 1)
        lines += records.packed(fields, (*key, *request.rows[place]), code_page)
    return {
        "NUMROWS": len(places),
        "LINES_PER_RECORD": len(records.packed(fields, [""] * len(fields), code_page)),
        "NUMB_OF_PACKETS": -(-total // size),
        "DATALAYOUT": records.layout(fields) if places else [],
        "RESULTDATA": lines,
    }


@_module("RSB_API_OHS_DEST_READ_DATA_RAW")
def _read_raw(bw: Warehouse, call: Values) -> Values:
    if call.get("ENCODING") not in records.ENCODINGS:
        raise Returned(f"Code page {call.get('ENCODING')} is not known")
    return _read(bw, call, call["ENCODING"])


@_module("RSB_API_OHS_REQUEST_SETSTATUS")
def _set_status(bw: Warehouse, call: Values) -> Values:
    request = _request(bw, call)
    if call.get("STATUS") not in ("G", "R") or len(call.get("MESSAGE", "")) > 220:
        raise Returned("The status or its message is not valid")
    request.status, request.message = call["STATUS"], call.get("MESSAGE", "")
    bw.statuses.append((request.id, request.status))
    return {}


def _table(bw: Warehouse, name: str) -> list[Values]:
    if name == "RSPCCHAINT":
        return [{"CHAIN_ID": chain, "TXTLG": text, "OBJVERS": "A"} for chain, text in bw.descriptions.items()]
    if name == "RSPCLOGCHAIN":
        return [
            {"CHAIN_ID": run.chain, "LOG_ID": key, "DATUM": stamp(run.start)[:8]}
            for key, run in bw.runs.items()
        ]
    if name != "RSBKREQUEST":
        raise Raised("TABLE_NOT_AVAILABLE")
    return [
        {"REQUID": each.id, "REQUEST": each.instance, "TGT": each.destination.name, "TGTTP": "DEST"}
        | {"TSTATE": {"loading": "5", "loaded": "2", "failed": "3"}[each.state]}
        | {"USTATE": {"G": "2", "R": "3", "": "5"}[each.status]}
        | {"LINESTRANSFERRED": each.counted, "TSTMP_START": stamp(each.start)}
        for each in bw.requests.values()
    ]


@_module("RFC_READ_TABLE")
def _read_table(bw: Warehouse, call: Values) -> Values:
    if call["QUERY_TABLE"] in bw.forbidden:
        raise Raised("NOT_AUTHORIZED")
    rows, names = _table(bw, call["QUERY_TABLE"]), [row["FIELDNAME"] for row in call["FIELDS"]]
    for place, line in enumerate(row["TEXT"] for row in call.get("OPTIONS") or ()):
        found = re.fullmatch("AND " * bool(place) + r"(\w+) (?:= '([^']*)'|> (\d+))", line)
        if not found or len(line) > 72:
            raise Raised("OPTION_NOT_VALID")
        holds, value = (operator.gt, int(found[3])) if found[3] else (operator.eq, found[2])
        rows = [row for row in rows if holds(row[found[1]], value)]
    width = 60
    return {
        "FIELDS": [
            {"FIELDNAME": name, "OFFSET": place * width, "LENGTH": width} for place, name in enumerate(names)
        ],
        "DATA": [{"WA": "".join(str(row[name]).ljust(width) for name in names).rstrip()} for row in rows],
    }
