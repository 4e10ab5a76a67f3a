"""Drawing a link, with the mouse or with the keys."""

import math
import time
from collections.abc import Callable

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from dsdesk.diagram.document import Link
from dsdesk.ui.canvas.gestures import Gesture
from dsdesk.ui.canvas.items import End, NodeItem, curve
from dsdesk.ui.canvas.painting import paint_arrows
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.theme import colours

PORT_REACH = 12
_SURVEY_SECONDS = 0.004


class Connecting(Gesture):
    def __init__(
        self,
        scene: Scene,
        start: End,
        refusal: Callable[[Link], str],
        commit: Callable[[Link], None],
        say: Callable[[str], None],
    ) -> None:
        self.start = start
        self.target: End | None = None
        self.fitting: list[End] = []
        self._scene, self._refusal, self._commit, self._say = scene, refusal, commit, say
        self._pointer = origin = scene.spot(start)
        self._refusals: dict[End, str] = {}
        ends = (end for item in scene.nodes.values() for end in item.ends(is_output=not start.is_output))
        self._unasked = sorted(ends, key=lambda end: -math.dist(scene.spot(end), origin))

    def survey(self) -> bool:
        """Try the nearest ports not yet tried, and say whether any are left. All at once would stall."""
        deadline = time.perf_counter() + _SURVEY_SECONDS
        while self._unasked and time.perf_counter() < deadline:
            if not self._why_not(end := self._unasked.pop()):
                self.fitting.append(end)
        return bool(self._unasked)

    def move(self, point: QPointF) -> None:
        self._pointer = (point.x(), point.y())
        port, item = self._scene.port_at(point, PORT_REACH), self._scene.node_at(point)
        if port and port.is_output != self.start.is_output:
            self._aim(port)
        elif (item := self._scene.nodes[port.node] if port else item) and item.node.id != self.start.node:
            self.aim_at(item)
        else:
            self._aim(None)

    def aim_at(self, item: NodeItem) -> None:
        """At its first port that fits. A node with no port on that side is left to the dialect to refuse."""
        side = not self.start.is_output
        ends = item.ends(is_output=side) or [End(item.node.id, "", side)]
        self._aim(next((end for end in ends if not self._why_not(end)), ends[0]))

    def aim_at_next_port(self) -> None:
        if self.target and (
            ends := self._scene.nodes[self.target.node].ends(is_output=self.target.is_output)
        ):
            self._aim(ends[(ends.index(self.target) + 1) % len(ends)])

    def finish(self) -> None:
        if self.target is None:
            self.cancel()
        elif not self._why_not(self.target):
            self._commit(self.start.link_to(self.target))

    def cancel(self) -> None:
        self._say("")

    def paint(self, painter: QPainter) -> None:
        shades = colours()
        painter.setPen(QPen(QColor(shades.success_bar), 2))
        painter.setBrush(QColor(shades.success_soft))
        for end in self.fitting:
            painter.drawEllipse(QPointF(*self._scene.spot(end)), 8, 8)
        ends = [self._scene.spot(self.start), self._scene.spot(self.target) if self.target else self._pointer]
        pen = QPen(QColor(shades.danger if self.target and self._why_not(self.target) else shades.accent), 2)
        if ends[0] != ends[1]:
            paint_arrows(painter, [curve(*ends if self.start.is_output else ends[::-1])], pen)

    def _aim(self, end: End | None) -> None:
        self.target = end
        self._say(self._why_not(end) if end else "")

    def _why_not(self, end: End) -> str:
        if end not in self._refusals:
            is_there = end in self._scene.nodes[end.node].ports
            self._refusals[end] = self._refusal(self.start.link_to(end)) or (
                "" if is_there else f"It has no {'output' if end.is_output else 'input'}."
            )
        return self._refusals[end]
