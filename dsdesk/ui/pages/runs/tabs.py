"""The tabs below a run that show it as tables and facts. Only the tab in view is loaded."""

from collections.abc import Iterable
from datetime import datetime, tzinfo

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dsdesk.desk import facts
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.outputs import outputs_of
from dsdesk.model.run import Activity, Run, Task
from dsdesk.model.wording import duration, full_time
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.panels import FactList
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN, look_of_state
from dsdesk.ui.widgets import column, holder, row, scrolled


class Tab(QWidget):
    title: str
    # The change that makes it load again.
    topic: Topic
    # The kind of run that has this tab; empty for all.
    made_of = ""
    log_wanted = Signal(str)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.run: Run | None = None

    def fits(self, run: Run) -> bool:
        return self.made_of in ("", DEFINITIONS[run.kind].made_of)

    async def load(self, run: Run) -> None:
        raise NotImplementedError

    def open_task(self, key: str, tasks: Iterable[Task]) -> None:
        """Its own run if it has one, or else its part of the log."""
        if run_id := next((task.run_id for task in tasks if task.key == key), None):
            self.shell.run_wanted.emit(run_id)
        else:
            self.log_wanted.emit(key)

    def tick(self) -> None:
        """A second has passed, and the run is live."""


class SummaryTab(Tab):
    title, topic, made_of = "Task summary", Topic.DETAIL, "tasks"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._tasks: dict[str, Task] = {}
        columns = (
            *(
                Column("Task", 210),
                Column("Status", 140),
                Column("Start", 164),
                Column("End", 164),
            ),
            *(Column("Duration", 84, right=True), Column("Log ID", 90), Column("Note")),
        )
        self.table: Table[str] = Table("Task summary", columns, self._cells, shell.memory, several=True)
        self.table.opened.connect(lambda: self.open_task(self.table.current or "", self._tasks.values()))
        self.setLayout(column(self.table))

    async def load(self, run: Run) -> None:
        self._tasks = {task.key: task for task in (await self.shell.desk.runs.detail(run.id)).tasks}
        self.run = run
        self.table.show_rows(list(self._tasks))

    def tick(self) -> None:
        self.table.redraw()

    def _cells(self, key: str) -> list[Cell]:
        task, zone = self._tasks[key], self.shell.zone
        colour = "muted" if task.superseded else "text"
        return [
            Cell(task.label, colour, depth=min(task.depth, 8)),
            Cell(look=look_of_state(task.state, task.status.replace("_", " ").capitalize())),
            Cell(_within_the_year(task.start, zone), colour),
            Cell(_within_the_year(task.end, zone), colour),
            Cell(duration(task.seconds((self.run and self.run.ended_at) or self.shell.now)), colour),
            Cell(task.log_id or (f"Run {task.run_id}" if task.run_id else ""), "muted"),
            Cell(task.note, "muted"),
        ]


def _within_the_year(moment: datetime | None, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%d %b %H:%M:%S %Z}" if moment else full_time(None, zone)


class ParametersTab(Tab):
    title, topic = "Parameters", Topic.RUN

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.inputs, self.record = FactList(), FactList()
        sides = row(
            column(self.inputs, None),
            column(self.record, None),
            margins=(MARGIN, 14, MARGIN, 14),
            spacing=MARGIN,
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        self.setLayout(column(scrolled(holder(sides))))

    async def load(self, run: Run) -> None:
        outputs = outputs_of(run, await self.shell.desk.runs.detail(run.id))
        self.inputs.show_facts(facts.inputs_of(run))
        self.record.show_facts(facts.record_of(run, self.shell.zone) + outputs)


class ActivityTab(Tab):
    title, topic = "Activity", Topic.ACTIVITY

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._entries: list[Activity] = []
        columns = (Column("When", 216), Column("Who", 120), Column("What"), Column("Note", 260))
        self.table: Table[int] = Table("Activity", columns, self._cells, shell.memory, several=True)
        self.setLayout(column(self.table))

    async def load(self, run: Run) -> None:
        self._entries = await self.shell.desk.runs.activity(run.id)
        self.table.show_rows(range(len(self._entries)))

    def _cells(self, place: int) -> list[Cell]:
        entry = self._entries[place]
        who = Cell(entry.actor) if entry.actor else Cell("dsdesk", "muted")
        return [Cell(full_time(entry.at, self.shell.zone), "muted"), who, Cell(entry.text), Cell(entry.note)]
