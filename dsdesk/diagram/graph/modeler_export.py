"""Writes the Modeler's graph.json: the imported file, with what has been edited laid over it."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from dsdesk.diagram.document import Drawing, Group, Link, Node, Port
from dsdesk.diagram.graph import kept, ports, spelling
from dsdesk.diagram.graph.groups import RESERVED
from dsdesk.diagram.graph.kept import ADDED, FILE, SHOWN, SPELLINGS
from dsdesk.diagram.graph.places import SCALE

Json = dict[str, Any]

_AXES = ("x", "y")


def written(drawing: Drawing) -> bytes:
    diagram = drawing.diagram
    unmoved = [node for node in diagram.nodes if _is_anchor(node) and [node.x, node.y] == node.extra[SHOWN]]
    document = _over(
        kept.file_of(diagram),
        description=drawing.description,
        processes={node.id: _process(node, unmoved) for node in diagram.nodes},
        groups=[_group(group) for group in diagram.groups],
        connections=[_connection(link) for link in diagram.links],
    )
    compact = msgspec.json.encode(spelling.respelled(document, diagram.extra.get(SPELLINGS, {})))
    return msgspec.json.format(compact, indent=2) + b"\n"


def _over(original: Json, **values: Any) -> Json:
    """What is empty is not added, so an absent key stays absent and null stays null."""
    return original | {key: value for key, value in values.items() if value or original.get(key)}


def _process(node: Node, unmoved: Sequence[Node]) -> Json:
    metadata = kept.metadata_of(node)
    if SHOWN not in node.extra and ports.takes_more(node):
        metadata["extensible"] = True
    added = {
        key: _ports(now, metadata.get(key) or [])
        for key, now in zip(ADDED, (node.added_inputs, node.added_outputs), strict=True)
    }
    metadata = _over(metadata, label=node.label, config=node.config, **added) | _place(node, unmoved)
    return _over(node.extra.get(FILE, {}), component=node.kind, metadata=metadata)


def _ports(now: Sequence[Port], before: list[Json]) -> list[Json]:
    left, found = list(before), []
    for port in now:
        same = next((each for each in left if Port(each["name"], each.get("type") or "") == port), None)
        found.append(left.pop(left.index(same)) if same else {"name": port.name, "type": port.type})
    return found


def _is_anchor(node: Node) -> bool:
    """It has a place both in the file and on our canvas."""
    return SHOWN in node.extra and all(kept.metadata_of(node).get(axis) is not None for axis in _AXES)


def _place(node: Node, unmoved: Sequence[Node]) -> Json:
    """The import moved nodes apart, so a new place is measured from the nearest node that has stayed."""
    here, shown = [node.x, node.y], node.extra.get(SHOWN)
    if here == shown:
        return {}
    own = [node] if _is_anchor(node) else []
    anchors = [*own, *unmoved] if unmoved else []
    anchor = min(anchors, key=lambda each: math.dist(each.extra[SHOWN], here), default=None)
    place = {}
    for side, axis in enumerate(_AXES):
        ours, theirs = (anchor.extra[SHOWN][side], kept.metadata_of(anchor)[axis]) if anchor else (0, 0)
        if not (own and here[side] == node.extra[SHOWN][side]):
            place[axis] = round(theirs + (here[side] - ours) / SCALE[side])
    return place


def _connection(link: Link) -> Json:
    source = {"port": link.source_port, "process": link.source}
    target = {"port": link.target_port, "process": link.target}
    original: Json = link.extra.get(FILE, {})
    if original and (original["src"]["process"], original["tgt"]["process"]) == (link.source, link.target):
        return original
    return {"metadata": {}, "src": source, "tgt": target}


def _group(group: Group) -> Json:
    original, config = group.extra.get(FILE, {}), dict(group.config)
    metadata = dict(original.get("metadata") or {})
    if "description" in config:
        metadata["description"] = config.pop("description")
    else:
        metadata.pop("description", None)
    name = {} if kept.is_misnamed(group) else {"name": group.id}
    entry = _over(original | name, nodes=list(group.nodes), metadata=metadata) | config
    return {key: value for key, value in entry.items() if key in RESERVED or key in config}
