"""The graphs of the demo's cluster."""

from dsdesk.simulator.pipeline.cluster import Cluster, Graph, Group


def _groups(restart_policy: str = "never") -> list[Group]:
    return [
        Group(
            operators={"readfile1": "com.sap.file.read", "graphterminator1": "com.sap.util.graphTerminator"}
        ),
        Group("enrich", {"python3operator1": "com.sap.system.python3Operator"}, 2, restart_policy),
        Group("load", {"hanaclient1": "com.sap.hana.client2"}),
    ]


def demo_cluster() -> Cluster:
    cluster = Cluster()
    for graph in (
        Graph(
            "com.acme.cluster.clickstream",
            _groups(),
            "Loads a day of web traffic",
            needs=("DAY",),
            pending_seconds=3,
            seconds=40,
        ),
        Graph(
            "com.acme.cluster.sensors",
            _groups(),
            "Dies while it loads",
            pending_seconds=2,
            seconds=12,
            fails=("hanaclient1", "SQL error 301: unique constraint violated in SENSOR_READINGS"),
        ),
        Graph(
            "com.acme.cluster.prices",
            _groups("restart"),
            "Crashes once, and is restarted",
            pending_seconds=2,
            seconds=10,
            fails=("python3operator1", "ConnectionResetError: the price service closed the connection"),
            restart_seconds=10,
        ),
        Graph(
            "com.acme.cluster.stream", _groups(), "Runs until it is killed", stopping_seconds=3, gate="never"
        ),
    ):
        cluster.add(graph)
    return cluster
