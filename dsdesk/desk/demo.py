"""The demo: an ordinary desk in a throwaway profile, with ordinary connections to the simulator."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from dsdesk.connectors.secrets import Secret
from dsdesk.desk import demo_bw, demo_graphs, demo_lookup, demo_pipeline
from dsdesk.desk.demo_warehouse import warehouse
from dsdesk.desk.desk import Desk, open_desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.deadline import Deadline
from dsdesk.model.run import Policy
from dsdesk.model.template import Template
from dsdesk.model.watch import Limits
from dsdesk.simulator.datasphere import CLIENT_SECRET, TECHNICAL_CLIENT_ID, Simulator, demo_tenant
from dsdesk.store.profile import Profile

_FINANCE, _LOGISTICS = "Finance", "Logistics QA"


def _chain(
    name: str, application: str, where: tuple[str, str, str], description: str, **more: Any
) -> Template:
    connection, space, chain = where
    defaults = {
        "connection": connection,
        "space": space,
        "taskChainTechnicalName": chain,
        "downloadLogs": "A",
    }
    defaults |= more.pop("defaults", {})
    return Template(
        kind="task-chain",
        name=name,
        application=application,
        description=description,
        defaults=defaults,
        **more,
    )


def _flow(name: str, application: str, where: tuple[str, str, str], description: str) -> Template:
    defaults = dict(zip(("connection", "space", "replicationFlowTechnicalName"), where, strict=True))
    return Template(
        kind="replication-flow",
        name=name,
        application=application,
        description=description,
        defaults=defaults,
    )


# In the order of submission; the newest run is the one that the window opens on.
_STARTED = (
    _chain(
        "Master data", "Shared", (_FINANCE, "SHARED", "TC_Master_Data"), "Customers, products and plants."
    ),
    _flow(
        "Material master",
        "Logistics",
        (_LOGISTICS, "SUPPLY", "RF_Material_Master"),
        "An initial load, which ends.",
    ),
    _chain(
        "Daily sales", "Sales", (_FINANCE, "SALES", "TC_Sales_Daily"), "Runs out of memory; Retry resumes it."
    ),
    _chain(
        "Stock levels",
        "Logistics",
        (_LOGISTICS, "SUPPLY", "TC_Stock_Levels"),
        "Restarts twice on error.",
        policy=Policy(restarts=2, restart_delay_seconds=60),
    ),
    _flow(
        "S/4HANA finance",
        "Finance",
        (_FINANCE, "FIN_INBOUND", "RF_S4_Finance"),
        "A delta flow, which never ends.",
    ),
    _chain(
        "Nightly close",
        "Finance.Close",
        (_FINANCE, "FIN_REPORTING", "TC_Nightly_Close"),
        "Closes the previous month.",
        defaults={
            "inputParameters": {"FISCAL_YEAR": "${previous month:YYYY}", "PERIOD": "${previous month:0MM}"}
        },
        favourite=True,
        policy=Policy(overdue_seconds=600),
    ),
)
_KEPT = (
    _chain(
        "Close a chosen period",
        "Finance.Close",
        (_FINANCE, "FIN_REPORTING", "TC_Nightly_Close"),
        "Asks for the year and the period.",
        defaults={"inputParameters": {"FISCAL_YEAR": "", "PERIOD": ""}},
    ),
    *(
        _chain(
            f"Plant {plant}",
            "Logistics.Plants",
            (_LOGISTICS, "SUPPLY", f"TC_Plant_{plant}"),
            "Stock of one plant.",
        )
        for plant in range(1001, 1005)
    ),
)


@contextlib.asynccontextmanager
async def open_demo(poll_seconds: float = 0.2) -> AsyncIterator[Desk]:
    """Its jobs are submitted, and start once something drives the desk."""
    tenant = await asyncio.to_thread(demo_tenant)
    # Both connections use one OAuth client, so together they must stay below its limit.
    budgets = {_FINANCE: 1800, _LOGISTICS: 600}
    tenant.quirks.rate_limit = 3000
    with (
        tempfile.TemporaryDirectory(prefix="dsdesk-demo-", ignore_cleanup_errors=True) as folder,
        Simulator(tenant) as simulator,
    ):
        async with (
            open_desk(Profile(Path(folder)), poll_seconds=poll_seconds) as desk,
            warehouse(desk),
            contextlib.AsyncExitStack() as others,
        ):
            for part in (demo_bw, demo_lookup, demo_pipeline):
                for template in await others.enter_async_context(part.in_the_demo(desk, Path(folder))):
                    await desk.jobs.submit(desk.templates.submissions([template], {}))
            await desk.jobs.submit(
                await others.enter_async_context(demo_graphs.in_the_demo(desk, Path(folder)))
            )
            for name, budget in budgets.items():
                draft = Connection(
                    name=name,
                    production=name == _FINANCE,
                    url=simulator.url,
                    token_url=simulator.token_url,
                    client_id=TECHNICAL_CLIENT_ID,
                    secret_home=SecretHome.MEMORY,
                    requests_per_minute=budget,
                )
                await desk.connections.save(draft, {Secret.CLIENT_SECRET: CLIENT_SECRET})
            saved = [await desk.templates.save(template) for template in (*_STARTED, *_KEPT)]
            await desk.jobs.submit(desk.templates.submissions(saved[: len(_STARTED)], {}))
            await _watch(desk)
            yield desk


async def _watch(desk: Desk) -> None:
    finance = await desk.connections.find(_FINANCE)
    await desk.watches.add(finance, "TREASURY", [])
    for template in _STARTED:
        connection, name = (
            await desk.connections.find(template.defaults["connection"]),
            DEFINITIONS[template.kind].named_by,
        )
        await desk.watches.add(
            connection, template.defaults["space"], [(template.kind, template.defaults[name])]
        )
    (expected,) = await desk.watches.add(finance, "TREASURY", [("task-chain", "TC_Bank_Statements")])
    due = (desk.clock.now() - timedelta(hours=3)).astimezone(desk.settings.zone)
    await desk.watches.set_limits(expected, Limits(Deadline(time(due.hour, due.minute // 15 * 15))))
