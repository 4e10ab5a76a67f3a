"""The inputs and outputs of a graph's run."""

from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.message import KILL, Choice
from dsdesk.processes.graph_catalogue import GRAPH_NAME

SUBSTITUTIONS = Parameter(
    name="substitutions",
    label="Substitutions",
    help="A value for each ${name} in the graph.",
    kind=Kind.PAIRS,
    option="input",
    required=False,
)

RUN_GRAPH = ProcessDefinition(
    key=GRAPH_NAME.name,
    name="RunGraph",
    label="Graph",
    description="Run a data graph on this computer.",
    category="Graphs",
    icon="mdi6.graph-outline",
    inputs=(GRAPH_NAME, SUBSTITUTIONS),
    outputs=(
        Parameter(name="rows", label="Rows", help="How many rows its SQL and lookup writers stored."),
        Parameter(name="file", label="File", help="The first file that it wrote, if any."),
        Parameter(name="messages", label="Messages", help="How many messages went along its links."),
    ),
    named_by=GRAPH_NAME.name,
    log_file="Graph.log",
    made_of="nothing",
    actions=(
        Choice(
            KILL,
            "Kill",
            "Stops every operator. Its writers keep nothing, but what scripts have done themselves stays.",
            destructive=True,
        ),
    ),
)
