"""A widget that looks at part of an endless plane."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

ZOOM_STEP = 1.25
_LEAST_ZOOM, _MOST_ZOOM = 0.002, 2.5
_MARGIN = 28
_WHEEL_NOTCH = 120


class Camera(QWidget):
    zoomed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.zoom = 1.0
        # The pixel at which the plane's origin lies.
        self.origin = QPointF()
        # Until the operator moves the view, it stays fitted through changes of size.
        self.is_fitted = True

    def extent(self) -> QRectF:
        """What there is to see."""
        raise NotImplementedError

    def to_scene(self, pixel: QPointF) -> QPointF:
        return (pixel - self.origin) / self.zoom

    def to_pixel(self, point: QPointF) -> QPointF:
        return point * self.zoom + self.origin

    @property
    def in_view(self) -> QRectF:
        return QRectF(self.to_scene(QPointF()), self.size().toSizeF() / self.zoom)

    def pan(self, pixels: QPointF) -> None:
        self._look(self.zoom, self.origin + pixels)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        pixel = QRectF(self.rect()).center() if around is None else around
        zoom = min(_MOST_ZOOM, max(_LEAST_ZOOM, self.zoom * factor))
        self._look(zoom, pixel - self.to_scene(pixel) * zoom)

    def fit(self) -> None:
        """Show everything, but no larger than life."""
        extent, room = self.extent(), self._room()
        if not extent.isEmpty():
            zoom = max(_LEAST_ZOOM, min(1, room.width() / extent.width(), room.height() / extent.height()))
            origin = room.center() - extent.center() * zoom
            # A small diagram grows to the right.
            origin.setX(min(origin.x(), room.left() - extent.left() * zoom))
            self._look(zoom, origin)
        self.is_fitted = True

    def reveal(self, area: QRectF) -> None:
        """Pan as little as brings it into view. Of what is too large, some part will do."""
        room, shown = self._room(), QRectF(self.to_pixel(area.topLeft()), area.size() * self.zoom)
        way = QPointF(
            sorted((room.left() - shown.left(), 0, room.right() - shown.right()))[1],
            sorted((room.top() - shown.top(), 0, room.bottom() - shown.bottom()))[1],
        )
        if not area.isEmpty() and way.manhattanLength() >= 1:
            self.pan(way)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.is_fitted:
            self.fit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, and a touchpad pans."""
        turn, keys = event.angleDelta(), event.modifiers()
        is_touchpad = event.phase() is not Qt.ScrollPhase.NoScrollPhase or turn.x()
        if keys & Qt.KeyboardModifier.ShiftModifier:
            self.pan(QPointF(turn.x() + turn.y(), 0))
        elif is_touchpad and not keys & Qt.KeyboardModifier.ControlModifier:
            self.pan(QPointF(turn if event.pixelDelta().isNull() else event.pixelDelta()))
        else:
            self.zoom_by(ZOOM_STEP ** (turn.y() / _WHEEL_NOTCH), event.position())

    def _room(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)

    def _look(self, zoom: float, origin: QPointF) -> None:
        self.zoom, self.origin, self.is_fitted = zoom, QPointF(round(origin.x()), round(origin.y())), False
        self.zoomed.emit()
        self.update()
