"""Shows what would keep the jobs of a workflow or a batch from starting, before any of them does."""

import asyncio
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from dsdesk.desk.precheck import Finding, Precheck, attaching, precheck
from dsdesk.model.submission import Submission
from dsdesk.model.wording import counted
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.forms.form import tick
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import ROW_HEIGHT
from dsdesk.ui.widgets import button, label

_COLUMNS = (Column("Job", 200), Column("Connection", 150), Column("Space", 130), Column("Finding"))
_NOTICEABLE_SECONDS = 1


async def checked(
    shell: Shell, parent: QWidget, submissions: Sequence[Submission]
) -> Sequence[Submission] | None:
    """What to submit, or None if the operator goes back."""
    asking = asyncio.create_task(precheck(shell.desk.parts, shell.desk.jobs, submissions))
    try:
        await asyncio.wait([asking], timeout=_NOTICEABLE_SECONDS)
        if not asking.done() and not await _wait_for(parent, asking):
            return None
        if not asking.done() or not (findings := asking.result().findings):
            return submissions
    finally:
        asking.cancel()
    return await _decide(parent, submissions, findings)


async def _wait_for(parent: QWidget, asking: asyncio.Task[Precheck]) -> bool | None:
    dialog: Dialog[bool] = Dialog(parent, "Checking the jobs in SAP…")

    async def end_with_it() -> None:
        await asyncio.wait([asking])
        dialog.finish(True)

    dialog.arrange(
        label(
            "Nothing has been started. The check finds what is running already or is not deployed.", wrap=True
        ),
        right=(button("Go back", dialog.reject), button("Skip the check", lambda: dialog.finish(True))),
    )
    dialog.scope.start(end_with_it())
    return await dialog.ask()


async def _decide(
    parent: QWidget, submissions: Sequence[Submission], findings: list[Finding]
) -> Sequence[Submission] | None:
    dialog: Dialog[bool] = Dialog(parent, f"{counted(len(findings), 'job')} could not start now", 820)

    def cells(place: int) -> list[Cell]:
        one = findings[place]
        connection = Cell(one.connection.label, production=one.connection.production)
        return [Cell(one.job.name), connection, Cell(one.job.space), Cell(one.text)]

    table: Table[int] = Table("Findings", _COLUMNS, cells)
    table.setFixedHeight(ROW_HEIGHT * (min(len(findings), 8) + 1))
    table.show_rows(range(len(findings)))
    running = [each for each in findings if each.log_id]
    # Unticked, since that run was started with someone else's parameters.
    follow = tick(f"Follow the {counted(len(running), 'run')} that SAP has, instead of starting anew", False)
    back = button("Go back", dialog.reject)
    dialog.arrange(
        label("Each will fail if this still holds when its turn comes.", "muted", wrap=True),
        table,
        *([follow] if running else []),
        right=(back, button("Submit anyway", lambda: dialog.finish(follow.isChecked()), "primary")),
    )
    back.setDefault(True)
    back.setFocus()
    if (follows := await dialog.ask()) is None:
        return None
    return attaching(submissions, running) if follows else submissions
