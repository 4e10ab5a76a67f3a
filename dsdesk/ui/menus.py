"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from dsdesk.ui import saving, setup_menu
from dsdesk.ui.dialogs.handover import HandoverDialog
from dsdesk.ui.pages.overview import OverviewPage
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.widgets import button

if TYPE_CHECKING:
    from dsdesk.ui.window import MainWindow

MANUAL_PAGES = {
    "Overview": "overview",
    "Runs": "jobs",
    "Messages": "messages",
    "Templates": "templates",
    "Workflows": "workflows",
    "Graphs": "graphs",
    "Schedules": "schedules",
    "Connections": "connections",
    "Settings": "history#settings",
}
# Where the first letter is taken by another page.
_WITH_MNEMONICS = {"Settings": "S&ettings"}


def add_menus(window: "MainWindow") -> None:
    def add(menu: QMenu, text: str, keys: str, action: Callable[[], object]) -> None:
        menu.addAction(text, QKeySequence(keys), lambda: action())

    file, view, run = (window.menuBar().addMenu(title) for title in ("&File", "&View", "&Run"))
    add(file, "&Submit job…", "Ctrl+N", lambda: window.open(RunsPage).submit())
    add(file, "&Attach to a run in SAP…", "", lambda: window.open(RunsPage).attach())
    add(file, "&Watch jobs…", "", lambda: window.open(OverviewPage).watch())
    add(file, "Add &connection…", "", window.shell.connection_wanted.emit)
    setup_menu.add_setup_entries(file, window.shell)
    file.addSeparator()
    add(file, "&Export the listed runs…", "", lambda: window.open(RunsPage).export("runs"))
    add(file, "&Handover…", "Ctrl+Shift+H", lambda: window.shell.do(HandoverDialog(window.shell).ask()))
    add(file, "Support &bundle…", "", lambda: window.shell.do(saving.save_bundle(window.shell)))
    if not window.is_throwaway:
        add(file, "Try the &demo", "", window.shell.demo_wanted.emit)
    file.addSeparator()
    add(file, "&Quit", "Ctrl+Q", window.quit)
    for number, title in enumerate(window.sidebar.entries, 1):
        add(view, _WITH_MNEMONICS.get(title, f"&{title}"), f"Ctrl+{number}", partial(window.go_to, title))
    view.addSeparator()
    add(view, "&Find", "Ctrl+F", lambda: window.page.focus_search())
    run.aboutToShow.connect(partial(_fill_run_menu, window, run))
    _fill_run_menu(window, run)
    helping = window.menuBar().addMenu("&Help")
    add(helping, "&Manual", "F1", partial(_show_manual, window))
    setup_menu.add_about_entry(helping, window.shell)
    menus = {"View": view, "File": file, "Help": helping}
    keys = QKeySequence("Ctrl+K")
    palette = view.addAction("Comman&d palette…", keys, lambda: window.shell.do(_show_palette(window, menus)))
    opener = button(
        f" Go to…  {keys.toString(keys.SequenceFormat.NativeText)}", palette.trigger, "nav", "mdi6.magnify"
    )
    opener.setAccessibleName("Command palette")
    window.sidebar.foot.addWidget(opener)


async def _show_palette(window: "MainWindow", menus: dict[str, QMenu]) -> None:
    from dsdesk.ui.command_palette.dialog import show_palette

    await show_palette(window, menus)


def _show_manual(window: "MainWindow") -> None:
    from dsdesk.ui.help import show_help

    title = next(title for title, entry in window.sidebar.entries.items() if entry.isChecked())
    is_new = title == "Runs" and not window.shell.connections
    show_help(window.shell, "" if is_new else MANUAL_PAGES[title])


def _fill_run_menu(window: "MainWindow", menu: QMenu) -> None:
    menu.clear()
    if isinstance(page := window.page, RunsPage):
        page.pane.fill_menu(menu)
    if menu.isEmpty():
        menu.addAction("Select a run on the Runs page").setEnabled(False)
