"""The canvas on which a session's diagram is changed."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from dsdesk.diagram.document import Node
from dsdesk.ui.canvas.cards import Card
from dsdesk.ui.canvas.commands import Commands
from dsdesk.ui.canvas.connecting import PORT_REACH, Connecting
from dsdesk.ui.canvas.gestures import STEP, Banding, Gesture, Moving, Placing
from dsdesk.ui.canvas.items import End, face_of
from dsdesk.ui.canvas.painting import LEGIBLE_ZOOM
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.view import DIRECTIONS, ENTER, Canvas

_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_HOW_TO_LINK = "Choose where the link leads with the arrow keys. Enter links, and Esc cancels."


class EditableCanvas(Canvas):
    # Why something was refused, or what to do next. An empty text takes it back.
    said = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.commands = Commands(session, self, self.said.emit)
        self._session = session
        self._is_space_held = False
        self._surveyor = QTimer(self, interval=4)
        self._surveyor.timeout.connect(self._survey)
        self.setMouseTracking(True)
        session.opened.connect(partial(self._show, anew=True))
        session.changed.connect(self._show)
        session.refreshed.connect(self._refresh)
        session.checked.connect(lambda: self.mark(session.problems))
        self.selected.connect(lambda: session.history.end_streak())

    def carry(self, node: Node, spot: QPoint) -> None:
        """A node from the palette is held over that point of the screen."""
        self.cancel_gesture()
        if self.rect().contains(pixel := self.mapFromGlobal(spot)):
            card = Card(face_of(node, self._session.conventions.dialect), is_selected=True)
            self.gesture = Placing(card, partial(self.commands.add, node))
            self.gesture.move(self.to_scene(QPointF(pixel)))
            self.update()

    def start_link(self) -> None:
        """By keyboard. Asked again, it starts from the node's next output."""
        key = self.scene.selection.only_node
        if not (ends := self.scene.nodes[key].ends(is_output=True) if key else []):
            self.said.emit("Select the one node from which the link starts.")
            return
        start = self.gesture.start if isinstance(self.gesture, Connecting) else None
        place = ends.index(start) + 1 if start in ends else 0
        self.cancel_gesture()
        self.setFocus()
        self.gesture = self._connecting(ends[place % len(ends)])
        self.said.emit(_HOW_TO_LINK)

    def gesture_for(self, event: QMouseEvent) -> Gesture | None:
        self.said.emit("")
        if event.button() is Qt.MouseButton.MiddleButton or self._is_space_held:
            return super().gesture_for(event)
        pixel, adds = event.position(), bool(event.modifiers() & _ADDING)
        if port := self._port_under(pixel):
            return self._connecting(port)
        found = self.under(pixel)
        if not found:
            return Banding(self.scene, self.to_scene(pixel), adds=adds)
        if found.nodes and not adds:
            return Moving(self.scene, self.to_scene(pixel), found, self.commands.move)
        self.select(self.scene.selection ^ found if adds else found)
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not event.buttons() and not self._is_space_held:
            is_port = self._port_under(event.position())
            self.setCursor(Qt.CursorShape.CrossCursor if is_port else Qt.CursorShape.ArrowCursor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if isinstance(self.gesture, Connecting) and key != Qt.Key.Key_Escape:
            self._steer(self.gesture, key)
        elif key == Qt.Key.Key_Space:
            self._hold_space(True)
        elif key in DIRECTIONS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            right, down = DIRECTIONS[key]
            self.commands.move(right * STEP, down * STEP, by_key=True)
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)
        super().focusOutEvent(event)

    def _hold_space(self, is_held: bool) -> None:
        self._is_space_held = is_held
        self.setCursor(Qt.CursorShape.OpenHandCursor if is_held else Qt.CursorShape.ArrowCursor)

    def _port_under(self, pixel: QPointF) -> End | None:
        return self.scene.port_at(self.to_scene(pixel), PORT_REACH) if self.zoom >= LEGIBLE_ZOOM else None

    def _connecting(self, start: End) -> Connecting:
        self._surveyor.start()
        return Connecting(self.scene, start, self.commands.refusal, self.commands.connect, self.said.emit)

    def _survey(self) -> None:
        if not (isinstance(self.gesture, Connecting) and self.gesture.survey()):
            self._surveyor.stop()
        self.update()

    def _steer(self, gesture: Connecting, key: int) -> None:
        if key in ENTER:
            self.finish_gesture()
        elif key == Qt.Key.Key_Space:
            gesture.aim_at_next_port()
        elif key in DIRECTIONS and (
            item := self.scene.neighbour((gesture.target or gesture.start).node, *DIRECTIONS[key])
        ):
            gesture.aim_at(item)
            self.reveal(item.rect)
        self.update()

    def _show(self, *, anew: bool = False) -> None:
        self.is_fitted = False
        self.said.emit("")
        self.show_diagram(self._session.diagram, self._session.conventions, anew=anew)

    def _refresh(self) -> None:
        # A change elsewhere must not take a node out of the operator's hand.
        if self.gesture is None:
            self.show_diagram(self._session.diagram, self._session.conventions)
