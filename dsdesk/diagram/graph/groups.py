"""What a group of operators is configured with."""

from dsdesk.diagram.document import Group
from dsdesk.model.definition import Kind, Parameter

MAX_MULTIPLICITY = 1000

DESCRIPTION = Parameter(name="description", label="Description", help="", required=False)
RESTART_POLICY = Parameter(
    name="restartPolicy",
    label="Restart policy",
    help="After a crash, never leaves the graph dead, and restart starts the group again.",
    kind=Kind.CHOICE,
    choices={"never": "never", "restart": "restart"},
    default="never",
)
MULTIPLICITY = Parameter(
    name="multiplicity",
    label="Multiplicity",
    help="How many instances of the group run.",
    kind=Kind.NUMBER,
    default="1",
    limits=(1, MAX_MULTIPLICITY),
)
TAGS = Parameter(
    name="tags",
    label="Tags",
    help="What the group needs on a cluster, each with a version or none. A local run ignores them.",
    kind=Kind.PAIRS,
    required=False,
)
INPUTS = (DESCRIPTION, RESTART_POLICY, MULTIPLICITY, TAGS)
# In the file, added parameters stand beside these.
RESERVED = ("name", "nodes", "metadata", "description")


def multiplicity_of(group: Group) -> int:
    return int(MULTIPLICITY.clean(group.config.get(MULTIPLICITY.name)))


def restarts(group: Group) -> bool:
    return bool(RESTART_POLICY.clean(group.config.get(RESTART_POLICY.name)) == "restart")
