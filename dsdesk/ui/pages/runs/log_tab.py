"""The tab that shows a run's log."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.message import DOWNLOAD_LOGS
from dsdesk.model.run import Run
from dsdesk.store.events import Topic
from dsdesk.ui import saving
from dsdesk.ui.pages.runs.actions import command
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button

if TYPE_CHECKING:
    from dsdesk.ui.logview import LogView


class LogTab(Tab):
    title, topic = "Log", Topic.LOG

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.view: LogView | None = None
        # The task whose section is shown once the log is loaded.
        self.wanted_section = ""
        self._download = button("Download all logs", self._download_all, glyph="mdi6.download")
        self._empty = EmptyState(
            "mdi6.text-box-outline", "No log yet", "", [("Download all logs", self._download_all)]
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._empty)

    async def load(self, run: Run) -> None:
        log = await self.shell.desk.runs.log(run.id)
        view = self.view = self.view or await self._make_view()
        self.run = run
        downloadable = DOWNLOAD_LOGS in run.offers
        self._download.setVisible(downloadable)
        self._empty.buttons[0].setVisible(downloadable)
        self._empty.text.setText(
            "This run keeps no logs, since Download Task Logs is None. SAP still has them."
            if downloadable and run.params.get("downloadLogs") == "N"
            else "It appears here as SAP writes it."
            if not run.status.is_final
            else "Nothing was logged in SAP for this run."
        )
        self._pages.setCurrentWidget(view if log.content else self._empty)
        view.show_log(log, run_id=run.id)
        if self.wanted_section in log.offsets:
            view.go_to_offset(log.offsets[self.wanted_section])
        self.wanted_section = ""

    async def _make_view(self) -> "LogView":
        view: LogView = (await asyncio.to_thread(importlib.import_module, "dsdesk.ui.logview")).LogView()
        view.add_tool(self._download)
        view.add_tool(button("Save…", self._save, glyph="mdi6.content-save-outline"))
        self._pages.addWidget(view)
        return view

    def _download_all(self) -> None:
        if self.run:
            self.shell.do(command(self.shell, self.run, DEFINITIONS[self.run.kind].action(DOWNLOAD_LOGS)))

    def _save(self) -> None:
        if self.run:
            self.shell.do(saving.save_log(self.shell, self.run))
