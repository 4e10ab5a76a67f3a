"""Puts the palette, the canvas, the problems and the inspector together."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.edits import of_nodes
from dsdesk.model.wording import one_line
from dsdesk.ui.canvas import actions
from dsdesk.ui.canvas.actions import ZoomBar, action, button_for
from dsdesk.ui.canvas.editable import EditableCanvas
from dsdesk.ui.canvas.inspector import Inspector, OwnSheet
from dsdesk.ui.canvas.painting import LEGIBLE_ZOOM
from dsdesk.ui.canvas.palette import Palette
from dsdesk.ui.canvas.problems import ProblemList, verdict
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import GAP
from dsdesk.ui.widgets import Part, Pill, column, holder, label, row, rule

_SPLITTER = "editor/splitter"


class Editor(QWidget):
    def __init__(self, shell: Shell, session: Session, own_sheet: OwnSheet | None = None) -> None:
        super().__init__()
        # For a dialect's own entries, which come first.
        self.begin_menu: Callable[[QMenu], None] = lambda menu: None
        self._session = session
        self.canvas = canvas = EditableCanvas(session)
        self.palette_pane, self.inspector = (
            Palette(session.conventions.node_noun),
            Inspector(shell, session, canvas, own_sheet),
        )
        self.problems, self.verdict, self._zoom = ProblemList(), Pill(), ZoomBar(canvas)
        self.remark = label(role="toast", wrap=True)
        self.remark.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        canvas.setLayout(column(None, self.remark, margins=(GAP,) * 4))
        self.remark.hide()
        tools = self._make_actions()
        self._own_tools = row(spacing=0)
        bar = row(
            *tools, self._own_tools, None, self.verdict, GAP, self._zoom, margins=(GAP, 4, GAP, 4), spacing=0
        )
        middle = column(bar, rule(), canvas, rule(), self.problems, spacing=0)
        middle.setStretchFactor(canvas, 1)
        self._splitter = splitter = QSplitter(childrenCollapsible=False)
        centre = holder(middle)
        for pane in (self.palette_pane, centre, self.inspector):
            splitter.addWidget(pane)
        follow_layout(centre)
        self.inspector.tab_stop_before = self.problems
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([214, 576, 300])
        if isinstance(state := shell.memory.value(_SPLITTER), QByteArray):
            splitter.restoreState(state)
        splitter.splitterMoved.connect(lambda: shell.memory.setValue(_SPLITTER, splitter.saveState()))
        self.setLayout(column(splitter))
        self._connect()

    def find_in_the_palette(self) -> None:
        self._palette_switch.setChecked(True)
        self.palette_pane.search.setFocus()
        self.palette_pane.search.selectAll()

    def add_tool(self, command: QAction) -> None:
        self._own_tools.addWidget(button_for(command))
        follow_layout(self._splitter.widget(1) or self)

    def fill_menu(self, menu: QMenu) -> None:
        scene, commands = self.canvas.scene, self.canvas.commands
        self.begin_menu(menu)
        for parameter in self._session.conventions.dialect.link_inputs if scene.selection.links else ():
            now = {
                scene.links[key].link.config.get(parameter.name) or parameter.default
                for key in scene.selection.links
            }
            for value, text in parameter.choices.items():
                entry = menu.addAction(text, partial(commands.configure_links, {parameter.name: value}))
                entry.setCheckable(True)
                entry.setChecked(now == {value})
        for group in self._menu:
            menu.addSeparator()
            menu.addActions(group)
        self._zoom.add_to(menu)

    def _make_actions(self) -> list[Part]:
        canvas, commands = self.canvas, self.canvas.commands
        own = partial(action, canvas)
        self._undo = action(self, "Undo", "mdi6.undo", "Ctrl+Z", partial(commands.step, back=True))
        self._redo = action(
            self, "Redo", "mdi6.redo", "Ctrl+Shift+Z Ctrl+Y", partial(commands.step, back=False)
        )
        self._delete = own("Delete", "mdi6.trash-can-outline", "Del Backspace", commands.delete)
        self._for_nodes = [
            own("Cut", "mdi6.content-cut", "Ctrl+X", commands.cut),
            own("Copy", "mdi6.content-copy", "Ctrl+C", commands.copy),
            own("Duplicate", "mdi6.content-duplicate", "Ctrl+D", commands.duplicate),
        ]
        paste = own("Paste", "mdi6.content-paste", "Ctrl+V", commands.paste)
        arrange = own("Arrange", "mdi6.auto-fix", "Ctrl+L", commands.arrange)
        self._menu = [
            [
                own("Add…", "mdi6.plus-box-outline", "A Ins", self.find_in_the_palette),
                own("Link to…", "mdi6.arrow-right-thin", "C", canvas.start_link),
                own("Select its next link", "", "L", commands.select_next_link),
            ],
            [*self._for_nodes, paste, self._delete],
            [own("Select all", "", "Ctrl+A", commands.select_all), arrange],
        ]
        self._for_groups = []
        if self._session.conventions.has_groups:
            self._for_nodes.append(own("Group", "mdi6.group", "Ctrl+G", commands.group))
            self._for_groups = [
                own("Ungroup", "mdi6.ungroup", "Ctrl+Shift+G", commands.ungroup),
                own("Select its group", "", "G", commands.select_group),
            ]
            self._menu.insert(1, [self._for_nodes[-1], *self._for_groups])
        own("Edit", "", "F2", self.inspect)
        for pane in (self.palette_pane, self.inspector, self.problems):
            action(pane, "Back to the diagram", "", "Esc", canvas.setFocus)
        self._palette_switch = self._switch("Palette", "mdi6.dock-left", "F9", self.palette_pane)
        self._inspector_switch = self._switch("Inspector", "mdi6.dock-right", "F4", self.inspector)
        groups = (
            (self._palette_switch, self._inspector_switch),
            (self._undo, self._redo),
            (self._delete, arrange),
        )
        return [row(*map(button_for, group), GAP, spacing=0) for group in groups]

    def _switch(self, text: str, glyph: str, keys: str, pane: QWidget) -> QAction:
        made = action(self, text, glyph, keys, self.canvas.setFocus)
        made.setCheckable(True)
        made.setChecked(True)
        made.toggled.connect(pane.setVisible)
        return made

    def _connect(self) -> None:
        session, canvas, entries = self._session, self.canvas, self.palette_pane.list
        canvas.fill_menu = self.fill_menu
        canvas.said.connect(self._say)
        canvas.opened.connect(self.inspect)
        entries.chosen.connect(lambda node: canvas.commands.add(node))
        entries.carried.connect(canvas.carry)
        entries.dropped.connect(self._drop)
        self.problems.chosen.connect(self._show_place)
        self.problems.opened.connect(self.inspect)
        session.checked.connect(self._show_problems)
        for signal in (session.opened, session.refreshed):
            signal.connect(lambda: self.palette_pane.offer(session.conventions.dialect))
        for signal in (session.opened, session.changed, canvas.selected):
            signal.connect(self._enable)

    def _enable(self) -> None:
        history, chosen = self._session.history, self.canvas.scene.selection
        for command, verb, step in (
            (self._undo, "Undo", history.to_undo),
            (self._redo, "Redo", history.to_redo),
        ):
            command.setEnabled(bool(step))
            actions.name(command, f"{verb} {step}".strip())
        self._delete.setEnabled(bool(chosen))
        for command in self._for_nodes:
            command.setEnabled(bool(chosen.nodes))
        for command in self._for_groups:
            groups = self._session.diagram.groups
            command.setEnabled(any(chosen.nodes.intersection(group.nodes) for group in groups))

    def _say(self, text: str) -> None:
        self.remark.setText(one_line(text))
        self.remark.setVisible(bool(text))

    def _drop(self) -> None:
        if self.canvas.gesture:
            self.canvas.finish_gesture()
            self.canvas.setFocus()

    def inspect(self) -> None:
        self._inspector_switch.setChecked(True)
        self.inspector.sheet.focus_first()

    def _show_problems(self) -> None:
        self.problems.show_problems(self._session.problems)
        self.verdict.show_look(verdict(self._session.problems))
        self.verdict.setVisible(self._session.is_checked)

    def _show_place(self, problem: Problem) -> None:
        canvas = self.canvas
        if len(problem.nodes) == 1 and canvas.zoom < LEGIBLE_ZOOM:
            canvas.zoom_by(1 / canvas.zoom)
        canvas.select(of_nodes(key for key in problem.nodes if key in canvas.scene.nodes), reveal=True)
