"""The button that fills a field with a file's path."""

from PySide6.QtWidgets import QLineEdit, QPushButton

from dsdesk.ui.dialogs.prompts import file_to_open, folder_to_open
from dsdesk.ui.scope import Scope
from dsdesk.ui.widgets import button


def browse_button(
    scope: Scope, box: QLineEdit, title: str, *filters: str, is_folder: bool = False
) -> QPushButton:
    async def browse() -> None:
        window = box.window()
        if path := await (
            folder_to_open(window, title) if is_folder else file_to_open(window, title, *filters)
        ):
            box.setText(str(path))

    made = button("Browse…", lambda: scope.start(browse()))
    made.setAccessibleName(f"Browse for {title}")
    return made
