import json

import pytest

from dsdesk.model.run import Policy, RunQuery
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import Task
from dsdesk.ui.pages.templates import TemplatesPage
from tests.support import chain_job, ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")


def chain_template(name, application="", **defaults):
    usual = {"connection": "Test", "space": "S", "taskChainTechnicalName": name}
    return Template(kind="task-chain", name=name, application=application, defaults=usual | defaults)


async def open_page(operator, count):
    await operator.click("Templates")
    page = operator.window.findChild(TemplatesPage)
    await until(lambda: len(page.tree._templates) == count)
    return page


def outline(item):
    return {child.text(0): outline(child) for child in map(item.child, range(item.childCount()))}


async def test_a_new_template_previews_its_dates_and_asks_for_what_is_open(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["DAY"])
    today = f"{desk.settings.today:%Y%m%d}"
    await operator.click("Templates")
    await operator.pick("New from template", "Task chain…")
    await operator.fill("Name", "Daily")
    await operator.fill("Application", "Finance.Close")
    await operator.choose("Connection", "Test")
    await operator.fill("Space ID", "S")
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "DAY")
    await operator.fill("Parameter value", "${__import__('os')}")
    await operator.sees("names the unknown date")
    await operator.fill("Parameter value", "${today:YYYYMMDD}")
    await operator.sees(f"→ {today}")
    await operator.fill("Overdue after", "90")
    await operator.sees("Give it with a unit")
    await operator.fill("Overdue after", "1h 30m")
    await operator.click("Save")
    await operator.sees("EXTCONNECTION:GLOBAL.Test")
    assert (await desk.templates.listed())[0].policy == Policy(overdue_seconds=5400)

    await operator.click("Submit…")
    await operator.click("Submit")
    await operator.sees("Task Chain Name is required.")
    await operator.fill("Task Chain Name", "TC")
    await operator.click("Submit")
    assert (await operator.sees_status("Completed")).template == "Daily"
    assert tenant.starts[0].parameters == {"DAY": today}


async def test_a_form_and_a_past_run_can_be_saved_as_templates(operator, desk, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    await ended(desk, await submit(desk, chain_job(downloadLogs="F")))
    await operator.sees_status("Completed")
    await operator.pick("More", "Save as template…")
    await operator.click("Save")
    await operator.sees("Saved as the template TC.")
    await operator.click("Submit job…")
    await operator.fill("Space ID", "SALES")
    await operator.click("Save as template…")
    await operator.fill("Name", "Any sales chain")
    await operator.click("Save")
    await operator.sees("Saved as the template Any sales chain.")
    first, second = await desk.templates.listed()
    assert (first.defaults["space"], "taskChainTechnicalName" in first.defaults) == ("SALES", False)
    assert second.defaults["downloadLogs"] == "F"


async def test_the_tree_has_favourites_search_duplicate_and_delete(operator, desk):
    saved = [
        await desk.templates.save(chain_template(*each)) for each in (("A", "Finance.Close"), ("B", "Sales"))
    ]
    page = await open_page(operator, 2)
    root = page.tree.invisibleRootItem
    assert outline(root()) == {"Finance": {"Close": {"A": {}}}, "Sales": {"B": {}}}
    page.tree.choose(saved[1].id)
    await operator.pick("More", "Add to favourites")
    await until(lambda: outline(root()).get("Favourites") == {"B": {}})
    await operator.pick("More", "Duplicate…")
    await operator.click("Save")
    await operator.sees("B copy")
    await operator.fill("Search the templates", "copy")
    assert outline(root()) == {"Sales": {"B copy": {}}}
    await operator.pick("More", "Delete…")
    await operator.click("Delete")
    await operator.sees("No template matches")
    assert [each.name for each in await desk.templates.listed()] == ["A", "B"]


async def test_several_are_submitted_with_shared_values_and_a_cap(operator, desk, tenant):
    for name in "ABC":
        tenant.add_chain("S", name, [Task("V", gate=name)], parameters=["YEAR"])
        await desk.templates.save(chain_template(name, "Close", inputParameters={"YEAR": ""}))
    page = await open_page(operator, 3)
    page.tree.setCurrentItem(page.tree.topLevelItem(0))
    await operator.click("Submit 3…")
    await operator.click("Submit")
    await operator.sees("The template asks for YEAR.")
    await operator.fill("Parameter value", "2027")
    assert operator.front.jobs.texts(2) == ["C", "Test", "S / C", "YEAR=2027"]
    await operator.fill("Run", "2")
    await operator.click("Submit")
    await until(lambda: len(tenant.starts) == 2)
    last = max(await desk.runs.matching(RunQuery()))
    await until(
        lambda: (
            last in operator.runs.list.keys
            and operator.runs.list.texts(last)[5] == "Waits its turn, 2 at a time"
        )
    )
    tenant.open_gate("A")
    await run_when(desk, last, lambda run: run.log_id)
    assert [start.parameters for start in tenant.starts] == [{"YEAR": "2027"}] * 3


async def test_an_import_asks_about_unknown_connections_and_clashes(operator, desk, tmp_path):
    await desk.templates.save(chain_template("A"))
    await open_page(operator, 1)
    path = tmp_path / "shared.json"
    await operator.click("Export all…")
    await operator.name_file(path)
    await operator.sees("Wrote")
    path.write_text(path.read_text().replace("GLOBAL.Test", "THEIRS.Prod"))
    await operator.click("Import…")
    await operator.name_file(path)
    await operator.choose("THEIRS.Prod", "Test")
    await operator.choose("A", "Keep both")
    await operator.click("Import")
    await operator.sees("1 renamed")
    assert {each.defaults["connection"] for each in await desk.templates.listed()} == {
        "EXTCONNECTION:GLOBAL.Test"
    }

    path.write_text(json.dumps({"format": "something else"}))
    await operator.click("Import…")
    await operator.name_file(path)
    await operator.sees("is not a file of dsdesk templates")
