"""The shapes that a workflow may not have."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from graphlib import TopologicalSorter
from operator import and_, or_

from dsdesk.diagram import paths
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.workflow import kinds
from dsdesk.diagram.workflow.kinds import SUCCESS, TRIGGER, is_task, label_of, when_of
from dsdesk.model.wording import some_of

_NEEDS_A_COLLECTOR = "Join them with a First or a Last collector."


def refusal(diagram: Diagram, link: Link) -> str:
    nodes = {node.id: node for node in diagram.nodes}
    source, target = nodes[link.source], nodes[link.target]
    if target.kind == TRIGGER:
        return "Nothing can come before the trigger."
    if any(each.key == link.key for each in diagram.links):
        return f"{label_of(source)} already leads to {label_of(target)}."
    if source.id in paths.reached([target.id], paths.successors(diagram)):
        return f"This would make a cycle: {label_of(target)} comes before {label_of(source)}."
    if is_task(target) and any(each.target == target.id for each in diagram.links):
        return f"{label_of(target)} already follows something. {_NEEDS_A_COLLECTOR}"
    return ""


def problems(diagram: Diagram) -> Iterator[Problem]:
    if damage := damage_in(diagram):
        yield Problem(damage)
        return
    nodes, before = {node.id: node for node in diagram.nodes}, paths.predecessors(diagram)
    triggers = [node for node in diagram.nodes if node.kind == TRIGGER]
    if len(triggers) != 1:
        text = f"A workflow has one trigger, and this has {len(triggers) or 'none'}."
        yield Problem(text, tuple(node.id for node in triggers))
    if not any(map(is_task, diagram.nodes)):
        yield Problem("There is no task yet.")
    yield from [*cycles(diagram)] or _contradictions(diagram)
    reached = set(paths.reached((node.id for node in triggers), paths.successors(diagram)))
    if triggers and (lost := [node for node in diagram.nodes if node.id not in reached]):
        text = f"No link leads from the trigger to {_some(lost)}."
        yield Problem(text, tuple(node.id for node in lost))
    for node in diagram.nodes:
        sources = [nodes[key] for key in before.get(node.id, ())]
        if node.kind == TRIGGER and sources:
            yield Problem(f"{_some(sources)} cannot come before the trigger.", (node.id,))
        elif is_task(node) and len(sources) > 1:
            yield Problem(f"{label_of(node)} follows {_some(sources)}. {_NEEDS_A_COLLECTOR}", (node.id,))
    for link in diagram.links:
        source, target = nodes[link.source], nodes[link.target]
        if when_of(link) == kinds.ERROR and not is_task(source):
            text = f"{label_of(source)} cannot fail, so its link to {label_of(target)} would never fire."
            yield Problem(text, (target.id, source.id))


def cycles(diagram: Diagram) -> Iterator[Problem]:
    if cycle := paths.cycle_in(paths.predecessors(diagram)):
        labels = {node.id: label_of(node) for node in diagram.nodes}
        shown = [labels[key] for key in cycle]
        way = " → ".join(shown if len(shown) <= 12 else [*shown[:6], "…", *shown[-5:]])
        yield Problem(f"The links form a cycle: {way}.", tuple(cycle[1:]))


def _contradictions(diagram: Diagram) -> Iterator[Problem]:
    """Each Last that waits for both the success and the failure of one task."""
    nodes, entering = {node.id: node for node in diagram.nodes}, defaultdict(list)
    for link in diagram.links:
        entering[link.target].append(link)
    handled = list(dict.fromkeys(link.source for link in diagram.links if when_of(link) == kinds.ERROR))
    # Two bits for each of those tasks: it must have succeeded, and it must have failed.
    bits = {
        (key, when): 1 << 2 * place + side
        for place, key in enumerate(handled)
        for side, when in enumerate((SUCCESS, kinds.ERROR))
    }
    successes, needs = sum(bits[key, SUCCESS] for key in handled), defaultdict[str, int](int)
    for key in TopologicalSorter(paths.predecessors(diagram)).static_order() if handled else ():
        ways = [needs[link.source] | bits.get((link.source, when_of(link)), 0) for link in entering[key]]
        needs[key] = reduce(or_ if nodes[key].kind == kinds.LAST else and_, ways or [0])
        if both := needs[key] & (needs[key] >> 1) & successes:
            task, needs[key] = nodes[handled[both.bit_length() // 2]], 0
            text = f"{label_of(nodes[key])} waits for both the success and the failure of {label_of(task)}."
            yield Problem(f"{text} Join them with a First collector.", (key,))


def damage_in(diagram: Diagram) -> str:
    """What only a file can hold, since the editor does not make it."""
    if len(diagram.nodes) > kinds.MAX_NODES or len(diagram.links) > kinds.MAX_LINKS:
        return f"A workflow can have at most {kinds.MAX_NODES:,} nodes and {kinds.MAX_LINKS:,} links."
    ids = Counter(node.id for node in diagram.nodes)
    if repeated := [key for key, count in ids.items() if count > 1]:
        return f"Several nodes have the ID {repeated[0][:60]!r}."
    seen = set()
    for link in diagram.links:
        place = f"The link from {link.source[:60]!r} to {link.target[:60]!r}"
        if link.source not in ids or link.target not in ids:
            return f"{place} names a node that is not there."
        if when_of(link) not in kinds.WHEN.choices:
            return f"{place} fires on {when_of(link)[:60]!r}. Use {SUCCESS}, {kinds.ERROR} or {kinds.ALWAYS}."
        if link.key in seen:
            return f"{place} stands twice."
        seen.add(link.key)
    return ""


def _some(nodes: list[Node]) -> str:
    return some_of([label_of(node) for node in nodes])
