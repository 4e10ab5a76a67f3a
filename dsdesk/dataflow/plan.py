"""A graph that is ready to run: each operator's settings, and what follows from the links."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from dsdesk.dataflow.checks import label_of
from dsdesk.dataflow.settings import settings_of, substitutions_in
from dsdesk.diagram.document import Diagram, Group, Node
from dsdesk.diagram.graph.groups import multiplicity_of
from dsdesk.diagram.graph.operators import OPERATORS, ports_of
from dsdesk.diagram.graph.operators_base import Operator
from dsdesk.diagram.graph.operators_sap import CONSTANT, PYTHON, TERMINATOR
from dsdesk.diagram.graph.port_types import base_of
from dsdesk.diagram.paths import cycle_in, reached, successors
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import some_of


@dataclass(frozen=True)
class Step:
    node: Node
    operator: Operator
    label: str
    settings: dict[str, Any]
    group: Group | None
    instances: int
    # The base type of each port.
    inputs: dict[str, str]
    outputs: dict[str, str]
    # The nodes that its links lead to in the end; itself too, if it is on a cycle.
    onward: frozenset[str]
    # It is a writer, or one comes after it.
    feeds_writer: bool


class Plan:
    def __init__(self, name: str, diagram: Diagram, values: Mapping[str, str]) -> None:
        """Raises InvalidInput."""
        check_values(name, diagram, values)
        self.name, self.links = name, diagram.links
        self.steps: dict[str, Step] = {}
        groups = {key: group for group in diagram.groups for key in group.nodes}
        writers = {node.id for node in diagram.nodes if OPERATORS[node.kind].writes}
        after = successors(diagram)
        for node in diagram.nodes:
            try:
                settings = settings_of(node, values)
            except InvalidInput as error:
                raise InvalidInput(f"{label_of(node)}: {error.failure.cause}", error.failure.remedy) from None
            group, onward = groups.get(node.id), frozenset(reached(after[node.id], after))
            inputs, outputs = ({port.name: base_of(port.type) for port in side} for side in ports_of(node))
            self.steps[node.id] = Step(
                node=node,
                operator=OPERATORS[node.kind],
                label=label_of(node),
                settings=settings,
                group=group,
                instances=multiplicity_of(group) if group else 1,
                inputs=inputs,
                outputs=outputs,
                onward=onward,
                feeds_writer=not writers.isdisjoint({node.id, *onward}),
            )
        self.returning = self._returning(after)
        self.awaited = self._awaited()

    def _awaited(self) -> set[str]:
        """The nodes whose data reaches a Graph Terminator merely on its way to a writer, or after one.

        Its first message then ends the graph, which says nothing of how much is still to come. Only a
        script or a counter in front of the Graph Terminator decides that there has been enough.
        """
        before: dict[str, list[str]] = {key: [] for key in self.steps}
        for link in self.links:
            if self.steps[link.source].operator not in (PYTHON, CONSTANT):
                before[link.target].append(link.source)
        ends = [key for key, step in self.steps.items() if step.operator is TERMINATOR]
        passed = {key for key in reached(ends, before) if self.steps[key].feeds_writer}
        return {key for key, step in self.steps.items() if step.onward & passed}

    def _returning(self, after: Mapping[str, list[str]]) -> set[tuple[str, str]]:
        """The links without which there is no cycle: of each, the one that leads back nearest to a source."""
        targets = {link.target for link in self.links}
        order = reached([key for key in self.steps if key not in targets], after)
        rank = {key: place for place, key in enumerate(dict.fromkeys([*order, *self.steps]))}
        before = {key: {link.source for link in self.links if link.target == key} for key in self.steps}
        found = set()
        while cycle := cycle_in(before):
            source, target = min(pairwise(cycle), key=lambda pair: rank[pair[1]])
            before[target].remove(source)
            found.add((source, target))
        return found


def check_values(name: str, diagram: Diagram, values: Mapping[str, str]) -> None:
    needed = substitutions_in(diagram)
    if unknown := [each for each in values if each not in needed]:
        remedy = f"It has {some_of(needed, 20)}." if needed else "It has none."
        raise InvalidInput(f"{name} has no substitution {unknown[0]}.", remedy, field="substitutions")
    if missing := [each for each in needed if each not in values]:
        remedy = f"Give it as a substitution: --input {missing[0]}=VALUE."
        raise InvalidInput(f"{name} needs a value for {some_of(missing, 20)}.", remedy, field="substitutions")
