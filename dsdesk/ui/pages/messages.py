"""The inbox: messages that wait for a reply, and those that have had one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from dsdesk.desk.messages import HISTORY_LENGTH, outcome_text
from dsdesk.model.message import Message, MessageStatus
from dsdesk.model.run import Run
from dsdesk.model.wording import full_time, short_time
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.pages.page import Page
from dsdesk.ui.panels import EmptyState, FactList
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN, Look, Tone
from dsdesk.ui.widgets import Elided, button, column, holder, page_header, row, scrolled

_COLUMNS = (
    Column("Status", 136),
    Column("Message"),
    Column("Connection", 140),
    Column("Raised", 110),
    Column("Outcome", 280),
)
_LOOKS = {
    MessageStatus.OPEN: Look(Tone.WARNING, "fa6s.exclamation", "Needs reply"),
    MessageStatus.REPLYING: Look(Tone.INFO, "fa6s.hourglass-start", "Replying"),
    MessageStatus.ANSWERED: Look(Tone.SUCCESS, "fa6s.check", "Answered"),
    MessageStatus.WITHDRAWN: Look(Tone.NEUTRAL, "fa6s.minus", "Withdrawn"),
}


class MessagesPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._found: dict[int, tuple[Message, Run]] = {}
        self.table: Table[int] = Table("Messages", _COLUMNS, self._cells, shell.memory)
        Narrowing(self.table, _COLUMNS, "Outcome", least=280)
        self._title, self.facts = Elided(role="heading"), FactList()
        self._reply = button("Reply…", self._open, "primary", "mdi6.reply")
        top = row(
            self._title, None, self._reply, button("Show the run", self._show_run, glyph="mdi6.arrow-right")
        )
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(scrolled(holder(column(top, self.facts, None, margins=(MARGIN, 12, MARGIN, 12)))))
        splitter.setSizes([300, 300])
        self._body = QStackedWidget()
        self._body.addWidget(splitter)
        self._body.addWidget(
            EmptyState(
                "mdi6.inbox-outline",
                "No messages",
                "When replications fail in a running flow, or it is not certain that a job started, "
                "dsdesk asks here what to do.",
            )
        )
        self.setLayout(column(page_header("Messages", None), self._body, spacing=0))
        self.setFocusProxy(self.table)
        self.table.selected.connect(self._show_current)
        self.table.opened.connect(self._open)
        self.table.fill_menu = self._fill_menu
        self.keep_fresh(self._load, Topic.MESSAGES, Topic.CONNECTION, pause=0.2)

    def offer(self, menu: QMenu) -> str:
        if self.table.current:
            self._fill_menu(menu)
        return self._title.text()

    async def _load(self) -> None:
        self._found = {
            message.id: (message, run)
            for message, run in await self.shell.desk.messages.listed(history=HISTORY_LENGTH)
        }
        self.table.show_rows(list(self._found))
        self._body.setCurrentIndex(0 if self._found else 1)
        if self._found and self.table.current is None:
            self.table.choose(self.table.keys[0])
        self._show_current()

    def _cells(self, message_id: int) -> list[Cell]:
        message, run = self._found[message_id]
        zone, now = self.shell.zone, self.shell.now
        put_off = f"Put off until {short_time(message.remind_at, zone, now)}" if message.remind_at else ""
        return [
            Cell(look=_LOOKS[message.status]),
            Cell(message.question.title),
            Cell(run.connection, production=run.production),
            Cell(short_time(message.raised_at, zone, now)),
            Cell(outcome_text(message) or message.refusal or put_off, "muted"),
        ]

    def _show_current(self) -> None:
        if self.table.current not in self._found:
            return
        message, run = self._found[self.table.current or 0]
        self._title.setText(message.question.title)
        self._reply.setVisible(message.status is MessageStatus.OPEN)
        facts = (
            (
                "Run",
                f"{run.id} · {run.name} · {run.space}" + (f" · Log ID {run.log_id}" if run.log_id else ""),
            ),
            ("Message", message.question.text),
            ("Raised", full_time(message.raised_at, self.shell.zone)),
            ("Outcome", outcome_text(message)),
            ("Closed", full_time(message.closed_at, self.shell.zone) if message.closed_at else ""),
            ("Not carried out", message.refusal),
            ("Note", message.note),
        )
        self.facts.show_facts([(name, text) for name, text in facts if text])

    def _fill_menu(self, menu: QMenu) -> None:
        if self._reply.isVisible():
            menu.addAction("Reply…", self._open)
        menu.addAction("Show the run", self._show_run)

    def _open(self) -> None:
        if self._reply.isVisible():
            self.shell.message_wanted.emit(self.table.current)
        else:
            self._show_run()

    def _show_run(self) -> None:
        if self.table.current:
            self.shell.run_wanted.emit(self._found[self.table.current][1].id)
