"""How a dialect's diagrams are drawn and edited, beyond its rules."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from dsdesk.diagram.dialect import Dialect
from dsdesk.diagram.document import Diagram, Group, Link, Node
from dsdesk.diagram.edits import folded

MAX_LABEL_LENGTH = 100


class LinkLook(NamedTuple):
    word: str = ""
    line: Literal["solid", "dashed", "dotted"] = "solid"
    is_alarming: bool = False


class Reference(NamedTuple):
    """Something that may be written into a node's values."""

    text: str
    about: str


class Conventions:
    noun = "diagram"
    node_noun = "node"
    has_groups = False

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def is_fixed(self, node: Node) -> bool:
        """Such a node is neither copied nor deleted, and its values are the whole diagram's."""
        return False

    def look_of(self, link: Link) -> LinkLook:
        return LinkLook()

    def caption_of(self, group: Group) -> str:
        return group.id

    def references(self, diagram: Diagram, node: Node) -> list[Reference]:
        return []

    def following(self, node: Node, labels: Mapping[str, str]) -> Node:
        """The node, once others have new labels. `labels` gives them by the old ones, folded."""
        return node

    def label_refusal(self, diagram: Diagram, node: Node, label: str) -> str:
        if not label:
            return "A name is required."
        if any(folded(each.label) == folded(label) and each.id != node.id for each in diagram.nodes):
            return f"Another {self.node_noun} is called that."
        return ""
