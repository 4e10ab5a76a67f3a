"""The changes that an editor makes. Each gives a new diagram, which shares what is unchanged."""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from msgspec import Struct, structs

from dsdesk.diagram import grouping
from dsdesk.diagram.document import Diagram, Link, LinkKey, Node
from dsdesk.model.typed import tidy

# Given new labels by the old ones, folded, it mends a node that names others by their label.
Follow = Callable[[Node, Mapping[str, str]], Node]


class Selection(Struct, frozen=True):
    nodes: frozenset[str] = frozenset()
    links: frozenset[LinkKey] = frozenset()
    # The group that is chosen as a whole. `nodes` are then its nodes.
    group: str = ""

    def __bool__(self) -> bool:
        return bool(self.nodes or self.links)

    def __or__(self, other: "Selection") -> "Selection":
        return Selection(self.nodes | other.nodes, self.links | other.links)

    def __xor__(self, other: "Selection") -> "Selection":
        return Selection(self.nodes ^ other.nodes, self.links ^ other.links)

    @property
    def only_node(self) -> str | None:
        return next(iter(self.nodes)) if len(self.nodes) == 1 and not (self.links or self.group) else None

    @property
    def only_link(self) -> LinkKey | None:
        return next(iter(self.links)) if len(self.links) == 1 and not self.nodes else None


def of_nodes(node_ids: Iterable[str]) -> Selection:
    return Selection(frozenset(node_ids))


def of_link(key: LinkKey) -> Selection:
    return Selection(links=frozenset([key]))


def folded(label: str) -> str:
    return tidy(label).casefold()


def added(diagram: Diagram, nodes: Iterable[Node]) -> Diagram:
    """They come last, each with an ID and a label that no other has."""
    ids, labels = {node.id for node in diagram.nodes}, {folded(node.label) for node in diagram.nodes}
    free_ids = (key for number in itertools.count(len(ids)) if (key := f"n{number}") not in ids)
    numbers: dict[str, itertools.count[int]] = {}
    fresh = []
    for node in nodes:
        label, stem = node.label, re.sub(r" \d{1,4}$", "", node.label)
        while label and folded(label) in labels:
            label = f"{stem} {next(numbers.setdefault(stem, itertools.count(2)))}"
        labels.add(folded(label))
        fresh.append(structs.replace(node, id=next(free_ids), label=label))
    return structs.replace(diagram, nodes=(*diagram.nodes, *fresh))


def moved(diagram: Diagram, node_ids: Collection[str], right: float, down: float) -> Diagram:
    return _each(diagram, node_ids, lambda node: structs.replace(node, x=node.x + right, y=node.y + down))


def connected(diagram: Diagram, link: Link) -> Diagram:
    return structs.replace(diagram, links=(*diagram.links, link))


def merged(config: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Other values stay as they are. None takes one away."""
    return {name: value for name, value in {**config, **values}.items() if values.get(name, "") is not None}


def configured(diagram: Diagram, chosen: Selection, values: Mapping[str, Any]) -> Diagram:
    links = (
        structs.replace(link, config=merged(link.config, values)) if link.key in chosen.links else link
        for link in diagram.links
    )
    changed = _each(
        diagram, chosen.nodes, lambda node: structs.replace(node, config=merged(node.config, values))
    )
    return structs.replace(changed, links=tuple(links))


def with_node(diagram: Diagram, changed: Node) -> Diagram:
    return _each(diagram, [changed.id], lambda _node: changed)


def renamed(diagram: Diagram, node_id: str, label: str, follow: Follow) -> Diagram:
    old = next(folded(node.label) for node in diagram.nodes if node.id == node_id)
    changed = _each(diagram, [node_id], lambda node: structs.replace(node, label=label))
    # What names a label that several have may mean any of them.
    if any(folded(node.label) == old and node.id != node_id for node in diagram.nodes):
        return changed
    return structs.replace(changed, nodes=tuple(follow(node, {old: label}) for node in changed.nodes))


def deleted(diagram: Diagram, chosen: Selection) -> Diagram:
    links = (
        link
        for link in diagram.links
        if link.key not in chosen.links and chosen.nodes.isdisjoint((link.source, link.target))
    )
    nodes = (node for node in diagram.nodes if node.id not in chosen.nodes)
    groups = grouping.without(diagram.groups, chosen.nodes)
    return structs.replace(diagram, nodes=tuple(nodes), links=tuple(links), groups=groups)


def copied(diagram: Diagram, node_ids: Collection[str]) -> Diagram:
    """Those nodes, with the links among them and the groups that they fill."""
    part = deleted(diagram, of_nodes(node.id for node in diagram.nodes if node.id not in node_ids))
    whole = (group for group in part.groups if group.nodes and group in diagram.groups)
    return Diagram(nodes=part.nodes, links=part.links, groups=tuple(whole))


def pasted(diagram: Diagram, part: Diagram, follow: Follow) -> Diagram:
    """The part's nodes come last. Their links and references stay among them."""
    fresh = added(diagram, part.nodes).nodes[len(diagram.nodes) :]
    pairs = list(zip(part.nodes, fresh, strict=True))
    ids = {old.id: new.id for old, new in pairs}
    labels = {folded(old.label): new.label for old, new in pairs if old.label != new.label}
    links = (
        structs.replace(link, source=ids[link.source], target=ids[link.target])
        for link in {link.key: link for link in part.links}.values()
        if link.source in ids and link.target in ids
    )
    groups = (
        structs.replace(group, nodes=tuple(ids[key] for key in group.nodes if key in ids))
        for group in part.groups
    )
    return structs.replace(
        grouping.added(diagram, groups),
        nodes=(*diagram.nodes, *(follow(node, labels) for node in fresh)),
        links=(*diagram.links, *links),
    )


def differences(before: Diagram, after: Diagram) -> Selection:
    """The nodes that are new or changed, or else such links."""
    nodes, links = {node.id: node for node in before.nodes}, {link.key: link for link in before.links}
    return of_nodes(node.id for node in after.nodes if nodes.get(node.id) != node) or Selection(
        links=frozenset(link.key for link in after.links if links.get(link.key) != link)
    )


def without_places(diagram: Diagram) -> Diagram:
    """Equal for two diagrams that differ only in where their nodes are."""
    return structs.replace(diagram, nodes=tuple(structs.replace(node, x=0, y=0) for node in diagram.nodes))


def _each(diagram: Diagram, node_ids: Collection[str], change: Callable[[Node], Node]) -> Diagram:
    nodes = (change(node) if node.id in node_ids else node for node in diagram.nodes)
    return structs.replace(diagram, nodes=tuple(nodes))
