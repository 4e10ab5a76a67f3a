"""The main window: sidebar, pages, menus, and what closing it means."""

import asyncio
import contextlib
import pkgutil
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from dsdesk.desk.desk import Desk
from dsdesk.desk.local_work import quitting_means, work_under_way
from dsdesk.model.wording import counted
from dsdesk.store.events import Topic
from dsdesk.ui import theme
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.menus import add_menus
from dsdesk.ui.message_queue import MessageQueue
from dsdesk.ui.pages.page import Page
from dsdesk.ui.shell import Shell
from dsdesk.ui.sidebar import Sidebar
from dsdesk.ui.status_bar import StatusBar
from dsdesk.ui.tray import Tray
from dsdesk.ui.warning_strip import WarningStrip
from dsdesk.ui.widgets import column, holder, row

if TYPE_CHECKING:
    from dsdesk.ui.canvas.workbench import Workbench
    from dsdesk.ui.pages.connections import ConnectionsPage
    from dsdesk.ui.pages.runs.page import RunsPage

P = TypeVar("P", bound=Page)

# A page's module is imported when the page is first opened.
_PAGES = {
    "Overview": ("", "mdi6.view-dashboard-outline", "overview:OverviewPage"),
    "Runs": ("", "mdi6.play-circle-outline", "runs.page:RunsPage"),
    "Messages": ("", "mdi6.inbox-outline", "messages:MessagesPage"),
    "Templates": ("Library", "mdi6.bookmark-outline", "templates:TemplatesPage"),
    "Workflows": ("Library", "mdi6.sitemap-outline", "workflows.page:WorkflowsPage"),
    "Graphs": ("Library", "mdi6.graph-outline", "graphs.page:GraphsPage"),
    "Schedules": ("Library", "mdi6.calendar-clock-outline", "schedules.page:SchedulesPage"),
    "Connections": ("Set-up", "mdi6.power-plug-outline", "connections:ConnectionsPage"),
    "Settings": ("Set-up", "mdi6.cog-outline", "settings:SettingsPage"),
}
_TITLES = {place.partition(":")[2]: title for title, (_section, _glyph, place) in _PAGES.items()}
_ROOM_FOR_THE_FRAME = QSize(16, 48)
_QUITTING_MEANS = (
    "Jobs keep running in SAP, and dsdesk picks them up when it starts again. Until then, unless dsdesk "
    "serve is running, nobody is alerted, workflows and queued jobs wait, and schedules do not fire."
)


class MainWindow(QMainWindow):
    def __init__(self, desk: Desk, title: str, *, is_throwaway: bool) -> None:
        super().__init__()
        self.has_quit = asyncio.Event()
        self.shell = shell = Shell(desk, self)
        self._title, self.is_throwaway = title, is_throwaway
        self._pages: dict[type[Page], Page] = {}
        self._stack = QStackedWidget()
        self.sidebar, self.status, self.warnings = Sidebar(title), StatusBar(shell), WarningStrip(shell)
        self.queue = MessageQueue(shell)
        self.tray = Tray(shell, self.come_forward, self.quit)
        for name, (section, glyph, _place) in _PAGES.items():
            entry = self.sidebar.add(section, name, glyph)
            entry.clicked.connect(lambda _checked=False, name=name: self.go_to(name))
        self.setCentralWidget(
            holder(row(self.sidebar, column(self.warnings, self._stack, spacing=0), spacing=0))
        )
        self.setStatusBar(self.status)
        add_menus(self)
        self.setWindowTitle(title)
        self.setMinimumSize(1000, 600)
        self.resize((self.screen().availableSize() - _ROOM_FOR_THE_FRAME).boundedTo(QSize(1360, 850)))
        if isinstance(geometry := shell.memory.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        shell.run_wanted.connect(lambda run_id: cast("RunsPage", self.go_to("Runs")).show_run(run_id))
        shell.connection_wanted.connect(lambda: cast("ConnectionsPage", self.go_to("Connections")).add())
        shell.counted.connect(self._show_counts)
        shell.settings_changed.connect(self.apply_theme)
        shell.on(self.come_forward, Topic.RAISE_WINDOW)

    @property
    def page(self) -> Page:
        """The page in view."""
        return cast(Page, self._stack.currentWidget())

    def go_to(self, title: str) -> Page:
        """Opens the page of that title in the sidebar."""
        kind: type[Page] = pkgutil.resolve_name(f"dsdesk.ui.pages.{_PAGES[title][2]}")
        return self.open(kind)

    def open(self, kind: type[P]) -> P:
        """A page is built when it is first opened."""
        if kind not in self._pages:
            self._pages[kind] = kind(self.shell)
            self._stack.addWidget(self._pages[kind])
        page = self._pages[kind]
        self.sidebar.entries[_TITLES[kind.__name__]].setChecked(True)
        if self._stack.currentWidget() is not page:
            self._stack.setCurrentWidget(page)
            page.setFocus()
        return cast(P, page)

    def apply_theme(self) -> None:
        theme.apply(cast(QApplication, QApplication.instance()), self.shell.desk.settings.current.theme)

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.queue.advance()

    def quit(self) -> None:
        self.shell.do(self._quit())

    def closeEvent(self, event: QCloseEvent) -> None:
        application = cast(QApplication, QApplication.instance())
        stays = self.shell.is_watching and not self.is_throwaway and not application.isSavingSession()
        if self.has_quit.is_set() or not (stays or self._unsaved):
            self.has_quit.set()
            return
        event.ignore()
        if stays and self.tray.is_there:
            self.hide()
            self.tray.notify(
                "dsdesk keeps watching from the tray", f"To stop, choose Quit in its menu. {_QUITTING_MEANS}"
            )
        else:
            self.quit()

    @property
    def _unsaved(self) -> list[tuple[Page, "Workbench"]]:
        from dsdesk.ui.canvas.workbench import Workbench

        benches = ((page, bench) for page in self._pages.values() for bench in page.findChildren(Workbench))
        return [(page, bench) for page, bench in benches if bench.session.is_unsaved]

    async def _quit(self) -> None:
        for page, bench in self._unsaved:
            self.come_forward()
            self.open(type(page))
            if not await bench.may_leave():
                return
        if self.shell.is_watching and not self.is_throwaway:
            active = self.shell.counts.active
            self.show()
            if not await confirm(
                self,
                f"Quit with {counted(active, 'run')} under way?"
                if active
                else "Quit while jobs are watched or scheduled?",
                f"{_QUITTING_MEANS} {quitting_means(await work_under_way(self.shell.desk))}".strip(),
                "Quit",
            ):
                return
        self.has_quit.set()

    def _show_counts(self) -> None:
        waiting = self.shell.counts.needs_reply
        self.sidebar.entries["Messages"].show_count(waiting)
        self.setWindowTitle(f"({waiting}) {self._title}" if waiting else self._title)


@contextlib.asynccontextmanager
async def open_window(
    desk: Desk, title: str = "dsdesk", *, is_throwaway: bool = False
) -> AsyncIterator[MainWindow]:
    theme.apply(cast(QApplication, QApplication.instance()), desk.settings.current.theme)
    window = MainWindow(desk, title, is_throwaway=is_throwaway)
    try:
        with desk.feed.listening(window.shell.changed.emit):
            await window.shell.load()
            window.go_to("Overview" if await desk.watches.exist() else "Runs").setFocus()
            window.come_forward()
            window.tray.announce()
            yield window
    finally:
        window.shell.memory.setValue("geometry", window.saveGeometry())
        window.tray.hide()
        window.hide()
        await window.shell.close()
        window.deleteLater()
