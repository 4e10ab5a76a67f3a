"""What stands below the Overview: the selected job's reason, and what can be done about it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from dsdesk.desk.overview import Row
from dsdesk.model.verdict import Verdict
from dsdesk.model.watch import Watch
from dsdesk.model.wording import counted, one_line, short_time, some_of
from dsdesk.ui.dialogs.limits import LimitsDialog
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.pages.runs.actions import Action, ActionRow, fill, main_actions
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import Elided, ProductionMark, column, copy, label, menu_button, row


class OverviewPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._rows: Sequence[Row] = ()
        self._name, self._mark = Elided(role="heading"), ProductionMark()
        self._reason, self._more = label(wrap=True), label(role="muted", wrap=True)
        menu = QMenu(self)
        more = menu_button("More", menu)
        self._buttons = ActionRow(more)
        menu.aboutToShow.connect(lambda: fill(menu, self._further()))
        top = row(self._name, self._mark, None, self._buttons, more)
        self.setLayout(
            column(top, self._reason, self._more, None, margins=(MARGIN, 10, MARGIN, 10), spacing=4)
        )
        self.setMinimumHeight(112)

    def show_rows(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self.setVisible(bool(rows))
        self._mark.setVisible(any(each.connection.production for each in rows))
        self._buttons.show_actions(self._main())
        if len(rows) == 1:
            (one,) = rows
            more = [
                one.finding.remedy,
                f"Space {one.watch.space}.",
                f"Log ID {one.run.log_id}." if one.run and one.finding.verdict is not Verdict.MISSED else "",
            ]
            if given := one.acknowledgement:
                more.append(
                    f"Acknowledged {short_time(given.at, self._shell.zone, self._shell.now)} by "
                    f"{given.by}. {given.note}"
                )
            texts = one.watch.label, one.finding.reason, " ".join(filter(None, more))
        else:
            texts = counted(len(rows), "job"), some_of([each.watch.label for each in rows], 12), ""
        for widget, text in zip((self._name, self._reason, self._more), texts, strict=True):
            widget.setText(one_line(text, 700))

    def fill_menu(self, menu: QMenu) -> None:
        fill(menu, self._main(), self._further())

    def _main(self) -> list[Action]:
        found, shell = [], self._shell
        run = self._rows[0].run if len(self._rows) == 1 else None
        if run and self._rows[0].finding.verdict is not Verdict.MISSED:
            found += [action for action in main_actions(shell, run) if action.role == "primary"]
        if any(each.needs_attention for each in self._rows):
            found.append(
                Action("Acknowledge…", "mdi6.check", "", lambda: shell.do(self._acknowledge(self._rows)))
            )
        if run:
            found.append(
                Action("Show the run", "mdi6.arrow-right", "", partial(shell.run_wanted.emit, run.id))
            )
        return found

    def _further(self) -> list[Action]:
        rows, shell, found = self._rows, self._shell, []
        if len(rows) == 1 and not rows[0].watch.is_space:
            found.append(
                Action(
                    "Deadline and limits…",
                    "mdi6.timer-outline",
                    "",
                    lambda: shell.do(LimitsDialog(shell, rows[0].watch).ask()),
                )
            )
        if len(rows) > 1:
            found.append(
                Action(
                    "Use suggested deadlines",
                    "mdi6.timer-outline",
                    "",
                    lambda: shell.do(self._use_suggestions(rows)),
                )
            )
        reasons = "\n".join(f"{each.watch.label}: {each.finding.reason}" for each in rows)
        found.append(Action("Copy the reason", "mdi6.content-copy", "", partial(copy, reasons)))
        found.append(Action("Unwatch…", "mdi6.eye-off-outline", "", lambda: shell.do(self._unwatch(rows))))
        if len(rows) == 1 and rows[0].watch.by_space:
            found.append(
                Action(
                    f"Unwatch all of {rows[0].watch.space}…",
                    "mdi6.eye-off-outline",
                    "",
                    lambda: shell.do(self._unwatch_space(rows[0])),
                )
            )
        return found

    async def _acknowledge(self, rows: Sequence[Row]) -> None:
        rows = [each for each in rows if each.needs_attention]
        title = f"Acknowledge {some_of([each.watch.label for each in rows], 2)}"
        about = "It stays on the Overview, below what nobody has looked at, until it clears or changes."
        if decision := await confirm(self, title, about, "Acknowledge", destructive=False, with_note=True):
            for each in rows:
                await self._shell.desk.overview.acknowledge(each, decision.note)

    async def _use_suggestions(self, rows: Sequence[Row]) -> None:
        changed = await self._shell.desk.watches.use_suggestions(
            [each.watch for each in rows], self._shell.zone
        )
        self._shell.noticed.emit(
            f"{counted(len(changed), 'job')} got a deadline. The others have one, or no regular start."
        )

    async def _unwatch(self, rows: Sequence[Row]) -> None:
        await self._remove([each.watch for each in rows])

    async def _unwatch_space(self, one: Row) -> None:
        await self._remove([await self._shell.desk.watches.find(f"{one.watch.space}/", one.connection)])

    async def _remove(self, doomed: Sequence[Watch]) -> None:
        about = "Nothing changes in SAP, and past runs stay here. Deadlines and limits are forgotten."
        if await confirm(self, f"Unwatch {some_of([each.label for each in doomed], 2)}?", about, "Unwatch"):
            await self._shell.desk.watches.remove(doomed)
