"""The demo's graphs: one loads a CSV file into a database, and one shows scripts at work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import structs

from dsdesk.desk.desk import Desk
from dsdesk.diagram.document import Diagram, Drawing, Group, Link, Node, Port
from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.diagram.graph.operators_base import GRAPH, MESSAGE, STRING, Operator
from dsdesk.model.connection import Connection
from dsdesk.model.submission import Submission

_DATABASE = "Shop reports"
_ORDERS = 20_000
_COLUMN, _ROW = 280, 150
_FIELDS = """Order, id
Customer, customer, Trim(@Value)
Country, country, ToUpper(@Value)
Amount, amount
Date, day"""
_TABLE = (
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, country TEXT, amount DECIMAL(9,2), day DATE)"
)
_SENSOR = """import random

def measure():
    sensor = random.choice(["north", "south", "roof"])
    api.send("readings", api.Message(round(random.gauss(21, 3), 1), {"sensor": sensor}))

api.add_timer("200ms", measure)
"""
_JUDGE = """def judge(reading):
    verdict = "too warm" if reading.body > float(api.config.limit) else "fine"
    api.send("verdicts", f"{reading.attributes['sensor']}: {reading.body} °C, {verdict}")

api.set_port_callback("readings", judge)
"""


def _node(key: str, operator: Operator, column: int, row: int = 0, label: str = "", **config: Any) -> Node:
    label = label or operator.label
    return Node(id=key, kind=operator.component, label=label, x=column * _COLUMN, y=row * _ROW, config=config)


def _links(*lines: str) -> tuple[Link, ...]:
    ends = (line.split() for line in lines)
    return tuple(Link(source=a, source_port=out, target=b, target_port=into) for a, out, b, into in ends)


def _orders(folder: Path) -> Drawing:
    nodes = (
        _node("read", sap.READ_FILE, 0, mode=sap.READ_ONCE, path=str(folder / "shop-orders.csv")),
        _node("parse", own.CSV_PARSER, 1),
        _node("map", own.FIELD_MAPPER, 2, fields=_FIELDS),
        _node("tap", sap.WIRETAP, 3, layout="%b"),
        _node("load", own.SQL_WRITER, 4, connection=_DATABASE, table="orders", existing=own.REPLACE),
        _node("end", sap.TERMINATOR, 5),
    )
    links = _links(
        "read file parse in", "parse out map in", "map out tap in", "tap out load in", "load result end stop"
    )
    return Drawing(
        dialect=GRAPH,
        name="com.acme.loads.orders",
        description="Loads the shop's orders from a CSV file",
        diagram=Diagram(nodes=nodes, links=links),
    )


def _sensors() -> Drawing:
    readings, verdicts = (Port("readings", MESSAGE),), (Port("verdicts", STRING),)
    sensor = _node("sensor", sap.PYTHON, 0, label="Sensors", script=_SENSOR)
    judge = _node("judge", sap.PYTHON, 2, label="Judge", script=_JUDGE, limit="24")
    nodes = (
        structs.replace(sensor, added_outputs=readings),
        _node("tap", sap.WIRETAP, 1),
        structs.replace(judge, added_inputs=readings, added_outputs=verdicts),
        _node("split", sap.MULTIPLEXERS[0], 3),
        _node("terminal", sap.TERMINAL, 4),
        _node("count", sap.CONSTANT, 4, 1, label="After 100 readings", content="enough", counter=100),
        _node("end", sap.TERMINATOR, 5, 1),
    )
    links = _links(
        *("sensor readings tap in", "tap out judge readings", "judge verdicts split in1"),
        *("split out1 terminal in1", "split out2 count in", "count out end stop"),
    )
    config = {"description": "Judges", "multiplicity": 2, "restartPolicy": "restart"}
    return Drawing(
        dialect=GRAPH,
        name="com.acme.monitors.sensors",
        description="Judges made-up readings in two scripts at once",
        diagram=Diagram(
            nodes=nodes, links=links, groups=(Group(id="judges", nodes=("judge",), config=config),)
        ),
    )


@contextlib.asynccontextmanager
async def in_the_demo(desk: Desk, folder: Path) -> AsyncIterator[list[Submission]]:
    """Yields what to submit."""
    url = f"sqlite:///{quote((folder / 'shop-reports.db').as_posix(), safe='/: ')}"
    await asyncio.to_thread(_write_inputs, folder, url)
    await desk.connections.save(Connection(kind="sql", name=_DATABASE, url=url), {})
    saved = [await desk.graphs.save(each) for each in (_orders(folder), _sensors())]
    for drawing in saved:
        await desk.approvals.allow(await desk.approvals.pending(drawing.diagram))
    yield [Submission(GRAPH, {GRAPH: each.name}) for each in saved]


def _write_inputs(folder: Path, url: str) -> None:
    import sqlalchemy as sa

    rows = (
        f"{n}; Customer {n % 900} ;{('de', 'fr', 'pt')[n % 3]};{n % 500},{n % 100:02};"
        f"{1 + n % 28}.{1 + n % 12}.2026\n"
        for n in range(1, _ORDERS + 1)
    )
    (folder / "shop-orders.csv").write_text("Order;Customer;Country;Amount;Date\n" + "".join(rows), "utf-8")
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as database:
        database.exec_driver_sql(_TABLE)
