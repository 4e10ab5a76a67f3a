"""The nodes that a workflow has besides jobs, and when its links fire."""

from collections.abc import Mapping

from dsdesk.diagram.dialect import NodeKind
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput

WORKFLOW = "workflow"
TRIGGER, FIRST, LAST, TEMPLATE = "trigger", "first", "last", "template"
SUCCESS, ERROR, ALWAYS = "success", "error", "always"

MAX_NODES = 5000
MAX_LINKS = 20_000
# With every nested workflow counted as often as it is run.
MAX_TASKS = 20_000
MAX_NESTING = 10

PARAMETERS = Parameter(
    name="parameters",
    label="Parameters",
    help="Tasks use one as ${NAME}. One without a value is asked for at submission.",
    kind=Kind.PAIRS,
    required=False,
)
MAX_PARALLEL = Parameter(
    name="maxParallel",
    label="Tasks at a time",
    help="Further tasks wait for a free place. A nested workflow takes one.",
    kind=Kind.NUMBER,
    default="4",
    limits=(1, 1000),
)
TEMPLATE_NAME = Parameter(
    name="template",
    label="Template",
    help="It is run as it stands when the workflow is submitted.",
    kind=Kind.STORED,
    listed_in="template",
)
TEMPLATE_VALUES = Parameter(
    name="values",
    label="Values",
    help="Fill or override the template's values. Workflow parameters of the same name are passed anyway.",
    kind=Kind.PAIRS,
    required=False,
)
WHEN = Parameter(
    name="when",
    label="Fires",
    help="A killed task counts as an error.",
    kind=Kind.CHOICE,
    default=SUCCESS,
    choices={SUCCESS: "On success", ERROR: "On error", ALWAYS: "Always"},
)
# What every task gives, besides the outputs of its kind.
OF_EVERY_TASK = (
    Parameter(name="status", label="Status", help="completed, error or killed."),
    Parameter(name="error", label="Error", help="Why it did not complete."),
    Parameter(name="run", label="Run", help="The number of its run."),
)

_CONTROL = "Control"
OWN_KINDS = {
    kind.key: kind
    for kind in (
        NodeKind(
            key=TRIGGER,
            label="Trigger",
            category=_CONTROL,
            description="Where the workflow begins. It holds the parameters.",
            icon="mdi6.play",
            inputs=(PARAMETERS, MAX_PARALLEL),
            is_junction=True,
        ),
        NodeKind(
            key=FIRST,
            label="First",
            category=_CONTROL,
            description="Releases what follows once, when the first link arrives.",
            icon="mdi6.ray-start-arrow",
            is_junction=True,
        ),
        NodeKind(
            key=LAST,
            label="Last",
            category=_CONTROL,
            description="Releases what follows when every link has arrived.",
            icon="mdi6.call-merge",
            is_junction=True,
        ),
        NodeKind(
            key=TEMPLATE,
            label="Template",
            category="Templates",
            description="Runs a template.",
            icon="mdi6.bookmark-outline",
            inputs=(TEMPLATE_NAME, TEMPLATE_VALUES),
        ),
    )
}


def kind_for(definition: ProcessDefinition) -> NodeKind:
    outputs = tuple(each for each in definition.outputs if each.kind is not Kind.TABLE)
    return NodeKind(
        key=definition.key,
        label=definition.label,
        category=definition.category,
        description=definition.description,
        icon=definition.icon,
        inputs=definition.inputs,
        outputs=outputs + OF_EVERY_TASK,
    )


def inputs_of(kind: str, definitions: Mapping[str, ProcessDefinition]) -> tuple[Parameter, ...]:
    known = OWN_KINDS.get(kind) or definitions.get(kind)
    return known.inputs if known else ()


def is_task(node: Node) -> bool:
    return node.kind not in (TRIGGER, FIRST, LAST)


def label_of(node: Node) -> str:
    return node.label or f"{node.kind} {node.id}"


def when_of(link: Link) -> str:
    return str(link.config.get(WHEN.name) or SUCCESS)


def new_diagram() -> Diagram:
    return Diagram(nodes=(Node(id="start", kind=TRIGGER, label="Start"),))


def trigger_config(diagram: Diagram) -> dict[str, object]:
    return next((node.config for node in diagram.nodes if node.kind == TRIGGER), {})


def parameters_of(diagram: Diagram) -> dict[str, str]:
    """With their defaults. While they are being typed and are not valid, there are none."""
    try:
        return dict(PARAMETERS.clean(trigger_config(diagram).get(PARAMETERS.name)))
    except InvalidInput:
        return {}
