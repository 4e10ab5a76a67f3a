"""What the inspector shows for an operator."""

from functools import partial
from typing import Any

from msgspec import structs

from dsdesk.diagram import edits
from dsdesk.diagram.document import Node
from dsdesk.diagram.edits import Selection
from dsdesk.diagram.graph import added, documentation, kept, ports
from dsdesk.diagram.graph.operators import config_of
from dsdesk.diagram.graph.operators_base import as_text
from dsdesk.diagram.graph.operators_sap import SCRIPT
from dsdesk.model.definition import MAX_VALUE_LENGTH, Kind, Parameter
from dsdesk.model.wording import counted
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.sheets import NodeSheet
from dsdesk.ui.forms.form import Form, line
from dsdesk.ui.pages.graphs.added import AddedForm, PortDialog
from dsdesk.ui.pages.graphs.documentation import show_document
from dsdesk.ui.pages.graphs.scripts import ScriptDialog
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import tool_button
from dsdesk.ui.widgets import Elided, button, label, row

_LISTS = {
    "subengines": ("Subengines", "main", "Where a cluster runs it. Separate several with commas."),
    "securitycontexts": ("Security contexts", "", "What a cluster gives it for Hadoop, with commas."),
}


class OperatorSheet(NodeSheet):
    def __init__(self, shell: Shell, session: Session, node: Node) -> None:
        super().__init__(shell, session, node)
        self._id = node.id
        declared = [each.name for each in config_of(node.kind)]
        self.has_script = SCRIPT.name in declared or isinstance(node.config.get(SCRIPT.name), str)
        if self.has_script:
            declared.append(SCRIPT.name)
            size = Elided(counted(len(self._script.splitlines()), "line"), "muted")
            self.body.addLayout(
                row(button("Edit script…", self.edit_script, glyph="mdi6.code-braces"), size, None)
            )
        self._add_ports(node)
        self.body.addWidget(AddedForm(shell, lambda: self.node.config, declared, self._configure))
        cluster = Form(stacked=True)
        for name, (title, default, about) in _LISTS.items():
            entries = kept.metadata_of(node).get(name)
            box = line(", ".join(map(str, entries)) if isinstance(entries, list) else "", default)
            cluster.add(name, title, box, about)
            box.textChanged.connect(partial(self._list, name))
        self.body.addWidget(label("On a cluster", "strong"))
        self.body.addWidget(cluster)
        self.body.addLayout(row(button("Open documentation", self.document, "link"), None))

    @property
    def node(self) -> Node:
        """As it is now."""
        return next(each for each in self.session.diagram.nodes if each.id == self._id)

    def as_edited(self, parameter: Parameter, value: Any) -> Parameter | None:
        if parameter.name == SCRIPT.name:
            return None
        is_long = isinstance(value, str) and ("\n" in value or len(value) > MAX_VALUE_LENGTH)
        return (
            structs.replace(parameter, kind=Kind.CODE)
            if is_long and parameter.kind is Kind.TEXT
            else parameter
        )

    def to_form(self, parameter: Parameter, value: Any) -> Any:
        return None if value is None else super().to_form(parameter, as_text(parameter, value))

    def write(self, chosen: Selection, values: dict[str, Any]) -> None:
        self._configure(added.with_typed(self.node.config, config_of(self.node.kind), values), tuple(values))

    def edit_script(self) -> None:
        async def work() -> None:
            node = self.node
            about = documentation.of_operator(node).text
            dialog = ScriptDialog(
                self.shell.window, node.label, self._script, about, is_python="python" in node.kind.lower()
            )
            if (script := await dialog.ask()) is not None and script != self._script:
                self._configure(self.node.config | {SCRIPT.name: script})

        self.shell.do(work())

    def add_port(self) -> None:
        async def work() -> None:
            if node := await PortDialog(self.shell.window, self.node).ask():
                self.session.edit("adding a port", edits.with_node(self.session.diagram, node))

        self.shell.do(work())

    def document(self) -> None:
        self.shell.do(show_document(self.shell.window, documentation.of_operator(self.node)))

    @property
    def _script(self) -> str:
        return str(as_text(SCRIPT, self.node.config.get(SCRIPT.name)))

    def _add_ports(self, node: Node) -> None:
        if not (ports.takes_more(node) or node.added_inputs or node.added_outputs):
            return
        self.body.addWidget(label("Added ports", "strong"))
        for is_output, listed in ((False, node.added_inputs), (True, node.added_outputs)):
            for port in listed:
                remove = partial(self._remove_port, port.name, is_output=is_output)
                about = Elided(f"{'output' if is_output else 'input'}, {port.type}", "muted")
                away = tool_button("mdi6.close", f"Remove the port {port.name}", "Space", remove)
                self.body.addLayout(row(Elided(port.name), about, None, away))
        if ports.takes_more(node):
            self.body.addLayout(row(button("Add port…", self.add_port, "link"), None))

    def _remove_port(self, name: str, *, is_output: bool) -> None:
        diagram = ports.removed(self.session.diagram, self.node, name, is_output=is_output)
        self.session.edit("removing a port", diagram)

    def _list(self, name: str, text: str) -> None:
        node = kept.with_list(self.node, name, [entry for each in text.split(",") if (entry := each.strip())])
        self.session.edit("the change", edits.with_node(self.session.diagram, node), self, name)

    def _configure(self, config: dict[str, Any], field: object = None) -> None:
        """Without a `field`, the sheet is made anew."""
        before, after = self.node, structs.replace(self.node, config=config)
        self.session.edit(
            "the change", edits.with_node(self.session.diagram, after), self if field else None, field
        )
        self.shell.do(self.shell.desk.approvals.typed(before, after))
