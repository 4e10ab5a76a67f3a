"""Paints the part of a scene that is in view."""

from collections import defaultdict
from functools import lru_cache
from itertools import product

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from dsdesk.diagram.conventions import LinkLook
from dsdesk.ui.canvas.cards import OVERHANG, Card, picture_of
from dsdesk.ui.canvas.items import ARROW, LinkItem, NodeItem
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.theme import Tone, colours, scaled_font, tone_colours

# Below this no text can be read, and nodes are plain boxes.
LEGIBLE_ZOOM = 0.33
_GRID = 24
_DOTS_ALONG_A_TILE = 10
_LINES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_ARROW = QPolygonF([QPointF(0, -4), QPointF(ARROW, 0), QPointF(0, 4)])


class ScenePainter:
    """It keeps the pictures of the nodes that it last painted, so that a drag only has to place them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._pictures: dict[Card, QPixmap] = {}
        self._made_for: object = None

    def paint(self, painter: QPainter, area: QRectF, zoom: float, font: QFont) -> None:
        """The painter is already scaled, and `area` is in the scene's units."""
        nodes = self._scene.within(area.adjusted(-OVERHANG, -OVERHANG, OVERHANG, OVERHANG))
        links = [link for link in self._scene.links.values() if area.intersects(link.bounds)]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for key, frame in self._scene.frames.items():
            frame.paint(painter, font, is_selected=key == self._scene.selection.group)
        self._paint_links(painter, links, zoom)
        if zoom < LEGIBLE_ZOOM:
            self._paint_boxes(painter, nodes)
            return
        self._paint_cards(painter, nodes, zoom, font)
        painter.setFont(scaled_font(font, 11 / 13, QFont.Weight.DemiBold))
        for link in links:
            if word := self._scene.traffic.get(link.key, link.look.word):
                _paint_word(
                    painter, link, word, _colour_of(link.look, link.key in self._scene.selection.links)
                )

    def _card(self, item: NodeItem) -> Card:
        scene, key = self._scene, item.node.id
        problem = scene.problems.get(key)
        trouble = None if problem is None else Tone.WARNING if problem.is_warning else Tone.DANGER
        return Card(item.face, key in scene.selection.nodes, scene.states.get(key), trouble)

    def _paint_links(self, painter: QPainter, links: list[LinkItem], zoom: float) -> None:
        alike, chosen = defaultdict(list), self._scene.selection.links
        for link in links:
            alike[link.key in chosen, link.look].append(link.path)
        for (is_selected, look), paths in sorted(alike.items()):
            # A line of one pixel is drawn several times as fast as a wider one.
            width = 2.5 / min(zoom, 1) if is_selected else 1.5 if zoom > 0.7 else 0
            pen = QPen(_colour_of(look, is_selected), width, _LINES[look.line])
            paint_arrows(painter, paths, pen, with_heads=zoom >= LEGIBLE_ZOOM)

    def _paint_boxes(self, painter: QPainter, nodes: list[NodeItem]) -> None:
        alike: dict[tuple[bool, Tone], list[QRectF]] = defaultdict(list)
        shades = colours()
        scene, plain = self._scene, alike[False, Tone.NEUTRAL]
        chosen, marked = alike[True, Tone.NEUTRAL], scene.states.keys() | scene.problems.keys()
        for item in nodes:
            if item.node.id in scene.selection.nodes:
                chosen.append(item.rect)
            else:
                (alike[False, self._card(item).tone] if item.node.id in marked else plain).append(item.rect)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for (is_selected, tone), rects in alike.items():
            edge, fill = (shades.outline, shades.surface) if tone is Tone.NEUTRAL else tone_colours(tone)
            painter.setPen(QPen(QColor(shades.accent if is_selected else edge), 0))
            painter.setBrush(QColor(shades.accent if is_selected else fill))
            painter.drawRects(rects)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def _paint_cards(self, painter: QPainter, nodes: list[NodeItem], zoom: float, font: QFont) -> None:
        ratio = painter.device().devicePixelRatioF()
        made_for = (zoom, ratio, colours().scheme)
        known = self._pictures if made_for == self._made_for else {}
        self._pictures, self._made_for = {}, made_for
        left, top = painter.worldTransform().dx(), painter.worldTransform().dy()
        painter.setWorldMatrixEnabled(False)
        for item in nodes:
            card = self._card(item)
            if (picture := known.get(card)) is None:
                picture = picture_of(card, zoom * ratio, font)
                picture.setDevicePixelRatio(ratio)
            self._pictures[card] = picture
            x, y = left + (item.x - OVERHANG) * zoom, top + (item.y - OVERHANG) * zoom
            painter.drawPixmap(round(x), round(y), picture)
        painter.setWorldMatrixEnabled(True)


def paint_ground(painter: QPainter, area: QRectF, origin: QPointF, zoom: float) -> None:
    """In pixels."""
    shades, step = colours(), round(_GRID * zoom)
    if zoom < 0.5:
        painter.fillRect(area, QColor(shades.sidebar))
        return
    tile = _tile(step, shades.sidebar, shades.disabled)
    painter.drawTiledPixmap(area, tile, QPointF(-origin.x() % step, -origin.y() % step))


@lru_cache(maxsize=1)
def _tile(step: int, ground: str, dot: str) -> QPixmap:
    """With many dots, since Qt lays each tile by itself."""
    side = step * _DOTS_ALONG_A_TILE
    tile = QPixmap(side, side)
    tile.fill(QColor(ground))
    with QPainter(tile) as painter:
        for x, y in product(range(0, side, step), repeat=2):
            painter.fillRect(x, y, 1, 1, QColor(dot))
    return tile


def paint_arrows(painter: QPainter, paths: list[QPainterPath], pen: QPen, *, with_heads: bool = True) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for path in paths:
        painter.drawPath(path)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(pen.color())
    for path in paths if with_heads else ():
        painter.drawConvexPolygon(_ARROW.translated(path.currentPosition()))


def _colour_of(look: LinkLook, is_selected: bool) -> QColor:
    shades = colours()
    return QColor(shades.accent if is_selected else shades.danger if look.is_alarming else shades.outline)


def _paint_word(painter: QPainter, link: LinkItem, word: str, colour: QColor) -> None:
    tag = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(word) + 10, 17)
    tag.moveCenter(link.path.pointAtPercent(0.5))
    painter.setPen(QPen(colour, 1))
    painter.setBrush(QColor(colours().surface))
    painter.drawRoundedRect(tag, 8.5, 8.5)
    painter.setPen(colour if link.look.is_alarming else QColor(colours().text))
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, word)
