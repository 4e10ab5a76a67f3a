"""The inputs and outputs of a graph's run on a cluster, and what the run keeps between its steps."""

from datetime import datetime

from msgspec import field

from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.message import KILL, STOP_WATCHING, Choice
from dsdesk.model.pipeline_connection import DATA_INTELLIGENCE
from dsdesk.processes.remote_job import RemoteState

GRAPH = Parameter(
    name="graph",
    option="name",
    label="Graph",
    help="The graph's full name in the cluster's repository, such as com.acme.loads.orders.",
    kind=Kind.NAME,
    listed_in="cluster-graphs",
)
SUBSTITUTIONS = Parameter(
    name="substitutions",
    option="input",
    label="Substitutions",
    help="A value for each ${name} in the graph's configuration.",
    kind=Kind.PAIRS,
    required=False,
)

CLUSTER_GRAPH = ProcessDefinition(
    key="cluster-graph",
    name="RunClusterGraph",
    label="Cluster graph",
    description="Run a graph that is stored in SAP Data Intelligence, on its cluster.",
    inputs=(
        Parameter(
            name="connection",
            option="connection",
            label="Connection",
            help="The connection to SAP Data Intelligence.",
            kind=Kind.CONNECTION,
            connects_to=DATA_INTELLIGENCE.key,
        ),
        GRAPH,
        SUBSTITUTIONS,
    ),
    outputs=(
        Parameter(name="logId", label="Log ID", help="The handle of the execution."),
        Parameter(name="executionName", label="Execution name", help="Its name in the Modeler."),
        Parameter(
            name="taskSummary",
            label="Groups and operators",
            help="The graph's groups and operators, with their statuses.",
            kind=Kind.TABLE,
        ),
    ),
    named_by=GRAPH.name,
    log_file="ClusterGraph.log",
    made_of="tasks",
    category="Graphs",
    icon="mdi6.server-network",
    actions=(
        Choice(
            STOP_WATCHING,
            "Stop watching",
            "Ends this job here, as Killed. The graph keeps running on the cluster.",
        ),
        Choice(
            KILL,
            "Kill",
            "Stops the graph on the cluster, which may also discard its record of the execution. "
            "What the graph has written stays.",
            destructive=True,
            stops_remote=True,
        ),
    ),
)


class GraphState(RemoteState):
    # No other execution has this name.
    name: str = ""
    stopped_by: str = ""
    # Set while it is not known whether the request to stop arrived.
    stop_unanswered_since: datetime | None = None
    missing_since: datetime | None = None
    dead_since: datetime | None = None
    # The sum of the groups' restarts when it was last seen dead.
    restarts: int = 0
    # By log section, the latest changes of status.
    journal: dict[str, list[str]] = field(default_factory=dict)
