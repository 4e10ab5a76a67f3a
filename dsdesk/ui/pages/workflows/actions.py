"""What an operator can do with a stored workflow."""

import asyncio

from dsdesk.diagram.document import Drawing
from dsdesk.diagram.workflow import kinds
from dsdesk.model.errors import Failure
from dsdesk.model.wording import counted, some_of
from dsdesk.ui.dialogs.drawing_name import NameDialog
from dsdesk.ui.dialogs.prompts import confirm, file_to_open, file_to_save, tell
from dsdesk.ui.dialogs.schedule_editor import schedule_new
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.dialogs.workflow_import import WorkflowImportDialog
from dsdesk.ui.shell import Shell


async def hindrance(shell: Shell, drawing: Drawing) -> Failure | None:
    """Why it cannot run, and what fails with it."""
    workflows = shell.desk.workflows
    found = await asyncio.to_thread((await workflows.dialect(drawing.id)).problems, drawing.diagram)
    if not (problems := [each for each in found if not each.is_warning]):
        return None
    users = await workflows.users(drawing)
    return Failure(
        f"{drawing.name} cannot run: it has {counted(len(problems), 'problem')}.",
        f"Until it is mended, it fails for {some_of(users)}." if users else problems[0].text,
    )


async def run(shell: Shell, drawing: Drawing) -> None:
    if failure := await hindrance(shell, drawing):
        await tell(shell.window, failure, "It is not ready to run")
        return
    blank = [name for name, default in kinds.parameters_of(drawing.diagram).items() if not default]
    await SubmitDialog(shell, shell.desk.workflows.submission(drawing), asked=blank).ask()


async def schedule(shell: Shell, drawing: Drawing) -> None:
    await schedule_new(shell, drawing)


async def rename(shell: Shell, drawing: Drawing) -> Drawing | None:
    save = shell.desk.workflows.save
    return await NameDialog(shell.window, f"Rename {drawing.name}", "Rename", drawing, save).ask()


async def duplicate(shell: Shell, drawing: Drawing) -> Drawing | None:
    workflows = shell.desk.workflows
    draft = await workflows.copy_of(drawing)
    return await NameDialog(
        shell.window, f"Duplicate {drawing.name}", "Duplicate", draft, workflows.save
    ).ask()


async def delete(shell: Shell, drawing: Drawing) -> None:
    consequence = f"This deletes {drawing.name} for good. Past runs stay."
    if await confirm(shell.window, f"Delete {drawing.name}?", consequence, "Delete"):
        await shell.desk.workflows.remove(drawing)


async def export(shell: Shell, drawing: Drawing) -> None:
    if path := await file_to_save(shell.window, "Export the workflow", drawing.name, "Workflow (*.json)"):
        notice = await shell.desk.workflows.exchange.export(drawing, path)
        shell.noticed.emit(f"Wrote {path}. {notice}".strip())


async def import_file(shell: Shell) -> Drawing | None:
    if path := await file_to_open(shell.window, "Import workflows", "Workflows (*.json *.dwftaskchain)"):
        found = await shell.waiting(f"Reading {path.name}…", shell.desk.workflows.exchange.read(path))
        if (made := await WorkflowImportDialog(shell, found).ask()) is not None:
            shell.noticed.emit(f"Imported {counted(len(made), 'workflow')}.")
            return made[-1] if made else None
    return None
