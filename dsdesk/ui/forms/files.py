"""The button that fills a field with a file's path."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from dsdesk.ui.dialogs.base import until_closed
from dsdesk.ui.dialogs.prompts import file_to_open, folder_to_open
from dsdesk.ui.scope import Scope
from dsdesk.ui.widgets import button


def browse_button(
    scope: Scope, box: QLineEdit, title: str, *filters: str, is_folder: bool = False
) -> QPushButton:
    """With `filters`, the file must exist. Without, it may be one that a job will write."""

    async def browse() -> None:
        if is_folder:
            path = await folder_to_open(box.window(), title)
        elif filters:
            path = await file_to_open(box.window(), title, *filters)
        else:
            path = await _any_file(box, title)
        if path:
            box.setText(str(path))

    made = button("Browse…", lambda: scope.start(browse()))
    made.setAccessibleName(f"Browse for {title}")
    return made


async def _any_file(box: QLineEdit, title: str) -> Path | None:
    dialog = QFileDialog(box.window(), title, box.text().strip() or str(Path.home()))
    # The systems' own dialogs take a new name only for saving. Choosing a file overwrites nothing.
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Choose")
    try:
        return Path(dialog.selectedFiles()[0]) if await until_closed(dialog) else None
    finally:
        dialog.deleteLater()
