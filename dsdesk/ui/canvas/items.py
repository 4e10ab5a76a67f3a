"""Where nodes, ports and links lie on the canvas."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath, QPainterPathStroker

from dsdesk.diagram.conventions import LinkLook
from dsdesk.diagram.dialect import Dialect
from dsdesk.diagram.document import Link, Node, Port
from dsdesk.diagram.layout import JUNCTION_SIZE, PORT_ROW, USUAL_SIZE, size_with
from dsdesk.model.wording import one_line

WIDTH, HEAD_HEIGHT = USUAL_SIZE
PORT_RADIUS = 4.5
ARROW = 8
# A file may hold any number, and Qt draws in 32-bit integers.
_FARTHEST = 1e7


class End(NamedTuple):
    """A port of a node."""

    node: str
    port: str
    is_output: bool

    def link_to(self, other: "End") -> Link:
        source, target = (self, other) if self.is_output else (other, self)
        return Link(source=source.node, source_port=source.port, target=target.node, target_port=target.port)


class Face(NamedTuple):
    """What a node looks like, wherever it is."""

    label: str
    caption: str
    icon: str
    is_junction: bool
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    @property
    def port_rows(self) -> int:
        """Named ports are listed below the head. A nameless one sits beside it."""
        is_named = any(port.name for port in self.inputs + self.outputs)
        return max(len(self.inputs), len(self.outputs)) if is_named else 0

    @property
    def size(self) -> tuple[float, float]:
        if rows := self.port_rows:
            return size_with(rows)
        return JUNCTION_SIZE if self.is_junction else USUAL_SIZE

    def port_height(self, place: int) -> float:
        return HEAD_HEIGHT + 4 + (place + 0.5) * PORT_ROW if self.port_rows else HEAD_HEIGHT / 2


def face_of(node: Node, dialect: Dialect) -> Face:
    kind = dialect.kind_of(node)
    label, caption = one_line(node.label or kind.label), one_line(dialect.caption(node))
    return Face(label, caption, kind.icon, kind.is_junction, *dialect.ports(node))


class NodeItem:
    def __init__(self, node: Node, dialect: Dialect) -> None:
        self.node = node
        self.face = face = face_of(node, dialect)
        self.width, self.height = face.size
        self.ports = {
            End(node.id, port.name, is_output): face.port_height(place)
            for is_output, ports in ((False, face.inputs), (True, face.outputs))
            for place, port in enumerate(ports)
        }
        self._home = tuple(max(-_FARTHEST, min(_FARTHEST, each)) for each in (node.x, node.y))
        self.rect = QRectF(0, 0, self.width, self.height)
        self.shift(0, 0)

    def shift(self, right: float, down: float) -> None:
        """Show it that far from where the diagram has it."""
        self.x, self.y = self._home[0] + right, self._home[1] + down
        self.rect.moveTo(self.x, self.y)

    def ends(self, *, is_output: bool) -> list[End]:
        return [end for end in self.ports if end.is_output == is_output]

    def spot(self, end: End) -> tuple[float, float]:
        return self.x + self.width * end.is_output, self.y + self.ports.get(end, HEAD_HEIGHT / 2)


class LinkItem:
    def __init__(self, link: Link, look: LinkLook, source: NodeItem, target: NodeItem) -> None:
        self.link, self.key, self.look, self.source, self.target = link, link.key, look, source, target
        self._ends = End(link.source, link.source_port, True), End(link.target, link.target_port, False)
        self.follow()

    def follow(self) -> None:
        """After one of its nodes has moved."""
        self.path = curve(self.source.spot(self._ends[0]), self.target.spot(self._ends[1]))
        self.bounds = self.path.controlPointRect().adjusted(-30, -12, 30, 12)

    def carry(self, right: float, down: float) -> None:
        """After both have moved alike."""
        self.path.translate(right, down)
        self.bounds.translate(right, down)

    def is_near(self, point: QPointF, reach: float) -> bool:
        if not self.bounds.contains(point):
            return False
        stroker = QPainterPathStroker()
        stroker.setWidth(2 * reach)
        return stroker.createStroke(self.path).contains(point)


def curve(start: tuple[float, float], end: tuple[float, float]) -> QPainterPath:
    """From an output to the back of the arrow at an input. One that leads back swings out below."""
    (x1, y1), (x2, y2) = start, end
    x1, x2 = x1 + PORT_RADIUS, x2 - PORT_RADIUS - ARROW
    path = QPainterPath(QPointF(x1, y1))
    if x2 > x1 - 2 * ARROW:
        bend = max(24.0, min((x2 - x1) / 2, 160.0))
        path.cubicTo(x1 + bend, y1, x2 - bend, y2, x2, y2)
    else:
        way = (y1 + y2) / 2 if abs(y1 - y2) > 1.5 * HEAD_HEIGHT else max(y1, y2) + HEAD_HEIGHT
        path.cubicTo(x1 + 40, y1, x1 + 40, way, x1, way)
        path.lineTo(x2, way)
        path.cubicTo(x2 - 40, way, x2 - 40, y2, x2, y2)
    return path
