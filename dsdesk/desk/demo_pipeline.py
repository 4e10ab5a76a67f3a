"""The demo's cluster, with an ordinary connection and templates."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.pipeline_connection import DATA_INTELLIGENCE
from dsdesk.model.template import Template
from dsdesk.processes.pipeline.definition import CLUSTER_GRAPH
from dsdesk.simulator.pipeline import PASSWORD, TENANT, USER, Simulator, demo_cluster

_NAME = "Cluster"


def _template(name: str, description: str, graph: str, **substitutions: str) -> Template:
    values = {"connection": _NAME, "graph": f"com.acme.cluster.{graph}", "substitutions": substitutions}
    return Template(
        kind=CLUSTER_GRAPH.key, name=name, application="Cluster", description=description, defaults=values
    )


@contextlib.asynccontextmanager
async def in_the_demo(desk: Desk, folder: Path) -> AsyncIterator[list[Template]]:
    """Gives the saved templates that are to be submitted."""
    with Simulator(demo_cluster()) as simulator:
        draft = Connection(
            kind=DATA_INTELLIGENCE.key,
            name=_NAME,
            url=simulator.url,
            secret_home=SecretHome.MEMORY,
            settings={"tenant": TENANT, "user": USER},
        )
        await desk.connections.save(draft, {Secret.PASSWORD: PASSWORD})
        await desk.templates.save(_template("Sensor readings", "An operator dies.", "sensors"))
        clicks = _template("Clickstream", "Loads a day on the cluster.", "clickstream", DAY="${today}")
        yield [await desk.templates.save(clicks)]
