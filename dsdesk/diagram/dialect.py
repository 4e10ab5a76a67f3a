"""What the editor must be told about a kind of diagram."""

from abc import ABC, abstractmethod

from msgspec import Struct

from dsdesk.diagram.document import Diagram, Drawing, Link, Node, Port
from dsdesk.model.definition import Parameter


class NodeKind(Struct, frozen=True, kw_only=True):
    key: str
    label: str
    category: str
    description: str
    icon: str
    # What the inspector edits, and a node keeps in its `config`.
    inputs: tuple[Parameter, ...] = ()
    outputs: tuple[Parameter, ...] = ()
    # Drawn small, since it only routes.
    is_junction: bool = False


class PaletteEntry(Struct, frozen=True):
    category: str
    description: str
    # What is added, apart from its ID and place.
    node: Node


class Problem(Struct, frozen=True):
    """The text names its place. `nodes` are those to mark."""

    text: str
    nodes: tuple[str, ...] = ()
    # The input of the first node that is at fault.
    field: str = ""
    is_warning: bool = False


class Dialect(ABC):
    key: str
    # What the inspector edits on a link.
    link_inputs: tuple[Parameter, ...] = ()

    @abstractmethod
    def palette(self) -> list[PaletteEntry]: ...

    @abstractmethod
    def kind_of(self, node: Node) -> NodeKind: ...

    @abstractmethod
    def ports(self, node: Node) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
        """Its inputs, and its outputs."""

    @abstractmethod
    def refusal(self, diagram: Diagram, link: Link) -> str:
        """Why this link cannot be added, or nothing."""

    @abstractmethod
    def problems(self, diagram: Diagram) -> list[Problem]: ...

    def problems_of(self, drawing: Drawing) -> list[Problem]:
        """With those of its description."""
        return self.problems(drawing.diagram)

    def caption(self, node: Node) -> str:
        """The line below a node's label."""
        return self.kind_of(node).label
