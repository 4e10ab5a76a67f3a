"""Pauses a set of flows, and resumes one."""

from collections.abc import Collection, Sequence

from dsdesk.desk.maintenance import outcome_of
from dsdesk.model.errors import Failure
from dsdesk.model.maintenance import Flow, Hold, MaintenanceSet
from dsdesk.model.run import Run
from dsdesk.model.wording import counted, short_time, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.prompts import confirm, note_box, tell
from dsdesk.ui.forms.form import Form, line
from dsdesk.ui.forms.ticks import TickList
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import ROW_HEIGHT
from dsdesk.ui.widgets import button, label, row, search_box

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
        self.flows.setMinimumHeight(min(ROW_HEIGHT * (len(rows) + 1), 360))
        self._rows, self.search = rows, search_box("Search flows")
        self.search.textChanged.connect(self._list)
        self.pause = button("", lambda: self.work(self._pause()), "primary")
        self.flows.itemChanged.connect(self._count)
        self._count()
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
            row(self.search, None, button("Tick all listed", self._tick_listed, "link")),
            *(self.flows, form),
            right=(
                button("Cancel", self.reject),
                self.pause,
            ),
        )

    def _list(self) -> None:
        words = self.search.text().casefold().split()
        self.flows.show_rows(
            {
                flow: texts
                for flow, texts in self._rows.items()
                if all(word in " ".join(texts).casefold() for word in words)
            }
        )

    def _tick_listed(self) -> None:
        self.flows.ticked.update(self.flows.keys)
        self._list()
        self._count()

    def _count(self) -> None:
        self.pause.setText(f"Pause {counted(len(self.flows.ticked), 'flow')}")
        self.pause.setEnabled(bool(self.flows.ticked))

    async def _pause(self) -> None:
        flows = [flow for flow in self._rows if flow in self.flows.ticked]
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
        # A flow that another set still needs paused, or that runs already, is as it should be.
        is_fine = all(member.hold is Hold.LEFT for member in done.members if member.remark)
        await tell(
            shell.window,
            Failure(outcome_of(done), " ".join(remarks), "\n".join(remarks)),
            "Some flows were left as they are" if is_fine else "Not every flow was changed",
            "info" if is_fine else "danger",
        )
