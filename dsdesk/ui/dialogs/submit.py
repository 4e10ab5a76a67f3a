"""The form that submits one job, and the confirmation that production asks for."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.model.connection import Connection
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import Failure
from dsdesk.model.run import Run
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template
from dsdesk.model.wording import counted, policy_text, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.precheck import checked
from dsdesk.ui.dialogs.preview import has_preview, show_preview
from dsdesk.ui.dialogs.prompts import confirm, note_box
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.forms.form import Form
from dsdesk.ui.forms.kinds import kind_list
from dsdesk.ui.forms.parameters import ParameterForm, inputs_of
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import Elided, Part, ProductionMark, button, column, holder, label, row


async def submit_confirmed(
    shell: Shell, parent: QWidget, submissions: Sequence[Submission], *, cap: int = 0, note: str = ""
) -> list[Run] | None:
    drafts = await shell.desk.jobs.preview(submissions)
    # A single job tells of such trouble at once by failing.
    if len(drafts) > 1 or drafts[0].kind == WORKFLOW:
        if (decided := await checked(shell, parent, submissions)) is None:
            return None
        submissions = decided
    if marked := [draft for draft in drafts if draft.production]:
        what = marked[0].name if len(marked) == 1 else counted(len(marked), "job")
        consequence = f"This starts {some_of([draft.name for draft in marked], 8)} on a production system."
        about = [
            _place(connection, marked)
            for connection in await shell.desk.connections.listed()
            if connection.production and any(connection.id in draft.connection_ids for draft in marked)
        ]
        if not await confirm(
            parent, f"Submit {what} to production?", consequence, "Submit to production", about=about
        ):
            return None
    made = await shell.desk.jobs.submit(submissions, cap=cap, note=note)
    shell.run_wanted.emit(made[0].id)
    return made


async def submit_template(shell: Shell, template: Template) -> None:
    definition = DEFINITIONS[template.kind]
    values = template.values(definition, shell.desk.settings.today)
    base = Submission(template.kind, values, template.label, template.policy)
    await SubmitDialog(shell, base, template.open_inputs(definition)).ask()


def _place(connection: Connection, drafts: Sequence[Run]) -> Part:
    spaces = dict.fromkeys(
        each.space for each in drafts if each.space and each.connection_id == connection.id
    )
    where = Elided(f"· {some_of(list(spaces), 6) or connection.url}", "muted")
    return row(Elided(connection.label, "muted"), ProductionMark(shown=True), where, None, spacing=4)


def _slot(parameter: Parameter) -> Hashable:
    """Where a typed value waits for another kind. One kind's pairs mean nothing to the next."""
    return (parameter.name, parameter.help) if parameter.kind is Kind.PAIRS else parameter.meaning


class SubmitDialog(FormDialog[list[Run]]):
    def __init__(
        self, shell: Shell, base: Submission | None = None, asked: Collection[str] = (), *, kind: str = ""
    ) -> None:
        """Without a `base`, the operator chooses the kind too, starting from `kind`."""
        title = (
            "Run again" if base and base.repeats else f"Submit {base.template}" if base else "Submit a job"
        )
        super().__init__(shell.window, title, 640 if base else 900)
        self._shell, self._asked = shell, asked
        self._base = base or Submission(kind or next(iter(DEFINITIONS)), {})
        # What was typed for any kind, so that a look at another loses nothing.
        self._typed: dict[Hashable, Any] = {}
        self.form = self._form_for(self._base)
        self.note = note_box()
        last = Form()
        last.add("note", "Note", self.note)
        self._body = column(self.form, last, None)
        submit = button("Submit", lambda: self.work(self._submit()), "primary")
        submit.setDefault(True)
        self._about = label(role="muted", wrap=True)
        self._describe(f"{DEFINITIONS[base.kind].label}. {policy_text(base.policy)}" if base else "")
        sides = row(column(self._about, self.growing(holder(self._body)), spacing=10), spacing=MARGIN)
        if not base:
            kinds = self.growing(kind_list(self._base.kind, self._switch_to))
            kinds.setFixedWidth(220)
            sides.insertWidget(0, kinds)
        self._preview = button("Preview…", lambda: self.work(self._show_preview()))
        self.arrange(
            sides,
            left=(button("Save as template…", lambda: self.work(self._keep())), self._preview),
            right=(button("Cancel", self.reject), submit),
        )
        self._preview.setVisible(has_preview(self._base.kind))
        if not self.form.focus_first_gap():
            self.note.setFocus()

    @property
    def _submission(self) -> Submission:
        return structs.replace(self._base, values=self.form.values)

    def _form_for(self, base: Submission) -> ParameterForm:
        return ParameterForm(self._shell, self.scope, inputs_of(base.kind), base.values, asked=self._asked)

    def _describe(self, text: str = "") -> None:
        self._about.setText(text or DEFINITIONS[self._base.kind].description)

    def _switch_to(self, kind: str) -> None:
        if kind == self._base.kind:
            return
        old, values = self.form, self.form.values
        self._typed |= {_slot(each): values[each.name] for each in DEFINITIONS[self._base.kind].inputs}
        self._base = Submission(
            kind, {each.name: self._typed.get(_slot(each)) for each in DEFINITIONS[kind].inputs}
        )
        self._describe()
        self._preview.setVisible(has_preview(kind))
        self.banner.say(None)
        self.form = self._form_for(self._base)
        self._body.replaceWidget(old, self.form)
        old.discard()
        follow_layout(self)

    async def _show_preview(self) -> None:
        await show_preview(self._shell, self, self._base.kind, self.form.values)

    async def _submit(self) -> None:
        if self.is_valid() and (
            made := await submit_confirmed(self._shell, self, [self._submission], note=self.note.text())
        ):
            self.finish(made)

    async def _keep(self) -> None:
        values = self.form.own_values
        draft = self._shell.desk.templates.draft_from(structs.replace(self._base, values=values))
        if saved := await TemplateEditor(self._shell, draft, self).ask():
            self.banner.say(Failure(f"Saved as the template {saved.label}."), "info")
