"""The form that submits one job, and the confirmation that production asks for."""

from collections.abc import Collection, Sequence
from functools import partial

from msgspec import structs
from PySide6.QtWidgets import QButtonGroup, QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.errors import Failure
from dsdesk.model.run import Run
from dsdesk.model.submission import Submission
from dsdesk.model.wording import counted, policy_text, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import confirm, note_box, whereabouts
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.forms.form import Form
from dsdesk.ui.forms.parameters import ParameterForm, inputs_of
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.widgets import button, column, holder, label, row


async def submit_confirmed(
    shell: Shell, parent: QWidget, submissions: Sequence[Submission], *, cap: int = 0, note: str = ""
) -> list[Run] | None:
    drafts = await shell.desk.jobs.preview(submissions)
    if marked := [draft for draft in drafts if draft.production]:
        what = marked[0].name if len(marked) == 1 else counted(len(marked), "job")
        places = {(draft.connection, draft.space): draft for draft in marked}
        consequence = f"This starts {some_of([draft.name for draft in marked], 8)} on a production system."
        about = [whereabouts(draft) for draft in list(places.values())[:6]]
        if not await confirm(
            parent, f"Submit {what} to production?", consequence, "Submit to production", about=about
        ):
            return None
    made = await shell.desk.jobs.submit(submissions, cap=cap, note=note)
    shell.run_wanted.emit(made[0].id)
    return made


class SubmitDialog(FormDialog[list[Run]]):
    def __init__(self, shell: Shell, base: Submission | None = None, asked: Collection[str] = ()) -> None:
        """Without a `base`, the operator chooses the kind too."""
        title = (
            "Run again" if base and base.repeats else f"Submit {base.template}" if base else "Submit a job"
        )
        super().__init__(shell.window, title, 640)
        self._shell, self._asked = shell, asked
        self._base = base or Submission(next(iter(DEFINITIONS)), {})
        self.form = self._form_for(self._base)
        self.note = note_box()
        last = Form()
        last.add("note", "Note", self.note)
        self._body = column(self.form, last, None)
        submit = button("Submit", lambda: self.work(self._submit()), "primary")
        submit.setDefault(True)
        about = f"{DEFINITIONS[self._base.kind].label}. {policy_text(self._base.policy)}"
        self.arrange(
            label(about, "muted", wrap=True) if base else self._kind_chips(),
            self.growing(holder(self._body)),
            left=(button("Save as template…", lambda: self.work(self._keep())),),
            right=(button("Cancel", self.reject), submit),
        )
        if not self.form.focus_first_gap():
            self.note.setFocus()

    @property
    def _submission(self) -> Submission:
        return structs.replace(self._base, values=self.form.values)

    def _form_for(self, base: Submission) -> ParameterForm:
        return ParameterForm(self._shell, self.scope, inputs_of(base.kind), base.values, asked=self._asked)

    def _kind_chips(self) -> QWidget:
        group, chips = QButtonGroup(self), row(spacing=4)
        for key, definition in DEFINITIONS.items():
            chip = button(definition.label, partial(self._switch_to, key), "chip")
            chip.setCheckable(True)
            chip.setChecked(key == self._base.kind)
            group.addButton(chip)
            chips.addWidget(chip)
        chips.addStretch()
        return holder(chips)

    def _switch_to(self, kind: str) -> None:
        if kind == self._base.kind:
            return
        old, self._base = self.form, Submission(kind, self.form.values)
        self.form = self._form_for(self._base)
        self._body.replaceWidget(old, self.form)
        old.discard()
        follow_layout(self)

    async def _submit(self) -> None:
        if self.is_valid() and (
            made := await submit_confirmed(self._shell, self, [self._submission], note=self.note.text())
        ):
            self.finish(made)

    async def _keep(self) -> None:
        values = {
            name: dict(value) if isinstance(value, list) else value
            for name, value in self.form.values.items()
        }
        draft = self._shell.desk.templates.draft_from(structs.replace(self._base, values=values))
        if saved := await TemplateEditor(self._shell, draft, self).ask():
            self.banner.say(Failure(f"Saved as the template {saved.label}."), "info")
