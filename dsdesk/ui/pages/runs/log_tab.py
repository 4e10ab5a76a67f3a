"""The tab that shows a run's log."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedLayout

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.outputs import outputs_of
from dsdesk.desk.timings import is_kept_in_sap
from dsdesk.model.message import DOWNLOAD_LOGS
from dsdesk.model.run import Run
from dsdesk.model.wording import one_line
from dsdesk.store.events import Topic
from dsdesk.ui import saving
from dsdesk.ui.pages.runs.actions import command
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, MARGIN
from dsdesk.ui.widgets import Elided, button, column, holder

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
        self.outputs, self._pages = Elided(role="strong"), QStackedLayout()
        self._above = holder(column(self.outputs, margins=(MARGIN, GAP, MARGIN, 0)))
        self._above.hide()
        layout = column(self._above, self._pages, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._pages.addWidget(self._empty)

    async def load(self, run: Run) -> None:
        log = await self.shell.desk.runs.log(run.id)
        has_no_parts = DEFINITIONS[run.kind].made_of == "nothing"
        outputs = outputs_of(run, await self.shell.desk.runs.detail(run.id)) if has_no_parts else []
        view = self.view = self.view or await self._make_view()
        self.run = run
        downloadable = DOWNLOAD_LOGS in run.offers
        self._download.setVisible(downloadable)
        self._empty.buttons[0].setVisible(downloadable)
        self._empty.text.setText(_why_it_is_empty(run))
        self.outputs.setText(one_line(" · ".join(f"{name}: {text}" for name, text in outputs)))
        self._above.setVisible(bool(outputs))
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


def _why_it_is_empty(run: Run) -> str:
    if DOWNLOAD_LOGS in run.offers and run.params.get("downloadLogs") == "N":
        return "This run keeps no logs, since Download Task Logs is None. SAP still has them."
    if run.status.is_final:
        return "Nothing was logged for this run, or its log has been cleared."
    return f"It appears here as {'SAP' if is_kept_in_sap(run) else 'the job'} writes it."
