"""What a graph and its parts keep in `extra`, and how large a graph may be."""

from typing import Any

from msgspec import structs

from dsdesk.diagram.document import Diagram, Group, Node
from dsdesk.model.errors import InvalidInput

GRAPH = "graph"
MAX_OPERATORS = 1000
MAX_LINKS = 5000

# Of a node, link or group: its own object in the imported file, without what the part holds itself.
FILE = "file"
# Of a graph, whose `extra` is otherwise its own object in the file: see spelling.py.
SPELLINGS = "dsdesk/spellings"
# Of a node: where the import put it on our canvas.
SHOWN = "shown"
# Of a node: the inputs and outputs that only its links told of.
INFERRED = "inferred"
# Of a node: how its connections were written.
NAMED = "named"
# Of a group whose name is missing or not unique: the ID that it got instead.
MISNAMED = "misnamed"
ADDED = ("additionalinports", "additionaloutports")

_NEW_FILE: dict[str, Any] = {
    "properties": {},
    "description": "",
    "processes": {},
    "groups": [],
    "connections": [],
    "inports": {},
    "outports": {},
}


def file_of(diagram: Diagram) -> dict[str, Any]:
    """The graph's own values, such as its icon."""
    return {key: value for key, value in (diagram.extra or _NEW_FILE).items() if key != SPELLINGS}


def with_value(diagram: Diagram, name: str, text: str) -> Diagram:
    extra = (diagram.extra or _NEW_FILE) | {name: text}
    if not text:
        del extra[name]
    return structs.replace(diagram, extra=extra)


def metadata_of(node: Node) -> dict[str, Any]:
    if FILE in node.extra:
        return dict(node.extra[FILE].get("metadata") or {})
    return {"label": "", "x": 0, "y": 0, "height": 80, "width": 120, "config": {}}


def with_list(node: Node, name: str, entries: list[str]) -> Node:
    """For what the Modeler keeps beside an operator's configuration, such as its subengines."""
    metadata = metadata_of(node) | {name: entries}
    if not entries:
        del metadata[name]
    return structs.replace(node, extra=node.extra | {FILE: node.extra.get(FILE, {}) | {"metadata": metadata}})


def is_misnamed(group: Group) -> bool:
    return group.extra.get(MISNAMED) == group.id


def check_size(operators: int, links: int) -> None:
    if operators > MAX_OPERATORS or links > MAX_LINKS:
        raise InvalidInput(f"A graph can have at most {MAX_OPERATORS:,} operators and {MAX_LINKS:,} links.")
