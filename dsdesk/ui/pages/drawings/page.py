"""A page of stored drawings: the list, or the editor with one of them."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtGui import QAction, QFocusEvent
from PySide6.QtWidgets import QMenu, QStackedLayout, QStackedWidget

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.document import Drawing
from dsdesk.diagram.edits import of_nodes
from dsdesk.model.errors import Failure, NotFound
from dsdesk.store.events import Topic
from dsdesk.ui.canvas.actions import action
from dsdesk.ui.canvas.inspector import OwnSheet
from dsdesk.ui.canvas.workbench import Workbench
from dsdesk.ui.pages.drawings.actions import Act, Actions
from dsdesk.ui.pages.drawings.listing import Listing
from dsdesk.ui.pages.page import Page
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, holder, menu_button, page_header, rule, search_box


class DrawingsPage(Page):
    # For the page while it is empty.
    glyph: str
    purpose: str

    def __init__(
        self, shell: Shell, actions: Actions, listing: Listing, own_sheet: OwnSheet | None = None
    ) -> None:
        super().__init__(shell)
        self.bench: Workbench | None = None
        self.listing = listing
        self._actions, self._keeper, self._own_sheet = actions, actions.keeper, own_sheet
        self._wanted = 0
        noun = self._keeper.key
        self.search, more = search_box(f"Search the {noun}s"), QMenu(self)
        self._add_further(more)
        listing.add_tools(
            button("Run…", partial(self._with_chosen, actions.run), "primary", "mdi6.play"),
            button("Edit", self._edit_chosen, glyph="mdi6.pencil-outline"),
            menu_button("More", more),
        )
        steps = [(f"Draw a {noun}", self.new), ("Import a file…", self.import_file)]
        empty = EmptyState(self.glyph, f"No {noun}s yet", self.purpose, steps)
        self._body = QStackedWidget()
        self._body.addWidget(self.listing)
        self._body.addWidget(empty)
        tools = (self.search, button("Import…", self.import_file), button(f"New {noun}", self.new, "primary"))
        header = page_header(f"{noun.capitalize()}s", None, *tools)
        header.setStretchFactor(self.search, 4)
        self._overview = holder(column(header, rule(), self._body, spacing=0))
        self._modes = QStackedLayout(self)
        self._modes.addWidget(self._overview)
        self.search.textChanged.connect(self.listing.search)
        self.listing.opened.connect(self._edit_chosen)
        self.listing.table.fill_menu = self._fill_menu
        self._refresh = self.keep_fresh(self._load, Topic.DRAWINGS, Topic.TEMPLATES, Topic.CONNECTION)

    def new(self) -> None:
        self.shell.do(self.edit(self._keeper.new()))

    async def edit(self, drawing: Drawing) -> None:
        if self.bench and not await self.bench.may_leave():
            return
        conventions = await self._actions.conventions(drawing.id)
        bench = self.bench = self.bench or self._make_bench(drawing, conventions)
        bench.banner.say(None)
        bench.session.open(drawing, conventions)
        self._modes.setCurrentWidget(bench)
        bench.editor.canvas.setFocus()
        if not drawing.id:
            bench.editor.canvas.select(
                of_nodes(node.id for node in drawing.diagram.nodes if conventions.is_fixed(node))
            )
            bench.editor.find_in_the_palette()

    def focus_search(self) -> None:
        if self.bench and self.bench.isVisible():
            self.bench.editor.find_in_the_palette()
        else:
            self.search.setFocus()
            self.search.selectAll()

    def offer(self, menu: QMenu) -> str:
        if (bench := self.bench) and bench.isVisible():
            with_keys = [each for each in bench.findChildren(QAction) if not each.shortcut().isEmpty()]
            menu.addActions([*with_keys, *bench.menu.actions()])
            return "In the editor"
        if chosen := self.listing.chosen:
            self._fill_menu(menu)
        return chosen.name if chosen else ""

    def focusInEvent(self, event: QFocusEvent) -> None:
        """A focus proxy would make Tab jump there too."""
        (self.bench.editor.canvas if self.bench and self.bench.isVisible() else self.listing.table).setFocus()

    def equip(self, bench: Workbench) -> None:
        """For a page that has commands of its own in the editor."""

    def _make_bench(self, drawing: Drawing, conventions: Conventions) -> Workbench:
        def when_saved(purpose: str, act: Act) -> Callable[[], None]:
            async def work() -> None:
                if saved := await bench.saved_for(purpose):
                    await act(saved)

            return lambda: self.shell.do(work())

        actions = self._actions
        run = when_saved("run", actions.run)
        tools = (
            button("Schedule…", when_saved("schedule", actions.schedule)),
            button("Run…", run, "primary", "mdi6.play"),
        )
        bench = Workbench(self.shell, drawing, conventions, actions.save, *tools, own_sheet=self._own_sheet)
        self.equip(bench)
        action(bench, "Run…", "", "Ctrl+R", run)
        bench.menu.addAction("Export…", when_saved("export", actions.export))
        bench.session.saved.connect(lambda: self.shell.do(self._tell_of_the_save(bench)))
        bench.closed.connect(lambda: self._show_list(bench.session.stored))
        self._modes.addWidget(bench)
        return bench

    async def _load(self) -> None:
        await self.shell.load()
        if self.bench and self._modes.currentWidget() is self.bench:
            await self._keep_up(self.bench)
            return
        drawings = await self._keeper.listed()
        self._body.setCurrentIndex(0 if drawings else 1)
        self.search.setVisible(bool(drawings))
        await self.listing.show_drawings(drawings, await self._actions.conventions())
        if self._wanted in self.listing.drawings:
            if self._wanted not in self.listing.table.keys:
                self.search.clear()
            self.listing.table.choose(self._wanted)
            self._wanted = 0

    async def _keep_up(self, bench: Workbench) -> None:
        known = bench.session.stored
        conventions = await self._actions.conventions(known.id)
        try:
            fresh = await self._keeper.get(known.id) if known.id else known
        except NotFound:
            fresh = None
        if known is bench.session.stored:
            bench.keep_up(fresh, conventions)

    async def _tell_of_the_save(self, bench: Workbench) -> None:
        self._refresh()
        saved = bench.session.stored
        failure = await self._actions.hindrance(saved)
        notice = self._actions.notice
        if failure:
            bench.banner.say(
                Failure(f"Saved, but {failure.cause}", f"{failure.remedy} {notice}".strip()), "warning"
            )
        else:
            bench.banner.say(Failure(notice) if notice else None, "info")
        self.shell.noticed.emit(f"Saved {saved.name}.")

    def _show_list(self, chosen: Drawing | None) -> None:
        self._wanted = chosen.id if chosen else 0
        self._modes.setCurrentWidget(self._overview)
        self.listing.table.setFocus()
        self._refresh()

    def _edit_chosen(self) -> None:
        if chosen := self.listing.chosen:
            self.shell.do(self.edit(chosen))

    def _with_chosen(self, act: Act) -> None:
        if chosen := self.listing.chosen:
            self.shell.do(self._select(act(chosen)))

    def import_file(self) -> None:
        self.shell.do(self._select(self._actions.import_file()))

    async def _select(self, work: Awaitable[Drawing | None]) -> None:
        if made := await work:
            self._show_list(made)

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Edit", self._edit_chosen)
        menu.addAction("Run…", partial(self._with_chosen, self._actions.run))
        self._add_further(menu)

    def _add_further(self, menu: QMenu) -> None:
        for text, act in self._actions.further().items():
            menu.addAction(text, partial(self._with_chosen, act))
