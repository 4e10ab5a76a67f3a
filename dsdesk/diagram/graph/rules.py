"""The Modeler's errors and warnings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from dsdesk.diagram import grouping
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.graph import groups, kept, port_types, ports
from dsdesk.diagram.graph.operators import OPERATORS
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import some_of

_NEEDS_A_MULTIPLEXER = "Use a multiplexer."
# SAP does not say which characters are special. Its own descriptions have dots and hyphens.
_SPECIAL = re.compile(r"[<>\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def label_of(node: Node) -> str:
    return node.label or node.id


def not_local(diagram: Diagram) -> list[Node]:
    return [node for node in diagram.nodes if node.kind not in OPERATORS or OPERATORS[node.kind].not_local]


def generation_of(node: Node) -> int | None:
    if node.kind in OPERATORS:
        return OPERATORS[node.kind].generation
    said = kept.metadata_of(node).get("generation")
    return said if said in (1, 2) else None


def description_problems(description: str) -> Iterator[Problem]:
    if found := _SPECIAL.search(description):
        yield Problem(f"The description holds the special character {found[0]!r}, which SAP refuses.")


def refusal(diagram: Diagram, link: Link) -> str:
    nodes = {node.id: node for node in diagram.nodes}
    source, target = nodes[link.source], nodes[link.target]
    if not (link.source_port and link.target_port):
        return (
            f"{label_of(target)} has no input." if link.source_port else f"{label_of(source)} has no output."
        )
    if any(each.key == link.key for each in diagram.links):
        return "These ports are already linked."
    if mismatch := _mismatch(diagram, nodes, link):
        return mismatch
    for node, ends in ((source, slice(2)), (target, slice(2, 4))):
        if generation_of(node) != 2 and any(each.key[ends] == link.key[ends] for each in diagram.links):
            return f"{link.key[ends][1]} of {label_of(node)} already has a link. {_NEEDS_A_MULTIPLEXER}"
    return ""


def problems(diagram: Diagram) -> Iterator[Problem]:
    nodes = {node.id: node for node in diagram.nodes}
    if len(nodes) < 2:
        yield Problem(f"The graph has {'only one' if nodes else 'no'} operator.", is_warning=True)
    for link in diagram.links:
        if mismatch := _mismatch(diagram, nodes, link):
            yield Problem(mismatch, (link.target, link.source))
    yield from _shared_ports(diagram, nodes)
    first, second = ([node for node in diagram.nodes if generation_of(node) == each] for each in (1, 2))
    if first and second:
        fewer = min(second, first, key=len)
        text = f"Generations cannot be mixed. Generation {generation_of(fewer[0])} has only {_some(fewer)}."
        yield Problem(text, tuple(node.id for node in fewer))
    yield from _group_problems(diagram, nodes)


def _mismatch(diagram: Diagram, nodes: Mapping[str, Node], link: Link) -> str:
    source, target = nodes[link.source], nodes[link.target]
    sent = ports.type_of(source, link.source_port, is_output=True)
    taken = ports.type_of(target, link.target_port, is_output=False)
    if sent is None:
        return f"{label_of(source)} has no output {link.source_port}."
    if taken is None:
        return f"{label_of(target)} has no input {link.target_port}."
    if not port_types.fit(sent, taken):
        return (
            f"{link.source_port} of {label_of(source)} sends {sent}, but {link.target_port} of "
            f"{label_of(target)} takes {taken}. {port_types.remedy(sent, taken)}"
        ).strip()
    if port_types.base_of(sent) == "python36" and (
        grouping.group_of(diagram, source.id) != grouping.group_of(diagram, target.id)
    ):
        return f"{label_of(source)} and {label_of(target)} pass Python objects, so they must share a group."
    return ""


def _shared_ports(diagram: Diagram, nodes: Mapping[str, Node]) -> Iterator[Problem]:
    for ends in ([link.key[:2] for link in diagram.links], [link.key[2:] for link in diagram.links]):
        for (key, port), count in Counter(ends).items():
            if count > 1 and generation_of(nodes[key]) != 2:
                yield Problem(
                    f"{port} of {label_of(nodes[key])} has {count} links. {_NEEDS_A_MULTIPLEXER}", (key,)
                )


def _group_problems(diagram: Diagram, nodes: Mapping[str, Node]) -> Iterator[Problem]:
    homes = defaultdict(list)
    for group in diagram.groups:
        members = tuple(key for key in dict.fromkeys(group.nodes) if key in nodes)
        for key in members:
            homes[key].append(group.id)
        if kept.is_misnamed(group):
            yield Problem(f"The name of the group {group.id} is missing or not unique.", members)
        if lost := [key for key in group.nodes if key not in nodes]:
            text = f"The group {group.id} names {some_of(lost)}, which the graph lacks."
            yield Problem(text, members, is_warning=True)
        for parameter in (groups.RESTART_POLICY, groups.MULTIPLICITY):
            value = group.config.get(parameter.name)
            try:
                parameter.clean(None if "${" in str(value) else value if value is None else str(value))
            except InvalidInput as error:
                yield Problem(f"The group {group.id}: {error}", members)
    for key, names in homes.items():
        if len(names) > 1:
            yield Problem(f"{label_of(nodes[key])} is in several groups: {some_of(names)}.", (key,))


def _some(nodes: list[Node]) -> str:
    return some_of([label_of(node) for node in nodes])
