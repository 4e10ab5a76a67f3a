"""A simulated BW system with one destination, and jobs on it."""

import contextlib
import csv
import socket
import sqlite3

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.submission import Submission
from dsdesk.simulator.bw import CLIENT, PASSWORD, USER, Destination, Simulator, Step, Warehouse
from dsdesk.simulator.bw.demo import SALES_FIELDS, sales_rows
from tests.support import ended, submit

VARIABLE = "DSDESK_TEST_BW_PASSWORD"
ROWS = sales_rows(25)
READ, SET_STATUS = "RSB_API_OHS_DEST_READ_DATA_RAW", "RSB_API_OHS_REQUEST_SETSTATUS"
START, RESTART = "RSPC_API_CHAIN_START", "RSPC_API_CHAIN_RESTART"


def warehouse():
    bw = Warehouse()
    bw.add_destination(Destination("ZOH", SALES_FIELDS, ROWS, packet_size=10, parameters={"OLD": "1"}))
    export(bw)
    return bw


def export(bw, *after, **how):
    bw.add_chain(
        "ZPC", [Step("DTP_OUT", "DTP_LOAD", **{"fills": "ZOH", "waits_for_green": True} | how), *after]
    )


def draft(server, name="BW", **values):
    own = {"secret_home": SecretHome.ENVIRONMENT, "secret_env": VARIABLE, "requests_per_minute": 100_000}
    made = Connection(kind="bw", name=name, url=server.url, **own)
    return made.with_values({"client": CLIENT, "user": USER} | values)


@contextlib.asynccontextmanager
async def connected(desk, bw, monkeypatch):
    monkeypatch.setenv(VARIABLE, PASSWORD)
    with Simulator(bw) as server:
        await desk.connections.save(draft(server), {})
        yield server


def listener_draft(**values):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"127.0.0.1:{probe.getsockname()[1]}"
    own = {"secret_home": SecretHome.ENVIRONMENT, "secret_env": VARIABLE}
    return Connection(kind="bw-listener", name="Ear", url=url, **own).with_values(values)


def extraction(**values):
    values = {"connection": "BW", "destination": "ZOH"} | values
    return Submission("open-hub", {name: str(value) for name, value in values.items()})


def chain_job(chain="ZPC"):
    return Submission("bw-chain", {"connection": "BW", "chain": chain})


async def extracted(desk, **values):
    return await ended(desk, await submit(desk, extraction(**values)))


async def retried(desk, run):
    await desk.runs.outcome(await desk.runs.command(run.id, "retry"))
    return await ended(desk, run.id)


def keys_in(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["DOC_NUMBER"], row["S_ORD_ITEM"]) for row in csv.DictReader(file)]


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql).fetchall()


KEYS = [(f"{row[0]:010}", f"{row[1]:06}") for row in ROWS]
