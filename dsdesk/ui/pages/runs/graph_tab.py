"""The tab that shows a graph's run: states, traffic on the links, and what its wiretaps have seen."""

from PySide6.QtWidgets import QPlainTextEdit, QSplitter

from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.model.run import Flow, Run, RunDetail, State
from dsdesk.model.wording import counted, one_line, plain
from dsdesk.ui.canvas import descriptions
from dsdesk.ui.forms.editors import fixed_font
from dsdesk.ui.pages.runs.diagram_tab import CanvasTab
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, look_of_state
from dsdesk.ui.widgets import Elided, column, holder

_HINT = "Select an operator or a link to see how it is getting on."


class GraphTab(CanvasTab):
    title = "Graph"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._detail = RunDetail()
        self._tapped = ""
        self._heading, self.tap = (
            Elided(role="strong"),
            QPlainTextEdit(placeholderText="Nothing has arrived."),
        )
        self.tap.setReadOnly(True)
        self.tap.setAccessibleName("Wiretap contents")
        self.tap.setFont(fixed_font(self))
        self._pane = holder(column(self._heading, self.tap, margins=(GAP,) * 4, spacing=4))
        self._pane.hide()
        sides = QSplitter(childrenCollapsible=False)
        sides.addWidget(self.canvas)
        sides.addWidget(self._pane)
        sides.setStretchFactor(0, 1)
        sides.setSizes([700, 300])
        self.arrange(sides)

    def fits(self, run: Run) -> bool:
        return run.kind == GRAPH

    async def load(self, run: Run) -> None:
        # Not at the top, where it would slow the window's start.
        from dsdesk.diagram.graph.dialect import GraphConventions

        desk, scene = self.shell.desk, self.canvas.scene
        detail = await desk.runs.detail(run.id)
        if self.run is None or self.run.id != run.id:
            conventions = GraphConventions(await desk.graphs.dialect())
            self.canvas.show_diagram(await desk.graphs.as_submitted(run.id), conventions, anew=True)
        self.run, self._detail = run, detail
        # One word, such as dead, names the state. A longer note is shown below the canvas.
        notes = {key: note for key, note in detail.node_notes.items() if note.isalpha()}
        scene.states = {
            key: look_of_state(detail.node_states.get(key, State.WAITING), notes.get(key, "").capitalize())
            for key in scene.nodes
        }
        scene.traffic = {flow.link: _short(flow.rows or flow.messages) for flow in detail.flows}
        self.canvas.update()
        self.tick()

    def tick(self) -> None:
        scene, detail = self.canvas.scene, self._detail
        chosen = scene.selection
        lines = descriptions.of_selection(scene, chosen).split("\n")
        if flow := next((each for each in detail.flows if each.link == chosen.only_link), None):
            lines = [lines[0], *_traffic(flow)]
        lines.append(detail.node_notes.get(chosen.only_node or "", ""))
        parts = {line.casefold(): line for line in lines if line}
        self.about.setText(one_line(" · ".join(parts.values())) or _HINT)
        tapped = (key for key in (chosen.only_node, self._tapped, *detail.taps) if key in detail.taps)
        self._tapped = next((key for key in tapped if key in scene.nodes), None) or ""
        self._pane.setVisible(bool(self._tapped))
        if self._tapped:
            self._show_tap(self._tapped)

    def _show_tap(self, key: str) -> None:
        tap, bar = self._detail.taps[key], self.tap.verticalScrollBar()
        self._heading.setText(f"{self.canvas.scene.nodes[key].face.label}: {counted(tap.count, 'message')}")
        text = plain("\n".join(entry.removesuffix("\n") for entry in tap.entries))
        # What is being selected must not be taken away.
        if text != self.tap.toPlainText() and not (
            self.tap.hasFocus() and self.tap.textCursor().hasSelection()
        ):
            place = None if bar.value() == bar.maximum() else bar.value()
            self.tap.setPlainText(text)
            bar.setValue(bar.maximum() if place is None else place)


def _traffic(flow: Flow) -> list[str]:
    return [
        counted(flow.messages, "message"),
        counted(flow.rows, "row") if flow.rows else "",
        f"{flow.waiting:,} waiting" if flow.waiting else "",
    ]


def _short(count: int) -> str:
    """It must fit between two nodes."""
    if count < 100_000:
        return f"{count:,}"
    return f"{count // 1000}k" if count < 10**6 else f"{count // 10**5 / 10}M"
