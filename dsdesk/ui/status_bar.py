"""The strip at the bottom: connections, what is being waited for, and the time zone."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from dsdesk.desk.connections import Status
from dsdesk.desk.facts import reach_word
from dsdesk.model.connection import Reach
from dsdesk.model.wording import counted
from dsdesk.ui.panels import Glyph
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import Look, Tone
from dsdesk.ui.widgets import Elided, ProductionMark, button, clear, holder, label, row, tooltip

_REACHES = {
    Reach.UNTRIED: (Tone.NEUTRAL, "fa6.circle", "muted"),
    Reach.ONLINE: (Tone.SUCCESS, "fa6s.circle-check", "success"),
    Reach.OFFLINE: (Tone.DANGER, "fa6s.circle-xmark", "danger"),
    Reach.SIGN_IN: (Tone.WARNING, "fa6s.key", "warning"),
}
_MOST_CONNECTIONS = 5
_NOTICE_MILLISECONDS = 8000


def look_of_reach(status: Status) -> Look:
    tone, glyph, _colour = _REACHES[status.reach]
    return Look(tone, glyph, reach_word(status))


class StatusBar(QStatusBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__(sizeGripEnabled=False)
        self._shell = shell
        self._connections = row(spacing=16)
        self.notice, self.watching, self._zone = Elided(), label(role="muted"), label(role="muted")
        self._waiting_for = Elided(role="muted")
        progress = QProgressBar(maximum=0)
        progress.setFixedWidth(60)
        self._busy = holder(
            row(progress, self._waiting_for, button("Stop waiting", self._stop_waiting, "link"))
        )
        self._busy.hide()
        self._fade = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._fade.timeout.connect(self.notice.clear)
        content = holder(
            row(
                self._connections,
                self.notice,
                None,
                self._busy,
                self.watching,
                self._zone,
                margins=(12, 0, 12, 0),
                spacing=22,
            )
        )
        content.setMinimumHeight(24)
        self.addPermanentWidget(content, 1)
        shell.statuses_changed.connect(self._show_connections)
        shell.counted.connect(self._show_state)
        shell.settings_changed.connect(self._show_state)
        shell.busy_changed.connect(self._show_busy)
        shell.noticed.connect(self._show_notice)

    def _show_connections(self) -> None:
        clear(self._connections)
        statuses = self._shell.statuses
        # With more than fit, those in use or in trouble come first.
        if len(statuses) > _MOST_CONNECTIONS:
            statuses = sorted(
                statuses, key=lambda each: (each.reach is Reach.UNTRIED, each.reach is Reach.ONLINE)
            )
        for status in statuses[:_MOST_CONNECTIONS]:
            _tone, glyph, colour = _REACHES[status.reach]
            well = status.reach in (Reach.ONLINE, Reach.UNTRIED)
            name = Elided(
                status.connection.label + ("" if well else f": {reach_word(status).lower()}"), "muted"
            )
            entry = holder(
                row(Glyph(13, glyph, colour), name, ProductionMark(status.connection.production), spacing=5)
            )
            entry.setToolTip(tooltip(f"{reach_word(status)}\n{status.trouble}".strip()))
            self._connections.addWidget(entry)
        if rest := statuses[_MOST_CONNECTIONS:]:
            more = Elided(f"and {len(rest):,} more", "muted")
            more.setToolTip(
                tooltip("\n".join(f"{each.connection.label}: {reach_word(each)}" for each in rest))
            )
            self._connections.addWidget(more)

    def _show_state(self) -> None:
        active = self._shell.counts.active
        self.watching.setText(f"Watching {counted(active, 'run')}" if active else "")
        self._zone.setText(str(self._shell.zone))

    def _show_busy(self) -> None:
        self._waiting_for.setText(next(reversed(self._shell.busy_with.values()), ""))
        self._busy.setVisible(bool(self._shell.busy_with))

    def _stop_waiting(self) -> None:
        if task := next(reversed(self._shell.busy_with), None):
            task.cancel()

    def _show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._fade.start()
