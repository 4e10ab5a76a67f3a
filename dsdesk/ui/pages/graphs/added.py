"""Editors for added parameters, and the dialogs that add a parameter or a port."""

from collections.abc import Callable, Collection
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QWidget

from dsdesk.diagram.document import Node
from dsdesk.diagram.graph import added, passwords, port_types, ports
from dsdesk.model.definition import MAX_VALUE_LENGTH
from dsdesk.model.wording import one_line
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.editors import Editor, LinesEdit
from dsdesk.ui.forms.form import Form, choices, line, searchable
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import tool_button
from dsdesk.ui.widgets import button, holder, label, row

_COMMON_TYPES = ("string", "message", "message.table", "message.file", "blob", "int64", "float64", "any.*")


def _editor(kind: str, name: str, text: str) -> Editor:
    if kind == added.BOOLEAN:
        box = choices({"true": "true", "false": "false"}, text)
        return Editor(box, box.currentData, box.currentIndexChanged)
    if kind == added.JSON or "\n" in text or len(text) > MAX_VALUE_LENGTH:
        lines = LinesEdit(text, "", is_code=True)
        return Editor(lines, lines.text, lines.textChanged)
    is_kept = passwords.Password("", name, text).key is not None
    single = line("", "In the keyring") if is_kept else line(text)
    if is_kept or (passwords.is_secret_name(name) and "${" not in text):
        single.setEchoMode(single.EchoMode.Password)
    return Editor(single, single.text, single.textChanged)


class AddedForm(Form):
    """A value is written only when its own field is edited, and only while that is valid."""

    def __init__(
        self,
        shell: Shell,
        config: Callable[[], dict[str, Any]],
        declared: Collection[str],
        configure: Callable[[dict[str, Any], object], None],
    ) -> None:
        """`configure` gets the whole new configuration, and the field if only its value has changed."""
        super().__init__(stacked=True)
        self._shell, self._config, self._declared, self._configure = shell, config, declared, configure
        for name, value in config().items():
            if name not in declared:
                self._show(name, value)
        if isinstance(layout := self.layout(), QBoxLayout):
            layout.insertWidget(0, label("Added parameters", "strong"))
            layout.setSpacing(4)
            layout.addWidget(
                holder(row(button("Add parameter…", lambda: shell.do(self._add()), "link"), None))
            )

    def _show(self, name: str, value: Any) -> None:
        kind, title = added.type_of(value), one_line(name, 80)
        is_short = kind == added.JSON and not isinstance(value, dict | list)
        editor = _editor(added.TEXT if is_short else kind, name, added.text_of(value))

        def read() -> Any:
            return added.value_of(kind, editor.read())

        def write(*_: object) -> None:
            if field.validate():
                self._configure(self._config() | {name: read()}, (name,))

        def remove() -> None:
            self._configure({key: each for key, each in self._config().items() if key != name}, None)

        away = tool_button("mdi6.close", f"Remove {title}", "Space", remove)
        field = self.add(name, title, editor.widget, "", read, away)
        editor.changed.connect(write)

    async def _add(self) -> None:
        if given := await ParameterDialog(self._shell.window, {*self._declared, *self._config()}).ask():
            self._configure(self._config() | dict([given]), None)


class ParameterDialog(FormDialog[tuple[str, Any]]):
    def __init__(self, parent: QWidget, taken: Collection[str]) -> None:
        super().__init__(parent, "Add a parameter")
        self._name, self._type = line(), choices({each: each for each in added.TYPES})
        self._taken, self._editors = taken, [_editor(each, "", "") for each in added.TYPES]
        form = Form(label_width=70)
        form.add("name", "Name", self._name, "", self._clean_name)
        form.add("type", "Type", self._type)
        for kind, editor in zip(added.TYPES, self._editors, strict=True):
            field = form.add(kind, "Value", editor.widget, "", self._value)
            editor.changed.connect(field.validate)
        self._form = form
        self._type.currentIndexChanged.connect(self._show_its_editor)
        accept = button("Add", self._accept, "primary")
        accept.setDefault(True)
        self.arrange(self.growing(form), right=(button("Cancel", self.reject), accept))
        self._show_its_editor()
        self._name.setFocus()

    def _show_its_editor(self) -> None:
        for kind in added.TYPES:
            self._form.fields[kind].set_shown(kind == self._type.currentData())

    def _clean_name(self) -> str:
        return added.clean_name(self._name.text(), self._taken)

    def _value(self) -> Any:
        return added.value_of(self._type.currentData(), self._editors[self._type.currentIndex()].read())

    def _accept(self) -> None:
        if self.is_valid():
            self.finish((self._clean_name(), self._value()))


class PortDialog(FormDialog[Node]):
    """It gives the node with its new port."""

    def __init__(self, parent: QWidget, node: Node) -> None:
        super().__init__(parent, "Add a port", 440)
        name, side = line(), choices({"in": "Input", "out": "Output"})
        kind = searchable(choices({each: each for each in _COMMON_TYPES}))
        form = Form(label_width=70)
        form.add("name", "Name", name, "", lambda: ports.clean_name(node, name.text()))
        field = form.add("type", "Type", kind, "", lambda: port_types.clean(kind.currentText()))
        form.add("side", "Direction", side)
        kind.editTextChanged.connect(field.validate)

        def add() -> None:
            if self.is_valid():
                is_output = side.currentData() == "out"
                self.finish(ports.added(node, name.text(), kind.currentText(), is_output=is_output))

        accept = button("Add", add, "primary")
        accept.setDefault(True)
        self.arrange(self.growing(form), right=(button("Cancel", self.reject), accept))
        name.setFocus()
