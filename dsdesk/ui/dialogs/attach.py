"""The form that follows a run which SAP already has."""

from dsdesk.desk.jobs import SPACE, WATCHED_KINDS
from dsdesk.model.definition import Parameter
from dsdesk.model.run import Run
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.parameters import ParameterForm
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, label


class AttachDialog(FormDialog[Run]):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window, "Attach to a run in SAP", 600)
        self._shell = shell
        kind = next(iter(WATCHED_KINDS))
        inputs = {parameter.name: parameter for parameter in WATCHED_KINDS[kind].inputs}
        log_id = Parameter(
            name="logId", label="Log ID", help="As SAP's monitor shows it for a chain's or a flow's run."
        )
        shown = (inputs["connection"], SPACE, log_id, inputs["downloadLogs"])
        self.form = ParameterForm(shell, self.scope, [(kind, parameter) for parameter in shown], {})
        attach = button("Attach", lambda: self.work(self._attach()), "primary")
        attach.setDefault(True)
        self.arrange(
            label("Follow a run that was started elsewhere. Nothing is started.", "muted", wrap=True),
            self.growing(self.form),
            right=(button("Cancel", self.reject), attach),
        )
        self.form.focus_first_gap()

    async def _attach(self) -> None:
        if self.is_valid():
            desk, values = self._shell.desk, self.form.values
            connection = await desk.connections.find(values["connection"])
            run = await desk.jobs.attach(connection, values["space"], values["logId"], values)
            self._shell.run_wanted.emit(run.id)
            self.finish(run)
