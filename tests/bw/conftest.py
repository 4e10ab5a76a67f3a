import pytest

from tests.bw import scenes


@pytest.fixture
def bw():
    return scenes.warehouse()


@pytest.fixture
async def server(idle_desk, bw, monkeypatch):
    """With the connection `BW` to it."""
    async with scenes.connected(idle_desk, bw, monkeypatch) as simulator:
        yield simulator


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "sales.csv"
