"""Reads the Modeler's graph.json. What we do not model stays in `extra`, for modeler_export."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec import structs

from dsdesk.diagram import layout
from dsdesk.diagram.document import Diagram, Drawing, Group, Link, Node, Port
from dsdesk.diagram.graph import places, ports, spelling
from dsdesk.diagram.graph.groups import RESERVED
from dsdesk.diagram.graph.kept import ADDED, FILE, GRAPH, MISNAMED, SHOWN, SPELLINGS, check_size
from dsdesk.model.errors import InvalidInput

T = TypeVar("T", dict[str, Any], list[Any], str)

_SHAPES = {dict: "an object", list: "an array", str: "text"}
_FARTHEST = 1e6


def read(document: Any) -> Drawing:
    if not isinstance(document, dict) or "processes" not in document:
        raise InvalidInput('It is not a Modeler graph, since it has no "processes".')
    spellings: dict[str, str] = {}
    file = spelling.plain(document, spellings)
    processes, connections = _part(file, "processes", dict), _part(file, "connections", list)
    check_size(len(processes), len(connections))
    nodes = tuple(_node(key, each) for key, each in processes.items())
    diagram = Diagram(
        nodes=nodes,
        links=tuple(_link(number, each, processes) for number, each in enumerate(connections, 1)),
        groups=_groups(_part(file, "groups", list)),
        extra=_emptied(file, "processes", "connections", "groups") | {SPELLINGS: spellings},
    )
    return Drawing(dialect=GRAPH, description=_part(file, "description", str), diagram=_placed(diagram))


def _part(holder: Any, key: str, shape: type[T], owner: str = "The graph", *, required: bool = False) -> T:
    if not isinstance(holder, dict):
        raise InvalidInput(f"{owner} must be an object.")
    value = holder.get(key)
    if required and value in (None, ""):
        raise InvalidInput(f'{owner} lacks "{key}".')
    if value is not None and not isinstance(value, shape):
        raise InvalidInput(f'{owner}: "{key}" must be {_SHAPES[shape]}.')
    return value or shape()


def _emptied(holder: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The keys keep their places, and null stays null."""
    return holder | {key: type(holder[key])() for key in keys if holder.get(key)}


def _node(key: str, process: Any) -> Node:
    owner = f"The process {key[:60]!r}"
    if not key:
        raise InvalidInput("A process has an empty ID.")
    metadata = _part(process, "metadata", dict, owner)
    for name in ("x", "y"):
        if (at := metadata.get(name)) is not None and not (_is_number(at) and abs(at) <= _FARTHEST):
            raise InvalidInput(f'{owner}: "{name}" must be a number within {_FARTHEST:,.0f} of zero.')
    inputs, outputs = (_ports(metadata, name, owner) for name in ADDED)
    return Node(
        id=key,
        kind=_part(process, "component", str, owner, required=True),
        label=_part(metadata, "label", str, owner),
        config=_part(metadata, "config", dict, owner),
        added_inputs=inputs,
        added_outputs=outputs,
        extra={FILE: process | ({"metadata": _emptied(metadata, "config")} if metadata else {})},
    )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _ports(metadata: dict[str, Any], key: str, owner: str) -> tuple[Port, ...]:
    about = f'{owner}: a port in "{key}"'
    return tuple(
        Port(_part(each, "name", str, about, required=True), _part(each, "type", str, about))
        for each in _part(metadata, key, list, owner)
    )


def _link(number: int, connection: Any, processes: Mapping[str, Any]) -> Link:
    owner = f"Connection {number}"
    source, source_port, target, target_port = (
        _part(
            _part(connection, end, dict, owner, required=True), key, str, f'{owner}: "{end}"', required=True
        )
        for end in ("src", "tgt")
        for key in ("process", "port")
    )
    for key in (source, target):
        if key not in processes:
            raise InvalidInput(f"{owner} names the process {key[:60]!r}, which is not there.")
    return Link(
        source=source,
        source_port=source_port,
        target=target,
        target_port=target_port,
        extra={FILE: connection},
    )


def _groups(entries: list[Any]) -> tuple[Group, ...]:
    names = [_part(each, "name", str, f"Group {number}") for number, each in enumerate(entries, 1)]
    counts, found = Counter(names), []
    for number, (name, entry) in enumerate(zip(names, entries, strict=True), 1):
        owner = f"Group {number}"
        members, metadata = _part(entry, "nodes", list, owner), _part(entry, "metadata", dict, owner)
        if not all(isinstance(key, str) for key in members):
            raise InvalidInput(f'{owner}: "nodes" must hold process IDs.')
        config = {key: value for key, value in entry.items() if key not in RESERVED}
        extra: dict[str, Any] = {
            FILE: {key: value if key in RESERVED else None for key, value in entry.items()}
        }
        if "description" in metadata:
            config["description"] = metadata["description"]
        key = name
        while not key or counts[key] > (key == name):
            key = extra[MISNAMED] = f"{key or 'unnamed'} ({number})"
        found.append(Group(id=key, nodes=tuple(members), config=config, extra=extra))
    return tuple(found)


def _placed(diagram: Diagram) -> Diagram:
    boxes = {}
    for node in diagram.nodes:
        metadata = node.extra[FILE].get("metadata") or {}
        if metadata.get("x") is not None and metadata.get("y") is not None:
            width = metadata.get("width", 0)
            is_sound = _is_number(width) and 0 <= width <= _FARTHEST
            boxes[node.id] = places.Box(metadata["x"], metadata["y"], width if is_sound else 0)
    linked: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    heights = defaultdict(float, {key: box.y for key, box in boxes.items()})
    # In the order of the other ends, so that links do not cross.
    for link in sorted(diagram.links, key=lambda link: heights[link.source]):
        linked[link.target][0].append(link.target_port)
    for link in sorted(diagram.links, key=lambda link: heights[link.target]):
        linked[link.source][1].append(link.source_port)
    nodes = tuple(ports.with_inferred(node, *linked[node.id]) for node in diagram.nodes)
    diagram = places.spread(
        structs.replace(diagram, nodes=nodes),
        boxes,
        lambda node: layout.size_with(max(map(len, ports.of(node)))),
    )
    shown = (structs.replace(node, extra=node.extra | {SHOWN: [node.x, node.y]}) for node in diagram.nodes)
    return structs.replace(diagram, nodes=tuple(shown))
