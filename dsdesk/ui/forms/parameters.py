"""The form that is generated from a job definition's inputs."""

import contextlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW
from dsdesk.model import date_expression
from dsdesk.model.connection import Connection
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import clean_default
from dsdesk.ui.forms.declared import DeclaredPairs
from dsdesk.ui.forms.editors import Editor, choice_editor, connection_editor, text_editor
from dsdesk.ui.forms.form import Form
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.forms.pickers import ConnectionPicker, NamePicker
from dsdesk.ui.scope import Scope
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Aside


class Purpose(Enum):
    SUBMIT = auto()
    # For several templates at once, each of which keeps its own where nothing is given.
    SHARED = auto()
    # Any value may be left open, or hold dates.
    TEMPLATE = auto()
    # For a diagram's node, in a side panel. Its dialect judges what is blank or holds ${…}.
    TASK = auto()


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
        super().__init__(stacked=purpose is Purpose.TASK)
        self._shell, self._scope, self._inputs = shell, scope, inputs
        self._purpose, self._asked = purpose, asked
        self._parameters = {parameter.name: parameter for _kind, parameter in inputs}
        self._editors: dict[str, Editor] = {}
        for parameter in self._parameters.values():
            self._add(parameter, values.get(parameter.name))
        self._declared = self._follow_the_workflow()
        self._offer()

    @property
    def values(self) -> dict[str, Any]:
        """Each is text, or for pairs a dict of text."""
        read = {name: editor.read() for name, editor in self._editors.items()}
        return {
            name: _first_of_each(value) if isinstance(value, list) else value for name, value in read.items()
        }

    @property
    def own_values(self) -> dict[str, Any]:
        """Without a workflow's defaults, whose dates must not be fixed at today's."""
        return self.values | ({PARAMETERS.name: self._declared.changed} if self._declared else {})

    def discard(self) -> None:
        for editor in self._editors.values():
            if isinstance(editor.widget, NamePicker):
                editor.widget.stop_loading()
        if self._declared:
            self._declared.stop()
        self.setEnabled(False)
        self.hide()
        self.deleteLater()

    def focus_first_gap(self) -> bool:
        for parameter in self._parameters.values():
            try:
                self._check(parameter)
            except InvalidInput:
                self.fields[parameter.name].editor.setFocus()
                return True
        return False

    def _add(self, parameter: Parameter, value: Any) -> None:
        editor = self._editors[parameter.name] = self._editor_for(parameter, value)
        beside = editor.beside
        if self._purpose is Purpose.TEMPLATE and isinstance(editor.widget, QLineEdit | NamePicker):
            shown = Aside(self._preview(editor.read()))
            editor.changed.connect(lambda text: shown.setText(self._preview(text)))
            beside = (shown, *beside)
        check = partial(self._check, parameter)
        field = self.add(parameter.name, parameter.label, editor.widget, parameter.help, check, *beside)
        if isinstance(editor.widget, NamePicker):
            editor.widget.left.connect(self._offer)
        elif isinstance(editor.widget, ConnectionPicker):
            field.hint(editor.widget.lack)
        for slot in (field.validate, lambda *_: self._offer(), lambda *_: self.edited.emit()):
            editor.changed.connect(slot)

    def _editor_for(self, parameter: Parameter, value: Any) -> Editor:
        is_open, is_free = self._purpose is Purpose.TEMPLATE, self._purpose is Purpose.TASK
        blank = (
            "Ask at submission" if is_open and (parameter.required or parameter.kind is Kind.PAIRS) else ""
        )
        if parameter.kind is Kind.PAIRS:
            pairs = PairsEditor(dict(value or {}), blank, self._preview)
            return Editor(pairs, lambda: pairs.pairs, pairs.edited)
        text = "\n".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
        none = blank or ("Not set" if is_free or not parameter.required else "")
        if self._purpose is Purpose.SHARED and not parameter.required:
            none = "Each one's own"
        if parameter.kind is Kind.CONNECTION:
            return connection_editor(self._shell.connections, parameter, text, none, is_free=is_free)
        if parameter.kind is Kind.CHOICE:
            return choice_editor(parameter, text, none, is_free=is_free)
        return text_editor(self._scope, parameter, text, blank)

    def _follow_the_workflow(self) -> DeclaredPairs | None:
        picker, pairs = (self._editors.get(name) for name in (WORKFLOW, PARAMETERS.name))
        if self._purpose is Purpose.SHARED or not (
            picker and pairs and isinstance(pairs.widget, PairsEditor)
        ):
            return None
        with_defaults = self._purpose is Purpose.SUBMIT
        declared = DeclaredPairs(self._shell.desk, self._scope, pairs.widget, with_defaults=with_defaults)
        picker.changed.connect(declared.follow)
        declared.begin(picker.read())
        if not with_defaults:
            pairs.widget.replaced.connect(self.edited)
        pairs.widget.replaced.connect(lambda: self.fields[PARAMETERS.name].refuse(""))
        return declared

    def _check(self, parameter: Parameter) -> None:
        value = self._editors[parameter.name].read()
        if self._purpose is Purpose.TEMPLATE:
            clean_default(parameter, value, self._shell.desk.settings.today)
        elif self._purpose is Purpose.TASK:
            if isinstance(value, list) and (twice := _repeated(value)):
                raise InvalidInput(f"{parameter.label} names {twice} twice.", "Only the first is kept.")
            if isinstance(value, list) or (value.strip() and "${" not in value):
                parameter.clean(value)
        elif isinstance(cleaned := parameter.clean(value), dict):
            if self._declared and (blank := [key for key in self._declared.required if not cleaned.get(key)]):
                raise InvalidInput(f"The workflow needs a value for {', '.join(blank)}.")
            if blank := [key for key in self._asked if cleaned.get(key) == ""]:
                asker = GRAPH if GRAPH in self._parameters else "template"
                raise InvalidInput(f"The {asker} asks for {', '.join(blank)}.")

    def _preview(self, text: str) -> str:
        if self._purpose is Purpose.TEMPLATE:
            with contextlib.suppress(ValueError):
                if (filled := date_expression.expand(text, self._shell.desk.settings.today)) != text:
                    return f"→ {filled}"
        return ""

    def _offer(self) -> None:
        jobs = self._shell.desk.jobs
        for kind, parameter in self._inputs:
            field = self.fields[parameter.name]
            if not isinstance(picker := field.editor, NamePicker):
                continue
            if parameter.kind is Kind.STORED:
                none = f"There is no {parameter.listed_in} yet."
                picker.offer(field, parameter.listed_in, partial(jobs.stored, parameter.listed_in), none)
            elif (connection := self._connection_for(parameter)) and (
                within := self._within(parameter)
            ) is not None:
                load = partial(jobs.offered, kind, parameter, connection, within)
                picker.offer(field, (connection, within), load, "None is listed here. You can type the name.")
            else:
                picker.offer_nothing()

    def _connection_for(self, parameter: Parameter) -> Connection | None:
        """The one that `listed_by` leads to, or else the job's own."""
        while parameter.listed_by in self._parameters:
            parameter = self._parameters[parameter.listed_by]
        editors = (self._editors.get(name) for name in (parameter.name, "connection", *self._editors))
        pickers = (each.widget for each in editors if each and isinstance(each.widget, ConnectionPicker))
        return next((picker.connection for picker in pickers), None)

    def _within(self, parameter: Parameter) -> str | None:
        """The value that its list depends on, or None while that is unknown."""
        above = self._parameters.get(parameter.listed_by)
        if not parameter.listed_by or (above and above.kind is Kind.CONNECTION):
            return ""
        if above:
            editor = self._editors[above.name]
            if not (isinstance(editor.widget, NamePicker) and editor.widget.is_being_searched):
                with contextlib.suppress(InvalidInput):
                    return str(above.clean(editor.read()))
        return None


def _repeated(pairs: list[tuple[str, str]]) -> str:
    return next((name for name, count in Counter(name for name, _ in pairs).items() if count > 1), "")


def _first_of_each(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """A name that is being typed a second time must not overwrite the value that it has."""
    return dict(pairs) | dict(reversed(pairs))


def inputs_of(kind: str) -> list[tuple[str, Parameter]]:
    return [(kind, parameter) for parameter in DEFINITIONS[kind].inputs]
