"""The menu entries that hand a set-up out and take one in, and the one for the About box."""

from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from dsdesk.ui import saving
from dsdesk.ui.dialogs.prompts import file_to_open
from dsdesk.ui.shell import Shell

_FILES = "dsdesk set-up (*.json)"


def add_setup_entries(menu: QMenu, shell: Shell) -> None:
    menu.addAction("&Import connections and templates…", lambda: shell.do(_import(shell)))
    menu.addAction("E&xport connections and templates…", lambda: shell.do(_export(shell)))


def add_about_entry(menu: QMenu, shell: Shell) -> None:
    menu.addAction("&About dsdesk", lambda: shell.do(_about(shell))).setMenuRole(QAction.MenuRole.AboutRole)


async def _import(shell: Shell) -> None:
    from dsdesk.desk import setups
    from dsdesk.ui.dialogs.setup_import import SetupImportDialog

    if path := await file_to_open(shell.window, "Import connections and templates", _FILES):
        plan = await shell.waiting(f"Reading {path.name}…", setups.plan_import(shell.desk, path))
        dialog = SetupImportDialog(shell, plan)
        await dialog.ask()
        if dialog.outcome:
            shell.noticed.emit(str(dialog.outcome))


async def _export(shell: Shell) -> None:
    from dsdesk.desk import setups

    left_out = ""

    async def make(_path: Path) -> bytes:
        nonlocal left_out
        content, left_out = await setups.exported(shell.desk)
        return content

    await saving.save(shell, "Export connections and templates", "dsdesk-setup", make, _FILES)
    if left_out:
        shell.noticed.emit(left_out)


async def _about(shell: Shell) -> None:
    from dsdesk.ui.dialogs.about import AboutDialog

    await AboutDialog(shell).ask()
