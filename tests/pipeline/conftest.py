import pytest

from dsdesk.simulator.pipeline import PASSWORD, Cluster, Simulator
from tests.pipeline.rig import PASSWORD_VARIABLE, draft_of


@pytest.fixture
def cluster():
    return Cluster()


@pytest.fixture
def server(cluster, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    with Simulator(cluster) as simulator:
        yield simulator


@pytest.fixture
async def connection(idle_desk, server):
    return await idle_desk.connections.save(draft_of(server), {})
