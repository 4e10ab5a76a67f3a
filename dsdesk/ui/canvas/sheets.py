"""What the inspector shows for a node, a link, or the whole diagram."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from dsdesk.diagram import edits
from dsdesk.diagram.conventions import MAX_LABEL_LENGTH
from dsdesk.diagram.document import Group, Link, Node
from dsdesk.diagram.edits import Selection, of_link, of_nodes
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import Failure, InvalidInput
from dsdesk.model.typed import tidy
from dsdesk.ui.canvas.references import References
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.forms.form import Field, Form, line
from dsdesk.ui.forms.parameters import ParameterForm, Purpose
from dsdesk.ui.panels import Banner, Glyph
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Elided, column, label, row


class Sheet(QWidget):
    def __init__(self, shell: Shell, session: Session, glyph: str, title: str, about: str) -> None:
        super().__init__()
        self.shell, self.session = shell, session
        self.form: ParameterForm | None = None
        self.banner = Banner()
        # The node whose problems it shows.
        self._node: Node | None = None
        self._blamed: Field | None = None
        heading = row(Glyph(20, glyph, "accent"), Elided(title, "heading"), None)
        self.body = column(
            heading, *([label(about, "muted", wrap=True)] if about else []), self.banner, spacing=8
        )
        self.setLayout(column(self.body, None, margins=(14, 12, 14, 12)))

    @property
    def first_field(self) -> Field | None:
        return next((each for form in self.findChildren(Form) for each in form.fields.values()), None)

    def add_values(self, owner: Node | Link | Group, declared: Sequence[Parameter]) -> None:
        kind, chosen = "", of_link(owner.key) if isinstance(owner, Link) else Selection()
        if isinstance(owner, Node):
            self._node, kind, chosen = owner, owner.kind, of_nodes([owner.id])
        inputs = [found for each in declared if (found := self.as_edited(each, owner.config.get(each.name)))]
        shown = {each.name: self.to_form(each, owner.config.get(each.name)) for each in inputs}
        self.form = form = ParameterForm(
            self.shell, self.shell.scope, [(kind, each) for each in inputs], shown, Purpose.TASK
        )
        # A value that the form cannot show stays as it is, until its own field is edited.
        form.edited.connect(partial(self._write, form, chosen, form.values))
        self.body.addWidget(form)

    def as_edited(self, parameter: Parameter, value: Any) -> Parameter | None:
        """The parameter as the form offers it, if it does."""
        return parameter

    def to_form(self, parameter: Parameter, value: Any) -> Any:
        """A file may hold anything where a form expects pairs of text."""
        if parameter.kind is not Kind.PAIRS:
            return value
        pairs = value if isinstance(value, dict) else {}
        return {name: "" if text is None else str(text) for name, text in pairs.items()}

    def write(self, chosen: Selection, values: dict[str, Any]) -> None:
        """The fields that have just changed, as the form holds them."""
        stored = {name: value or None for name, value in values.items()}
        self.session.edit(
            "the change", edits.configured(self.session.diagram, chosen, stored), self, tuple(values)
        )

    def show_problems(self) -> None:
        node, fields = self._node, self.form.fields if self.form else {}
        own = [each for each in self.session.problems if node and node.id in each.nodes]
        beside = next(
            (each for each in own if each.field in fields and node and each.nodes[0] == node.id), None
        )
        if self._blamed:
            self._blamed.validate()
        self._blamed = fields[beside.field] if beside else None
        if beside and self._blamed:
            self._blamed.refuse(beside.text.removeprefix(f"{self._label}: "))
        other = next((each for each in own if each is not beside), None)
        self.banner.say(
            Failure(other.text.removeprefix(f"{self._label}: ")) if other else None,
            "warning" if other and other.is_warning else "danger",
        )

    def focus_first(self) -> None:
        """On what is wrong, or else on the first field."""
        if field := self._blamed or self.first_field:
            field.editor.setFocus()
            if isinstance(field.editor, QLineEdit):
                field.editor.selectAll()

    def discard(self) -> None:
        if self.form:
            self.form.blockSignals(True)
            self.form.discard()
        self.hide()
        self.deleteLater()

    @property
    def _label(self) -> str:
        nodes = self.session.diagram.nodes
        return next((each.label for each in nodes if self._node and each.id == self._node.id), "")

    def _write(self, form: ParameterForm, chosen: Selection, before: dict[str, Any]) -> None:
        changed = {name: value for name, value in form.values.items() if value != before[name]}
        before.update(changed)
        self.write(chosen, changed)


class NodeSheet(Sheet):
    def __init__(self, shell: Shell, session: Session, node: Node) -> None:
        conventions = session.conventions
        kind = conventions.dialect.kind_of(node)
        super().__init__(shell, session, kind.icon, kind.label, kind.description)
        naming, name = Form(stacked=True), line(node.label)
        name.setMaxLength(MAX_LABEL_LENGTH)
        naming.add("name", "Name", name, "", lambda: self._rename(node, tidy(name.text())))
        self.body.addWidget(naming)
        self.add_values(node, kind.inputs)
        if references := conventions.references(session.diagram, node):
            self.body.addWidget(References(references, self, name, shell.noticed.emit))

    def _rename(self, node: Node, text: str) -> None:
        diagram, conventions = self.session.diagram, self.session.conventions
        if refusal := conventions.label_refusal(diagram, node, text):
            raise InvalidInput(refusal, f"It stays {self._label}." if self._label else "")
        self.session.edit("renaming", edits.renamed(diagram, node.id, text, conventions.following), self)


class DiagramSheet(Sheet):
    def __init__(self, shell: Shell, session: Session) -> None:
        conventions = session.conventions
        super().__init__(shell, session, "mdi6.information-outline", conventions.noun.capitalize(), "")
        about, text = Form(stacked=True), QPlainTextEdit(session.draft.description, tabChangesFocus=True)
        text.setFixedHeight(84)
        text.textChanged.connect(lambda: session.describe(text.toPlainText(), self))
        about.add("description", "Description", text)
        self.body.addWidget(about)
        if fixed := next(filter(conventions.is_fixed, session.diagram.nodes), None):
            self.add_values(fixed, conventions.dialect.kind_of(fixed).inputs)
