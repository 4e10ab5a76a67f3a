"""The tab that draws a chain's tasks in time."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from dsdesk.model.run import Run
from dsdesk.store.events import Topic
from dsdesk.ui.pages.runs.listing import is_stale
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import column

if TYPE_CHECKING:
    from dsdesk.ui.charts.timeline import Timeline


class TimelineTab(Tab):
    title, topic, made_of = "Timeline", Topic.DETAIL, "tasks"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.timeline: Timeline | None = None
        self._layout = column()
        self.setLayout(self._layout)

    async def load(self, run: Run) -> None:
        if self.timeline is None:
            # pyqtgraph takes a third of a second to import, which the window should not feel.
            module = await asyncio.to_thread(importlib.import_module, "dsdesk.ui.charts.timeline")
            self.timeline = timeline = module.Timeline()
            timeline.task_activated.connect(self.log_wanted)
            self._layout.addWidget(timeline)
        tasks, now = (await self.shell.desk.runs.detail(run.id)).tasks, self.shell.now
        # Bars grow only while SAP is heard to say that they do.
        live = not run.status.is_final and not is_stale(run, now)
        assert self.timeline
        self.timeline.set_now(now)
        self.timeline.show_tasks(tasks, run_id=run.id, live=live, zone=self.shell.zone, as_of=run.checked_at)

    def tick(self) -> None:
        if self.timeline:
            self.timeline.set_now(self.shell.now)
