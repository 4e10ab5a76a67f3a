"""The form that makes or changes a template."""

from msgspec import structs
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.date_expression import EXAMPLES
from dsdesk.model.run import MAX_RESTARTS, Policy
from dsdesk.model.template import Template
from dsdesk.model.typed import seconds_in, typed_seconds
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.preview import has_preview, show_preview
from dsdesk.ui.forms.form import Form, choices, line, number, searchable
from dsdesk.ui.forms.parameters import ParameterForm, Purpose, inputs_of
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import button, column, holder, label, row


class TemplateEditor(FormDialog[Template]):
    def __init__(self, shell: Shell, draft: Template, parent: QWidget | None = None) -> None:
        self._definition = DEFINITIONS[draft.kind]
        title = f"Edit {draft.label}" if draft.id else f"New template: {self._definition.label}"
        super().__init__(parent or shell.window, title, 1040)
        self._shell, self._draft = shell, draft
        self.name, self.partition = line(draft.name), line(draft.partition)
        self.application = searchable(choices({}))
        self.application.setEditText(draft.application)
        self.description = QPlainTextEdit(draft.description, tabChangesFocus=True)
        self.description.setFixedHeight(64)
        self.restarts = number(draft.policy.restarts, range(MAX_RESTARTS + 1), " at most", "Never")
        self.delay = line(typed_seconds(draft.policy.restart_delay_seconds), "At once")
        self.overdue = line(typed_seconds(draft.policy.overdue_seconds), "No limit")
        self.about = about = Form(label_width=110)
        about.add("name", "Name", self.name, "", lambda: self._check(name=self.name.text()))
        about.add(
            "partition", "Partition", self.partition, "", lambda: self._check(partition=self.partition.text())
        )
        about.add(
            "application", "Application", self.application, "Its place in the tree, such as Finance.Close."
        )
        about.add("description", "Description", self.description)
        about.add(
            "restarts",
            "Restart on error",
            self.restarts,
            "Runs it again from the beginning when it fails.",
        )
        about.add("restart_delay_seconds", "Restart delay", self.delay, "", self._delay_seconds)
        about.add(
            "overdue_seconds",
            "Overdue after",
            self.overdue,
            "Alerts when it runs longer, such as 1h 30m.",
            self._overdue_seconds,
        )
        self.defaults = ParameterForm(
            shell, self.scope, inputs_of(draft.kind), draft.defaults, Purpose.TEMPLATE
        )
        dates = label(
            "A required value that is left empty is asked at submission. "
            f"A value may hold dates:\n{'   '.join(EXAMPLES[:4])}",
            "muted",
            wrap=True,
        )
        sides = row(about, column(self.defaults, dates, None), spacing=2 * MARGIN)
        sides.setStretch(0, 2)
        sides.setStretch(1, 3)
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        preview = (
            [button("Preview…", lambda: self.work(self._show_preview()))] if has_preview(draft.kind) else []
        )
        self.arrange(
            self.growing(holder(sides)), left=(*preview,), right=(button("Cancel", self.reject), save)
        )
        self.name.setFocus()
        self.name.selectAll()
        self.scope.start(self._offer_applications())

    def _check(self, **fields: str) -> None:
        structs.replace(Template(kind=self._draft.kind, name="-"), **fields).cleaned(
            self._definition, self._shell.desk.settings.today
        )

    def _delay_seconds(self) -> float:
        return seconds_in(self.delay.text(), "Restart delay")

    def _overdue_seconds(self) -> float:
        return seconds_in(self.overdue.text(), "Overdue limit")

    async def _offer_applications(self) -> None:
        known = sorted({each.application for each in await self._shell.desk.templates.listed()} - {""})
        typed = self.application.currentText()
        self.application.addItems(known)
        self.application.setEditText(typed)

    async def _show_preview(self) -> None:
        draft = structs.replace(self._draft, defaults=self.defaults.values)
        values = draft.values(self._definition, self._shell.desk.settings.today)
        await show_preview(self._shell, self, draft.kind, values)

    async def _save(self) -> None:
        if not self.is_valid():
            return
        draft = structs.replace(
            self._draft,
            name=self.name.text(),
            partition=self.partition.text(),
            application=self.application.currentText(),
            description=self.description.toPlainText(),
            defaults=self.defaults.values,
            policy=Policy(self.restarts.value(), self._delay_seconds(), self._overdue_seconds()),
        )
        self.finish(await self._shell.desk.templates.save(draft))
