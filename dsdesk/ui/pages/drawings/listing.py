"""The stored drawings, and a picture of the selected one."""

import asyncio

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.ui.canvas.actions import ZoomBar
from dsdesk.ui.canvas.view import Canvas
from dsdesk.ui.pages.drawings.tree import NameTree
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import Elided, column, holder, row, rule


class Listing(QSplitter):
    opened = Signal()

    def __init__(self, noun: str, table: Table[int] | NameTree, order: Qt.Orientation) -> None:
        super().__init__(order, childrenCollapsible=False)
        self.drawings: dict[int, Drawing] = {}
        self._noun = noun
        self.problems: dict[int, list[Problem]] = {}
        self._conventions: Conventions | None = None
        self._pictured: Drawing | None = None
        self._wanted = ""
        self.table = table
        self.picture, self._title = Canvas(), Elided(role="heading")
        zoom = ZoomBar(self.picture)
        self._buttons = row(zoom)
        self._tools = holder(self._buttons)
        heading = row(self._title, None, self._tools, margins=(MARGIN, 10, MARGIN, 10))
        self.below = below = column(heading, rule(), self.picture, spacing=0)
        below.setStretchFactor(self.picture, 1)
        self.addWidget(self.table)
        self.addWidget(holder(below))
        self.setStretchFactor(1, 1)
        self.setSizes([260, 400])
        self.picture.fill_menu = zoom.add_to
        self.table.selected.connect(self.show_chosen)
        self.table.opened.connect(self.opened)
        self.picture.opened.connect(self.opened)

    @property
    def chosen(self) -> Drawing | None:
        return self.drawings.get(self.table.current or 0)

    def add_tools(self, *tools: QWidget) -> None:
        for each in tools:
            self._buttons.addWidget(each)

    async def show_drawings(self, drawings: list[Drawing], conventions: Conventions) -> None:
        self.problems = await asyncio.to_thread(
            lambda: {each.id: conventions.dialect.problems_of(each) for each in drawings}
        )
        self.drawings, self._conventions = {each.id: each for each in drawings}, conventions
        self.search(self._wanted)

    def search(self, wanted: str) -> None:
        self._wanted, words = wanted, wanted.casefold().split()
        found = [
            key
            for key, each in self.drawings.items()
            if all(word in f"{each.name} {each.description}".casefold() for word in words)
        ]
        self.table.show_rows(found)
        if found and self.table.current is None:
            self.table.choose(found[0])
        self.show_chosen()

    def show_chosen(self) -> None:
        chosen = self.chosen
        self._title.setText(chosen.name if chosen else "" if self.table.keys else f"No {self._noun} matches")
        self._tools.setEnabled(chosen is not None)
        if self._conventions and chosen != self._pictured:
            self._pictured = chosen
            self.picture.show_diagram(chosen.diagram if chosen else Diagram(), self._conventions, anew=True)
        self.picture.mark(self.problems[chosen.id] if chosen else [])
