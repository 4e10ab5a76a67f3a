"""The form that makes or changes a schedule."""

from collections.abc import Mapping

from msgspec import structs

from dsdesk.desk.schedules import starts_at_once
from dsdesk.diagram.document import Drawing
from dsdesk.model.date_expression import EXAMPLES
from dsdesk.model.errors import InvalidInput
from dsdesk.model.schedule import (
    GRACE,
    MISSED_LABELS,
    ONLY_WHILE_RUNNING,
    OVERLAP_LABELS,
    OnMissed,
    OnOverlap,
    Schedule,
    Target,
)
from dsdesk.model.template import Template, clean_name
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.forms.form import Form, choices, line
from dsdesk.ui.forms.schedule_values import ValuesForm
from dsdesk.ui.forms.timetable import TimetableForm
from dsdesk.ui.shell import Shell
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import button, column, holder, label, row


async def schedule_new(shell: Shell, target: Template | Drawing | None) -> Schedule | None:
    """A workflow must have been saved. Without a target, the operator chooses one."""
    kind = Target("template" if isinstance(target, Template) else "workflow", target.id) if target else None
    return await _ask(shell, None, kind)


async def schedule_edit(shell: Shell, schedule: Schedule) -> Schedule | None:
    return await _ask(shell, schedule, schedule.target)


async def _ask(shell: Shell, earlier: Schedule | None, target: Target | None) -> Schedule | None:
    if not (targets := await shell.desk.schedules.targets()):
        raise InvalidInput("There is nothing to schedule yet.", "Make a template or a workflow first.")
    return await ScheduleEditor(shell, targets, earlier, target).ask()


class ScheduleEditor(FormDialog[Schedule]):
    def __init__(
        self, shell: Shell, targets: Mapping[Target, str], earlier: Schedule | None, target: Target | None
    ) -> None:
        super().__init__(shell.window, f"Edit {earlier.name}" if earlier else "New schedule", 1040)
        self._shell, self._targets, self._earlier = shell, targets, earlier
        self._name = line(earlier.name if earlier else "")
        # Nothing is chosen in advance, so that no job is scheduled by oversight.
        self._choices = {f"{each.kind} {each.id}": each for each in targets}
        options = {key: f"{targets[each]} ({each.kind})" for key, each in self._choices.items()}
        self._target = choices({"": "Choose…"} | options, f"{target.kind} {target.id}" if target else "")
        self._missed = choices(
            {str(key): text for key, text in MISSED_LABELS.items()}, earlier.on_missed if earlier else ""
        )
        self._overlap = choices(
            {str(key): text for key, text in OVERLAP_LABELS.items()}, earlier.on_overlap if earlier else ""
        )
        self._values: ValuesForm | None = None
        self._values_for: Target | None = None
        self._when = TimetableForm(shell, earlier.timetable if earlier else None)
        about, rules = Form(), Form()
        about.add("target", "Template or workflow", self._target, "", self._chosen)
        about.add("name", "Name", self._name, "", lambda: clean_name(self._name.text()))
        late = f"That is, noticed over {GRACE.seconds // 60} minutes late."
        rules.add("missed", "If times are missed", self._missed, late)
        rules.add(
            "overlap", "If it is still running", self._overlap, "A pending restart on error counts too."
        )
        self._slot = column()
        self._dates = label(
            f"Values may hold dates, counted from the due time:\n{'   '.join(EXAMPLES[:3])}",
            "muted",
            wrap=True,
        )
        left = column(about, self._slot, self._dates, rules, None)
        self._dates.hide()
        sides = row(left, self._when, spacing=2 * MARGIN)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        self.arrange(
            label(ONLY_WHILE_RUNNING, "muted", wrap=True),
            self.growing(holder(sides)),
            right=(button("Cancel", self.reject), save),
        )
        follow = self.scope.refresher(self._follow_target)
        self._target.currentIndexChanged.connect(follow)
        follow()
        (self._name if target else self._target).setFocus()

    def _chosen(self) -> Target:
        if target := self._choices.get(self._target.currentData()):
            return target
        raise InvalidInput("Choose what to run.", field="target")

    async def _follow_target(self) -> None:
        target = self._choices.get(self._target.currentData())
        template = await self._shell.desk.schedules.template_of(target) if target else None
        if self._values:
            self._values.discard()
        self._values, self._values_for = None, target
        if template:
            values = self._earlier.values if self._earlier and self._earlier.target == target else {}
            self._values = ValuesForm(self._shell, self.scope, template, values)
            self._slot.addWidget(self._values)
            if not self._earlier and not self._name.isModified():
                self._name.setText(template.name)
                self._name.selectAll()
            for form in self.forms:
                for field in form.fields.values():
                    field.revalidate()
        self._dates.setVisible(bool(self._values and self._values.fields))
        follow_layout(self)

    async def _save(self) -> None:
        if not self.is_valid() or not self._values or self._values_for != self._chosen():
            return
        schedules = self._shell.desk.schedules
        draft = Schedule(
            name=self._name.text(),
            target=self._chosen(),
            values=self._values.given,
            timetable=self._when.timetable,
            on_missed=OnMissed(self._missed.currentData()),
            on_overlap=OnOverlap(self._overlap.currentData()),
        )
        if self._earlier:
            draft = structs.replace(draft, id=self._earlier.id, paused=self._earlier.paused)
        if (await schedules.preview(draft)).production and not await self._confirm(draft):
            return
        saved, run = await schedules.save(draft)
        if run:
            self._shell.run_wanted.emit(run.id)
        else:
            self._shell.noticed.emit(f"Saved the schedule {saved.name}.")
        self.finish(saved)

    async def _confirm(self, draft: Schedule) -> bool:
        name = self._targets[draft.target]
        when = (
            "It starts at once."
            if starts_at_once(draft, self._earlier)
            else f"{draft.timetable.rule} ({draft.timetable.zone})."
        )
        consequence = f"This runs {name} on a production system, without asking again.\n{when}"
        return bool(
            await confirm(self, f"Schedule {name} on production?", consequence, "Schedule on production")
        )
