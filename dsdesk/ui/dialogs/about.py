"""The About box: versions, the profile folder, and the licences of what dsdesk runs on."""

import asyncio
import platform

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QPlainTextEdit

import dsdesk
from dsdesk.desk import notices
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.forms.editors import fixed_font
from dsdesk.ui.panels import FactList
from dsdesk.ui.resources import resource_path
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, copy, label


class AboutDialog(Dialog[None]):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window, "About dsdesk", 700)
        facts = [
            ("Version", dsdesk.__version__),
            ("Runs on", f"Python {platform.python_version()}, Qt {qVersion()}"),
            ("System", f"{platform.system()} {platform.release()}, {platform.machine()}"),
            ("Profile folder", str(shell.desk.profile.folder)),
        ]
        listed = FactList()
        listed.show_facts(facts)
        self.licences = QPlainTextEdit(readOnly=True, tabChangesFocus=True, placeholderText="Reading…")
        self.licences.setAccessibleName("Third-party licences")
        self.licences.setFont(fixed_font(self.licences))
        self.licences.setMinimumHeight(260)
        close = button("Close", self.reject, "primary")
        self.arrange(
            label(dsdesk.__doc__ or "", "muted", wrap=True),
            listed,
            label("Third-party licences", "strong"),
            self.licences,
            left=(button("Copy details", lambda: copy("\n".join(map(": ".join, facts)))),),
            right=(close,),
        )
        close.setDefault(True)
        close.setFocus()
        self.scope.start(self._load())

    async def _load(self) -> None:
        self.licences.setPlainText(await asyncio.to_thread(_licences))


def _licences() -> str:
    bundled = resource_path(notices.FILE_NAME)
    return bundled.read_text(encoding="utf-8") if bundled.exists() else notices.notices(notices.installed())
