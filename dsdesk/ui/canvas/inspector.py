"""Shows the sheet for what is selected on the canvas."""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QScrollArea, QWidget

from dsdesk.ui.canvas import descriptions
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.sheets import DiagramSheet, NodeSheet, Sheet
from dsdesk.ui.canvas.view import Canvas
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.widgets import scrolled

# A dialect's own sheet for what is selected, or None for the usual one.
OwnSheet = Callable[[Shell, Session, Scene], Sheet | None]

_SEVERAL = "They move, copy and delete together. Select one to edit it."


class Inspector(QScrollArea):
    def __init__(self, shell: Shell, session: Session, canvas: Canvas, own_sheet: OwnSheet | None) -> None:
        super().__init__()
        self._own_sheet = own_sheet
        self._shell, self._session, self._canvas = shell, session, canvas
        self.tab_stop_before: QWidget = canvas
        self.sheet = self.sheet_for_the_selection()
        self._shown, self._chosen = self._subject(), canvas.scene.selection
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(240)
        scrolled(self.sheet, self)
        canvas.selected.connect(self._reselect)
        session.opened.connect(self._rebuild)
        session.changed.connect(self._follow)
        session.refreshed.connect(lambda: None if self._has_the_focus() else self._rebuild())
        session.checked.connect(lambda: self.sheet.show_problems())

    def sheet_for_the_selection(self) -> Sheet:
        shell, session, scene = self._shell, self._session, self._canvas.scene
        chosen = scene.selection
        if self._own_sheet and (own := self._own_sheet(shell, session, scene)):
            return own
        if not chosen:
            return DiagramSheet(shell, session)
        if chosen.only_node:
            return NodeSheet(shell, session, scene.nodes[chosen.only_node].node)
        about = descriptions.of_selection(scene, chosen).partition("\n")[0]
        if not chosen.only_link:
            return Sheet(shell, session, "mdi6.select-group", about, _SEVERAL)
        sheet = Sheet(shell, session, "mdi6.arrow-right-thin", "Link", about)
        sheet.add_values(scene.links[chosen.only_link].link, session.conventions.dialect.link_inputs)
        return sheet

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A scroll area watches its content. New fields would come last in the window for Tab."""
        is_new = event.type() in (QEvent.Type.Show, QEvent.Type.LayoutRequest)
        if is_new and isinstance(watched, Sheet) and (field := watched.first_field):
            self.setTabOrder(self.tab_stop_before, field.editor)
            follow_layout(watched)
        return super().eventFilter(watched, event)

    def _subject(self) -> object:
        """All that the sheet shows. While it stays the same, so does the sheet."""
        session, scene = self._session, self._canvas.scene
        chosen, diagram = scene.selection, session.diagram
        if chosen.only_node:
            node = scene.nodes[chosen.only_node].node
            return structs.replace(node, x=0, y=0), diagram.links
        if chosen.group:
            return scene.frames[chosen.group].group
        if chosen:
            return chosen.only_link and scene.links[chosen.only_link].link
        fixed = [node.config for node in diagram.nodes if session.conventions.is_fixed(node)]
        return session.draft.description, diagram.extra, fixed

    def _has_the_focus(self) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and self.isAncestorOf(focus)

    def _reselect(self) -> None:
        """A group that is being renamed keeps its sheet."""
        before, self._chosen = self._chosen, self._canvas.scene.selection
        if not (before.group and self._chosen.group and before.nodes == self._chosen.nodes):
            self._rebuild()

    def _follow(self) -> None:
        if self._session.author is self.sheet:
            self._shown = self._subject()
        elif self._subject() != self._shown:
            self._rebuild()

    def _rebuild(self) -> None:
        if self._has_the_focus():
            self._canvas.setFocus()
        # It is deleted later, since one of its signals may have led here.
        self.takeWidget()
        self.sheet.setParent(self)
        self.sheet.discard()
        self.sheet, self._shown = self.sheet_for_the_selection(), self._subject()
        scrolled(self.sheet, self)
        self.sheet.show_problems()
