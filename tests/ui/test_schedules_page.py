import pytest
from msgspec import structs

from dsdesk.model.timetable import Unit
from dsdesk.simulator.datasphere import Task
from dsdesk.ui.dialogs.schedule_editor import schedule_new
from dsdesk.ui.pages.schedules.page import SchedulesPage
from tests.desk.timed import chain_template, scheduled, set_clock
from tests.support import until

pytestmark = pytest.mark.usefixtures("connection")


async def open_page(operator):
    await operator.click("Schedules")
    return operator.window.findChild(SchedulesPage)


async def test_a_new_schedule_is_previewed_fires_and_shows_what_it_missed(operator, desk, tenant):
    set_clock(desk, "2027-01-05T12:00:00Z")
    tenant.add_chain("S", "TC", [Task("V")], parameters=["DAY"])
    await chain_template(desk, inputParameters={"DAY": ""})
    page = await open_page(operator)
    await operator.sees("fire only while the dsdesk window")
    assert not operator.window.shell.is_watching
    await operator.click("New schedule…")
    await operator.choose("Template or workflow", "TC")
    await operator.fill("Time zone", "Europe/Berlin")
    await operator.fill("Expression", "* * * mon:fri 25 30 0")
    await operator.sees("The hour field cannot be '25'")
    await operator.fill("Expression", "* * * mon:fri 6 30 0")
    for text in ("At 06:30, on Monday to Friday", "hour=6 · minute=30", "Mon 2027-01-11 06:30:00 CET"):
        await operator.sees(text)
    await operator.find("DAY")
    await operator.click("Save")
    await operator.sees("DAY is required")
    await operator.fill("DAY", "${yesterday}")
    await operator.click("Save")
    await operator.back_at_the_window()
    await until(lambda: operator.window.shell.is_watching)
    set_clock(desk, "2027-01-08T05:30:00Z")
    history = page.pane.history
    await until(lambda: [history.texts(key)[0] for key in history.keys] == ["Completed", "Missed"])
    assert history.texts(history.keys[1])[3].startswith("2 times, up to 2027-01-07 06:30")
    await operator.click("Show the run")
    assert (await operator.sees_status("Completed")).params["inputParameters"] == {"DAY": "2027-01-07"}


async def test_production_is_confirmed_before_anything_is_saved_or_run(operator, desk, connection, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    await desk.connections.save(structs.replace(connection, production=True), {})
    operator.window.shell.do(schedule_new(operator.window.shell, await chain_template(desk)))
    await operator.click("Immediate")
    await until(lambda: operator.front._values)
    await operator.click("Save")
    await operator.sees("It starts at once")
    await operator.click("Go back")
    assert await desk.schedules.listed() == []
    await until(lambda: not operator.front.is_working)
    await operator.click("Save")
    await operator.click("Schedule on production")
    await operator.sees_status("Completed")
    await open_page(operator)
    await operator.click("Run now")
    await operator.click("Run on production")
    await until(lambda: len(tenant.starts) == 2)


async def test_editing_keeps_overrides_and_a_schedule_is_paused_and_deleted(operator, desk):
    values = {"space": "OTHER", "inputParameters": {"DAY": "${today}"}}
    await scheduled(desk, values=values)
    page = await open_page(operator)
    await until(lambda: page.table.current)
    await operator.click("Edit…")
    await operator.find("DAY")
    await operator.click("Interval")
    await operator.choose("Unit", "months")
    await operator.fill("Start", "31.1.2090 6:00")
    await operator.sees("2090-02-28 06:00")
    await operator.fill("End", "2089-01-01")
    await operator.sees("The end is before the start")
    await operator.fill("End", "")
    await operator.click("Save")
    await operator.back_at_the_window()
    saved = (await desk.schedules.find("Nightly")).schedule
    assert (saved.values, saved.timetable.rule.unit) == (values, Unit.MONTHS)
    await operator.click("Pause")
    await until(lambda: page.table.texts(saved.id)[3] == "Paused" and not operator.window.shell.is_watching)
    await operator.click("Delete…")
    await operator.click("Delete")
    await operator.sees("No schedules yet")
