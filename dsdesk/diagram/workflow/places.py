"""Arranges a workflow that came without places."""

from dsdesk.diagram import layout
from dsdesk.diagram.document import Diagram, Node
from dsdesk.diagram.workflow.kinds import OWN_KINDS


def arranged(diagram: Diagram) -> Diagram:
    return layout.arranged(diagram, _size_of)


def _size_of(node: Node) -> tuple[float, float]:
    kind = OWN_KINDS.get(node.kind)
    return layout.JUNCTION_SIZE if kind and kind.is_junction else layout.USUAL_SIZE
