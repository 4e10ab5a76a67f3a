"""The tray icon with its count, and desktop notifications."""

import asyncio
import contextlib
from collections.abc import Callable

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QFont, QIcon, QPainter
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from dsdesk.connectors import desktop
from dsdesk.model.alert import AlertKind
from dsdesk.model.errors import ProfileError
from dsdesk.model.wording import counted, one_line, plain
from dsdesk.store.events import Topic
from dsdesk.ui.shell import Shell
from dsdesk.ui.sidebar import paint_badge

_SIZE = 64
_SHOWN_MILLISECONDS = 15_000
_ICONS = {
    AlertKind.ERROR: QSystemTrayIcon.MessageIcon.Critical,
    AlertKind.COMPLETED: QSystemTrayIcon.MessageIcon.Information,
}


class Tray(QSystemTrayIcon):
    def __init__(self, shell: Shell, come_forward: Callable[[], None], quit_now: Callable[[], None]) -> None:
        super().__init__(shell)
        self._shell = shell
        self._come_forward = come_forward
        self._badge: int | None = None
        self._run_told_of: int | None = None
        self._menu = QMenu(shell.window)
        self._menu.addAction("Show dsdesk", come_forward)
        self._menu.addAction("Quit", quit_now)
        self.setContextMenu(self._menu)
        self.activated.connect(
            lambda reason: None if reason is self.ActivationReason.Context else come_forward()
        )
        self.messageClicked.connect(self._show_what_was_told)
        self.announce = shell.scope.refresher(self._announce, pause=1)
        shell.on(self.announce, Topic.ALERTS)
        shell.counted.connect(self._show_counts)

    @property
    def is_there(self) -> bool:
        return self.isVisible() and self.isSystemTrayAvailable()

    def notify(self, title: str, text: str, kind: AlertKind = AlertKind.COMPLETED) -> None:
        # Linux desktops read markup in a notification, and not all of them read entities.
        inert = plain(text).replace("<", "\u2039").replace(">", "\u203a")[:400]
        self._shell.scope.start(self._notify(one_line(title, 100), inert, kind))

    async def _notify(self, title: str, text: str, kind: AlertKind) -> None:
        if not await asyncio.to_thread(desktop.notify, title, text):
            self.showMessage(title, text, _ICONS.get(kind, self.MessageIcon.Warning), _SHOWN_MILLISECONDS)

    async def _announce(self) -> None:
        desk = self._shell.desk
        with contextlib.suppress(ProfileError):
            if alerts := await desk.channels.for_the_desktop(desk.settings.current.desktop_alerts):
                # One notification replaces the last, so a burst is told as one, the most pressing first.
                first, *others = sorted(alerts, key=lambda alert: list(AlertKind).index(alert.kind))
                self._run_told_of = first.run_id
                more = f", and {len(others)} more" if others else ""
                self.notify(first.title + more, first.text, first.kind)
                self._shell.noticed.emit(first.title + more)
                QApplication.alert(self._shell.window)

    def _show_what_was_told(self) -> None:
        self._come_forward()
        if self._run_told_of:
            self._shell.run_wanted.emit(self._run_told_of)

    def _show_counts(self) -> None:
        counts = self._shell.counts
        waiting = f", {counts.needs_reply} waiting for a reply" if counts.needs_reply else ""
        self.setToolTip(f"dsdesk: watching {counted(counts.active, 'run')}{waiting}")
        if counts.needs_reply != self._badge:
            self._badge = counts.needs_reply
            self.setIcon(_icon_with(counts.needs_reply))
            self.show()


def _icon_with(count: int) -> QIcon:
    picture = QApplication.windowIcon().pixmap(QSize(_SIZE, _SIZE), 1)
    if count:
        font = QFont(QApplication.font())
        font.setPixelSize(30)
        font.setBold(True)
        with QPainter(picture) as painter:
            paint_badge(painter, QRect(0, _SIZE - 40, _SIZE, 40), count, font)
    return QIcon(picture)
