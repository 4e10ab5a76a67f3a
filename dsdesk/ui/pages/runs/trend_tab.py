"""The tab that charts a job's durations, and compares two of its runs."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from dsdesk.desk.timings import is_kept_in_sap
from dsdesk.model.errors import DeskError
from dsdesk.model.run import RemoteRun, Run
from dsdesk.model.timings_trend import Difference, Trend, whole
from dsdesk.model.wording import duration, one_line
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.forms.form import choices
from dsdesk.ui.pages.runs.earlier import EarlierRunsTab
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import GAP, MARGIN
from dsdesk.ui.widgets import Elided, column, holder, label, row, tooltip

if TYPE_CHECKING:
    from dsdesk.ui.charts.durations import Durations

_HEADER_HEIGHT = 32
_COLUMNS = (
    Column("Task"),
    Column("This run", 136, right=True),
    Column("Other", 136, right=True),
    Column("Change", 96, right=True),
)


class TrendTab(EarlierRunsTab):
    title, topic = "Trend", Topic.DETAIL

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, shell.desk.timings.read_history)
        self.chart: Durations | None = None
        self._chosen = ""
        self._offered: list[tuple[str, str]] = []
        self._differences: list[Difference] = []
        self._compared: tuple[int, RemoteRun] | None = None
        self._comparing: asyncio.Task[object] | None = None
        self._refresh = shell.scope.refresher(self._show)

        self._summary, self._trouble = Elided(role="strong"), Elided(role="muted")
        self._summary.setFixedHeight(_HEADER_HEIGHT)
        self._other = choices({})
        self._other.setAccessibleName("Compare with")
        self._other.activated.connect(lambda: self._choose(self._other.currentData()))
        self.table: Table[int] = Table("Comparison", _COLUMNS, self._cells, several=True)
        self._left = column(self._summary, margins=(MARGIN, GAP, 0, 0), spacing=0)
        picker = row(label("Compare with", "muted"), self._other, margins=(MARGIN, GAP, MARGIN, 0))
        picker.setStretch(1, 1)
        sides = row(self._left, column(picker, self.table, spacing=2))
        sides.setStretch(0, 9)
        sides.setStretch(1, 11)
        footer = row(self._trouble, margins=(MARGIN, 0, MARGIN, 4))
        self._body = holder(column(sides, footer, spacing=2))
        self._empty = EmptyState("mdi6.chart-bar", "No other runs to show", "")
        self._body.hide()
        self._empty.hide()
        self.setLayout(column(self._body, self._empty))

    async def load(self, run: Run) -> None:
        if self.chart is None:
            module = await asyncio.to_thread(importlib.import_module, "dsdesk.ui.charts.durations")
            self.chart = chart = module.Durations()
            chart.picked.connect(self._choose)
            self._left.addWidget(chart, 1)
        if self.run is None or self.run.id != run.id:
            self._chosen = ""
        self.run = run
        self.tick()

    def tick(self) -> None:
        self.follow()
        self._refresh()

    async def show_stored(self, run: Run) -> None:
        self._refresh()

    def _choose(self, log_id: str) -> None:
        if self.run and log_id != (self.run.log_id if is_kept_in_sap(self.run) else str(self.run.id)):
            self._chosen, self._compared = log_id, None
            self._refresh()

    async def _show(self) -> None:
        run = self.run
        if run is None or self.chart is None:
            return
        trend = await self.shell.desk.timings.trend(run)
        other = next((each for each in trend.others if each.log_id == self._chosen), trend.natural_other)
        self._empty.text.setText(
            self.excuse or "A job that has run more than once has its durations charted here."
        )
        self._empty.setVisible(other is None)
        self._body.setVisible(other is not None)
        if other:
            self._summary.setText(trend.summary)
            self.chart.show_trend(
                trend, other.log_id, self.shell.zone, "Log ID" if is_kept_in_sap(run) else "Run"
            )
            self._offer(trend, other)
            self._start_comparing(run, trend, other)

    def _offer(self, trend: Trend, other: RemoteRun) -> None:
        offered = [(self._describe(each), each.log_id) for each in trend.others]
        if offered != self._offered:
            self._offered = offered
            self._other.clear()
            for text, log_id in offered:
                self._other.addItem(text, log_id)
        self._other.setCurrentIndex(self._other.findData(other.log_id))

    def _describe(self, past: RemoteRun) -> str:
        start = f"{past.start.astimezone(self.shell.zone):%a %d %b %H:%M}" if past.start else ""
        known_as = "log ID" if self.run and is_kept_in_sap(self.run) else "run"
        return f"{start} · {past.state.value} · {duration(past.seconds)} · {known_as} {past.log_id}"

    def _start_comparing(self, run: Run, trend: Trend, other: RemoteRun) -> None:
        if self._compared != (run.id, other):
            if self._comparing:
                self._comparing.cancel()
            self._compared, self._comparing = (run.id, other), None
            self._show_differences([whole(trend.this, other)], "Reading its tasks…")
        # After a failure the same pair is tried again only when it is chosen again.
        if self._comparing is None:
            self._comparing = self.shell.scope.start(self._compare(run, other))

    async def _compare(self, run: Run, other: RemoteRun) -> None:
        try:
            differences = await self.shell.desk.timings.compare(run, other)
        except DeskError as error:
            self._show_differences(self._differences[:1], f"The other run's tasks cannot be read. {error}")
            return
        failure = self.failure
        self._show_differences(
            differences, f"Showing the runs read earlier. {failure.cause}" if failure else ""
        )
        self._comparing = None
        if run is not self.run:
            self._refresh()

    def _show_differences(self, differences: list[Difference], trouble: str) -> None:
        self._differences = differences
        self.table.show_rows(range(len(differences)))
        self._fit_columns()
        self._trouble.setText(one_line(trouble))
        self._trouble.setToolTip(tooltip(trouble))

    def _fit_columns(self) -> None:
        """The figures take what they need, and the task's name gets the rest."""
        measure = self.table.fontMetrics().horizontalAdvance
        for number, each in enumerate(_COLUMNS[1:], 1):
            texts = {each.title, *(difference.texts[number - 1] for difference in self._differences)}
            self.table.setColumnWidth(number, max(map(measure, texts)) + MARGIN + 2 * GAP)

    def _cells(self, place: int) -> list[Cell]:
        each = self._differences[place]
        this, other, change = each.texts
        colour = ("warning" if (each.change or 0) > 0 else "success") if each.is_marked else "muted"
        return [
            Cell(each.name, depth=min(each.depth, 8)),
            Cell(this),
            Cell(other, "muted"),
            Cell(change, colour),
        ]
