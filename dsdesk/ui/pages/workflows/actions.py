"""How a workflow is run, scheduled, exported and imported."""

from dsdesk.diagram.document import Drawing
from dsdesk.diagram.workflow import kinds
from dsdesk.diagram.workflow.conventions import WorkflowConventions
from dsdesk.model.wording import counted
from dsdesk.ui.dialogs.prompts import file_to_open, file_to_save
from dsdesk.ui.dialogs.schedule_editor import schedule_new
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.dialogs.workflow_import import WorkflowImportDialog
from dsdesk.ui.pages.drawings.actions import Actions
from dsdesk.ui.shell import Shell


class WorkflowActions(Actions):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, shell.desk.workflows)
        self._workflows = shell.desk.workflows

    async def conventions(self, drawing_id: int = 0) -> WorkflowConventions:
        return WorkflowConventions(await self._workflows.dialect(drawing_id))

    async def run(self, drawing: Drawing) -> None:
        if await self.is_ready(drawing):
            blank = [name for name, default in kinds.parameters_of(drawing.diagram).items() if not default]
            await SubmitDialog(self.shell, self._workflows.submission(drawing), asked=blank).ask()

    async def schedule(self, drawing: Drawing) -> None:
        await schedule_new(self.shell, drawing)

    async def export(self, drawing: Drawing) -> None:
        window = self.shell.window
        if path := await file_to_save(window, "Export the workflow", drawing.name, "Workflow (*.json)"):
            notice = await self._workflows.exchange.export(drawing, path)
            self.shell.noticed.emit(f"Wrote {path}. {notice}".strip())

    async def import_file(self) -> Drawing | None:
        from dsdesk.ui.dialogs.xsuite_import import import_if_xsuite

        shell = self.shell
        path = await file_to_open(shell.window, "Import workflows", "Workflows (*.json *.dwftaskchain)")
        if path and not await import_if_xsuite(shell, path):
            found = await shell.waiting(f"Reading {path.name}…", self._workflows.exchange.read(path))
            if (made := await WorkflowImportDialog(shell, found).ask()) is not None:
                shell.noticed.emit(f"Imported {counted(len(made), 'workflow')}.")
                return made[-1] if made else None
        return None
