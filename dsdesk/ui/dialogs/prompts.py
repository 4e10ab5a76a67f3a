"""Small questions and statements: confirmations, failures and file names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QWidget

from dsdesk.desk.parts import MAX_NOTE_LENGTH
from dsdesk.model.errors import Failure
from dsdesk.model.run import Run
from dsdesk.ui.dialogs.base import Dialog, until_closed
from dsdesk.ui.widgets import Elided, Part, ProductionMark, button, label, no_mnemonic, row


class Decision(NamedTuple):
    verb: str
    note: str


def note_box() -> QLineEdit:
    made = QLineEdit(placeholderText="Note for the next shift (optional)", maxLength=MAX_NOTE_LENGTH)
    made.setAccessibleName("Note")
    return made


def whereabouts(run: Run, *more: str) -> Part:
    parts = (run.space, f"Log ID {run.log_id}" if run.log_id else "", *more)
    rest = Elided(" ".join(f"· {part}" for part in parts if part), "muted")
    return row(Elided(run.connection, "muted"), ProductionMark(run.production), rest, None, spacing=4)


async def confirm(
    parent: QWidget,
    title: str,
    consequence: str,
    verb: str,
    *,
    destructive: bool = True,
    about: Sequence[Part] = (),
    with_note: bool = False,
    instead: str = "",
) -> Decision | None:
    """Enter and Esc both go back, except that Enter in the note confirms what is not destructive."""
    dialog: Dialog[Decision] = Dialog(parent, title, 480)
    note = note_box()

    def choice(text: str, role: str = "") -> QWidget:
        return button(no_mnemonic(text), lambda: dialog.finish(Decision(text, note.text())), role)

    back = button("Go back", dialog.reject)
    dialog.arrange(
        *about,
        label(consequence, wrap=True),
        *([note] if with_note else []),
        left=(choice(instead),) if instead else (),
        right=(back, choice(verb, "danger" if destructive else "primary")),
    )
    # In the note, Enter would otherwise throw away what was typed.
    back.setDefault(not with_note)
    if with_note and not destructive:
        note.returnPressed.connect(lambda: dialog.finish(Decision(verb, note.text())))
    (note if with_note else back).setFocus()
    return await dialog.ask()


async def tell(
    parent: QWidget | None, failure: Failure, title: str = "That did not work", level: str = "danger"
) -> None:
    dialog: Dialog[None] = Dialog(QApplication.activeModalWidget() or parent, title)
    close = button("Close", dialog.reject)
    dialog.arrange(right=(close,))
    dialog.banner.say(failure, level)
    close.setDefault(True)
    close.setFocus()
    await dialog.ask()


async def file_to_save(parent: QWidget, title: str, name: str, *filters: str) -> Path | None:
    """`filters` such as "CSV (*.csv)"; the chosen one supplies a missing ending."""
    dialog = _file_dialog(parent, title, filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(re.sub(r"[^\w.-]+", "_", name).lstrip(".")[:120])

    def use_ending(chosen: str) -> None:
        dialog.setDefaultSuffix(chosen.rpartition(".")[2].rstrip(")"))

    use_ending(filters[0])
    dialog.filterSelected.connect(use_ending)
    return await _chosen(dialog)


async def file_to_open(parent: QWidget, title: str, *filters: str) -> Path | None:
    dialog = _file_dialog(parent, title, (*filters, "All files (*)"))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return await _chosen(dialog)


async def folder_to_open(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title, ())
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return await _chosen(dialog)


def _file_dialog(parent: QWidget, title: str, filters: Sequence[str]) -> QFileDialog:
    folder = parent.window().property("lastFolder") or QStandardPaths.writableLocation(
        QStandardPaths.StandardLocation.DocumentsLocation
    )
    dialog = QFileDialog(parent, title, folder if Path(folder).is_dir() else str(Path.home()))
    dialog.setNameFilters(list(filters))
    return dialog


async def _chosen(dialog: QFileDialog) -> Path | None:
    try:
        if not await until_closed(dialog):
            return None
        path = Path(dialog.selectedFiles()[0])
        if parent := dialog.parentWidget():
            parent.window().setProperty("lastFolder", str(path.parent))
        return path
    finally:
        dialog.deleteLater()
