"""The form that submits several templates at once, with shared values and a cap."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS, MAX_BATCH
from dsdesk.model.connection import Connection
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import Run
from dsdesk.model.template import Template
from dsdesk.model.wording import counted
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import note_box
from dsdesk.ui.dialogs.submit import submit_confirmed
from dsdesk.ui.forms.form import number
from dsdesk.ui.forms.parameters import ParameterForm
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import ROW_HEIGHT
from dsdesk.ui.widgets import button

_COLUMNS = (
    Column("Template", 170),
    Column("Connection", 140),
    Column("Job", 220),
    Column("Input parameters"),
)
_USUAL_CAP = 3


class SubmitSeveralDialog(FormDialog[list[Run]]):
    def __init__(self, shell: Shell, templates: Sequence[Template]) -> None:
        super().__init__(shell.window, f"Submit {counted(len(templates), 'template')}", 820)
        self._shell, self._templates = shell, templates
        inputs, asked = _shared_inputs(templates)
        blanks = {
            parameter.name: dict.fromkeys(asked, "")
            for _kind, parameter in inputs
            if parameter.kind is Kind.PAIRS
        }
        self.form = ParameterForm(shell, self.scope, inputs, blanks, asked=asked)
        self.cap = number(min(_USUAL_CAP, len(templates)), range(MAX_BATCH + 1), " at a time", "All at once")
        self.note = note_box()
        self.form.add(
            "cap", "Run", self.cap, "The others wait their turn, in the order above, while dsdesk is running."
        )
        self.form.add("note", "Note", self.note)
        self.jobs: Table[int] = Table("Jobs to submit", _COLUMNS, self._cells)
        self.jobs.setFixedHeight(ROW_HEIGHT * (min(len(templates), 6) + 1))
        self.jobs.show_rows(range(len(templates)))
        self.form.edited.connect(self.jobs.redraw)
        submit = button("Submit", lambda: self.work(self._submit()), "primary")
        submit.setDefault(True)
        self.arrange(self.jobs, self.growing(self.form), right=(button("Cancel", self.reject), submit))
        if not self.form.focus_first_gap():
            self.note.setFocus()

    def _cells(self, place: int) -> list[Cell]:
        """What this template would be submitted with, as the form stands."""
        template, today = self._templates[place], self._shell.desk.settings.today
        definition = DEFINITIONS[template.kind]
        # With their defaults still blank, open pairs would be refused instead of previewed.
        lenient = {
            name: {key: text or "?" for key, text in value.items()} if isinstance(value, dict) else value
            for name, value in template.defaults.items()
        }
        previewed = structs.replace(template, defaults=lenient)
        try:
            values: dict[str, Any] = previewed.completed(definition, today, self.form.values, shared=True)
        except InvalidInput:
            values = previewed.values(definition, today)
        connection = next(
            (each for each in self._shell.connections if each.reference == values.get("connection")),
            Connection(name="?"),
        )
        pairs = (
            f"{key}={text or '?'}"
            for value in values.values()
            if isinstance(value, dict)
            for key, text in value.items()
        )
        return [
            Cell(template.label),
            Cell(connection.label, production=connection.production),
            Cell(f"{values.get('space', '?')} / {values.get(definition.named_by, '?')}", "muted"),
            Cell(", ".join(pairs), "muted"),
        ]

    async def _submit(self) -> None:
        if self.is_valid():
            submissions = self._shell.desk.templates.submissions(self._templates, self.form.values)
            if made := await submit_confirmed(
                self._shell, self, submissions, cap=self.cap.value(), note=self.note.text()
            ):
                self.finish(made)


def _shared_inputs(templates: Sequence[Template]) -> tuple[list[tuple[str, Parameter]], list[str]]:
    """Whatever one of them leaves open, and besides that the connection and the pairs."""
    inputs: dict[str, tuple[str, Parameter]] = {}
    asked: dict[str, None] = {}
    for template in templates:
        for parameter in DEFINITIONS[template.kind].inputs:
            default, shown = template.defaults.get(parameter.name), None
            if isinstance(default, dict):
                asked |= dict.fromkeys(key for key, text in default.items() if not text)
                shown = structs.replace(
                    parameter, help="Each goes to the templates that have a parameter of that name."
                )
            elif parameter.kind is Kind.CONNECTION:
                required = not default or (parameter.name in inputs and inputs[parameter.name][1].required)
                shown = structs.replace(
                    parameter, required=required, help="A connection chosen here is used for all of them."
                )
            elif not default and parameter.required and not parameter.default:
                shown = structs.replace(parameter, help="For the templates that leave it open.")
            if shown:
                inputs[parameter.name] = (template.kind, shown)
    return list(inputs.values()), list(asked)
