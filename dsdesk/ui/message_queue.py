"""Brings up operator messages, one at a time."""

from PySide6.QtWidgets import QApplication

from dsdesk.model.message import MessageStatus
from dsdesk.store.events import Topic
from dsdesk.ui.dialogs.operator_message import OperatorDialog
from dsdesk.ui.shell import Shell


class MessageQueue:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._is_showing = False
        self._is_waiting = False
        # If putting one off could not be stored, it must not come straight back.
        self._troubled: set[int] = set()
        self.advance = shell.scope.refresher(self._advance)
        shell.on(self.advance, Topic.MESSAGES)
        shell.ticked.connect(lambda: self.advance() if self._is_waiting and self._is_free else None)
        shell.message_wanted.connect(lambda message_id: shell.do(self._show(message_id)))

    @property
    def _is_free(self) -> bool:
        """A message waits while the operator is in another dialog or a menu."""
        window = self._shell.window
        busy = self._is_showing or QApplication.activeModalWidget() or QApplication.activePopupWidget()
        return window.isVisible() and not window.isMinimized() and not busy

    async def _advance(self) -> None:
        due = [
            message.id
            for message, _run in await self._shell.desk.messages.listed()
            if message.status is MessageStatus.OPEN
            and not message.remind_at
            and message.id not in self._troubled
        ]
        self._is_waiting = bool(due)
        if due and self._is_free:
            await self._show(due[0])

    async def _show(self, message_id: int) -> None:
        if self._is_showing:
            return
        self._is_showing = True
        self._troubled.add(message_id)
        try:
            try:
                dialog = OperatorDialog(self._shell, *await self._shell.desk.messages.get(message_id))
                QApplication.alert(self._shell.window)
                await dialog.ask()
            finally:
                self._is_showing = False
            await dialog.put_off_if_open()
            self._troubled.discard(message_id)
        finally:
            self.advance()
