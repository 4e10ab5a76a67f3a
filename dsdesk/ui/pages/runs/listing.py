"""The list of runs. It holds the IDs of all that match, and loads only the rows in view."""

from datetime import datetime

from msgspec import structs
from PySide6.QtCore import Qt, Signal

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.run import Run, RunQuery
from dsdesk.model.wording import age, duration, progress_text, short_time
from dsdesk.store.events import Changes, Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import ROW_HEIGHT, look_of_run

# Each column, and what the store sorts it by.
_COLUMNS = {
    Column("Status", 134): "status",
    Column("Name", 166): "name",
    Column("Kind", 116): "kind",
    Column("Connection", 128): "connection",
    Column("Space", 128): "space",
    Column("Progress"): "",
    Column("Started", 102): "started",
    Column("Duration", 84, right=True): "duration",
    Column("Usual", 90, right=True): "",
}
_SORTS = list(_COLUMNS.values())
_SCREENFUL = 60
_MOST_CACHED = 1000
# With hundreds of flows on one budget, several minutes between two looks at one are normal.
_FRESH_SECONDS = 600


class RunList(Table[int]):
    loaded = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__("Runs", tuple(_COLUMNS), self._cells, shell.memory)
        Narrowing(self, tuple(_COLUMNS), "Usual", "Kind", "Space")
        self.query = RunQuery()
        self._shell = shell
        self._runs: dict[int, Run] = {}
        self._workflow_names: dict[int, str] = {}
        self._stale: set[int] = set()
        self._is_new_query = False
        self.requery = shell.scope.refresher(self._requery, pause=0.02)
        self._follow = shell.scope.refresher(self._requery_at_leisure, pause=0.15)
        self._fetch = shell.scope.refresher(self._fetch_stale, pause=0.05)
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self._sort_by)
        self._show_sort()
        shell.changed.connect(self._on_changes)
        shell.ticked.connect(lambda: self.redraw() if shell.counts.active and self.isVisible() else None)
        shell.settings_changed.connect(self.redraw)

    def filter_by(self, query: RunQuery) -> None:
        self._use(structs.replace(query, sort=self.query.sort, descending=self.query.descending))

    def _use(self, query: RunQuery) -> None:
        self.query, self._is_new_query = query, True
        self.requery()

    def _sort_by(self, number: int) -> None:
        if sort := _SORTS[number]:
            descending = (
                not self.query.descending if sort == self.query.sort else sort in ("started", "duration")
            )
            self._use(structs.replace(self.query, sort=sort, descending=descending))
        self._show_sort()

    def _show_sort(self) -> None:
        order = Qt.SortOrder.DescendingOrder if self.query.descending else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicator(_SORTS.index(self.query.sort), order)

    def _on_changes(self, changes: Changes) -> None:
        self._stale |= (
            self._runs.keys()
            if Topic.CONNECTION in changes
            else changes.get(Topic.RUN, set()) & self._runs.keys()
        )
        if self._stale:
            self._fetch()
        if Topic.LISTING in changes:
            self._follow()

    async def _requery_at_leisure(self) -> None:
        self.requery()

    async def _requery(self) -> None:
        is_new, self._is_new_query = self._is_new_query, False
        run_ids = await self._shell.desk.runs.matching(self.query)
        top = 0 if is_new else self.verticalScrollBar().value()
        # Loaded first, so that no empty rows flash by.
        await self._load([run_id for run_id in run_ids[top : top + _SCREENFUL] if run_id not in self._runs])
        self.show_rows(run_ids)
        if is_new:
            self.scrollToTop()
        self.loaded.emit()

    async def _fetch_stale(self) -> None:
        top = self.verticalScrollBar().value()
        near = set(self.keys[max(0, top - _SCREENFUL) : top + 2 * _SCREENFUL])
        stale, self._stale = self._stale, set()
        for run_id in (self._runs.keys() if len(self._runs) > _MOST_CACHED else stale) - near:
            self._runs.pop(run_id, None)
        if len(self._workflow_names) > _MOST_CACHED:
            kept = {run.parent for run in self._runs.values()}
            self._workflow_names = {key: name for key, name in self._workflow_names.items() if key in kept}
        wanted = near & stale | near - self._runs.keys()
        await self._load(list(wanted))
        if wanted.intersection(self.keys[top : top + self.viewport().height() // ROW_HEIGHT + 1]):
            self.redraw()

    async def _load(self, run_ids: list[int]) -> None:
        if run_ids:
            get_many = self._shell.desk.runs.get_many
            found = await get_many(run_ids)
            if parents := {run.parent for run in found if run.parent} - self._workflow_names.keys():
                self._workflow_names |= {run.id: run.name for run in await get_many(parents)}
            self._runs |= {run.id: run for run in found}

    def _cells(self, run_id: int) -> list[Cell]:
        run = self._runs.get(run_id)
        if run is None:
            self._stale.add(run_id)
            self._fetch()
            return []
        now, zone = self._shell.now, self._shell.zone
        workflow = self._workflow_names.get(run.parent or 0, "")
        return [
            Cell(look=look_of_run(run)),
            _name_cell(run, workflow),
            Cell(DEFINITIONS[run.kind].label, "muted"),
            Cell(run.connection, production=run.production),
            Cell(f"in {workflow}", "muted") if workflow and not run.space else Cell(run.space),
            _progress_cell(run, now),
            Cell(short_time(run.started_at or run.submitted_at, zone, now)),
            Cell(duration(run.seconds(now)), "warning" if run.overdue else "text"),
            Cell(duration(run.usual.seconds if run.usual else None), "muted"),
        ]


def _name_cell(run: Run, workflow: str) -> Cell:
    if workflow:
        return Cell(run.name, glyph="mdi6.sitemap-outline", remark=f"a task of {workflow}")
    if run.elsewhere:
        return Cell(run.name, glyph="mdi6.eye-outline", remark="started elsewhere")
    return Cell(run.name)


def _progress_cell(run: Run, now: datetime) -> Cell:
    if run.checked_at and is_stale(run, now):
        return Cell(f"Last seen {age(run.checked_at, now)}", "warning")
    if run.trouble:
        return Cell(progress_text(run), "warning")
    moving = run.progress.total and not run.status.is_final
    return Cell(
        progress_text(run), "muted", fraction=run.progress.done / run.progress.total if moving else None
    )


def is_stale(run: Run, now: datetime) -> bool:
    """Whether what is shown of a live run may no longer be true, as after a lost network or a sleep."""
    if run.status.is_final or run.checked_at is None or run.log_id is None:
        return False
    return run.trouble is not None or (now - run.checked_at).total_seconds() > _FRESH_SECONDS
