"""What the editor is told about data graphs."""

from collections.abc import Callable, Iterable, Iterator

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Dialect, NodeKind, PaletteEntry, Problem
from dsdesk.diagram.document import Diagram, Drawing, Group, Link, Node, Port
from dsdesk.diagram.graph import groups, ports, rules
from dsdesk.diagram.graph.operators import OPERATORS, config_of
from dsdesk.diagram.graph.operators_base import GRAPH, as_text
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput

# Raises InvalidInput unless the profile holds what is named.
CheckName = Callable[[Parameter, str], object]
# Why a graph cannot run locally: sentences, each with its node.
Obstacles = Callable[[Diagram], Iterable[tuple[str, str]]]

_UNKNOWN = (
    "dsdesk does not know this operator. It keeps its configuration, and takes its ports from its links."
)


class GraphDialect(Dialect):
    key = GRAPH

    def __init__(self, check_name: CheckName, obstacles: Obstacles) -> None:
        self._check_name, self._obstacles = check_name, obstacles

    def palette(self) -> list[PaletteEntry]:
        return [
            PaletteEntry(
                each.category, each.documentation, Node(id="", kind=each.component, label=each.label)
            )
            for each in OPERATORS.values()
        ]

    def kind_of(self, node: Node) -> NodeKind:
        if not (known := OPERATORS.get(node.kind)):
            glyph = "mdi6.puzzle-outline"
            return NodeKind(key=node.kind, label=node.kind, category="", description=_UNKNOWN, icon=glyph)
        return NodeKind(
            key=node.kind,
            label=known.label,
            category=known.category,
            description=known.documentation,
            icon=known.icon,
            inputs=known.config,
        )

    def caption(self, node: Node) -> str:
        kind = self.kind_of(node)
        return kind.category if node.label.startswith(kind.label) else kind.label

    def ports(self, node: Node) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
        return ports.of(node)

    def refusal(self, diagram: Diagram, link: Link) -> str:
        return rules.refusal(diagram, link)

    def problems(self, diagram: Diagram) -> list[Problem]:
        """What only keeps it from running locally is a warning, since it may be meant for a cluster."""
        found = [
            *rules.problems(diagram),
            *(each for node in diagram.nodes for each in self._of_values(node)),
        ]
        try:
            obstacles = self._obstacles(diagram) if diagram.nodes else []
        except InvalidInput:
            # An error says so already, unless a substitution gives the multiplicity.
            obstacles = [("", "A group's multiplicity is not a whole number.")]
        found += (
            Problem(f"Cannot run locally: {text}", (key,) if key else (), is_warning=True)
            for key, text in obstacles
        )
        return sorted(found, key=lambda each: each.is_warning)

    def problems_of(self, drawing: Drawing) -> list[Problem]:
        return [*rules.description_problems(drawing.description), *self.problems(drawing.diagram)]

    def _of_values(self, node: Node) -> Iterator[Problem]:
        for parameter in config_of(node.kind):
            text = as_text(parameter, node.config.get(parameter.name))
            try:
                if parameter.kind is Kind.CONNECTION:
                    self._check_name(parameter, parameter.clean(text))
                elif "${" not in str(text) and (parameter.required or parameter.kind is not Kind.TEXT):
                    parameter.clean(text)
            except InvalidInput as error:
                yield Problem(f"{rules.label_of(node)}: {error}", (node.id,), parameter.name)


class GraphConventions(Conventions):
    noun, node_noun, has_groups = GRAPH, "operator", True

    def caption_of(self, group: Group) -> str:
        count = group.config.get(groups.MULTIPLICITY.name, 1)
        parts = (
            group.id,
            group.config.get(groups.DESCRIPTION.name),
            "" if str(count) == "1" else f"{count} instances",
            "restarts" if group.config.get(groups.RESTART_POLICY.name) == "restart" else "",
        )
        return " · ".join(str(each) for each in parts if each)

    def label_refusal(self, diagram: Diagram, node: Node, label: str) -> str:
        """The Modeler lets several operators have one label."""
        return "" if label else "A name is required."
