import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPlainTextEdit

from dsdesk import __version__
from dsdesk.model.connection import SecretHome
from tests.support import SECRET_VARIABLE, until


def choose_entry(operator, text):
    (entry,) = [
        each for each in operator.window.findChildren(QAction) if each.text().replace("&", "") == text
    ]
    entry.trigger()


@pytest.mark.parametrize("allowed", [False, True])
async def test_a_set_up_goes_out_and_comes_back_changed(operator, desk, connection, sim, tmp_path, allowed):
    file = tmp_path / "setup.json"
    choose_entry(operator, "Export connections and templates…")
    await operator.name_file(file)
    await until(file.exists)
    file.write_text(file.read_text().replace(sim.url, "https://elsewhere.example"))

    choose_entry(operator, "Import connections and templates…")
    await operator.name_file(file)
    await operator.sees(f"Tenant address: {sim.url} → https://elsewhere.example")
    await operator.choose("Test", "Replace mine, and delete its secret")
    await operator.sees(f"{SECRET_VARIABLE} for https://elsewhere.example")
    if allowed:
        (await operator.find("Take the secret of Test from a variable")).click()
    await operator.click("Import")
    await operator.sees("Connections: 1 replaced.")
    now = await desk.connections.get(connection.id)
    assert now.secret_home is (SecretHome.ENVIRONMENT if allowed else SecretHome.KEYRING)


async def test_the_about_box_names_version_profile_and_licences(operator, desk):
    choose_entry(operator, "About dsdesk")
    await operator.sees(__version__)
    await operator.sees(str(desk.profile.folder))
    licences = await operator.find("Third-party licences", QPlainTextEdit)
    text = await until(licences.toPlainText)
    assert "LGPL" in text
    assert "\nhttpcore " in text
    assert "\npytest " not in text
    await operator.click("Close")
