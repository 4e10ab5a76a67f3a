"""The items of one diagram, what is selected and marked, and what lies where."""

import math
from collections.abc import Iterable, Mapping

from PySide6.QtCore import QPointF, QRectF

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram, LinkKey
from dsdesk.diagram.edits import Selection, of_link, of_nodes
from dsdesk.diagram.layout import ROW_GAP
from dsdesk.ui.canvas.frames import Frame
from dsdesk.ui.canvas.items import End, LinkItem, NodeItem
from dsdesk.ui.theme import Look


class Scene:
    def __init__(self) -> None:
        self.nodes: dict[str, NodeItem] = {}
        self.links: dict[LinkKey, LinkItem] = {}
        self.frames: dict[str, Frame] = {}
        self.selection = Selection()
        # By node: how it is getting on in a run, and the first thing that is wrong with it.
        self.states: Mapping[str, Look] = {}
        self.problems: Mapping[str, Problem] = {}
        # What has passed each link in a run.
        self.traffic: Mapping[LinkKey, str] = {}
        self._conventions: Conventions | None = None

    def show(self, diagram: Diagram, conventions: Conventions) -> None:
        """Only what has changed is made anew."""
        nodes, links = (self.nodes, self.links) if conventions is self._conventions else ({}, {})
        self._conventions, self.nodes, self.links = conventions, {}, {}
        for node in diagram.nodes:
            known = nodes.get(node.id)
            self.nodes[node.id] = (
                known if known and known.node is node else NodeItem(node, conventions.dialect)
            )
        for link in diagram.links:
            source, target, item = (
                self.nodes.get(link.source),
                self.nodes.get(link.target),
                links.get(link.key),
            )
            if item and item.link is link and item.source is source and item.target is target:
                self.links[link.key] = item
            elif source and target:
                self.links[link.key] = LinkItem(link, conventions.look_of(link), source, target)
        self.frames = {
            group.id: Frame(group, conventions.caption_of(group), members)
            for group in diagram.groups
            if (members := [self.nodes[key] for key in group.nodes if key in self.nodes])
        }
        chosen = self.selection
        kept = Selection(chosen.nodes.intersection(self.nodes), chosen.links.intersection(self.links))
        same = (frame.selection for frame in self.frames.values() if frame.selection.nodes == kept.nodes)
        self.selection = next(same, kept) if chosen.group else kept

    def bounds(self, chosen: Selection | None = None) -> QRectF:
        """Of what is chosen, or of everything."""
        keys: Iterable[str] = self.nodes
        if chosen is not None:
            keys = chosen.nodes.union(*((source, target) for source, _, target, _ in chosen.links))
        found = QRectF()
        for key in keys:
            found = found.united(self.nodes[key].rect)
        for frame in self.frames.values():
            if chosen is None or chosen.group == frame.group.id:
                found = found.united(frame.rect)
        return found

    def node_at(self, point: QPointF) -> NodeItem | None:
        return next((item for item in reversed(self.nodes.values()) if item.rect.contains(point)), None)

    def port_at(self, point: QPointF, reach: float) -> End | None:
        around = QRectF(point.x() - reach, point.y() - reach, 2 * reach, 2 * reach)
        distances = {
            end: math.dist(item.spot(end), (point.x(), point.y()))
            for item in self.within(around)
            for end in item.ports
        }
        return min(
            (end for end in distances if distances[end] <= reach), key=distances.__getitem__, default=None
        )

    def at(self, point: QPointF, reach: float) -> Selection:
        if item := self.node_at(point):
            return of_nodes([item.node.id])
        links = (of_link(key) for key, link in self.links.items() if link.is_near(point, reach))
        frames = (frame.selection for frame in reversed(self.frames.values()) if frame.rect.contains(point))
        return next(links, None) or next(frames, Selection())

    def within(self, area: QRectF) -> list[NodeItem]:
        touches = area.intersects
        return [item for item in self.nodes.values() if touches(item.rect)]

    def spot(self, end: End) -> tuple[float, float]:
        return self.nodes[end.node].spot(end)

    def neighbour(self, node_id: str, right: int, down: int) -> NodeItem | None:
        """The nearest node in that direction. One that is straight ahead counts as nearer."""
        start, costs = self.nodes[node_id], {}
        for item in self.nodes.values():
            way = item.rect.center() - start.rect.center()
            if (ahead := way.x() * right + way.y() * down) > 0:
                is_abreast = 2 * ahead < (start.width + item.width if right else start.height + item.height)
                costs[item] = is_abreast, ahead + 2 * abs(way.x() * down + way.y() * right)
        return min(costs, key=costs.__getitem__, default=None)

    def free_place(self, wanted: QRectF) -> QPointF:
        """The corner of `wanted`, or of the first gap below it."""
        room = wanted.adjusted(-ROW_GAP, 1 - ROW_GAP, ROW_GAP, ROW_GAP - 1)
        for item in sorted(self.nodes.values(), key=lambda item: item.y):
            if item.rect.intersects(room):
                room.moveTop(item.rect.bottom() + 1)
        return QPointF(wanted.x(), room.top() + ROW_GAP - 1)
