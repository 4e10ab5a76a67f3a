"""The selected run: its headline, its actions, what is wrong with it, and its tabs."""

import contextlib
from datetime import datetime
from typing import cast

from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from dsdesk.engine.driver import ATTENTION_SECONDS
from dsdesk.model.errors import Failure, ProfileError
from dsdesk.model.run import Run, RunStatus
from dsdesk.model.wording import age, short_time
from dsdesk.store.events import Changes, Topic
from dsdesk.ui.pages.runs import actions
from dsdesk.ui.pages.runs.diagram_tab import CanvasTab, DiagramTab
from dsdesk.ui.pages.runs.graph_tab import GraphTab
from dsdesk.ui.pages.runs.listing import is_stale
from dsdesk.ui.pages.runs.log_tab import LogTab
from dsdesk.ui.pages.runs.objects_tab import ObjectsTab
from dsdesk.ui.pages.runs.tabs import ActivityTab, ParametersTab, SummaryTab, Tab
from dsdesk.ui.pages.runs.timeline_tab import TimelineTab
from dsdesk.ui.pages.runs.trend_tab import TrendTab
from dsdesk.ui.panels import Banner
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN, look_of_run
from dsdesk.ui.widgets import (
    Elided,
    Pill,
    ProductionMark,
    column,
    menu_button,
    row,
)


class RunPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.run: Run | None = None
        self._shell = shell
        self._run_id: int | None = None
        self._loaded: dict[Tab, object] = {}
        self._asked_to_read: int | None = None
        self._attended: tuple[int, datetime] | None = None
        self.name, self.pill, self.mark = Elided(role="heading"), Pill(), ProductionMark()
        self.about = Elided(role="muted")
        self.pill.hide()
        self.banner = Banner()
        self._menu = QMenu(self)
        more = menu_button("More", self._menu)
        self._buttons = actions.ActionRow(more)
        self._menu.aboutToShow.connect(self._fill_further)
        self.log = LogTab(shell)
        self.tabs = QTabWidget()
        self._tabs = (
            DiagramTab(shell),
            GraphTab(shell),
            TimelineTab(shell),
            SummaryTab(shell),
            ObjectsTab(shell),
            self.log,
            TrendTab(shell),
            ParametersTab(shell),
            ActivityTab(shell),
        )
        for tab in self._tabs:
            # Qt deletes only the tabs that have a parent.
            tab.setParent(self)
            tab.hide()
            if not isinstance(tab, CanvasTab):
                self.tabs.addTab(tab, tab.title)
            tab.log_wanted.connect(self._show_log)
        headline = column(row(self.name, self.pill, self.mark, None), self.about, spacing=2)
        top = row(headline, self._buttons, more)
        top.setStretch(0, 1)
        self.setLayout(
            column(column(top, self.banner, margins=(MARGIN, 12, MARGIN, 2)), self.tabs, spacing=0)
        )
        self._refresh = shell.scope.refresher(self._load)
        self._follow = shell.scope.refresher(self._load_at_leisure, pause=0.1)
        self.tabs.currentChanged.connect(self._refresh)
        shell.changed.connect(self._on_changes)
        shell.ticked.connect(self._tick)
        shell.settings_changed.connect(self._reload)

    def show_run(self, run_id: int | None) -> None:
        self._run_id = run_id
        self._refresh()

    def fill_menu(self, menu: QMenu) -> None:
        if self.run and self.run.id == self._run_id:
            actions.fill(
                menu,
                actions.main_actions(self._shell, self.run),
                actions.further_actions(self._shell, self.run),
            )

    def _fill_further(self) -> None:
        actions.fill(self._menu, actions.further_actions(self._shell, self.run) if self.run else ())

    def _reload(self) -> None:
        self._loaded.clear()
        self._refresh()

    def _on_changes(self, changes: Changes) -> None:
        topics = {topic for topic, subjects in changes.items() if self._run_id in subjects}
        self._loaded = {tab: mark for tab, mark in self._loaded.items() if tab.topic not in topics}
        if topics - {Topic.ATTENTION} or Topic.CONNECTION in changes:
            self._follow()

    async def _load_at_leisure(self) -> None:
        self._refresh()

    async def _load(self) -> None:
        found = await self._shell.desk.runs.get_many([self._run_id] if self._run_id else [])
        before, self.run = self.run, next(iter(found), None)
        if (run := self.run) is None:
            return
        if before is None or before.kind != run.kind:
            self._choose_tabs(run)
        self._show(run)
        tab = self.tab
        mark = (run.id, run.status, run.offers, is_stale(run, self._shell.now))
        if self._loaded.get(tab) != mark:
            self._loaded[tab] = mark
            await tab.load(run)
        await self._attend(run)
        if run.unread and self._asked_to_read != run.id:
            self._asked_to_read = run.id
            await self._shell.desk.runs.want([run.id])

    @property
    def tab(self) -> Tab:
        return cast(Tab, self.tabs.currentWidget())

    def _choose_tabs(self, run: Run) -> None:
        fitting = [tab for tab in self._tabs if tab.fits(run)]
        # Each kind opens on its own first tab, unless the operator has chosen another.
        current = self.tab if self.tabs.currentIndex() else fitting[0]
        # Qt leaves a gap where a tab is merely hidden.
        self.tabs.clear()
        for tab in fitting:
            self.tabs.addTab(tab, tab.title)
        self.tabs.setCurrentWidget(current if current in fitting else fitting[0])

    def _show(self, run: Run) -> None:
        self.name.setText(run.name)
        self.pill.show_look(look_of_run(run))
        self.pill.show()
        self.mark.setVisible(run.production)
        self._show_age(run)
        if failure := run.failure or run.trouble:
            level = "warning" if run.trouble else "danger" if run.status is RunStatus.ERROR else "info"
            self.banner.say(
                Failure(failure.cause, f"{failure.remedy} {run.notice}".strip(), failure.details), level
            )
        else:
            self.banner.say(Failure(run.notice) if run.notice else None, "warning")
        self._buttons.show_actions(actions.main_actions(self._shell, run))

    def _show_age(self, run: Run) -> None:
        parts = [f"Run {run.id}"]
        if run.log_id:
            parts.append(f"Log ID {run.log_id}{' (inferred)' if run.inferred else ''}")
        if run.parent:
            parts.append(f"a task of run {run.parent}")
        if run.elsewhere:
            parts.append("started elsewhere")
        if (end := self._shell.desk.timings.expected_end(run)) and end > self._shell.now:
            parts.append(f"expected to end about {short_time(end, self._shell.zone, self._shell.now)}")
        if run.unread and not run.trouble:
            parts.append("reading it from SAP…")
        if run.checked_at and run.log_id and not run.status.is_final:
            parts.append(f"updated {age(run.checked_at, self._shell.now)}")
        self.about.setText(" · ".join(parts))

    def _tick(self) -> None:
        if self.run and not self.run.status.is_final and self.isVisible():
            self.tab.tick()
            self._refresh()

    async def _attend(self, run: Run) -> None:
        clock = self._shell.desk.clock
        due = (
            not self._attended
            or self._attended[0] != run.id
            or clock.since(self._attended[1]) > ATTENTION_SECONDS / 2
        )
        if due and not run.status.is_final and self.isVisible() and not self.window().isMinimized():
            self._attended = (run.id, clock.now())
            with contextlib.suppress(ProfileError):
                await self._shell.desk.runs.attend(run.id)

    def _show_log(self, section: str) -> None:
        self.log.wanted_section = section
        self._loaded.pop(self.log, None)
        self.tabs.setCurrentWidget(self.log)
