"""The canvas: it shows a diagram, and lets the operator look around and select. It changes nothing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram
from dsdesk.diagram.edits import Selection, of_nodes
from dsdesk.ui.canvas import descriptions
from dsdesk.ui.canvas.camera import Camera
from dsdesk.ui.canvas.gestures import Gesture, Panning
from dsdesk.ui.canvas.painting import ScenePainter, paint_ground
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.theme import colours
from dsdesk.ui.widgets import tooltip

DIRECTIONS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_LINK_REACH = 7
_PAN_STEP = 80


class Canvas(Camera):
    selected = Signal()
    # A double click or Enter.
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene()
        self.fill_menu: Callable[[QMenu], None] = lambda menu: None
        self.gesture: Gesture | None = None
        # The node from which the arrow keys go on.
        self.current = ""
        self._painter = ScenePainter(self.scene)
        self._announced = Selection()
        self._pressed_at: QPointF | None = None
        self._pointer = QPointF()
        self._scroller = QTimer(self, interval=16)
        self._scroller.timeout.connect(self._scroll_after_the_pointer)
        self.setAccessibleName("Diagram")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(200, 120)

    def show_diagram(self, diagram: Diagram, conventions: Conventions, *, anew: bool = False) -> None:
        self.cancel_gesture()
        self.scene.show(diagram, conventions)
        self.select(Selection() if anew else self.scene.selection)
        if anew:
            self.fit()

    def mark(self, problems: list[Problem]) -> None:
        worst_last = sorted(problems, key=lambda each: each.is_warning)[::-1]
        self.scene.problems = {key: problem for problem in worst_last for key in problem.nodes}
        self.update()

    def extent(self) -> QRectF:
        found = self.scene.bounds()
        for link in self.scene.links.values():
            # One that leads back swings out beyond the nodes.
            if link.target.x <= link.source.x:
                found = found.united(link.path.boundingRect())
        return found

    def select(self, chosen: Selection, *, reveal: bool = False) -> None:
        self.scene.selection = chosen
        if chosen.nodes and self.current not in chosen.nodes:
            self.current = min(chosen.nodes)
        if reveal:
            self.reveal(self.scene.bounds(chosen))
        self.update()
        if chosen != self._announced:
            self._announced = chosen
            self.setAccessibleDescription(descriptions.of_selection(self.scene, chosen))
            self.selected.emit()

    def under(self, pixel: QPointF) -> Selection:
        return self.scene.at(self.to_scene(pixel), _LINK_REACH / self.zoom)

    def gesture_for(self, event: QMouseEvent) -> Gesture | None:
        found, point = self.under(event.position()), self.to_scene(event.position())
        return Panning(point, lambda way: self.pan(way * self.zoom), partial(self.select, found))

    def cancel_gesture(self) -> None:
        self._end(lambda gesture: gesture.cancel())

    def finish_gesture(self) -> None:
        self._end(lambda gesture: gesture.finish())

    def _end(self, how: Callable[[Gesture], None]) -> None:
        if gesture := self.gesture:
            self.gesture = self._pressed_at = None
            self._scroller.stop()
            how(gesture)
            self.select(self.scene.selection)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.cancel_gesture()
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self.gesture, self._pressed_at = self.gesture_for(event), event.position()
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self.gesture is None or not event.buttons():
            return
        shaky = QApplication.startDragDistance() / 2
        if self._pressed_at is None or (self._pointer - self._pressed_at).manhattanLength() >= shaky:
            self._pressed_at = None
            self.gesture.move(self.to_scene(self._pointer))
            self.update()
            if self.gesture.follows_the_pointer and not self._scroller.isActive():
                self._scroller.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.finish_gesture()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (found := self.under(event.position())):
            self.select(found)
            self.opened.emit()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        chosen, spot = self.scene.selection, event.pos()
        if event.reason() is QContextMenuEvent.Reason.Mouse:
            found = self.under(QPointF(spot))
            self.select(chosen if found and not found.group and found | chosen == chosen else found)
        elif chosen and self.in_view.contains(centre := self.scene.bounds(chosen).center()):
            spot = self.to_pixel(centre).toPoint()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(menu)
        menu.popup(self.mapToGlobal(spot))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held = event.key(), event.modifiers()
        if key in DIRECTIONS and held & Qt.KeyboardModifier.AltModifier:
            self.pan(QPointF(*DIRECTIONS[key]) * -_PAN_STEP)
        elif key in DIRECTIONS:
            self._walk(*DIRECTIONS[key], adds=bool(held & Qt.KeyboardModifier.ShiftModifier))
        elif key == Qt.Key.Key_Escape and self.gesture:
            self.cancel_gesture()
        elif key == Qt.Key.Key_Escape:
            self.select(Selection())
        elif key in ENTER:
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.cancel_gesture()
        super().focusOutEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            pixel = QPointF(event.pos())
            port = self.scene.port_at(self.to_scene(pixel), _LINK_REACH)
            text = descriptions.of_port(self.scene, port) or descriptions.of_selection(
                self.scene, self.under(pixel)
            )
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_ground(painter, QRectF(self.rect()), self.origin, self.zoom)
            painter.translate(self.origin)
            painter.scale(self.zoom, self.zoom)
            self._painter.paint(painter, self.in_view, self.zoom, self.font())
            if self.gesture:
                painter.setFont(self.font())
                self.gesture.paint(painter)
            if self.hasFocus():
                painter.resetTransform()
                painter.fillRect(0, 0, self.width(), 1, QColor(colours().accent))

    def _walk(self, right: int, down: int, *, adds: bool) -> None:
        scene = self.scene
        if self.current not in scene.nodes:
            self.current = next(iter(scene.nodes), "")
        elif scene.selection.nodes and (item := scene.neighbour(self.current, right, down)):
            self.current = item.node.id
        if self.current:
            self.select(of_nodes([self.current]) | (scene.selection if adds else Selection()))
            self.reveal(scene.nodes[self.current].rect)

    def _scroll_after_the_pointer(self) -> None:
        x, y = self._pointer.x(), self._pointer.y()
        beyond = QPointF(x - min(max(x, 0), self.width()), y - min(max(y, 0), self.height()))
        if self.gesture and not beyond.isNull():
            self.pan(beyond / -4)
            self.gesture.move(self.to_scene(self._pointer))
