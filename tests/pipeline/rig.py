"""A connection to the simulated cluster, and jobs on it."""

from dsdesk.model.connection import Connection, SecretHome
from dsdesk.model.submission import Submission
from dsdesk.simulator.pipeline import USER, Graph, Group
from tests.support import run_when, submit

PASSWORD_VARIABLE = "DSDESK_TEST_CLUSTER_PASSWORD"
NAME = "com.acme.orders"
RUN_GRAPH = ("run", "cluster-graph", "--connection", "DI", "--name", NAME)
FAILS = ("hana1", "unique constraint <b>violated</b>")


def draft_of(server, **settings):
    return Connection(
        kind="data-intelligence",
        name="DI",
        url=server.url,
        secret_home=SecretHome.ENVIRONMENT,
        secret_env=PASSWORD_VARIABLE,
        requests_per_minute=100_000,
        settings={"user": USER} | settings,
    )


def graph(restart_policy="never", **script):
    groups = [
        Group(operators={"read1": "com.sap.file.read"}),
        Group("load", {"hana1": "com.sap.hana.client2"}, restart_policy=restart_policy),
        Group("enrich", {"python1": "com.sap.system.python3Operator"}, multiplicity=2),
    ]
    return Graph(NAME, groups, **script)


def job(**substitutions):
    return Submission("cluster-graph", {"connection": "DI", "graph": NAME, "substitutions": substitutions})


async def running(desk, cluster, submission=None, **script):
    """The ID of a run whose graph waits for the gate `go`."""
    cluster.add(graph(gate="go", **script))
    run_id = await submit(desk, submission or job())
    await run_when(desk, run_id, lambda run: run.progress.text == "4 of 4 groups running")
    return run_id
