"""The Graphs page."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu

from dsdesk.diagram.document import Drawing
from dsdesk.diagram.graph import passwords, ports
from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.model.wording import one_line
from dsdesk.ui.canvas.actions import action
from dsdesk.ui.canvas.problems import ProblemList
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.workbench import Workbench
from dsdesk.ui.pages.drawings.listing import Listing
from dsdesk.ui.pages.drawings.page import DrawingsPage
from dsdesk.ui.pages.drawings.tree import NameTree
from dsdesk.ui.pages.graphs import icons
from dsdesk.ui.pages.graphs.actions import GraphActions
from dsdesk.ui.pages.graphs.operator_sheet import OperatorSheet
from dsdesk.ui.pages.graphs.sheets import sheet_for
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, MARGIN
from dsdesk.ui.widgets import Elided, row, rule


class GraphListing(Listing):
    def __init__(self) -> None:
        super().__init__(GRAPH, NameTree("Graphs", self._row), Qt.Orientation.Horizontal)
        self._about, self._found = Elided(role="muted"), ProblemList()
        self.below.insertLayout(1, row(self._about, margins=(MARGIN, 0, MARGIN, GAP)))
        self.below.addWidget(rule())
        self.below.addWidget(self._found)

    def show_chosen(self) -> None:
        super().show_chosen()
        chosen = self.chosen
        self._about.setText(one_line(chosen.description) if chosen else "")
        self._found.show_problems(self.problems[chosen.id] if chosen else [])

    def _row(self, key: int) -> tuple[Drawing, QIcon]:
        return self.drawings[key], icons.icon_of(self.drawings[key].diagram)


class GraphsPage(DrawingsPage):
    glyph = icons.GLYPH
    purpose = (
        "A graph streams data through operators with typed ports: files, databases, SAP BW and your own "
        "scripts. Draw one, or import a graph.json from SAP's Modeler."
    )

    def __init__(self, shell: Shell) -> None:
        self._graphs = GraphActions(shell)
        super().__init__(shell, self._graphs, GraphListing(), sheet_for)

    def equip(self, bench: Workbench) -> None:
        session = bench.session
        bench.editor.add_tool(
            action(
                bench,
                "Show documentation",
                "mdi6.book-open-outline",
                "Shift+F1",
                lambda: self.shell.do(self._graphs.document(session.draft)),
            )
        )
        bench.editor.begin_menu = partial(_begin_menu, bench)
        session.saved.connect(partial(_hide_passwords, session))


def _begin_menu(bench: Workbench, menu: QMenu) -> None:
    menu.addAction("Open configuration", bench.editor.inspect)
    if isinstance(sheet := bench.editor.inspector.sheet, OperatorSheet):
        if sheet.has_script:
            menu.addAction("Edit script…", sheet.edit_script)
        if ports.takes_more(sheet.node):
            menu.addAction("Add port…", sheet.add_port)
        menu.addAction("Open documentation", sheet.document)


def _hide_passwords(session: Session) -> None:
    """Once the keyring has them, they leave the editor and its history."""
    if not session.is_unsaved and passwords.found_in(session.diagram) != passwords.found_in(
        session.stored.diagram
    ):
        session.open(session.stored, session.conventions)
