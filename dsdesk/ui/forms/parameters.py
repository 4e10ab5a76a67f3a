"""The form that is generated from a job definition's inputs."""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model import date_expression
from dsdesk.model.connection import Connection, Listed
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import clean_default
from dsdesk.ui.forms.form import Form, choices, line
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.forms.pickers import ConnectionPicker, NamePicker
from dsdesk.ui.scope import Scope
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Aside


class Purpose(Enum):
    SUBMIT = auto()
    # Any value may be left open, or hold dates.
    TEMPLATE = auto()


class ParameterForm(Form):
    edited = Signal()

    def __init__(
        self,
        shell: Shell,
        scope: Scope,
        inputs: Sequence[tuple[str, Parameter]],
        values: Mapping[str, Any],
        purpose: Purpose = Purpose.SUBMIT,
        asked: Collection[str] = (),
    ) -> None:
        """`inputs` pairs each parameter with its job kind. `asked` names the pairs that need a value."""
        super().__init__()
        self._shell, self._scope, self._inputs, self._purpose, self._asked = (
            shell,
            scope,
            inputs,
            purpose,
            asked,
        )
        self._readers: dict[str, Callable[[], Any]] = {}
        for _kind, parameter in inputs:
            self._add(parameter, values.get(parameter.name))
        self._offer()

    @property
    def values(self) -> dict[str, Any]:
        return {name: read() for name, read in self._readers.items()}

    def discard(self) -> None:
        for field in self.fields.values():
            if isinstance(field.editor, NamePicker):
                field.editor.stop_loading()
        self.setEnabled(False)
        self.hide()
        self.deleteLater()

    def focus_first_gap(self) -> bool:
        for _kind, parameter in self._inputs:
            try:
                self._check(parameter)
            except InvalidInput:
                self.fields[parameter.name].editor.setFocus()
                return True
        return False

    def _add(self, parameter: Parameter, value: Any) -> None:
        blank = "Ask at submission" if self._purpose is Purpose.TEMPLATE else ""
        editor: QWidget
        read: Callable[[], Any]
        beside: list[QWidget] = []
        if parameter.kind is Kind.CONNECTION:
            editor = ConnectionPicker(
                self._shell.connections, value or "", blank if parameter.required else "Each one's own"
            )
            beside.append(editor.mark)
            read, changed = editor.currentData, editor.currentIndexChanged
        elif parameter.kind is Kind.CHOICE:
            editor = choices(parameter.choices, value or parameter.default)
            read, changed = editor.currentData, editor.currentIndexChanged
        elif parameter.kind is Kind.PAIRS:
            editor = PairsEditor(value or {}, blank, self._preview)
            read, changed = partial(getattr, editor, "pairs"), editor.edited
        else:
            editor = (
                NamePicker(self._scope, value or "", blank)
                if parameter.listed_in
                else line(value or "", blank)
            )
            read = editor.currentText if isinstance(editor, QComboBox) else editor.text
            changed = editor.textChanged if isinstance(editor, QLineEdit) else editor.editTextChanged
            if blank:
                shown = Aside(self._preview(value or ""))
                changed.connect(lambda text: shown.setText(self._preview(text)))
                beside.append(shown)
        if isinstance(editor, NamePicker):
            editor.left.connect(self._offer)
        self._readers[parameter.name] = read
        field = self.add(
            parameter.name, parameter.label, editor, parameter.help, partial(self._check, parameter), *beside
        )
        for slot in (field.validate, lambda *_: self._offer(), lambda *_: self.edited.emit()):
            changed.connect(slot)

    def _check(self, parameter: Parameter) -> Any:
        value = self._readers[parameter.name]()
        if self._purpose is Purpose.TEMPLATE:
            return clean_default(parameter, value, self._shell.desk.settings.today)
        cleaned = parameter.clean(value)
        if isinstance(cleaned, dict) and (blank := [key for key in self._asked if cleaned.get(key) == ""]):
            raise InvalidInput(f"The template asks for {', '.join(blank)}.")
        return cleaned

    def _preview(self, text: str) -> str:
        if self._purpose is Purpose.TEMPLATE:
            with contextlib.suppress(ValueError):
                if (filled := date_expression.expand(text, self._shell.desk.settings.today)) != text:
                    return f"→ {filled}"
        return ""

    def _offer(self) -> None:
        editors = [field.editor for field in self.fields.values()]
        connection = next((each.connection for each in editors if isinstance(each, ConnectionPicker)), None)
        parameters = {parameter.name: parameter for _kind, parameter in self._inputs}
        for kind, parameter in self._inputs:
            field, within = self.fields[parameter.name], ""
            if not isinstance(field.editor, NamePicker):
                continue
            with contextlib.suppress(InvalidInput, KeyError):
                above = self.fields[parameter.listed_by].editor
                if not (isinstance(above, NamePicker) and above.is_being_searched):
                    within = parameters[parameter.listed_by].clean(self._readers[parameter.listed_by]())
            source = (connection, within) if connection and (within or not parameter.listed_by) else None
            field.editor.offer(field, source, partial(self._list, kind, parameter, connection, within))

    async def _list(
        self, kind: str, parameter: Parameter, connection: Connection | None, within: str
    ) -> list[Listed]:
        return await self._shell.desk.jobs.offered(kind, parameter, connection, within) if connection else []


def inputs_of(kind: str) -> list[tuple[str, Parameter]]:
    return [(kind, parameter) for parameter in DEFINITIONS[kind].inputs]
