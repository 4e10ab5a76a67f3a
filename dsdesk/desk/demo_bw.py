"""The demo's BW system, with an ordinary connection and templates."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.template import Template
from dsdesk.simulator.bw import CLIENT, PASSWORD, USER, Simulator, demo_warehouse

_NAME = "BW"


@contextlib.asynccontextmanager
async def in_the_demo(desk: Desk, folder: Path) -> AsyncIterator[list[Template]]:
    """Gives the saved templates that are to be submitted."""
    export = Template(
        kind="open-hub",
        name="Sales export",
        application="BW",
        description="Runs the chain, writes its request to a CSV file, and sets it green.",
        defaults={
            "connection": _NAME,
            "destination": "ZOH_SALES",
            "chain": "ZPC_SALES_EXPORT",
            "file": str(folder / "sales_{request}.csv"),
        },
    )
    master_data = Template(
        kind="bw-chain",
        name="BW master data",
        application="BW",
        description="Fails in a chain within it; Retry resumes it.",
        defaults={"connection": _NAME, "chain": "ZPC_MASTER_DATA"},
    )
    with Simulator(await asyncio.to_thread(demo_warehouse)) as simulator:
        draft = Connection(
            kind="bw",
            name=_NAME,
            url=simulator.url,
            secret_home=SecretHome.MEMORY,
            requests_per_minute=1200,
            settings={"client": CLIENT, "user": USER},
        )
        await desk.connections.save(draft, {Secret.PASSWORD: PASSWORD})
        await desk.templates.save(master_data)
        yield [await desk.templates.save(export)]
