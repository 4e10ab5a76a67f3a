import ast
import asyncio
import json
import signal

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLineEdit,
)

from dsdesk.model.run import RunQuery
from dsdesk.simulator.datasphere import FlowObject, Task
from dsdesk.ui import theme
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.tray import Tray
from dsdesk.ui.window import open_window
from tests.support import ROOT, chain_job, ended, flow_job, run_when, submit, until

NESTS_THE_LOOP = {"exec", "exec_", "processEvents", "asyncClose", "setMenu", "showMenu"}
STATIC_DIALOGS = {
    "QMessageBox",
    "QInputDialog",
    "QColorDialog",
    "QFontDialog",
    "QProgressDialog",
    "QEventLoop",
}


def test_nothing_nests_the_event_loop():
    found = []
    for path in (ROOT / "dsdesk" / "ui").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = node.attr if isinstance(node, ast.Attribute) else ""
            static_file_dialog = name.startswith(("getOpenFile", "getSaveFile", "getExistingDirectory"))
            if name in NESTS_THE_LOOP or static_file_dialog or getattr(node, "id", "") in STATIC_DIALOGS:
                found.append(f"{path.name}:{node.lineno}")
    assert found == []


@pytest.fixture
async def live_run(desk, tenant, connection):
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    return await run_when(desk, await submit(desk, chain_job()), lambda run: run.log_id)


@pytest.fixture
def tray_messages(monkeypatch):
    """The offscreen platform has no tray, so Qt's two calls to the desktop are stood in for."""
    shown = []
    monkeypatch.setattr(Tray, "isSystemTrayAvailable", lambda self: True)
    monkeypatch.setattr(Tray, "showMessage", lambda self, title, text, *_: shown.append((title, text)))
    return shown


async def test_without_a_tray_closing_says_what_quitting_means(live_run, operator, tenant):
    operator.window.close()
    await operator.sees("Jobs keep running in SAP")
    await operator.click("Go back")
    await operator.back_at_the_window()
    assert operator.window.isVisible()
    operator.window.close()
    await operator.click("Quit")
    await operator.window.has_quit.wait()
    assert tenant.actions == []


async def test_with_a_tray_closing_keeps_watching_and_notifies(
    tray_messages, live_run, operator, desk, tenant
):
    operator.window.close()
    assert (operator.window.isVisible(), operator.window.has_quit.is_set()) == (False, False)
    assert "keeps watching" in (await until(lambda: tray_messages))[0][0]
    tenant.add_flow("S", "RF", [FlowObject("A", fails_after=0, error="<a href='x'>no</a>")])
    await submit(desk, flow_job())
    await until(lambda: len(tray_messages) == 2)
    assert tray_messages[1][0] == "1 replication failed in RF"
    assert "<" not in tray_messages[1][1]
    await until(lambda: "1 waiting for a reply" in operator.window.tray.toolTip())
    operator.window.tray.messageClicked.emit()
    await operator.message()


async def test_a_second_launch_raises_the_first_window(operator, desk, terminal):
    lock = desk.profile.lock("window")
    with lock:
        operator.window.hide()
        await asyncio.to_thread(terminal)
    await until(operator.window.isVisible)


async def test_the_real_window_drives_runs_and_ends_gently_on_a_signal(
    idle_desk, connection, tenant, terminal
):
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    run_id = await submit(idle_desk, chain_job())
    window = terminal.start()
    await run_when(idle_desk, run_id, lambda run: run.progress.total)
    window.send_signal(signal.SIGTERM)
    _out, err = await asyncio.to_thread(window.communicate, timeout=30)
    assert (window.returncode, "Traceback" in err) == (0, False)
    assert not idle_desk.profile.log.exists()
    assert (await idle_desk.runs.get(run_id)).status == "running"


async def test_a_damaged_profile_is_explained_and_left_alone(home, terminal):
    home.mkdir()
    (home / "dsdesk.sqlite").write_bytes(b"not a database" * 100)
    window = terminal.start()
    said = await asyncio.to_thread(lambda: next(line for line in window.stderr if "profile" in line))
    assert "is damaged. It was left as it is." in said
    assert (home / "dsdesk.sqlite").read_bytes() == b"not a database" * 100


async def test_geometry_and_columns_are_remembered(desk, live_run):
    async with open_window(desk) as window:
        window.resize(1100, 640)
        window.open(RunsPage).list.setColumnWidth(1, 222)
    async with open_window(desk) as window:
        assert (window.height(), window.open(RunsPage).list.columnWidth(1)) == (640, 222)


async def test_every_page_fits_a_small_screen_and_names_its_controls(live_run, operator):
    for title in operator.window.sidebar.entries:
        await operator.click(title)
        await asyncio.sleep(0.1)
        needed = operator.window.minimumSizeHint()
        assert (needed.width() <= 1280, needed.height() <= 720) == (True, True), title
        for kind in (QAbstractButton, QLineEdit, QComboBox, QAbstractSpinBox, QAbstractItemView):
            for control in operator.window.findChildren(kind):
                is_part = isinstance(control, QHeaderView) or isinstance(
                    control.parent(), QComboBox | QAbstractSpinBox | QLineEdit
                )
                if control.isVisible() and not is_part:
                    assert control.accessibleName() or (kind is QAbstractButton and control.text()), (
                        title,
                        control,
                    )


async def test_settings_take_effect_at_once(operator, desk):
    await operator.click("Settings")
    await operator.choose("Theme", "Dark")
    await until(lambda: theme.colours() is theme.DARK)
    await operator.fill("Time zone", "Mars/Olympus")
    operator.qtbot.keyClick(operator.visible(QComboBox, "Time zone"), Qt.Key.Key_Return)
    await operator.sees("There is no time zone")
    await operator.choose("Time zone", "Asia/Tokyo")
    await operator.sees("Asia/Tokyo")
    await operator.click("A run completes")
    await until(lambda: "completed" in desk.settings.current.desktop_alerts)


async def test_retention_says_what_it_would_delete(operator, desk, tenant, connection, clock):
    tenant.add_chain("S", "TC", [Task("V")])
    await ended(desk, await submit(desk, chain_job()))
    clock.jump(days=40)
    await operator.click("Settings")
    await operator.sees("Every time is shown in it")
    await until(
        lambda: (
            operator.visible(QComboBox, "Time zone").count()
            and operator.visible(QAbstractButton, "A run is overdue").isChecked()
        )
    )
    await operator.fill("Keep runs", "30")
    await operator.click("Apply")
    await operator.sees("This deletes 1 run older than 30 days")
    await operator.click("Delete them")
    await operator.click("Runs")
    await operator.sees("No runs yet")
    assert await desk.runs.matching(RunQuery()) == []


async def test_a_channel_is_added_tested_and_deleted(operator, desk, monkeypatch):
    received = []

    async def hook(request):
        received.append(json.loads(await request.read()))
        return web.Response()

    async with RawTestServer(hook) as server:
        monkeypatch.setenv("HOOK", str(server.make_url("/hook")))
        await operator.click("Settings")
        await operator.click("Add channel…")
        await operator.fill("Name", "Night shift")
        await operator.choose("Keep the address in", "An environment")
        await operator.fill("Variable", "HOOK")
        await operator.click("Save")
        await operator.click("Send a test")
        await operator.sees("A test was sent to Night shift.")
    assert received[0]["title"] == "dsdesk: Test notification"
    await operator.click("Delete…")
    await operator.click("Delete")
    await until(
        lambda: operator.front is operator.window and not operator.visible(QAbstractButton, "Send a test")
    )
    assert await desk.channels.listed() == []
