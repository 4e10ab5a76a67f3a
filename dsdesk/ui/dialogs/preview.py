"""Shows the beginning of what a job would produce, for the kinds that can tell."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from dsdesk.desk.jobs import PREVIEWED
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.forms.editors import fixed_font
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, copy, label

# Laying out more would be felt. Copy gives all of it.
_MOST_SHOWN = 100_000


class PreviewDialog(Dialog[None]):
    def __init__(self, parent: QWidget, caption: str, json: str) -> None:
        super().__init__(parent, "Preview", 640)
        shown = json if len(json) <= _MOST_SHOWN else f"{json[:_MOST_SHOWN]}…"
        self.text = QPlainTextEdit(shown, readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Preview as JSON")
        self.text.setFont(fixed_font(self.text))
        self.text.setMinimumHeight(420)
        close = button("Close", self.reject, "primary")
        close.setDefault(True)
        self.arrange(
            label(caption, "muted", wrap=True),
            self.text,
            left=(button("Copy", lambda: copy(json)),),
            right=(close,),
        )


def has_preview(kind: str) -> bool:
    return kind in PREVIEWED


async def show_preview(shell: Shell, parent: QWidget, kind: str, values: Mapping[str, Any]) -> None:
    preview = await shell.desk.jobs.preview_result(kind, values)
    # Not awaited, so that the form does not look busy meanwhile.
    shell.do(PreviewDialog(parent, preview.caption, preview.json).ask())
