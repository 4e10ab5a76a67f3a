"""The button that fills a field with a file's path."""

from PySide6.QtWidgets import QLineEdit, QPushButton

from dsdesk.ui.dialogs.prompts import file_to_open
from dsdesk.ui.scope import Scope
from dsdesk.ui.widgets import button


def browse_button(scope: Scope, box: QLineEdit, title: str, *filters: str) -> QPushButton:
    async def browse() -> None:
        if path := await file_to_open(box.window(), title, *filters):
            box.setText(str(path))

    made = button("Browse…", lambda: scope.start(browse()))
    made.setAccessibleName(f"Browse for {title}")
    return made
