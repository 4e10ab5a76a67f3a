import pytest
from PySide6.QtWidgets import QFileDialog

from dsdesk.ui.dialogs.bw_destinations import DestinationsDialog
from tests.bw.scenes import KEYS, connected, keys_in, warehouse
from tests.support import until


@pytest.fixture
async def bw(desk, monkeypatch):
    made = warehouse()
    made.destinations["ZOH"].spoke = "ZIS"
    async with connected(desk, made, monkeypatch):
        yield made


async def opened(operator, kind):
    return await until(lambda: isinstance(operator.front, kind) and operator.front)


async def test_destinations_are_browsed_and_their_parameters_set(bw, operator):
    await operator.click("Connections")
    await operator.click("Open Hub…")
    dialog = await opened(operator, DestinationsDialog)
    await operator.sees("/BIC/OHZOH")
    await operator.click("Set parameters…")
    await operator.click("Remove parameter")
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "NEW")
    await operator.fill("Parameter value", "2")
    await operator.click("Set in BW")
    await operator.sees("OLD would stay in BW")
    await operator.click("Delete the parameters that are not listed here")
    await operator.click("Set in BW")
    await operator.sees("This deletes OLD from ZOH")
    assert bw.destinations["ZOH"].parameters == {"OLD": "1"}
    await operator.click("Set them")
    await until(lambda: operator.front is dialog and dialog.tabs.currentWidget().texts(0) == ["NEW", "2"])
    assert bw.destinations["ZOH"].parameters == {"NEW": "2"}

    await operator.choose("What to list", "InfoSpokes")
    await until(lambda: dialog.title.text() == "ZIS")
    assert not dialog.edit.isEnabled()
    bw.is_service_active = False
    await operator.click("Refresh")
    await operator.sees("switched off")
    await operator.click("Close")
    await operator.back_at_the_window()


async def test_an_extraction_is_submitted_from_its_form(bw, operator, desk, tmp_path):
    await operator.click("Runs")
    await operator.click("Submit job…")
    await operator.click("Open Hub extraction")
    await operator.choose("Destination", "ZOH")
    await operator.choose("Process chain", "ZPC")
    form = operator.front
    await operator.click("Browse for File")
    await operator.name_file(tmp_path / "sales.csv")
    await until(lambda: operator.front is form and form.findChildren(QFileDialog) == [])
    await operator.click("Submit")
    await operator.sees_status("Completed")
    assert keys_in(tmp_path / "sales.csv") == KEYS
