"""An operator's ports: those it is declared with, those that a file's links told of, and added ones."""

import re
from collections.abc import Iterable

from msgspec import structs

from dsdesk.diagram import edits
from dsdesk.diagram.document import Diagram, Node, Port
from dsdesk.diagram.graph import kept, port_types
from dsdesk.diagram.graph.kept import INFERRED
from dsdesk.diagram.graph.operators import OPERATORS, ports_of
from dsdesk.diagram.graph.operators_base import ANY
from dsdesk.model.errors import InvalidInput


def of(node: Node) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
    """Its inputs, and its outputs. An inferred one has no type."""
    inputs, outputs = (
        (*(Port(name) for name in names), *known)
        for known, names in zip(ports_of(node), node.extra.get(INFERRED, ((), ())), strict=True)
    )
    return inputs, outputs


def with_inferred(node: Node, *linked: Iterable[str]) -> Node:
    """Given the names of the inputs, and of the outputs, that links end at."""
    inferred = [
        [name for name in dict.fromkeys(names) if name not in {port.name for port in known}]
        for known, names in zip(ports_of(node), linked, strict=True)
    ]
    return structs.replace(node, extra=node.extra | {INFERRED: inferred}) if any(inferred) else node


def type_of(node: Node, name: str, *, is_output: bool) -> str | None:
    """Empty if it is not known, and None if the operator has no such port."""
    port = next((each for each in ports_of(node)[is_output] if each.name == name), None)
    if node.kind in OPERATORS and OPERATORS[node.kind].runs_locally:
        return port.type if port else None
    # For SAP's other operators, any.* stands for a type that is not published.
    return port.type if port and port.type != ANY else ""


def takes_more(node: Node) -> bool:
    if node.kind in OPERATORS:
        return OPERATORS[node.kind].is_extensible
    return kept.metadata_of(node).get("extensible") is True


def clean_name(node: Node, typed: str) -> str:
    name = typed.strip()
    if not re.fullmatch(r"[A-Za-z0-9]{1,60}", name):
        raise InvalidInput("A port's name has 1 to 60 letters and digits.", field="name")
    if any(port.name == name for side in of(node) for port in side):
        raise InvalidInput(f"It already has a port named {name}.", field="name")
    return name


def added(node: Node, name: str, port_type: str, *, is_output: bool) -> Node:
    port = Port(clean_name(node, name), port_types.clean(port_type))
    if is_output:
        return structs.replace(node, added_outputs=(*node.added_outputs, port))
    return structs.replace(node, added_inputs=(*node.added_inputs, port))


def removed(diagram: Diagram, node: Node, name: str, *, is_output: bool) -> Diagram:
    """Its links go with it."""
    side = "added_outputs" if is_output else "added_inputs"
    changed = structs.replace(
        node, **{side: tuple(each for each in getattr(node, side) if each.name != name)}
    )
    ends = {link.key: link.key[:2] if is_output else link.key[2:] for link in diagram.links}
    links = frozenset(key for key, end in ends.items() if end == (node.id, name))
    return edits.deleted(edits.with_node(diagram, changed), edits.Selection(links=links))
