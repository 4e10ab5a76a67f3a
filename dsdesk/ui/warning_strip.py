"""The banner above every page: the one thing that most keeps the desk from working."""

from datetime import datetime

from PySide6.QtWidgets import QWidget

from dsdesk.model.connection import Connection, Reach, SecretHome
from dsdesk.model.errors import Failure
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery
from dsdesk.model.wording import short_time, some_of
from dsdesk.ui.dialogs.sign_in import SignInDialog
from dsdesk.ui.panels import Banner
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import button, column

# Expiry depends on the time alone, so no change announces it.
_TICKS_BETWEEN_LOOKS = 600


class WarningStrip(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._to_sign_in: Connection | None = None
        self._dismissed: set[Failure] = set()
        self._ticks = 0
        self._last_seen: datetime | None = None
        self._sign_in = button("Sign in…", self._ask_to_sign_in, "primary")
        self._dismiss = button("Dismiss", self._put_away)
        self.banner = Banner(self._sign_in, self._dismiss)
        self.setLayout(column(self.banner, margins=(MARGIN, 12, MARGIN, 0)))
        self.hide()
        shell.statuses_changed.connect(self._update)
        shell.statuses_changed.connect(shell.scope.refresher(self._load_last_seen))
        shell.ticked.connect(self._tick)

    async def _load_last_seen(self) -> None:
        """Of several connections that are out of reach, the one that was lost first counts."""
        desk, times = self._shell.desk, []
        offline = [each.connection.id for each in self._shell.statuses if each.reach is Reach.OFFLINE]
        watched = await desk.overview.rows() if offline else []
        for key in offline:
            live = await desk.runs.matching(RunQuery(statuses=ACTIVE_STATUSES, connection_id=key))
            known = [run.checked_at for run in await desk.runs.get_many(live) if run.log_id]
            known += [row.checked_at for row in watched if row.connection.id == key]
            times += sorted(filter(None, known))[-1:]
        self._last_seen = min(times, default=None)
        self._update()

    def _tick(self) -> None:
        self._ticks += 1
        if self._ticks % _TICKS_BETWEEN_LOOKS == 0:
            self._shell.refresh_statuses()
        self._update()

    def _update(self) -> None:
        failure, level, self._to_sign_in = self._worst()
        self.banner.say(failure, level)
        self._sign_in.setVisible(self._to_sign_in is not None)
        self._dismiss.setVisible(level == "info")
        self.setVisible(failure is not None)

    def _worst(self) -> tuple[Failure | None, str, Connection | None]:
        if problem := self._shell.desk.problem:
            return problem.failure, "danger", None
        troubled = [status for status in self._shell.statuses if status.trouble]
        for status in troubled:
            if status.reach is Reach.SIGN_IN:
                if status.connection.secret_home is SecretHome.NONE:
                    remedy = f"Edit {status.connection.label} on the Connections page, and its runs carry on."
                    return Failure(status.trouble, remedy), "warning", None
                remedy = "Its runs carry on once you have signed in."
                return Failure(status.trouble, remedy), "warning", status.connection
        if offline := [status for status in troubled if status.reach is Reach.OFFLINE]:
            names = some_of([status.connection.label for status in offline])
            seen = self._last_seen and short_time(self._last_seen, self._shell.zone, self._shell.now)
            remedy = (
                f"{offline[0].trouble} Everything is shown as last seen{f' ({seen})' if seen else ''}, "
                "and dsdesk keeps trying."
            )
            return Failure(f"No contact with {names}.", remedy), "warning", None
        for status in self._shell.statuses:
            for expiry in status.expiries:
                if (failure := Failure(expiry.text, expiry.remedy)) not in self._dismissed:
                    return failure, "info", status.connection if expiry.what == "sign-in" else None
        return None, "", None

    def _ask_to_sign_in(self) -> None:
        if self._to_sign_in:
            self._shell.do(SignInDialog(self._shell, self._to_sign_in).ask())

    def _put_away(self) -> None:
        if self.banner.failure:
            self._dismissed.add(self.banner.failure)
        self._update()
