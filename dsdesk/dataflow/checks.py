"""What keeps a graph from running on this computer."""

from collections.abc import Iterator

from dsdesk.diagram.document import Diagram, Node
from dsdesk.diagram.graph.groups import multiplicity_of
from dsdesk.diagram.graph.operators import OPERATORS
from dsdesk.diagram.graph.operators_sap import CONSTANT, PYTHON, READ_FILE, TRIGGER, WRITE_FILE

MAX_INSTANCES, MAX_SCRIPT_PROCESSES = 500, 64


def label_of(node: Node) -> str:
    """With its ID, since many operators go by one label."""
    label = node.label or (OPERATORS[node.kind].label if node.kind in OPERATORS else node.kind)
    return f"{label} ({node.id})"


def obstacles(diagram: Diagram) -> list[tuple[str, str]]:
    """Each has the ID of its node, or none, and a sentence."""
    counts = {key: multiplicity_of(group) for group in diagram.groups for key in group.nodes}
    fed = {link.target for link in diagram.links}
    found = [
        (node.id, f"{label_of(node)} {why}.")
        for node in diagram.nodes
        for why in _against(node, counts.get(node.id, 1), node.id in fed)
    ]
    kinds = [(node.kind, counts.get(node.id, 1)) for node in diagram.nodes]
    if not kinds:
        found.append(("", "It has no operators."))
    if sum(count for _kind, count in kinds) > MAX_INSTANCES:
        found.append(("", f"It needs more than {MAX_INSTANCES} instances of operators."))
    if sum(count for kind, count in kinds if kind == PYTHON.component) > MAX_SCRIPT_PROCESSES:
        found.append(("", f"It needs more than {MAX_SCRIPT_PROCESSES} processes for scripts."))
    if diagram.extra.get("parameterMapping"):
        found.append(("", "It has a parameterMapping. Write ${name} in the operators instead."))
    return found


def _against(node: Node, instances: int, is_fed: bool) -> Iterator[str]:
    operator = OPERATORS.get(node.kind)
    if operator is None:
        yield f"is {node.kind}, which dsdesk does not have"
    elif operator.not_local:
        yield operator.not_local
    elif operator.is_single and instances > 1:
        yield f"can have only one instance, and its group has {instances}"
    elif operator is CONSTANT and not is_fed:
        values = operator.texts(node.config)
        if values["mode"] == TRIGGER or (str(values["counter"]).isdecimal() and int(values["counter"])):
            yield "waits for messages, by its mode or counter, but nothing is linked to its input"
    elif operator in (READ_FILE, WRITE_FILE):
        for key in ("connection", "dynamicConnection"):
            if isinstance(store := node.config.get(key), dict) and store.get("connectionID"):
                yield f"uses the file store {store['connectionID']} of SAP's engine"
