"""Pauses a set of flows, and resumes one."""

from collections.abc import Collection, Sequence

from dsdesk.desk.maintenance import outcome_of
from dsdesk.model.errors import Failure
from dsdesk.model.maintenance import Flow, MaintenanceSet
from dsdesk.model.run import Run
from dsdesk.model.wording import counted, short_time, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import confirm, note_box, tell
from dsdesk.ui.forms.form import Form, line
from dsdesk.ui.forms.ticks import TickList
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, label

_FORGET = "Forget the set"


class PauseDialog(FormDialog[MaintenanceSet]):
    def __init__(self, shell: Shell, live: Sequence[Run], chosen: Collection[Flow]) -> None:
        super().__init__(shell.window, "Pause flows for maintenance", 760)
        self._shell = shell
        self.name, self.note = line(f"Maintenance {short_time(shell.now, shell.zone, shell.now)}"), note_box()
        self.flows: TickList[Flow] = TickList("Running flows", ("Flow", "Connection", "Space", "Now"))
        rows = {
            Flow(run.connection_id, run.space, run.name): (
                run.name,
                run.connection + "  (production)" * run.production,
                run.space,
                run.progress.text,
            )
            for run in live
        }
        self.flows.ticked = rows.keys() & chosen
        self.flows.show_rows(rows)
        form = Form(label_width=60)
        form.add("name", "Name", self.name)
        form.add("note", "Note", self.note)
        about = (
            "Pausing keeps the delta position. Resuming the set later leaves alone whatever is paused "
            "already."
        )
        self.arrange(
            label(
                about if rows else "No flow is running here. Watch or submit one first.", "muted", wrap=True
            ),
            *(self.flows, form),
            right=(
                button("Cancel", self.reject),
                button("Pause the ticked flows", lambda: self.work(self._pause()), "primary"),
            ),
        )

    async def _pause(self) -> None:
        flows = [flow for flow in self.flows.keys if flow in self.flows.ticked]
        done = await self._shell.desk.maintenance.pause(self.name.text(), flows, self.note.text())
        await _report(self._shell, done)
        self.finish(done)


async def resume(shell: Shell, chosen: MaintenanceSet) -> None:
    names = some_of([member.flow.name for member in chosen.held], 15)
    consequence = (
        f"This resumes {counted(len(chosen.held), 'flow')}: {names or 'none'}. "
        "Forgetting the set leaves them paused."
    )
    decision = await confirm(
        shell.window,
        f"End {chosen.name}?",
        consequence,
        "Resume them",
        destructive=False,
        with_note=True,
        instead=_FORGET,
    )
    if decision and decision.verb == _FORGET:
        await shell.desk.maintenance.forget(chosen.name)
    elif decision:
        await _report(
            shell, await shell.waiting("Resuming…", shell.desk.maintenance.resume(chosen.name, decision.note))
        )


async def _report(shell: Shell, done: MaintenanceSet) -> None:
    shell.noticed.emit(outcome_of(done))
    if remarks := [f"{member.flow.name}: {member.remark}" for member in done.members if member.remark]:
        await tell(
            shell.window,
            Failure(outcome_of(done), " ".join(remarks), "\n".join(remarks)),
            "Not every flow was changed",
        )
