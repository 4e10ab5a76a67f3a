"""The Schedules page."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from dsdesk.desk import schedule_facts as told
from dsdesk.desk.schedules import Prospect, Standing
from dsdesk.model.schedule import ONLY_WHILE_RUNNING, Schedule
from dsdesk.model.wording import short_time
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.dialogs.schedule_editor import schedule_edit, schedule_new
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.pages.page import Page
from dsdesk.ui.pages.schedules.pane import SchedulePane, look_of_entry
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import icon
from dsdesk.ui.widgets import Elided, button, column, page_header, row, search_box

_COLUMNS = (
    Column("Name", 190),
    Column("Runs", 210),
    Column("When"),
    Column("Next", 124),
    Column("Last due", 110),
    Column("Last result", 148),
)


class SchedulesPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._found: dict[int, Standing] = {}
        self._prospects: dict[int, Prospect] = {}
        self.table: Table[int] = Table("Schedules", _COLUMNS, self._cells, shell.memory)
        Narrowing(self.table, _COLUMNS, "Last due", least=180)
        self._search = search_box("Search the schedules")
        self._pause = button("Pause", lambda: self._do(self._pause_or_resume))
        self._buttons = (
            button("Run now", lambda: self._do(self._run_now), glyph="mdi6.play"),
            self._pause,
            button("Edit…", lambda: self._do(self._edit), glyph="mdi6.pencil-outline"),
            button("Delete…", lambda: self._do(self._delete), "danger", "mdi6.trash-can-outline"),
        )
        self.pane = SchedulePane(shell, row(*self._buttons))
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.pane)
        splitter.setSizes([250, 350])
        self.pane.hide()
        self._body = QStackedWidget()
        self._body.addWidget(splitter)
        self._body.addWidget(
            EmptyState(
                "mdi6.calendar-clock-outline",
                "No schedules yet",
                "A schedule runs a template or a workflow at set times: by a cron expression, "
                "at an interval, or at once.",
                [("Schedule a template or workflow", self.new)],
            )
        )
        tools = (self._search, button("New schedule…", self.new, "primary"))
        header = page_header("Schedules", Elided(ONLY_WHILE_RUNNING, "muted"), None, *tools)
        header.setStretchFactor(self._search, 4)
        self.setLayout(column(header, self._body, spacing=0))
        self.setFocusProxy(self.table)
        self._refresh_pane = shell.scope.refresher(self._load_pane)
        self._search.textChanged.connect(self._list)
        self.table.selected.connect(self._refresh_pane)
        self.table.opened.connect(lambda: self._do(self._edit))
        self.table.fill_menu = self._fill_menu
        shell.settings_changed.connect(self.table.redraw)
        # What "today" is changes without an event.
        shell.ticked.connect(lambda: self.table.redraw() if self.isVisible() else None)
        targets = (Topic.SCHEDULES, Topic.TEMPLATES, Topic.DRAWINGS, Topic.CONNECTION)
        self.keep_fresh(self._load, *targets, Topic.FIRINGS, Topic.LISTING, Topic.MESSAGES, pause=0.3)
        self.keep_fresh(self._load_prospects, *targets, pause=0.3)

    def new(self) -> None:
        self.shell.do(self._choose(schedule_new(self.shell, None)))

    def focus_search(self) -> None:
        self._search.setFocus()
        self._search.selectAll()

    def offer(self, menu: QMenu) -> str:
        if standing := self._current:
            self._fill_menu(menu)
        return standing.schedule.name if standing else ""

    async def reveal(self, key: int | str) -> None:
        self._search.clear()
        await self._load()
        self.table.choose(int(key))

    @property
    def _current(self) -> Standing | None:
        return self._found.get(self.table.current or 0)

    async def _load(self) -> None:
        self._found = {each.schedule.id: each for each in await self.shell.desk.schedules.listed()}
        self._body.setCurrentIndex(0 if self._found else 1)
        self._search.setVisible(bool(self._found))
        self._list()

    async def _load_prospects(self) -> None:
        self._prospects = await self.shell.desk.schedules.prospects()
        self._list()

    def _list(self) -> None:
        words = self._search.text().casefold().split()
        self.table.show_rows(
            [
                key
                for key, each in self._found.items()
                if all(word in f"{each.schedule.name} {each.target_name}".casefold() for word in words)
            ]
        )
        if self.table.keys and self.table.current is None:
            self.table.choose(self.table.keys[0])
        self._refresh_pane()

    async def _load_pane(self) -> None:
        self.pane.setVisible(self._current is not None)
        if standing := self._current:
            schedule = standing.schedule
            history = await self.shell.desk.schedules.history(schedule)
            self._pause.setText("Resume" if schedule.paused else "Pause")
            self._pause.setIcon(icon("mdi6.play-pause" if schedule.paused else "mdi6.pause"))
            self._pause.setEnabled(schedule.paused or bool(schedule.next_due))
            self.pane.show_schedule(standing, self._prospects.get(schedule.id, Prospect()), history)

    def _cells(self, key: int) -> list[Cell]:
        (schedule, target, last), zone, now = self._found[key], self.shell.zone, self.shell.now
        prospect = self._prospects.get(key, Prospect())
        upcoming = Cell(told.next_text(schedule, zone, now), "text" if schedule.next_due else "muted")
        if schedule.next_due and told.warning_of(schedule, prospect, now):
            upcoming = Cell("Cannot start" if prospect.problem else "Held up", "danger")
        return [
            Cell(schedule.name),
            Cell(target, production=prospect.production),
            Cell(told.rule_text(schedule.timetable, zone), "muted"),
            upcoming,
            Cell(short_time(last.firing.last_due if last else None, zone, now), "muted"),
            Cell(look=look_of_entry(last)) if last else Cell(),
        ]

    def _fill_menu(self, menu: QMenu) -> None:
        for each in self._buttons:
            menu.addAction(each.icon(), each.text(), each.click).setEnabled(each.isEnabled())

    def _do(self, action: Callable[[Standing], Work]) -> None:
        if standing := self._current:
            self.shell.do(action(standing))

    async def _choose(self, editing: Awaitable[Schedule | None]) -> None:
        if saved := await editing:
            await self.reveal(saved.id)

    async def _edit(self, standing: Standing) -> None:
        await self._choose(schedule_edit(self.shell, standing.schedule))

    async def _pause_or_resume(self, standing: Standing) -> None:
        paused = not standing.schedule.paused
        if paused or await self._may_start(
            standing, "Resume", f"This runs it again: {standing.schedule.timetable.rule}."
        ):
            await self.shell.desk.schedules.set_paused(standing.schedule, paused=paused)

    async def _run_now(self, standing: Standing) -> None:
        if await self._may_start(standing, "Run", "This starts it at once."):
            run = await self.shell.desk.schedules.run_now(standing.schedule)
            self.shell.noticed.emit(f"Started run {run.id}.")

    async def _may_start(self, standing: Standing, verb: str, consequence: str) -> bool:
        schedule = standing.schedule
        if not (await self.shell.desk.schedules.prospects(schedule))[schedule.id].production:
            return True
        text = f"{standing.target_name} works on a production system. {consequence}"
        return bool(
            await confirm(self, f"{verb} {schedule.name} on production?", text, f"{verb} on production")
        )

    async def _delete(self, standing: Standing) -> None:
        text = "This deletes the schedule and its history for good. Its runs stay, and are not stopped."
        if await confirm(self, f"Delete {standing.schedule.name}?", text, "Delete"):
            await self.shell.desk.schedules.remove(standing.schedule)
