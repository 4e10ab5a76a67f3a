import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from dsdesk.connectors import desktop
from tests.support import PATIENCE, skip_unless_ci


@pytest.fixture
def bus(monkeypatch, tmp_path):
    if not shutil.which("dbus-daemon"):
        skip_unless_ci("dbus-daemon is not installed")
    # Without service folders, so that no real notification program is started.
    policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>'
    config = tmp_path / "bus.conf"
    config.write_text(
        f'<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">{policy}</policy></busconfig>'
    )
    command = ["dbus-daemon", f"--config-file={config}", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().strip())
        yield
        daemon.kill()


def test_the_desktops_service_gets_the_notification_and_its_absence_is_told(bus):
    from jeepney import MessageType, message_bus, new_method_return
    from jeepney.io.blocking import open_dbus_connection

    assert desktop.notify("Nobody", "listens") is False
    with open_dbus_connection() as service, ThreadPoolExecutor() as pool:
        service.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        sent = pool.submit(desktop.notify, "TC ended in error", "Out of memory")
        while (call := service.receive(timeout=PATIENCE)).header.message_type is not MessageType.method_call:
            pass
        service.send(new_method_return(call, "u", (1,)))
        assert (sent.result(), call.body[3:5]) == (True, ("TC ended in error", "Out of memory"))
