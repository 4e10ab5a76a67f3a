import asyncio
import gc
import os
from pathlib import Path

import keyring
import pytest
from hypothesis import HealthCheck, settings

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import CLIENT_SECRET, Simulator, Tenant
from dsdesk.store.profile import Profile
from tests import postgres as postgres_server
from tests.support import SECRET_VARIABLE, ShiftedClock, Terminal, draft_for, skip_unless_ci

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# The tests start the command hundreds of times, and each would compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# No test may reach the keyring, the display or the proxy of whoever runs it.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
# It is chosen at first use, which must not be while a test has named the real one for its commands.
keyring.get_keyring()
for _name in list(os.environ):
    if _name.lower().endswith("_proxy") or _name in (
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "DBUS_SESSION_BUS_ADDRESS",
    ):
        del os.environ[_name]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # Under xdist only the first process gets here without `workerinput`, and its workers inherit the folder.
    if not hasattr(config, "workerinput"):
        config.add_cleanup(postgres_server.reserve())


def pytest_collection_finish():
    # The imported modules live to the end, and every full collection would walk them.
    gc.freeze()


def pytest_asyncio_loop_factories(config, item):
    if "ui" not in item.path.relative_to(Path(__file__).parent).parts:
        return {"asyncio": asyncio.SelectorEventLoop}
    from tests.ui.loop import QtLoop

    return {"qt": QtLoop}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DSDESK_HOME", str(tmp_path / "profile"))
    monkeypatch.setenv(SECRET_VARIABLE, CLIENT_SECRET)
    return tmp_path / "profile"


@pytest.fixture
def samples():
    if not os.environ.get("DSDESK_SAMPLES"):
        skip_unless_ci("DSDESK_SAMPLES does not name the folder of published samples")
    return Path(os.environ["DSDESK_SAMPLES"])


@pytest.fixture
def postgres(monkeypatch):
    """A new database in a real PostgreSQL, which the first test that asks for one starts."""
    monkeypatch.setenv(postgres_server.PASSWORD_VARIABLE, postgres_server.PASSWORD)
    return postgres_server.new_database()


@pytest.fixture
def tenant():
    tenant = Tenant()
    tenant.quirks.rate_limit = None
    return tenant


@pytest.fixture
def sim(tenant):
    with Simulator(tenant) as simulator:
        yield simulator


@pytest.fixture
def clock():
    return ShiftedClock()


@pytest.fixture
async def idle_desk(home, clock):
    """An open profile whose runs nothing drives."""
    async with open_desk(Profile(home), clock=clock) as desk:
        yield desk


@pytest.fixture
async def desk(idle_desk):
    async with idle_desk.driving():
        yield idle_desk


@pytest.fixture
async def connection(idle_desk, sim):
    """The connection `Test`, to the simulator."""
    return await idle_desk.connections.save(draft_for(sim), {})


@pytest.fixture
def terminal():
    with Terminal() as commands:
        yield commands
