"""The dialog that picks the chains and flows to watch."""

import asyncio
import contextlib

from dsdesk.desk.jobs import SPACE, WATCHED_KINDS
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.watch import Watch
from dsdesk.processes.datasphere_job import CONNECTION
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.form import line, tick
from dsdesk.ui.forms.parameters import ParameterForm
from dsdesk.ui.forms.ticks import TickList
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, label

_TYPING_PAUSE_SECONDS = 0.3


class WatchDialog(FormDialog[list[Watch]]):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.window, "Watch jobs", 640)
        self._shell = shell
        self._listed: list[tuple[str, str]] = []
        self._loading: asyncio.Task[object] | None = None
        kind = next(iter(WATCHED_KINDS))
        self.form = ParameterForm(shell, self.scope, [(kind, CONNECTION), (kind, SPACE)], {})
        self.whole = tick("The whole space, with jobs that are added later", False)
        self.search = line("", "Search, or type a name")
        self.search.setAccessibleName("Search the jobs")
        self.jobs: TickList[tuple[str, str]] = TickList("Jobs", ("Name", "Kind"))
        self.form.add("whole", "", self.whole)
        self._about = label(role="muted", wrap=True)
        accept = button("Watch", lambda: self.work(self._watch()), "primary")
        self.arrange(
            label(
                "Their runs appear here whoever starts them. Watching changes nothing in SAP.",
                "muted",
                wrap=True,
            ),
            *(self.form, self.search, self.jobs, self._about),
            right=(button("Cancel", self.reject), accept),
        )
        self.form.edited.connect(self._reload)
        self.search.textChanged.connect(self._show)
        for widget in (self.search, self.jobs):
            self.whole.toggled.connect(widget.setDisabled)
        self.form.focus_first_gap()

    def _reload(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._listed = []
        self.jobs.ticked.clear()
        self._show()
        self._loading = self.scope.start(self._load())

    async def _load(self) -> None:
        self._about.clear()
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        desk, values = self._shell.desk, self.form.values
        try:
            connection, space = (
                await desk.connections.find(values["connection"] or ""),
                SPACE.clean(values["space"]),
            )
            self._about.setText("Loading the lists…")
            for kind, definition in WATCHED_KINDS.items():
                self._listed += [
                    (kind, each.name)
                    for each in await desk.jobs.offered(kind, definition.naming, connection, space)
                ]
            self._about.clear()
        except InvalidInput:
            return
        except DeskError:
            self._about.setText(
                f"SAP gives no list for {values['space']}. Type a name above, and tick its kind."
            )
        self._show()

    def _show(self) -> None:
        typed = self.search.text().strip()
        jobs = [
            job
            for job in dict.fromkeys([*self._listed, *self.jobs.ticked])
            if typed.casefold() in job[1].casefold()
        ]
        if typed and not any(name == typed for _kind, name in self._listed):
            with contextlib.suppress(InvalidInput):
                jobs += [
                    (kind, each.naming.clean(typed))
                    for kind, each in WATCHED_KINDS.items()
                    if not jobs or not self._listed
                ]
        self.jobs.show_rows({job: (job[1], WATCHED_KINDS[job[0]].label) for job in jobs})

    async def _watch(self) -> None:
        if not self.is_valid():
            return
        jobs = [] if self.whole.isChecked() else sorted(self.jobs.ticked)
        if not jobs and not self.whole.isChecked():
            raise InvalidInput("Tick at least one job, or the whole space.")
        desk, values = self._shell.desk, self.form.values
        self.finish(
            await desk.watches.add(await desk.connections.find(values["connection"]), values["space"], jobs)
        )
