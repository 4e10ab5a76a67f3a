"""The Overview: every watched job, worst first."""

import itertools
from collections import Counter
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QMenu, QSizePolicy, QStackedWidget

from dsdesk.desk.overview import Row
from dsdesk.model.errors import Failure
from dsdesk.model.maintenance import Flow, MaintenanceSet
from dsdesk.model.run import RunStatus
from dsdesk.model.verdict import Verdict
from dsdesk.model.wording import age, counted, short_time, some_of
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs import maintenance
from dsdesk.ui.dialogs.handover import HandoverDialog
from dsdesk.ui.dialogs.watch import WatchDialog
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.pages.overview_pane import OverviewPane
from dsdesk.ui.pages.page import Page
from dsdesk.ui.panels import Banner, EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import GAP, MARGIN, Look, Tone
from dsdesk.ui.widgets import button, clear, column, holder, page_header, row, rule, search_box

_COLUMNS = (
    *(Column("Verdict", 128), Column("Name", 180), Column("Connection", 128), Column("Space", 124)),
    *(Column("Reason"), Column("Recent runs", 120), Column("Updated", 104, right=True)),
)
_LOOKS = {
    Verdict.FAILED: (Tone.DANGER, "fa6s.xmark"),
    Verdict.STALE: (Tone.WARNING, "fa6s.snowflake"),
    Verdict.MISSED: (Tone.WARNING, "fa6s.calendar-xmark"),
    Verdict.LATE: (Tone.WARNING, "fa6s.hourglass-half"),
    Verdict.UNKNOWN: (Tone.NEUTRAL, "fa6s.question"),
    Verdict.RUNNING: (Tone.INFO, "fa6s.play"),
    Verdict.OK: (Tone.SUCCESS, "fa6s.check"),
}
_BARS = {RunStatus.COMPLETED: "success_bar", RunStatus.ERROR: "danger_bar", RunStatus.KILLED: "outline"}
_OLD_SECONDS = 900


class OverviewPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.rows: dict[int, Row] = {}
        self._sets: list[MaintenanceSet] = []
        self.table: Table[int] = Table("Overview", _COLUMNS, self._cells, shell.memory, several=True)
        Narrowing(self.table, _COLUMNS, "Recent runs", "Space", least=240)
        self._none_match = EmptyState(
            "mdi6.magnify", "No jobs match", "", [("Show all jobs", self._show_all)]
        )
        self._none_match.hide()
        self.pane, self.search = OverviewPane(shell), search_box("Search jobs, objects or causes")
        self._chips = {verdict: button("All", self._list, "chip") for verdict in (None, *Verdict)}
        group = QButtonGroup(self)
        for chip in self._chips.values():
            chip.setCheckable(True)
            group.addButton(chip)
        self._chips[None].setChecked(True)
        self._banners = column(margins=(MARGIN, 0, MARGIN, 0))
        chips = row(
            *self._chips.values(),
            None,
            button("Refresh", self.read_now, "link"),
            margins=(MARGIN, 0, MARGIN, 0),
            spacing=2,
        )
        board = column(
            self._banners,
            chips,
            column(self.table, self._none_match, rule(), self.pane, spacing=0),
            spacing=GAP,
        )
        self.pane.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._body = QStackedWidget()
        self._body.addWidget(holder(board))
        self._body.addWidget(
            EmptyState(
                "mdi6.view-dashboard-outline",
                "Nothing is watched yet",
                "Watch chains, flows or whole spaces to see the whole night at a glance, worst first, "
                "including the runs that SAP's scheduler starts.",
                [("Watch jobs", self.watch)],
            )
        )
        tools = (
            self.search,
            button("Pause flows…", self.pause, glyph="mdi6.pause"),
            button(
                "Handover…",
                lambda: shell.do(HandoverDialog(shell).ask()),
                glyph="mdi6.clipboard-text-outline",
            ),
            button("Watch…", self.watch, "primary"),
        )
        header = page_header("Overview", None, *tools)
        header.setStretchFactor(self.search, 4)
        self.setLayout(column(header, self._body, spacing=0))
        self.setFocusProxy(self.table)
        self.search.textChanged.connect(self._list)
        self.table.selected.connect(self._show_chosen)
        self.table.opened.connect(self._open)
        self.table.fill_menu = self.pane.fill_menu
        # Only the ages move between changes, and this page stays open all night.
        is_due = itertools.cycle([False] * 4 + [True])
        shell.ticked.connect(lambda: self.table.redraw() if next(is_due) and self.isVisible() else None)
        self.keep_fresh(
            self._load,
            Topic.WATCHES,
            Topic.RUN,
            Topic.MAINTENANCE,
            Topic.CONNECTION,
            Topic.SETTINGS,
            pause=0.5,
        )

    def watch(self) -> None:
        if self.shell.connections:
            self.shell.do(WatchDialog(self.shell).ask())
        else:
            self.shell.connection_wanted.emit()

    def pause(self) -> None:
        self.shell.do(self._pause())

    def offer(self, menu: QMenu) -> str:
        if chosen := self.table.chosen:
            self.pane.fill_menu(menu)
        return some_of([self.rows[key].watch.label for key in chosen])

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def read_now(self) -> None:
        self.shell.do(self.shell.desk.watches.make_due())
        self.shell.noticed.emit("Asking SAP about every watched job.")

    async def _load(self) -> None:
        desk = self.shell.desk
        self.rows = {each.watch.id: each for each in await desk.overview.rows()}
        counts = Counter(each.finding.verdict for each in self.rows.values())
        for verdict, chip in self._chips.items():
            chip.setText(f"{_word(verdict)} {counts[verdict]:,}" if verdict else f"All {len(self.rows):,}")
            chip.setVisible(not verdict or counts[verdict] > 0 or chip.isChecked())
        self._list()
        if (sets := await desk.maintenance.listed()) != self._sets:
            self._sets = sets
            clear(self._banners)
            for each in sets:
                banner = Banner(button("Resume…", partial(self._resume, each)))
                self._banners.addWidget(banner)
                since = short_time(each.at, self.shell.zone, self.shell.now)
                banner.say(
                    Failure(
                        f"{each.name}: {counted(len(each.held), 'flow')} paused since {since} by "
                        f"{each.by}. {each.note}"
                    ),
                    "info",
                )
        self.search.setVisible(bool(self.rows))
        self._body.setCurrentIndex(0 if self.rows or sets else 1)

    def _list(self) -> None:
        wanted, search = (
            next(verdict for verdict, chip in self._chips.items() if chip.isChecked()),
            self.search.text(),
        )
        self.table.show_rows(
            [
                key
                for key, each in self.rows.items()
                if wanted in (None, each.finding.verdict) and (not search or each.matches(search))
            ]
        )
        is_filtered_out = bool(self.rows) and not self.table.keys
        self._none_match.setVisible(is_filtered_out)
        self.table.setHidden(is_filtered_out)
        self._show_chosen()

    def _show_all(self) -> None:
        self.search.clear()
        self._chips[None].click()
        self.table.setFocus()

    def _show_chosen(self) -> None:
        self.pane.show_rows([self.rows[key] for key in self.table.chosen if key in self.rows])

    def _open(self) -> None:
        if self.table.current and (run := self.rows[self.table.current].run):
            self.shell.run_wanted.emit(run.id)

    def _resume(self, chosen: MaintenanceSet) -> None:
        self.shell.do(maintenance.resume(self.shell, chosen))

    async def _pause(self) -> None:
        watches = (self.rows[key].watch for key in self.table.chosen)
        chosen = {Flow(each.connection_id, each.space, each.name) for each in watches}
        await maintenance.PauseDialog(
            self.shell, await self.shell.desk.maintenance.live_flows(), chosen
        ).ask()

    def _cells(self, key: int) -> list[Cell]:
        one, now = self.rows[key], self.shell.now
        tone, glyph = _LOOKS[one.finding.verdict]
        if given := one.acknowledgement:
            tone, reason = Tone.NEUTRAL, Cell(f"Acknowledged: {given.note or one.finding.reason}", "muted")
        else:
            reason = Cell(one.finding.reason, "text" if one.finding.key else "muted")
        seconds = [
            now.timestamp() - mark.started if mark.ended is None else mark.seconds or 0 for mark in one.strip
        ]
        longest = max([*seconds, 1e-3])
        bars = tuple(
            (_BARS.get(RunStatus(mark.status), "accent"), each / longest)
            for mark, each in zip(one.strip, seconds, strict=True)
        )
        spoken = ", ".join(
            f"{count} {status}" for status, count in Counter(mark.status for mark in one.strip).items()
        )
        is_old = one.checked_at and (now - one.checked_at).total_seconds() > _OLD_SECONDS
        return [
            Cell(look=Look(tone, glyph, _word(one.finding.verdict))),
            Cell(one.watch.label),
            Cell(one.connection.label, production=one.connection.production),
            Cell(one.watch.space),
            reason,
            Cell(spoken, bars=bars),
            Cell(age(one.checked_at, now) if one.checked_at else "", "warning" if is_old else "muted"),
        ]


def _word(verdict: Verdict) -> str:
    return "OK" if verdict is Verdict.OK else verdict.capitalize()
