"""The tab that draws a chain's tasks in time."""

import asyncio
import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from dsdesk.model.run import Run, Task
from dsdesk.model.timings import Habits
from dsdesk.store.events import Topic
from dsdesk.ui.pages.runs.earlier import EarlierRunsTab
from dsdesk.ui.pages.runs.listing import is_stale
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import column

if TYPE_CHECKING:
    from dsdesk.ui.charts.timeline import Timeline


class TimelineTab(EarlierRunsTab):
    title, topic, made_of = "Timeline", Topic.DETAIL, "tasks"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, shell.desk.timings.read_habits)
        self.timeline: Timeline | None = None
        self._tasks: Sequence[Task] = ()
        self._habits = Habits()
        self._remark = ""
        self._live = False
        self._drawing = asyncio.Lock()
        self._redraw = shell.scope.refresher(self._draw)
        self._layout = column()
        self.setLayout(self._layout)

    async def load(self, run: Run) -> None:
        if self.timeline is None:
            # pyqtgraph takes a third of a second to import, which the window should not feel.
            module = await asyncio.to_thread(importlib.import_module, "dsdesk.ui.charts.timeline")
            self.timeline = timeline = module.Timeline()
            timeline.task_activated.connect(lambda key: self.open_task(key, self._tasks))
            self._layout.addWidget(timeline)
        self._tasks = (await self.shell.desk.runs.detail(run.id)).tasks
        # Bars grow only while SAP is heard to say that they do.
        self._live = not run.status.is_final and not is_stale(run, self.shell.now)
        before, self.run = self.run, run
        self.follow()
        if before is None or before.id != run.id:
            self._habits, self._remark = Habits(), self.excuse
        await self._draw()

    def tick(self) -> None:
        if self.timeline:
            self.timeline.set_now(self.shell.now)
            self.follow()
            # A task that overruns pushes back all that wait for it.
            if self._live and self._habits.usual:
                self._redraw()

    async def show_stored(self, run: Run) -> None:
        self._habits = await self.shell.desk.timings.habits(run)
        self._remark = self.excuse
        self._redraw()

    async def _draw(self) -> None:
        async with self._drawing:
            run, live, habits, remark = self.run, self._live, self._habits, self._remark
            if run is None or self.timeline is None:
                return
            now = self.shell.now
            told = await self.shell.desk.timings.explain(
                run, self._tasks, habits, now if live else run.checked_at or now
            )
            if remark and not habits.usual:
                told = structs.replace(told, remark=remark)
            self.timeline.set_now(now)
            self.timeline.show_tasks(
                told.tasks, run_id=run.id, live=live, zone=self.shell.zone, as_of=run.checked_at, told=told
            )
