"""How a graph is run, scheduled, documented, exported and imported."""

from dsdesk.dataflow.checks import obstacles
from dsdesk.dataflow.settings import substitutions_in
from dsdesk.desk.files import write_file
from dsdesk.diagram.document import Drawing
from dsdesk.diagram.graph import documentation
from dsdesk.diagram.graph.dialect import GraphConventions
from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.model.errors import Failure
from dsdesk.model.submission import Submission
from dsdesk.ui.dialogs.drawing_name import NameDialog
from dsdesk.ui.dialogs.prompts import file_to_open, file_to_save, tell
from dsdesk.ui.dialogs.schedule_editor import schedule_new
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.pages.drawings.actions import Act, Actions
from dsdesk.ui.pages.graphs.documentation import show_document
from dsdesk.ui.pages.graphs.scripts import AllowDialog
from dsdesk.ui.shell import Shell

_FILES = "Modeler graph (*.json)"


class GraphActions(Actions):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, shell.desk.graphs)
        self._graphs = shell.desk.graphs

    def further(self) -> dict[str, Act]:
        return {"Show documentation": self.document} | super().further()

    async def conventions(self, drawing_id: int = 0) -> GraphConventions:
        return GraphConventions(await self._graphs.dialect())

    async def save(self, draft: Drawing) -> Drawing:
        saved, self.notice = await self._graphs.save_with_notice(draft)
        return saved

    async def run(self, drawing: Drawing) -> None:
        if await self._may_run(drawing):
            await SubmitDialog(
                self.shell, _submission(drawing), asked=substitutions_in(drawing.diagram)
            ).ask()

    async def schedule(self, drawing: Drawing) -> None:
        """A schedule runs a template, which holds the substitutions."""
        if await self._may_run(drawing):
            draft = self.shell.desk.templates.draft_from(_submission(drawing))
            if template := await TemplateEditor(self.shell, draft).ask():
                await schedule_new(self.shell, template)

    async def document(self, drawing: Drawing) -> None:
        await show_document(
            self.shell.window, documentation.of_graph(drawing, substitutions_in(drawing.diagram))
        )

    async def export(self, drawing: Drawing) -> None:
        if path := await file_to_save(self.shell.window, "Export the graph", f"{drawing.name}.json", _FILES):
            content, notice = self._graphs.written(drawing)
            await write_file(path, content)
            self.shell.noticed.emit(f"Wrote {path}. {notice}".strip())

    async def import_file(self) -> Drawing | None:
        shell = self.shell
        if not (path := await file_to_open(shell.window, "Import a graph", _FILES)):
            return None
        draft = await shell.waiting(f"Reading {path.name}…", self._graphs.read(path))
        if saved := await NameDialog(shell.window, f"Import {path.name}", "Import", draft, self.save).ask():
            shell.noticed.emit(f"Imported {saved.name}.")
            if self.notice:
                await tell(shell.window, Failure(self.notice), "The file holds passwords", "info")
        return saved

    async def _may_run(self, drawing: Drawing) -> bool:
        if not await self.is_ready(drawing):
            return False
        if found := [text for _node, text in obstacles(drawing.diagram)]:
            failure = Failure(
                f"{drawing.name} cannot run on this computer.", " ".join(found), "\n".join(found)
            )
            await tell(self.shell.window, failure, "It cannot run locally")
            return False
        approvals = self.shell.desk.approvals
        if requests := await approvals.pending(drawing.diagram):
            if not await AllowDialog(self.shell.window, drawing.name, requests).ask():
                return False
            await approvals.allow(requests)
        return True


def _submission(drawing: Drawing) -> Submission:
    blank = dict.fromkeys(substitutions_in(drawing.diagram), "")
    return Submission(GRAPH, {GRAPH: drawing.name, "substitutions": blank})
