"""Edits to the groups of a diagram. A node is in one group at most."""

import itertools
from collections.abc import Collection, Iterable

from msgspec import structs

from dsdesk.diagram.document import Diagram, Group


def group_of(diagram: Diagram, node_id: str) -> Group | None:
    return next((group for group in diagram.groups if node_id in group.nodes), None)


def without(groups: Iterable[Group], node_ids: Collection[str]) -> tuple[Group, ...]:
    """A group goes with its last node."""
    kept = ((group, tuple(key for key in group.nodes if key not in node_ids)) for group in groups)
    return tuple(structs.replace(group, nodes=nodes) for group, nodes in kept if nodes or not group.nodes)


def added(diagram: Diagram, groups: Iterable[Group]) -> Diagram:
    """They come last, each with an ID that no other has."""
    taken = {group.id for group in diagram.groups}
    free_ids = (key for number in itertools.count(1) if (key := f"group{number}") not in taken)
    fresh = (structs.replace(group, id=next(free_ids)) for group in groups)
    return structs.replace(diagram, groups=(*diagram.groups, *fresh))


def grouped(diagram: Diagram, node_ids: Collection[str]) -> Diagram:
    """The group comes last. If the nodes hold one whole group, the others join it and its values stay."""
    members = tuple(node.id for node in diagram.nodes if node.id in node_ids)
    whole = [group for group in diagram.groups if group.nodes and set(group.nodes) <= set(members)]
    rest = structs.replace(diagram, groups=without(diagram.groups, node_ids))
    if len(whole) == 1:
        return structs.replace(rest, groups=(*rest.groups, structs.replace(whole[0], nodes=members)))
    return added(rest, [Group(id="", nodes=members)])


def ungrouped(diagram: Diagram, node_ids: Collection[str]) -> Diagram:
    return structs.replace(diagram, groups=without(diagram.groups, node_ids))


def changed(diagram: Diagram, group_id: str, new: Group) -> Diagram:
    groups = (new if group.id == group_id else group for group in diagram.groups)
    return structs.replace(diagram, groups=tuple(groups))
