"""What an operator can do to a run. The buttons, the context menu and the Run menu all come from here."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtWidgets import QHBoxLayout, QMenu, QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.runs import INFERRED_WARNING
from dsdesk.desk.timings import is_kept_in_sap
from dsdesk.model.message import DOWNLOAD_LOGS, RETRY, RETRY_AFRESH, STOP_WATCHING, Choice
from dsdesk.model.run import Run, RunStatus
from dsdesk.model.wording import some_of
from dsdesk.ui import saving
from dsdesk.ui.dialogs.prompts import confirm, whereabouts
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, icon
from dsdesk.ui.widgets import button, clear, copy, no_mnemonic

_WITHDRAW = Choice(STOP_WATCHING, "Withdraw", "It has not been started in SAP, and will not be.")
_PAUSE = "pause"
_GLYPHS = {
    RETRY: "mdi6.restart",
    RETRY_AFRESH: "mdi6.restart-alert",
    _PAUSE: "mdi6.pause",
    "resume": "mdi6.play",
    STOP_WATCHING: "mdi6.eye-off-outline",
}


class Action(NamedTuple):
    text: str
    glyph: str
    role: str
    trigger: Callable[[], object]


class ActionRow(QHBoxLayout):
    """Buttons that stay in place, and keep the focus, while what they act on is updated."""

    def __init__(self, following: QWidget) -> None:
        """`following` is what Tab reaches after the buttons."""
        super().__init__()
        self._following = following
        self._actions: dict[str, Action] = {}
        self.setSpacing(GAP)

    def show_actions(self, actions: Sequence[Action]) -> None:
        offered = {action.text: action for action in actions}
        if list(offered) != list(self._actions):
            self._give_up_the_focus()
            clear(self)
            made = [
                button(no_mnemonic(text), partial(self._trigger, text), action.role, action.glyph)
                for text, action in offered.items()
            ]
            for each in made:
                self.addWidget(each)
            for first, second in pairwise([self._following, *made, self._following] if made else []):
                QWidget.setTabOrder(first, second)
        self._actions = offered

    def _give_up_the_focus(self) -> None:
        """To the page's list: a second Enter must not press the button that takes this one's place."""
        widget: QWidget | None = self._following.window().focusWidget()
        if widget and self.indexOf(widget) >= 0:
            while widget and not widget.focusProxy():
                widget = widget.parentWidget()
            (widget or self._following).setFocus()

    def _trigger(self, text: str) -> None:
        self._actions[text].trigger()


def main_actions(shell: Shell, run: Run) -> list[Action]:
    def doing(work: Callable[..., Work], *more: object) -> Callable[[], None]:
        return lambda: shell.do(work(shell, run, *more))

    found = []
    if run.needs_reply:
        found.append(
            Action("Reply…", "mdi6.reply", "primary", partial(shell.message_wanted.emit, run.last_message_id))
        )
    if run.parent:
        found.append(
            Action(
                "Show the workflow", "mdi6.sitemap-outline", "", partial(shell.run_wanted.emit, run.parent)
            )
        )
    if run.restarted_as:
        found.append(
            Action(
                "Show the restart", "mdi6.arrow-right", "", partial(shell.run_wanted.emit, run.restarted_as)
            )
        )
    if run.failure and run.failure.attach_to:
        again = run.failure.attach_to == run.log_id
        found.append(
            Action(
                "Watch again" if again else "Attach to that run",
                "mdi6.link-variant",
                "" if again else "primary",
                doing(_attach),
            )
        )
    offered = [
        each for each in DEFINITIONS[run.kind].actions if each.key in run.offers and each.picks == "none"
    ]
    for choice in [_WITHDRAW] if run.status is RunStatus.QUEUED and is_kept_in_sap(run) else offered:
        # A watch would only take it up again.
        if choice.key != DOWNLOAD_LOGS and not (run.elsewhere and choice.key == STOP_WATCHING):
            role = "danger" if choice.destructive else "primary" if choice.key == RETRY else ""
            found.append(
                Action(f"{choice.label}…", _GLYPHS.get(choice.key, "mdi6.stop"), role, doing(command, choice))
            )
    if run.status.is_final:
        found.append(Action("Run again…", "mdi6.repeat", "", doing(_run_again)))
    return found


def further_actions(shell: Shell, run: Run) -> list[Action]:
    found = [Action("Save as template…", "mdi6.bookmark-outline", "", lambda: shell.do(_keep(shell, run)))]
    if DEFINITIONS[run.kind].made_of == "tasks" and (run.log_id or not is_kept_in_sap(run)):
        name = f"{run.name}-{run.id}"
        found += [
            Action(
                "Export the task summary…",
                "mdi6.table",
                "",
                lambda: shell.do(saving.save_table(shell, "tasks", [run.id], name)),
            ),
            Action(
                "Export the timeline…",
                "mdi6.image-outline",
                "",
                lambda: shell.do(saving.save_timeline(shell, run)),
            ),
        ]
    found.append(
        Action("Support bundle…", "mdi6.lifebuoy", "", lambda: shell.do(saving.save_bundle(shell, [run.id])))
    )
    for name, text in (("log ID", run.log_id), ("Remote ID", run.remote_id)):
        if text:
            found.append(Action(f"Copy the {name}", "mdi6.content-copy", "", partial(copy, text)))
    return found


def fill(menu: QMenu, *groups: Sequence[Action]) -> None:
    menu.clear()
    for group in groups:
        menu.addSeparator()
        for action in group:
            entry = menu.addAction(
                icon(action.glyph, "danger" if action.role == "danger" else "muted"), no_mnemonic(action.text)
            )
            entry.triggered.connect(lambda _checked=False, trigger=action.trigger: trigger())


async def command(shell: Shell, run: Run, choice: Choice, items: Sequence[str] = ()) -> None:
    key, note, verb = choice.key, "", choice.label
    unsure = choice.stops_remote and run.inferred
    if key != DOWNLOAD_LOGS:
        consequence = choice.consequence + (
            f"\n\n{INFERRED_WARNING.format(log_id=run.log_id)}" if unsure else ""
        )
        decision = await confirm(
            shell.window,
            f"{choice.label}: {some_of(items, 3) or run.name}",
            consequence,
            verb,
            destructive=choice.destructive,
            about=[whereabouts(run)] if run.connection or run.production else [],
            with_note=True,
            instead="Pause instead" if choice.destructive and _PAUSE in run.offers else "",
        )
        if decision is None:
            return
        note = decision.note
        if decision.verb != verb:
            key, verb = _PAUSE, "Pause"
    given = await shell.desk.runs.command(run.id, key, items, note=note, confirmed=unsure)
    await shell.waiting(f"{verb}: {run.name}…", shell.desk.runs.outcome(given))
    shell.noticed.emit(f"{run.name}: {verb} was carried out.")


async def _attach(shell: Shell, run: Run) -> None:
    shell.run_wanted.emit((await shell.waiting("Attaching…", shell.desk.jobs.attach_as_offered(run))).id)


async def _run_again(shell: Shell, run: Run) -> None:
    await SubmitDialog(shell, await shell.desk.jobs.same_as(run)).ask()


async def _keep(shell: Shell, run: Run) -> None:
    draft = shell.desk.templates.draft_from(await shell.desk.jobs.same_as(run))
    if saved := await TemplateEditor(shell, draft).ask():
        shell.noticed.emit(f"Saved as the template {saved.label}.")
