"""The stored graphs. Outside the store, their operators name connections by reference."""

import contextlib
from typing import TYPE_CHECKING

from msgspec import structs

from dsdesk.diagram.document import Diagram, Drawing, Node
from dsdesk.diagram.graph.kept import GRAPH, NAMED
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.store import drawings
from dsdesk.store.names import Names, naming_inputs

if TYPE_CHECKING:
    from dsdesk.diagram.graph.dialect import GraphDialect

GRAPH_NAME = Parameter(
    name=GRAPH,
    label="Graph",
    help="It is run as it stands at submission.",
    kind=Kind.STORED,
    option="graph",
    listed_in=GRAPH,
)


class GraphCatalogue:
    def __init__(self, names: Names) -> None:
        self._names = names

    def graph(self, name: str) -> Drawing:
        return self.with_id(self._names.id_of(GRAPH_NAME, name))

    def with_id(self, key: str) -> Drawing:
        stored = drawings.get(self._names.db, int(key))
        return structs.replace(stored, diagram=self.outward(stored.diagram))

    def listed(self) -> list[Drawing]:
        return [self.with_id(key) for key in self._names.listed(GRAPH)]

    def dialect(self) -> "GraphDialect":
        """It can be used outside its transaction."""
        # Not at the top, where they would slow the start of every command.
        from dsdesk.dataflow.checks import obstacles
        from dsdesk.diagram.graph.dialect import GraphDialect

        _ = self._names.connections
        return GraphDialect(self._names.id_of, obstacles)

    def inward(self, diagram: Diagram) -> Diagram:
        """A name that the profile lacks stays, so that an imported graph can be saved and then mended."""
        return structs.replace(diagram, nodes=tuple(map(self._inward, diagram.nodes)))

    def outward(self, diagram: Diagram) -> Diagram:
        return structs.replace(diagram, nodes=tuple(map(self._outward, diagram.nodes)))

    def _inward(self, node: Node) -> Node:
        ids = {each.name: key for each, text in _names_in(node) if (key := self._id_of(each, text))}
        named = {NAMED: {name: node.config[name] for name in ids}}
        return structs.replace(node, config=node.config | ids, extra=node.extra | named) if ids else node

    def _outward(self, node: Node) -> Node:
        """As it was written, while that still names the same connection."""
        extra, config = dict(node.extra), dict(node.config)
        named = extra.pop(NAMED, {})
        for each, key in _names_in(node):
            written = named.get(each.name, "")
            is_same = self._id_of(each, written) == key
            config[each.name] = written if is_same else self._names.name_of(each, key) or written or key
        return structs.replace(node, config=config, extra=extra)

    def _id_of(self, parameter: Parameter, text: str) -> str:
        with contextlib.suppress(InvalidInput):
            return self._names.id_of(parameter, text)
        return ""


def _names_in(node: Node) -> list[tuple[Parameter, str]]:
    from dsdesk.diagram.graph.operators import config_of

    values = ((each, node.config.get(each.name)) for each in naming_inputs(config_of(node.kind)))
    return [(each, text) for each, text in values if text and isinstance(text, str)]
