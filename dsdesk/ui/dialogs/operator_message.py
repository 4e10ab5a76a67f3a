"""The dialog in which an operator answers a message."""

import asyncio
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy

from dsdesk.desk.messages import outcome_text
from dsdesk.desk.runs import INFERRED_WARNING
from dsdesk.model.errors import Failure
from dsdesk.model.message import Choice, Message, MessageStatus
from dsdesk.model.run import Run
from dsdesk.model.wording import counted, short_time
from dsdesk.store.events import Topic
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.dialogs.message_items import MessageItems
from dsdesk.ui.dialogs.prompts import confirm, note_box, whereabouts
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.widgets import button, clear, column, holder, label

# A click that was meant for whatever stood here a moment ago must not become a reply.
_UNARMED_SECONDS = 0.6


class _Card(QPushButton):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self.choice = choice
        self.consequence = label(choice.consequence, "muted", wrap=True)
        title = label(choice.label, "danger" if choice.destructive else "strong")
        for text in (title, self.consequence):
            text.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._texts = column(title, self.consequence, margins=(13, 9, 13, 9), spacing=1)
        self.setLayout(self._texts)
        self.setProperty("role", "card")
        self.setAutoDefault(False)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setAccessibleName(choice.label)
        self.setAccessibleDescription(choice.consequence)


class OperatorDialog(Dialog[None]):
    """It has no default button, so Enter sends nothing, and Esc is Decide later."""

    def __init__(self, shell: Shell, message: Message, run: Run) -> None:
        super().__init__(shell.window, "Operator message", 780)
        self.message, self.run = message, run
        self.items = MessageItems()
        self.note = note_box()
        self.cards: dict[str, _Card] = {}
        self._shell = shell
        self._has_replied = self._awaits_outcome = False
        self._typed_note = self._shown_error = ""
        self._arming: asyncio.Task[object] | None = None
        self._place, self._replies = column(), column()
        self._later = button("Decide later", self.reject)
        self.arrange(self._place, self.items, self._replies, left=(self.note,), right=(self._later,))
        # A banner moves the replies, so after one they stay off until the operator has looked again.
        self._again = button("Choose again", self._choose_again)
        self._again.hide()
        self.banner.add(self._again)
        self.items.ticks_changed.connect(self._update_cards)
        self.note.setText(message.note)
        self._present(message, run, is_new=True)
        # Typing that was meant for another window lands nowhere.
        self.heading.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.heading.setFocus()

    async def ask(self) -> None:
        desk, refresh = self._shell.desk, self.scope.refresher(self._reload)
        with desk.feed.listening(lambda changes: refresh() if Topic.MESSAGES in changes else None):
            refresh()
            await super().ask()

    async def put_off_if_open(self) -> None:
        """After `ask`: however it was closed without a reply, that is Decide later."""
        desk = self._shell.desk
        message, _run = await desk.messages.get(self.message.id)
        if message.status is MessageStatus.OPEN:
            deferred = await desk.messages.defer(message.id, note=self._typed_note)
            when = short_time(deferred.remind_at, self._shell.zone, self._shell.now)
            self._shell.noticed.emit(f"The message stays in Messages, and comes up again at {when}.")

    def done(self, code: int) -> None:
        self._typed_note = "" if self.note.text() == self.message.note else self.note.text()
        super().done(code)

    async def _reload(self) -> None:
        message, run = await self._shell.desk.messages.get(self.message.id)
        if message.status.is_closed and not self._has_replied:
            self._shell.noticed.emit(f"Message about {run.name}: {outcome_text(message)}.")
            self.reject()
        elif message != self.message:
            self._present(message, run, is_new=False)

    def _present(self, message: Message, run: Run, *, is_new: bool) -> None:
        question, before = message.question, self.message
        self.message, self.run = message, run
        if is_new or question != before.question:
            self.heading.setText(question.title)
            clear(self._place)
            self._place.addWidget(holder(column(whereabouts(run, question.summary))))
            if is_new or question.replies != before.question.replies:
                self._make_cards(question.replies)
            self.items.show_question(question, self._shell.zone, self._shell.now)
            self._rearm()
        if message.status is MessageStatus.REPLYING and self._again.isHidden():
            self.banner.say(Failure(f"{outcome_text(message)}.", "It is being carried out."), "info")
        # The refusal of our own reply is shown once, as its error, whether this news of it is early or late.
        elif not (self._awaits_outcome or message.refusal in self._shown_error) and (
            is_new or before.status is MessageStatus.REPLYING
        ):
            self._again.setHidden(is_new)
            self.banner.say(Failure("The last reply was not carried out.", message.refusal))
        self._later.setText("Decide later" if message.status is MessageStatus.OPEN else "Close")
        self._update_cards()
        # Shrinking would move the replies under the pointer.
        self.fit(only_grow=not is_new)

    def _make_cards(self, replies: tuple[Choice, ...]) -> None:
        clear(self._replies)
        self.cards = {choice.key: _Card(choice) for choice in replies}
        for card in self.cards.values():
            card.clicked.connect(partial(self._on_click, card.choice))
            self._replies.addWidget(card)
        follow_layout(self)

    def show_error(self, error: BaseException) -> None:
        self._shown_error, self._awaits_outcome = str(error), False
        self._again.show()
        self._update_cards()
        super().show_error(error)

    def _choose_again(self) -> None:
        self._again.hide()
        self.banner.say(None)
        self._rearm()
        self._update_cards()
        self.heading.setFocus()
        self.fit()

    def _rearm(self) -> None:
        if self._arming:
            self._arming.cancel()
        self._arming = self.scope.start(asyncio.sleep(_UNARMED_SECONDS))

    @property
    def is_armed(self) -> bool:
        return self._arming is None or self._arming.done()

    def _update_cards(self) -> None:
        ticked = len(self.items.ticked)
        is_open = self.message.status is MessageStatus.OPEN and self._again.isHidden()
        for card in self.cards.values():
            choice = card.choice
            card.setEnabled(is_open and (choice.picks == "none" or ticked > 0))
            amount = "ticked object" if ticked == 1 else counted(ticked, "ticked object")
            card.consequence.setText(
                choice.consequence.replace("ticked objects", amount) if ticked else choice.consequence
            )

    def _on_click(self, choice: Choice, *_: object) -> None:
        if self.is_armed:
            self.work(self._reply(choice))

    async def _reply(self, choice: Choice) -> None:
        desk, seen = self._shell.desk, self.message.question
        picked = None if choice.picks == "none" else self.items.ticked
        confirmed = choice.stops_remote and self.run.inferred
        warning = INFERRED_WARNING.format(log_id=self.run.log_id)
        if confirmed and not await confirm(self, f"Stop {self.run.name}?", warning, choice.label):
            return
        self._has_replied = self._awaits_outcome = True
        command = await desk.messages.reply(
            self.message.id, choice.key, picked, seen=seen, note=self.note.text(), confirmed=confirmed
        )
        await desk.runs.outcome(command)
        self._shell.noticed.emit(f"{self.run.name}: {choice.label} was carried out.")
        self.accept()
