"""The demo's workflows, which really load a small warehouse: stage, then hubs, links and satellites."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import structs

from dsdesk.desk import demo_shop
from dsdesk.desk.desk import Desk
from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.workflow.kinds import LAST, TRIGGER, WORKFLOW
from dsdesk.diagram.workflow.places import arranged
from dsdesk.model.connection import Connection
from dsdesk.model.schedule import Schedule, Target
from dsdesk.model.timetable import Cron, Timetable
from dsdesk.simulator.files import FileServer
from dsdesk.store.events import Topic

ORCHESTRATION = "Load the warehouse"
_SHOP, _WAREHOUSE = "Shop", "Warehouse"
_PRICES = "prices.csv"
_DATED = {"LOAD_DATE": "${today}"}
_PASSED_ON = {"LOAD_DATE": "${LOAD_DATE}"}

# By entity: its business key, and what describes it.
_ENTITIES = {
    "customer": ("customer", "name, city"),
    "product": ("product", "title, price"),
    "order": ("order_no", "day, quantity"),
}
_STAGED = {
    "customer": "customer text\nname text\ncity text",
    "product": "product text\ntitle text\nprice decimal(9,2)\nvalid_from date",
    "order": "order_no integer\ncustomer text\nproduct text\nday date\nquantity integer",
}


@contextlib.asynccontextmanager
async def warehouse(desk: Desk) -> AsyncIterator[None]:
    """Its first run has ended on entry, so that its tasks stand below the runs that are submitted next."""
    files = {name: desk.profile.folder / f"{name.lower()}.db" for name in (_SHOP, _WAREHOUSE)}
    await asyncio.to_thread(demo_shop.write_databases, files[_SHOP], files[_WAREHOUSE], desk.settings.today)
    for name, file in files.items():
        await desk.connections.save(Connection(kind="sql", name=name, url=_url_of(file)), {})
    with FileServer({_PRICES: demo_shop.PRICE_LIST}) as server:
        await _save(desk, "Stage", "From the shop's database and its price list.", _stage(server.url), {})
        await _save(desk, "Vault", "Hubs make the keys that links and satellites need.", _vault(), _DATED)
        parts = [
            _task(WORKFLOW, "Stage", workflow="Stage"),
            _task(WORKFLOW, "Vault", workflow="Vault", parameters=_PASSED_ON),
        ]
        whole = await _save(
            desk, ORCHESTRATION, "Stages the sources, then fills the vault.", [[parts]], _DATED
        )
        nightly = Timetable(Cron("* * * mon:fri 2 30 0"), str(desk.settings.zone))
        await desk.schedules.save(
            Schedule(name="Warehouse at night", target=Target("workflow", whole.id), timetable=nightly)
        )
        await _run(desk, whole)
        yield


def _url_of(file: Path) -> str:
    return f"sqlite:///{quote(file.as_posix(), safe='/: ')}"


async def _run(desk: Desk, workflow: Drawing) -> None:
    (run,) = await desk.jobs.submit([desk.workflows.submission(workflow)])

    async def has_ended() -> bool | None:
        return (await desk.runs.get(run.id)).status.is_final or None

    async with desk.driving([run.id]):
        await desk.parts.until(has_ended, Topic.RUN)


def _task(kind: str, label: str, **config: Any) -> Node:
    return Node(id=label.lower().replace(" ", "-"), kind=kind, label=label, config=config)


# Phases follow each other, with a Last between them. The lanes of a phase run side by side.
_Phases = Sequence[Sequence[Sequence[Node]]]


async def _save(
    desk: Desk, name: str, description: str, phases: _Phases, parameters: dict[str, str]
) -> Drawing:
    junction = _task(TRIGGER, "Start", parameters=parameters)
    nodes, links = [junction], []
    for number, lanes in enumerate(phases, 1):
        last = [Node(id=f"last-{number}", kind=LAST, label="Last")] if number < len(phases) else []
        for lane in lanes:
            nodes += lane
            links += [Link(source=a.id, target=b.id) for a, b in itertools.pairwise([junction, *lane, *last])]
        nodes += last
        junction = nodes[-1]
    diagram = arranged(Diagram(nodes=tuple(nodes), links=tuple(links)))
    return await desk.workflows.save(
        structs.replace(desk.workflows.new(), name=name, description=description, diagram=diagram)
    )


def _stage(server: str) -> _Phases:
    def lane(entity: str) -> list[Node]:
        where = {"connection": _WAREHOUSE, "dataStoreName": f"stage_{entity}"}
        if entity == "product":
            load = _task("load-url", "Load products", **where, url=f"{server}/{_PRICES}")
        else:
            load = _task("load-sql", f"Load {entity}s", **where, source=_SHOP, sql=f"SELECT * FROM {entity}s")
        return [
            _task(
                "create-datastore",
                f"Set up {entity}s",
                **where,
                columns=_STAGED[entity],
                key=_ENTITIES[entity][0],
            ),
            load,
            _task("activate", f"Activate {entity}s", **where),
        ]

    return [[lane(entity) for entity in _ENTITIES]]


def _vault() -> _Phases:
    """Each task adds only what is new, so the workflow can be run again."""

    def adding(label: str, table: str, columns: str, source: str) -> list[Node]:
        sql = (
            "SELECT *, :LOAD_DATE AS load_date FROM (\n"
            f"  SELECT {columns}\n  FROM {source}\n"
            f"  EXCEPT SELECT {columns} FROM {table}\n)"
        )
        return [
            _task(
                "load-sql", label, connection=_WAREHOUSE, dataStoreName=table, sql=sql, parameters=_PASSED_ON
            )
        ]

    def keyed(staged: str, *hubs: str) -> str:
        joins = (f"\n  LEFT JOIN hub_{hub} USING ({_ENTITIES[hub][0]})" for hub in hubs)
        return f"stage_{staged}{''.join(joins)}"

    hubs = [adding(f"Hub {each}", f"hub_{each}", key, keyed(each)) for each, (key, _) in _ENTITIES.items()]
    links = [
        adding(
            f"Link order {each}",
            f"link_order_{each}",
            f"order_key, {each}_key",
            keyed("order", "order", each),
        )
        for each in ("customer", "product")
    ]
    satellites = [
        adding(f"Satellite {each}", f"sat_{each}", f"{each}_key, {described}", keyed(each, each))
        for each, (_, described) in _ENTITIES.items()
    ]
    return [hubs, links, satellites]
