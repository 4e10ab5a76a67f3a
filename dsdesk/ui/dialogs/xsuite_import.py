"""Imports an xSuite configuration, which the Import buttons recognise by its content."""

import asyncio
from pathlib import Path

from dsdesk.desk.templates import OnClash
from dsdesk.desk.xsuite import importing, reading
from dsdesk.diagram.document import Drawing
from dsdesk.model.errors import Failure
from dsdesk.model.wording import counted, some_of
from dsdesk.ui.dialogs.workflow_import import WorkflowImportDialog
from dsdesk.ui.shell import Shell


class XSuiteImportDialog(WorkflowImportDialog):
    def __init__(self, shell: Shell, found: importing.XSuiteImport) -> None:
        super().__init__(shell, found.overall)
        self._whole = found
        if found.additions:
            self.banner.say(Failure(f"It also adds {some_of(found.additions, 10)}."), "info")

    async def _store(self, mapping: dict[str, str], on_clash: OnClash) -> list[Drawing]:
        return (await importing.do_import(self._shell.desk, self._whole, mapping, on_clash)).drawings


async def import_if_xsuite(shell: Shell, path: Path) -> bool:
    """Whether the file was one, and so has been dealt with."""
    if not await asyncio.to_thread(reading.is_one, path):
        return False
    found = await shell.waiting(f"Reading {path.name}…", importing.read(shell.desk, path))
    if (made := await XSuiteImportDialog(shell, found).ask()) is not None:
        shell.noticed.emit(f"Imported {counted(len(made), 'workflow')}. Imported schedules are paused.")
    return True
