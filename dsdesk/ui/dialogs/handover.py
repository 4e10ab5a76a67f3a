"""Shows the shift's summary, to copy or to save as a page."""

from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit

from dsdesk.desk.files import write_file
from dsdesk.desk.handover import HOURS, USUAL_HOURS, Handover, handover
from dsdesk.model.errors import Failure
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.dialogs.prompts import file_to_save
from dsdesk.ui.forms.form import number
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, copy, label


class HandoverDialog(Dialog[None]):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window, "Handover", 820)
        self._shell = shell
        self.hours = number(USUAL_HOURS, HOURS, " hours")
        self.hours.setAccessibleName("Length of the shift")
        self.preview = QPlainTextEdit(
            readOnly=True, tabChangesFocus=True, placeholderText="Gathering the causes…"
        )
        self.preview.setAccessibleName("Summary")
        self.preview.setMinimumHeight(400)
        to_clipboard = button("Copy as text", lambda: self.work(self._copy()), "primary")
        self.arrange(
            self.preview,
            left=(label("The last"), self.hours),
            right=(
                button("Close", self.reject),
                button("Save as HTML…", lambda: self.work(self._save())),
                to_clipboard,
            ),
        )
        to_clipboard.setFocus()
        refresh = self.scope.refresher(self._show)
        self.hours.valueChanged.connect(refresh)
        refresh()

    async def _summary(self) -> Handover:
        return await handover(self._shell.desk, self.hours.value())

    async def _show(self) -> None:
        self.preview.setPlainText((await self._summary()).text)

    async def _copy(self) -> None:
        copy((await self._summary()).text)
        self.banner.say(Failure("It is on the clipboard."), "info")

    async def _save(self) -> None:
        path: Path | None = await file_to_save(
            self, "Save the handover", f"handover-{self._shell.desk.settings.today}", "Web page (*.html)"
        )
        if path:
            await write_file(path, (await self._summary()).page)
            self.banner.say(Failure(f"Wrote {path}."), "info")
