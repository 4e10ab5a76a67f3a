"""The edits that an operator makes on the canvas, with what each selects and says."""

from collections.abc import Callable
from typing import Any

from msgspec import structs
from PySide6.QtCore import QPointF, QRectF

from dsdesk.diagram import edits, grouping, layout
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.edits import Selection, of_link, of_nodes
from dsdesk.ui.canvas import clipboard
from dsdesk.ui.canvas.frames import FRAME_HEIGHT
from dsdesk.ui.canvas.items import NodeItem
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.view import Canvas


class Commands:
    def __init__(self, session: Session, canvas: Canvas, say: Callable[[str], None]) -> None:
        self._session, self._canvas, self._scene, self._say = session, canvas, canvas.scene, say

    def refusal(self, link: Link) -> str:
        return self._session.conventions.dialect.refusal(self._session.diagram, link)

    def add(self, node: Node, corner: QPointF | None = None) -> None:
        """Without a place, it goes beside the selected node and follows it if it may."""
        dialect, before = self._session.conventions.dialect, None
        wanted = NodeItem(node, dialect).rect
        if corner is None and (key := self._scene.selection.only_node):
            before = self._scene.nodes[key]
            wanted.moveTo(before.rect.right() + layout.COLUMN_GAP, before.y)
        else:
            wanted.moveCenter(QPointF(self._canvas.in_view.center().toPoint()))
        corner = self._scene.free_place(wanted) if corner is None else corner
        diagram = edits.added(self._session.diagram, [structs.replace(node, x=corner.x(), y=corner.y())])
        item = NodeItem(diagram.nodes[-1], dialect)
        starts = before.ends(is_output=True) if before else []
        links = (start.link_to(end) for start in starts for end in item.ends(is_output=False))
        if link := next((each for each in links if not dialect.refusal(diagram, each)), None):
            diagram = edits.connected(diagram, link)
        self._edit("adding", diagram, of_nodes([item.node.id]))

    def connect(self, link: Link) -> None:
        self._session.edit("linking", edits.connected(self._session.diagram, link))
        self._canvas.select(of_link(link.key))

    def move(self, right: float, down: float, *, by_key: bool = False) -> None:
        chosen = self._scene.selection
        diagram = edits.moved(self._session.diagram, chosen.nodes, right, down)
        self._session.edit("moving", diagram, chosen if by_key else None)
        if by_key:
            self._canvas.reveal(self._scene.bounds(chosen))

    def configure_links(self, values: dict[str, Any]) -> None:
        chosen = Selection(links=self._scene.selection.links)
        self._session.edit("the change", edits.configured(self._session.diagram, chosen, values))

    def delete(self) -> None:
        chosen = Selection(self._loose("deleted"), self._scene.selection.links)
        self._session.edit("deleting", edits.deleted(self._session.diagram, chosen))

    def copy(self) -> None:
        if loose := self._loose("copied"):
            clipboard.put(self._session.conventions.dialect.key, edits.copied(self._session.diagram, loose))

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        conventions = self._session.conventions
        part = clipboard.take(conventions.dialect.key)
        part = edits.copied(part, {node.id for node in part.nodes if not conventions.is_fixed(node)})
        if part.nodes:
            self._insert("pasting", part)
        else:
            self._say(f"The clipboard holds no part of a {conventions.noun}.")

    def duplicate(self) -> None:
        if loose := self._loose("copied"):
            self._insert("duplicating", edits.copied(self._session.diagram, loose))

    def group(self) -> None:
        if chosen := self._scene.selection.nodes:
            self._session.edit("grouping", grouping.grouped(self._session.diagram, chosen))
            self._canvas.select(self._scene.frames[self._session.diagram.groups[-1].id].selection)

    def ungroup(self) -> None:
        """The selected nodes leave their groups."""
        chosen = self._scene.selection
        ids = self._scene.frames[chosen.group].group.nodes if chosen.group else chosen.nodes
        self._session.edit("ungrouping", grouping.ungrouped(self._session.diagram, ids))

    def select_group(self) -> None:
        for frame in self._scene.frames.values():
            if frame.selection.nodes & self._scene.selection.nodes:
                self._canvas.select(frame.selection, reveal=True)
                return

    def arrange(self) -> None:
        def size_of(node: Node) -> tuple[float, float]:
            item = self._scene.nodes[node.id]
            return item.width, item.height + (FRAME_HEIGHT if self._scene.frames else 0)

        self._session.edit("arranging", layout.arranged(self._session.diagram, size_of))
        self._canvas.fit()

    def select_all(self) -> None:
        self._canvas.select(of_nodes(self._scene.nodes))

    def select_next_link(self) -> None:
        """Goes round the links of the node that was last selected."""
        keys = [key for key in self._scene.links if self._canvas.current in (key[0], key[2])]
        chosen = self._scene.selection.only_link
        if keys:
            place = keys.index(chosen) + 1 if chosen in keys else 0
            self._canvas.select(of_link(keys[place % len(keys)]), reveal=True)

    def step(self, *, back: bool) -> None:
        """Undo or redo, and show what that has changed."""
        before = self._session.diagram
        self._session.step(back=back)
        changed = edits.differences(before, self._session.diagram)
        if changed and not changed.nodes & self._scene.selection.nodes:
            self._canvas.select(changed)
        self._canvas.reveal(self._scene.bounds(changed))

    def _loose(self, verb: str) -> frozenset[str]:
        items = [self._scene.nodes[key] for key in self._scene.selection.nodes]
        loose = frozenset(item.node.id for item in items if not self._session.conventions.is_fixed(item.node))
        if items and not loose:
            self._say(f"The {items[0].face.caption.lower()} cannot be {verb}.")
        return loose

    def _insert(self, name: str, part: Diagram) -> None:
        conventions, taken, view = self._session.conventions, QRectF(), self._canvas.in_view
        for node in part.nodes:
            taken = taken.united(NodeItem(node, conventions.dialect).rect)
        wanted = QRectF(taken)
        if not view.intersects(wanted):
            wanted.moveCenter(QPointF(view.center().toPoint()))
        way = self._scene.free_place(wanted) - taken.topLeft()
        part = edits.moved(part, {node.id for node in part.nodes}, way.x(), way.y())
        diagram = edits.pasted(self._session.diagram, part, conventions.following)
        self._edit(name, diagram, of_nodes(node.id for node in diagram.nodes[-len(part.nodes) :]))

    def _edit(self, name: str, diagram: Diagram, chosen: Selection) -> None:
        self._session.edit(name, diagram)
        self._canvas.select(chosen, reveal=True)
