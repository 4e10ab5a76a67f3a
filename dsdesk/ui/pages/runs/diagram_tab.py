"""The tab that shows a workflow's run on the canvas."""

from PySide6.QtWidgets import QMenu, QWidget

from dsdesk.diagram.workflow.conventions import WorkflowConventions
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.model.run import Run, State, Task
from dsdesk.model.wording import duration, one_line
from dsdesk.store.events import Topic
from dsdesk.ui.canvas.actions import ZoomBar
from dsdesk.ui.canvas.view import Canvas
from dsdesk.ui.pages.runs.tabs import Tab
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN, Look, look_of_state
from dsdesk.ui.widgets import Elided, button, column, row, rule

_OPEN = "Show its run"


class CanvasTab(Tab):
    topic = Topic.DETAIL

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.canvas, self.about = Canvas(), Elided(role="muted")
        self._zoom = ZoomBar(self.canvas)
        self.canvas.fill_menu = self._zoom.add_to
        self.canvas.selected.connect(self.tick)

    def arrange(self, body: QWidget, *tools: QWidget) -> None:
        footer = row(self.about, *tools, None, self._zoom, margins=(MARGIN, 2, MARGIN, 2))
        layout = column(body, rule(), footer, spacing=0)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)


class DiagramTab(CanvasTab):
    title = "Diagram"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._tasks: dict[str, Task] = {}
        self._open = button(_OPEN, self._show_its_run, "link")
        self.arrange(self.canvas, self._open)
        self.canvas.fill_menu = self._fill_menu
        self.canvas.opened.connect(self._show_its_run)

    def fits(self, run: Run) -> bool:
        return run.kind == WORKFLOW

    async def load(self, run: Run) -> None:
        desk = self.shell.desk
        detail = await desk.runs.detail(run.id)
        if self.run is None or self.run.id != run.id:
            conventions = WorkflowConventions(await desk.workflows.dialect())
            self.canvas.show_diagram(await desk.workflows.as_submitted(run.id), conventions, anew=True)
        self.run = run
        self._tasks = {task.node: task for task in detail.tasks if not task.depth}
        scene = self.canvas.scene
        scene.states = {
            key: _look(detail.node_states.get(key, State.WAITING), self._tasks.get(key))
            for key in scene.nodes
        }
        self.canvas.update()
        self.tick()

    def tick(self) -> None:
        task, text = self._chosen, "Select a task to see how it went. A double click shows its own run."
        if task and self.run:
            seconds = task.seconds(self.run.ended_at or self.shell.now)
            parts = (
                task.label,
                task.status.capitalize(),
                "" if seconds is None else duration(seconds),
                task.note,
            )
            text = one_line(" · ".join(filter(None, parts)))
        self.about.setText(text)
        self._open.setVisible(bool(task and task.run_id))

    @property
    def _chosen(self) -> Task | None:
        return self._tasks.get(self.canvas.scene.selection.only_node or "")

    def _show_its_run(self) -> None:
        if (task := self._chosen) and task.run_id:
            self.shell.run_wanted.emit(task.run_id)

    def _fill_menu(self, menu: QMenu) -> None:
        if (task := self._chosen) and task.run_id:
            menu.addAction(_OPEN, self._show_its_run)
        self._zoom.add_to(menu)


def _look(state: State, task: Task | None) -> Look:
    word = task.status.capitalize() if task and task.state is state else ""
    return look_of_state(state, word)
