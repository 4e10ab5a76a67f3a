"""Lets a tab read a run's earlier runs from SAP without waiting for them, and only while it is in view."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtGui import QHideEvent, QShowEvent

from dsdesk.model.errors import Failure
from dsdesk.model.run import Run
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.shell import Shell

# Runs that the operator only passes in the list cost no request.
_SETTLE_SECONDS = 0.2
_AGAIN_SECONDS = 30


class EarlierRunsTab(Tab):
    def __init__(self, shell: Shell, read: Callable[[Run], Awaitable[Failure | None]]) -> None:
        super().__init__(shell)
        self.failure: Failure | None = None
        self._read = read
        self._mark: object = None
        self._asked_at = shell.now
        self._is_reading = False
        self._learning: asyncio.Task[object] | None = None

    async def show_stored(self, run: Run) -> None:
        """Called before SAP is asked, and again afterwards."""
        raise NotImplementedError

    @property
    def excuse(self) -> str:
        """For when too little is stored."""
        if self.failure:
            return f"Earlier runs cannot be read. {self.failure.cause}"
        return "Reading earlier runs…" if self._is_reading else ""

    def follow(self) -> None:
        if (run := self.run) is None or not self.isVisible():
            return
        mark = (run.id, run.log_id, run.status.is_final, run.trouble is None)
        is_due = self.failure and self.shell.desk.clock.since(self._asked_at) > _AGAIN_SECONDS
        if mark != self._mark or is_due:
            self._stop()
            self._mark, self._asked_at, self._is_reading, self.failure = mark, self.shell.now, True, None
            self._learning = self.shell.scope.start(self._learn(run))

    def showEvent(self, event: QShowEvent) -> None:
        self.follow()

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._learning and self._learning.cancel():
            self._mark = None

    async def _learn(self, run: Run) -> None:
        await self.show_stored(run)
        await asyncio.sleep(_SETTLE_SECONDS)
        self.failure = await self._read(run)
        self._is_reading = False
        await self.show_stored(run)
