import json

from PySide6.QtWidgets import QPushButton

from tests.lookups import configuration, connect, ids_in, numbers, service
from tests.support import until

__all__ = ["service"]


async def test_a_transfer_is_previewed_kept_and_submitted(operator, desk, service):
    await connect(desk, service.url)
    await operator.window.shell.load()
    await operator.click("Runs")
    await operator.click("Submit job…")
    await operator.find("Submit")
    assert not operator.visible(QPushButton, "Preview…")
    await operator.click("Lookup transfer")
    await operator.fill("Select", numbers(12))
    await operator.fill("Fields", "id, Id, @Value +")
    await operator.click("Preview…")
    await operator.sees("The macro of the field id, at position 9")
    await operator.fill("Fields", "id, Id, @Value + 1")
    await operator.click("Preview…")
    assert json.loads((await operator.find("Preview as JSON")).toPlainText())[9:] == [{"Id": 11}]
    await operator.click("Close")
    await operator.fill("Data source", "Vendors")
    await operator.click("Save as template…")
    await operator.find("Application")
    await operator.click("Preview…")
    await operator.sees("The first 10 records. Nothing was sent.")
    await operator.click("Close")
    await operator.click("Cancel")
    await until(lambda: not operator.front.is_working)
    assert service.requests == []
    await operator.click("Submit")
    await operator.sees_status("Completed")
    assert ids_in(service) == [*range(2, 14)]


async def test_an_xsuite_file_is_imported(operator, desk, service, tmp_path):
    await connect(desk, service.url)
    document = configuration(service.url, "")
    for task in document["Schedule"][0]["Task"]:
        task["Database"]["ConnectionString"] = "Provider=SAPWMDQUERY"
    (tmp_path / "xsuite.json").write_text(json.dumps(document))
    await operator.window.shell.load()
    await operator.click("Templates")
    await operator.click("Import…")
    await operator.name_file(tmp_path / "xsuite.json")
    await operator.sees("names SAPWMDQUERY")
    await operator.sees("the paused schedule Master data")
    await operator.choose("Source of Vendors", "ERP")
    await operator.click("Import")
    await until(desk.schedules.listed)
    assert [each.problem for each in (await desk.schedules.prospects()).values()] == [""]
