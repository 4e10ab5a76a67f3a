"""A diagram: nodes, the links between them, and groups. It never changes; an edit makes another."""

from typing import Any

from msgspec import Struct

LinkKey = tuple[str, str, str, str]


class Port(Struct, frozen=True):
    name: str = ""
    type: str = ""


class Node(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    kind: str
    label: str = ""
    x: float = 0
    y: float = 0
    config: dict[str, Any] = {}
    # Ports besides those of its kind.
    added_inputs: tuple[Port, ...] = ()
    added_outputs: tuple[Port, ...] = ()
    # Here and below: what an imported file said, so that an export can say it again.
    extra: dict[str, Any] = {}


class Link(Struct, frozen=True, kw_only=True, omit_defaults=True):
    source: str
    target: str
    source_port: str = ""
    target_port: str = ""
    config: dict[str, Any] = {}
    extra: dict[str, Any] = {}

    @property
    def key(self) -> LinkKey:
        return self.source, self.source_port, self.target, self.target_port


class Group(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    nodes: tuple[str, ...] = ()
    config: dict[str, Any] = {}
    extra: dict[str, Any] = {}


class Diagram(Struct, frozen=True, kw_only=True, omit_defaults=True):
    nodes: tuple[Node, ...] = ()
    links: tuple[Link, ...] = ()
    groups: tuple[Group, ...] = ()
    extra: dict[str, Any] = {}


class Drawing(Struct, frozen=True, kw_only=True):
    """A diagram as it is kept under a name."""

    id: int = 0
    dialect: str
    name: str = ""
    description: str = ""
    diagram: Diagram = Diagram()
    # Counts the saves, so that one editor does not overwrite another's.
    revision: int = 0
