"""Shows which of dsdesk's assumptions hold on a tenant, and saves the shapes of its answers."""

from dsdesk.connectors.datasphere.survey import STEPS, UNCHECKED
from dsdesk.desk.files import write_file
from dsdesk.desk.tenant_check import report_of, survey_of
from dsdesk.model.connection import Connection
from dsdesk.model.errors import Failure
from dsdesk.ui.checks import CheckList
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import file_to_save
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, holder, label


class TenantCheckDialog(FormDialog[None]):
    def __init__(self, shell: Shell, connection: Connection, space: str) -> None:
        survey = survey_of(shell.desk, connection, space)
        super().__init__(shell.window, f"What holds on {connection.label}", 760)
        self._survey = survey
        self.checks = CheckList()
        self.checks.show_steps(STEPS)
        self._save = button("Save the answers' shapes…", lambda: self.work(self._write()))
        self._save.setEnabled(False)
        self.arrange(
            label(f"This only reads. {UNCHECKED}", "muted", wrap=True),
            self.growing(holder(column(self.checks, None))),
            left=(self._save,),
            right=(button("Close", self.reject),),
        )
        self.scope.start(self._check())

    async def _check(self) -> None:
        await self.checks.follow(self._survey.checks())
        self._save.setEnabled(True)
        self.fit(only_grow=True)

    async def _write(self) -> None:
        if path := await file_to_save(self, "Save for a bug report", "dsdesk-check.json", "JSON (*.json)"):
            await write_file(path, report_of(self._survey))
            self.banner.say(Failure(f"Saved {path.name}. It holds no names, addresses or texts."), "info")
