"""One schedule: what it runs and when, its next times, and what became of the earlier ones."""

from PySide6.QtWidgets import QLayout, QMenu, QWidget

from dsdesk.desk import schedule_facts as told
from dsdesk.desk.schedules import Entry, Prospect, Standing
from dsdesk.model.errors import Failure
from dsdesk.model.run import State
from dsdesk.model.schedule import Outcome
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.panels import Banner, FactList
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN, Look, Tone, look_of_run, look_of_state
from dsdesk.ui.widgets import Elided, ProductionMark, button, column, holder, label, row, scrolled

_COLUMNS = (Column("Result", 136), Column("Due", 218), Column("Run", 64), Column("Remark"))
_NEXT_TIMES = 4
_STATES = {Outcome.WAITING: State.WAITING, Outcome.SKIPPED: State.SKIPPED, Outcome.REFUSED: State.FAILED}


def look_of_entry(entry: Entry) -> Look:
    outcome, word = entry.firing.outcome, told.result_word(entry)
    if outcome is Outcome.MISSED:
        return Look(Tone.WARNING, "fa6s.exclamation", word)
    if outcome is not Outcome.STARTED:
        return look_of_state(_STATES[outcome], word)
    return look_of_run(entry.run) if entry.run else Look(Tone.NEUTRAL, "fa6s.play", word)


class SchedulePane(QWidget):
    def __init__(self, shell: Shell, actions: QLayout) -> None:
        super().__init__()
        self._shell = shell
        self._entries: dict[int, Entry] = {}
        self._zone = shell.zone
        self._title, self._mark = Elided(role="heading"), ProductionMark()
        self.facts, self._warning = FactList(), Banner()
        self.history: Table[int] = Table("History", _COLUMNS, self._cells, shell.memory)
        self._none = label("It has not been due yet.", "muted")
        self._none.setContentsMargins(MARGIN, 8, 0, 0)
        self._show_run = button("Show the run", self._open, glyph="mdi6.arrow-right")
        top = column(
            row(self._title, self._mark, None, self._show_run, actions),
            self._warning,
            margins=(MARGIN, 12, MARGIN, 4),
        )
        about = scrolled(holder(column(self.facts, None, margins=(MARGIN, 8, 8, 8))))
        about.setFixedWidth(350)
        past = column(self.history, self._none, None, spacing=0)
        past.setStretch(0, 100)
        self.setLayout(column(top, row(about, past, spacing=0), spacing=0))
        self.history.opened.connect(self._open)
        self.history.selected.connect(self._offer_run)
        self.history.fill_menu = self._fill_menu

    def show_schedule(self, standing: Standing, prospect: Prospect, history: list[Entry]) -> None:
        schedule, now = standing.schedule, self._shell.now
        self._zone = schedule.timetable.tzinfo
        self._title.setText(schedule.name)
        self._mark.setVisible(prospect.production)
        warning = told.warning_of(schedule, prospect, now)
        self._warning.say(Failure(warning) if warning else None, "warning")
        coming = "\n".join(
            told.with_weekday(time, self._zone) for time in told.next_times(schedule, now, _NEXT_TIMES)
        )
        self.facts.show_facts(
            [("Next", coming or told.next_text(schedule, self._zone, now)), *told.facts_of(standing)]
        )
        self._entries = {entry.firing.id: entry for entry in history}
        self.history.show_rows(list(self._entries))
        self.history.setVisible(bool(history))
        self._none.setVisible(not history)
        self._offer_run()

    @property
    def _run_id(self) -> int | None:
        """That of the chosen line, or else the newest."""
        chosen = self.history.current
        entries = [self._entries[chosen]] if chosen in self._entries else self._entries.values()
        return next((entry.run.id for entry in entries if entry.run), None)

    def _cells(self, key: int) -> list[Cell]:
        entry = self._entries[key]
        run = entry.run if entry.firing.outcome is Outcome.STARTED else None
        return [
            Cell(look=look_of_entry(entry)),
            Cell(told.with_weekday(entry.firing.due, self._zone)),
            Cell(str(run.id) if run else "", "accent"),
            Cell(told.result_text(entry, self._zone), "muted"),
        ]

    def _offer_run(self) -> None:
        self._show_run.setEnabled(self._run_id is not None)

    def _fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Show the run", self._open).setEnabled(self._run_id is not None)

    def _open(self) -> None:
        if run_id := self._run_id:
            self._shell.run_wanted.emit(run_id)
