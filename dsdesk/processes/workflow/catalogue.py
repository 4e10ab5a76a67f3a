"""The profile, as the workflow dialect asks about it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import structs

from dsdesk.diagram.document import Diagram, Drawing, Node
from dsdesk.diagram.workflow.kinds import TEMPLATE_NAME, WORKFLOW, inputs_of, label_of
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.store import drawings
from dsdesk.store.names import Names

WORKFLOW_NAME = Parameter(
    name=WORKFLOW,
    label="Workflow",
    help="It is run as it stands at submission.",
    kind=Kind.STORED,
    option="workflow",
    listed_in=WORKFLOW,
)


class Catalogue:
    def __init__(self, names: Names, definitions: Mapping[str, ProcessDefinition]) -> None:
        self.definitions = definitions
        self._names = names
        self._workflows: dict[str, Drawing] = {}

    def read_all(self) -> "Catalogue":
        """After this, it can be used outside its transaction."""
        for key in self._names.listed(WORKFLOW):
            self.with_id(key)
        self._names.listed(TEMPLATE_NAME.listed_in)
        _ = self._names.connections
        return self

    def check(self, parameter: Parameter, name: str) -> None:
        self._names.id_of(parameter, name)

    def names(self, listing: str) -> list[str]:
        return list(self._names.listed(listing).values())

    def template(self, name: str) -> Template:
        stored = self._names.templates[self._names.id_of(TEMPLATE_NAME, name)]
        return structs.replace(
            stored, defaults=self._names.outward(self.definitions[stored.kind].inputs, stored.defaults)
        )

    def workflow(self, name: str) -> Drawing:
        return self.with_id(self._names.id_of(WORKFLOW_NAME, name))

    def with_id(self, key: str) -> Drawing:
        if key not in self._workflows:
            stored = drawings.get(self._names.db, int(key))
            self._workflows[key] = structs.replace(
                stored, diagram=self._each(stored.diagram, self._names.outward)
            )
        return self._workflows[key]

    def inward(self, diagram: Diagram) -> Diagram:
        return self._each(diagram, self._names.inward)

    def _each(
        self, diagram: Diagram, change: Callable[[Iterable[Parameter], Mapping[str, Any]], dict[str, Any]]
    ) -> Diagram:
        def changed(node: Node) -> Node:
            try:
                return structs.replace(
                    node, config=change(inputs_of(node.kind, self.definitions), node.config)
                )
            except InvalidInput as error:
                raise InvalidInput(f"{label_of(node)}: {error.failure.cause}", error.failure.remedy) from None

        return structs.replace(diagram, nodes=tuple(map(changed, diagram.nodes)))
