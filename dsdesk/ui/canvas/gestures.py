"""One object for each thing that a held mouse button does. Points are in the scene's units."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from dsdesk.diagram.edits import Selection, of_nodes
from dsdesk.ui.canvas.cards import Card, paint_card
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.theme import colours

STEP = 8


class Gesture:
    # The view scrolls after a pointer that leaves it.
    follows_the_pointer = True

    def move(self, point: QPointF) -> None:
        """Not called until the pointer has gone further than a shaky click does."""

    def finish(self) -> None: ...

    def cancel(self) -> None: ...

    def paint(self, painter: QPainter) -> None: ...


class Panning(Gesture):
    follows_the_pointer = False

    def __init__(self, start: QPointF, pan: Callable[[QPointF], None], clicked: Callable[[], None]) -> None:
        self._start, self._pan, self._clicked = start, pan, clicked
        self._has_moved = False

    def move(self, point: QPointF) -> None:
        self._has_moved = True
        self._pan(point - self._start)

    def finish(self) -> None:
        if not self._has_moved:
            self._clicked()


class Banding(Gesture):
    def __init__(self, scene: Scene, start: QPointF, *, adds: bool) -> None:
        self._scene, self._start, self._before = scene, start, scene.selection
        self._kept = scene.selection = scene.selection if adds else Selection()
        self._band = QRectF()

    def move(self, point: QPointF) -> None:
        self._band = QRectF(self._start, point).normalized().adjusted(0, 0, 1, 1)
        self._scene.selection = self._kept | of_nodes(item.node.id for item in self._scene.within(self._band))

    def cancel(self) -> None:
        self._scene.selection = self._before

    def paint(self, painter: QPainter) -> None:
        colour = QColor(colours().accent)
        painter.setPen(QPen(colour, 0))
        colour.setAlpha(28)
        painter.setBrush(colour)
        painter.drawRect(self._band)


class Moving(Gesture):
    """Only the items move until the button is let go, so the diagram changes once."""

    def __init__(
        self, scene: Scene, start: QPointF, held: Selection, commit: Callable[[float, float], None]
    ) -> None:
        self._scene, self._start, self._held, self._commit = scene, start, held, commit
        if not held.nodes <= scene.selection.nodes:
            scene.selection = held
        chosen = scene.selection.nodes
        self._nodes = [scene.nodes[key] for key in chosen]
        moving_ends = {
            item: (item.link.source in chosen) + (item.link.target in chosen) for item in scene.links.values()
        }
        self._stretched = [item for item, count in moving_ends.items() if count == 1]
        self._carried = [item for item, count in moving_ends.items() if count == 2]
        self._shift = (0, 0)
        self._has_moved = False

    def move(self, point: QPointF) -> None:
        way, self._has_moved = (point - self._start) / STEP, True
        self._show(round(way.x()) * STEP, round(way.y()) * STEP)

    def finish(self) -> None:
        shift = self._shift
        self.cancel()
        if self._has_moved:
            self._commit(*shift)
        else:
            self._scene.selection = self._held

    def cancel(self) -> None:
        self._show(0, 0)

    def _show(self, right: int, down: int) -> None:
        further, self._shift = (right - self._shift[0], down - self._shift[1]), (right, down)
        for node in self._nodes:
            node.shift(right, down)
        for link in self._stretched:
            link.follow()
        for link in self._carried:
            link.carry(*further)


class Placing(Gesture):
    """A node on its way from the palette."""

    def __init__(self, card: Card, commit: Callable[[QPointF], None]) -> None:
        self._card, self._commit = card, commit
        self._corner = QPointF()

    def move(self, point: QPointF) -> None:
        self._corner = QPointF(((point - QPointF(*self._card.face.size) / 2) / STEP).toPoint() * STEP)

    def finish(self) -> None:
        self._commit(self._corner)

    def paint(self, painter: QPainter) -> None:
        painter.translate(self._corner)
        painter.setOpacity(0.8)
        paint_card(painter, self._card, painter.font())
