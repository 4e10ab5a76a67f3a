import pytest
from PySide6.QtCore import QEvent

from dsdesk.ui.collector import collecting_on_this_thread
from dsdesk.ui.window import open_window
from tests.ui.operator import Operator


@pytest.fixture(scope="session", autouse=True)
def application(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    return qapp


@pytest.fixture(autouse=True)
def collector(application):
    with collecting_on_this_thread():
        yield
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
async def operator(desk, qtbot, caplog):
    """Someone at the open window. An error that the window only logged fails the test."""
    async with open_window(desk) as window:
        window.resize(1280, 720)
        yield Operator(window, qtbot)
    logged = caplog.get_records("call")
    assert [
        each for each in logged if each.levelname == "ERROR" and not each.name.startswith("apprise")
    ] == []
