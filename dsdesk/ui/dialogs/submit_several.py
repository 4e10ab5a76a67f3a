"""The form that submits several templates at once, with shared values and a cap."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS, MAX_BATCH
from dsdesk.desk.templates import for_kind
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import Run
from dsdesk.model.template import Template
from dsdesk.model.wording import counted, one_line
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import note_box
from dsdesk.ui.dialogs.submit import submit_confirmed
from dsdesk.ui.forms.form import number
from dsdesk.ui.forms.parameters import ParameterForm, Purpose
from dsdesk.ui.forms.pickers import connections_cell
from dsdesk.ui.forms.shared import SharedInputs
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
        self._shared = SharedInputs(templates)
        self.form = ParameterForm(
            shell, self.scope, self._shared.inputs, self._shared.blanks, Purpose.SHARED, self._shared.asked
        )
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
        given = for_kind(self._shared.given(self.form.values), template.kind)
        try:
            values: dict[str, Any] = previewed.completed(definition, today, given, shared=True)
        except InvalidInput:
            values = previewed.values(definition, today)
        used, is_production = connections_cell(definition, values, self._shell.connections, "?")
        naming = [each.name for each in definition.inputs if each.name in ("space", definition.named_by)]
        pairs = (
            f"{key}={text or '?'}"
            for value in values.values()
            if isinstance(value, dict)
            for key, text in value.items()
        )
        return [
            Cell(template.label),
            Cell(used, production=is_production),
            Cell(" / ".join(one_line(values.get(name, "?")) for name in naming) or definition.label, "muted"),
            Cell(", ".join(pairs), "muted"),
        ]

    async def _submit(self) -> None:
        if self.is_valid():
            given = self._shared.given(self.form.values)
            submissions = self._shell.desk.templates.submissions(self._templates, given)
            if made := await submit_confirmed(
                self._shell, self, submissions, cap=self.cap.value(), note=self.note.text()
            ):
                self.finish(made)
