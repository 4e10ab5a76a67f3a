import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence

from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import Task
from dsdesk.ui.command_palette.dialog import CommandPalette
from dsdesk.ui.manual import Manual
from dsdesk.ui.menus import MANUAL_PAGES
from tests.desk.warehouse import database, load_values, workflow
from tests.support import chain_job, ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")


async def type_in(operator, text, *keys):
    """Without a pause before the keys, as a quick typist would."""
    actions = operator.window.findChildren(QAction)
    next(each for each in actions if each.shortcut() == QKeySequence("Ctrl+K")).trigger()
    palette = await until(lambda: isinstance(operator.front, CommandPalette) and operator.front)
    operator.qtbot.keyClicks(palette.search, text)
    for key in keys:
        operator.qtbot.keyClick(palette.search, key)
    return palette


async def go(operator, text):
    await type_in(operator, text, Qt.Key.Key_Return)
    await until(lambda: not isinstance(operator.front, CommandPalette))


async def test_a_run_is_found_by_number_log_id_or_name(operator, desk, tenant):
    made = []
    for name in ("TC_Old", "TC_1"):
        tenant.add_chain("S", name, [Task("V")])
        made.append(await ended(desk, await submit(desk, chain_job(name))))
    old, new = made
    for text, run in ((str(old.id), old), (new.log_id, new), ("tc_ol", old), (f"run {new.id}", new)):
        await go(operator, text)
        await until(lambda run=run: operator.runs.list.current == run.id)

    await type_in(operator, "9" * 40, Qt.Key.Key_Return)
    await operator.sees("Nothing matches.")


async def test_the_selected_runs_cancel_still_asks(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V", gate="never")])
    run_id = await submit(desk, chain_job())
    await run_when(desk, run_id, lambda run: run.log_id)
    await operator.sees_status("Running")
    await go(operator, "cancel")
    await operator.click("Go back")
    await operator.back_at_the_window()
    assert (await desk.runs.get(run_id)).status == "running"


async def test_it_reaches_templates_workflows_pages_and_their_commands(operator, desk):
    await database(desk, "DWH")
    await workflow(desk, "Night", "load-sql", load_values())
    await desk.templates.save(Template(kind="task-chain", name="R&D close"))
    await operator.window.shell.load()

    await go(operator, "r&d")
    await operator.sees("Submit R&D close")
    await operator.click("Cancel")
    await operator.back_at_the_window()
    await go(operator, "night")
    await until(lambda: (bench := getattr(operator.window.page, "bench", None)) and bench.isVisible())
    assert operator.window.page.bench.session.stored.name == "Night"
    await go(operator, "dwh connection")
    await operator.sees("SQL database")
    await go(operator, "settings")
    await operator.sees("Keep runs")

    palette = await type_in(operator, "new template")
    await until(lambda: palette.table.keys and palette.table.current.title.startswith("New template"))
    operator.qtbot.keyClick(palette.search, Qt.Key.Key_Down)
    assert palette.table.current.title == "New template: Replication flow…"
    operator.qtbot.keyClick(palette.search, Qt.Key.Key_Return)
    await operator.find("Replication Flow Name")


async def test_every_page_has_a_place_in_the_manual(operator):
    assert MANUAL_PAGES.keys() == operator.window.sidebar.entries.keys()
    pages = Manual().pages
    for place in MANUAL_PAGES.values():
        page, _, anchor = place.partition("#")
        assert anchor in pages[page].html
