"""What every page and dialog of one window shares: the desk, its changes, and a way to run actions."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime, tzinfo
from typing import TypeVar

from PySide6.QtCore import QObject, QSettings, QTimer, Signal
from PySide6.QtWidgets import QWidget

from dsdesk.desk.connections import Status
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import Connection
from dsdesk.model.errors import Failure
from dsdesk.model.run import RunCounts
from dsdesk.store.events import Changes, Topic
from dsdesk.ui.dialogs.prompts import tell
from dsdesk.ui.scope import Scope, Work, failure_of

T = TypeVar("T")

_NOTICEABLE_SECONDS = 0.2


class Shell(QObject):
    changed = Signal(object)
    ticked = Signal()
    counted = Signal()
    statuses_changed = Signal()
    settings_changed = Signal()
    noticed = Signal(str)
    busy_changed = Signal()
    # Requests that another part of the window serves.
    run_wanted = Signal(int)
    message_wanted = Signal(int)
    connection_wanted = Signal()
    demo_wanted = Signal()

    def __init__(self, desk: Desk, window: QWidget) -> None:
        super().__init__(window)
        self.desk = desk
        self.window = window
        self.scope = Scope(self._report)
        self.memory = QSettings(str(desk.profile.folder / "window.ini"), QSettings.Format.IniFormat, self)
        self.counts = RunCounts()
        self._has_watches = False
        self.active_schedules = 0
        self.statuses: list[Status] = []
        self.busy_with: dict[asyncio.Task[object] | None, str] = {}
        self.refresh_statuses = self.scope.refresher(self._load_statuses, pause=0.5)
        self._being_told: set[Failure] = set()
        self._ticker = QTimer(self, interval=1000)
        self._ticker.timeout.connect(self.ticked)
        refresh_counts = self.scope.refresher(self._load_counts, pause=0.1)
        self.on(refresh_counts, Topic.LISTING, Topic.WATCHES, Topic.SCHEDULES, Topic.FIRINGS)
        self.on(self.refresh_statuses, Topic.CONNECTION, Topic.STANDINGS, Topic.RUN)
        self.on(self.scope.refresher(self._load_settings), Topic.SETTINGS)

    @property
    def zone(self) -> tzinfo:
        return self.desk.settings.zone

    @property
    def now(self) -> datetime:
        return self.desk.clock.now()

    @property
    def connections(self) -> list[Connection]:
        return [status.connection for status in self.statuses]

    @property
    def is_watching(self) -> bool:
        return bool(self.counts.active) or self._has_watches or bool(self.active_schedules)

    async def load(self) -> None:
        await self._load_statuses()
        await self._load_counts()
        self._ticker.start()

    async def close(self) -> None:
        self._ticker.stop()
        await self.scope.close()
        self.memory.sync()

    def on(self, slot: Callable[[], None], *topics: Topic) -> None:
        def pass_on(changes: Changes) -> None:
            if changes.keys() & topics:
                slot()

        self.changed.connect(pass_on)

    def do(self, work: Work) -> None:
        """Run an operator's action. Its failure is shown in a dialog."""
        self.scope.start(work)

    async def waiting(self, text: str, work: Awaitable[T]) -> T:
        """If the work takes noticeably long, the status bar says so and offers to stop waiting."""
        task = asyncio.current_task()

        def show() -> None:
            self.busy_with[task] = text
            self.busy_changed.emit()

        timer = asyncio.get_running_loop().call_later(_NOTICEABLE_SECONDS, show)
        try:
            return await work
        finally:
            timer.cancel()
            if self.busy_with.pop(task, None):
                self.busy_changed.emit()

    async def _load_counts(self) -> None:
        self.counts = await self.desk.runs.counts()
        self._has_watches = await self.desk.watches.exist()
        self.active_schedules = await self.desk.schedules.count_active()
        self.counted.emit()

    async def _load_statuses(self) -> None:
        if (statuses := await self.desk.connections.statuses()) != self.statuses:
            self.statuses = statuses
            self.statuses_changed.emit()

    async def _load_settings(self) -> None:
        await self.desk.settings.load()
        self.settings_changed.emit()

    def _report(self, error: BaseException) -> None:
        failure = failure_of(error)

        async def tell_once() -> None:
            try:
                await tell(self.window, failure)
            finally:
                self._being_told.discard(failure)

        # A fault in a refresh recurs with every change, and one dialog about it is enough.
        if failure not in self._being_told:
            self._being_told.add(failure)
            self.scope.start(tell_once())
