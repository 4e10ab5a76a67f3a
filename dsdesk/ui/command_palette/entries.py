"""What the command palette offers. Each entry does what its button or menu item does, and asks the same."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.diagram.document import Drawing
from dsdesk.model.run import Run, RunQuery
from dsdesk.model.template import Template
from dsdesk.model.wording import short_time
from dsdesk.ui.dialogs.submit import SubmitDialog, submit_template
from dsdesk.ui.forms.pickers import connections_cell
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import Look, look_of_run

if TYPE_CHECKING:
    from dsdesk.ui.pages.drawings.page import DrawingsPage
    from dsdesk.ui.pages.overview import OverviewPage
    from dsdesk.ui.pages.schedules.page import SchedulesPage
    from dsdesk.ui.pages.templates import TemplatesPage
    from dsdesk.ui.window import MainWindow

_MOST_RUNS = 30


class Entry(NamedTuple):
    title: str
    about: str
    # What choosing it does, or the keys that do the same.
    hint: str
    trigger: Callable[[], object]
    production: bool = False
    look: Look | None = None
    # A run whose number or log ID was typed.
    is_exact: bool = False


def ranked(entries: Iterable[Entry], typed: str) -> list[Entry]:
    """Those that hold every word, with the closest titles first and otherwise in the given order."""
    words = typed.casefold().split()
    phrase = " ".join(words)

    def distance(entry: Entry) -> tuple[bool, ...]:
        title = entry.title.casefold().removesuffix("…")
        return title != phrase, not title.startswith(phrase), not all(word in title for word in words)

    def holds_all(entry: Entry) -> bool:
        text = f"{entry.title} {entry.about} {entry.hint}".casefold()
        return all(word in text for word in words)

    return sorted(filter(holds_all, entries), key=distance)


def of_menu(menu: QMenu, about: str) -> Iterator[Entry]:
    for action in menu.actions():
        if action.text() and action.isEnabled() and action.isVisible():
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            yield Entry(re.sub("&(.)", r"\1", action.text()), about, keys, action.trigger)


def of_the_pages(window: "MainWindow") -> Iterator[Entry]:
    """Each page's own commands. A page is imported only once one of them is chosen."""

    def overview() -> "OverviewPage":
        return cast("OverviewPage", window.go_to("Overview"))

    def templates() -> "TemplatesPage":
        return cast("TemplatesPage", window.go_to("Templates"))

    def drawings(page: str) -> "DrawingsPage":
        return cast("DrawingsPage", window.go_to(page))

    def submit(kind: str) -> None:
        window.shell.do(SubmitDialog(window.shell, kind=kind).ask())

    commands: dict[str, dict[str, Callable[[], object]]] = {
        "Overview": {
            "Pause flows…": lambda: overview().pause(),
            "Refresh the watched jobs": lambda: overview().read_now(),
        },
        "Templates": {
            "Import templates…": lambda: templates().import_file(),
        },
        "Workflows": {
            "New workflow": lambda: drawings("Workflows").new(),
            "Import a workflow…": lambda: drawings("Workflows").import_file(),
        },
        "Graphs": {
            "New graph": lambda: drawings("Graphs").new(),
            "Import a graph…": lambda: drawings("Graphs").import_file(),
        },
        "Schedules": {"New schedule…": lambda: cast("SchedulesPage", window.go_to("Schedules")).new()},
    }
    for page, offered in commands.items():
        yield from (Entry(title, page, "", trigger) for title, trigger in offered.items())
    for key, each in DEFINITIONS.items():
        yield Entry(f"Submit job: {each.label}…", each.category, "", partial(submit, key))
    for key, each in DEFINITIONS.items():
        new = partial(lambda kind: templates().new(kind), key)
        yield Entry(f"New template: {each.label}…", each.category, "", new)


async def stored(window: "MainWindow") -> list[Entry]:
    shell, desk = window.shell, window.shell.desk

    def of_template(template: Template) -> Entry:
        definition = DEFINITIONS[template.kind]
        used, production = connections_cell(definition, template.defaults, shell.connections, "")
        about = _joined(definition.label, used)
        return Entry(
            template.label,
            about,
            "Submit template",
            lambda: shell.do(submit_template(shell, template)),
            production,
        )

    def edit(page: str, drawing: Drawing) -> None:
        shell.do(cast("DrawingsPage", window.go_to(page)).edit(drawing))

    def show(page: str, key: int | str) -> None:
        shell.do(window.go_to(page).reveal(key))

    templates = sorted(await desk.templates.listed(), key=lambda each: not each.favourite)
    found = [of_template(each) for each in templates]
    for page, keeper in (("Workflows", desk.workflows), ("Graphs", desk.graphs)):
        found += [
            Entry(each.name, each.description, f"Open {keeper.key}", partial(edit, page, each))
            for each in await keeper.listed()
        ]
    found += [
        Entry(schedule.name, target, "Show schedule", partial(show, "Schedules", schedule.id))
        for schedule, target, _last in await desk.schedules.listed()
    ]
    return found + [
        Entry(each.label, each.url, "Show connection", partial(show, "Connections", each.id), each.production)
        for each in shell.connections
    ]


async def runs(shell: Shell, typed: str) -> list[Entry]:
    """The newest that match. The one with that number is among them however old it is."""
    wanted = re.sub(r"(?i)^(#|(run|log id|log) +(?=\d))", "", typed.strip())
    if not wanted:
        return []
    numbered = [int(wanted)] if re.fullmatch("[0-9]{1,18}", wanted) else []
    newest = await shell.desk.runs.matching(RunQuery(search=wanted), _MOST_RUNS)

    def of_run(run: Run) -> Entry:
        started = short_time(run.started_at or run.submitted_at, shell.zone, shell.now)
        about = _joined(
            f"Run {run.id}", started, f"Log ID {run.log_id}" if run.log_id else "", run.connection
        )
        show = partial(shell.run_wanted.emit, run.id)
        is_exact = wanted in (str(run.id), run.log_id)
        return Entry(run.name, about, "Show run", show, run.production, look_of_run(run), is_exact)

    return [of_run(run) for run in await shell.desk.runs.get_many(dict.fromkeys(numbered + newest))]


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
