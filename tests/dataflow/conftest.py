import pytest

from dsdesk.dataflow import attempt, restarts
from tests.dataflow.graphs import Graphs
from tests.sql.rig import SqliteFile, Warehouse


@pytest.fixture
def graphs(desk, monkeypatch):
    monkeypatch.setattr(restarts, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(attempt, "GRACE_SECONDS", 0.3)
    return Graphs(desk)


@pytest.fixture
async def dwh(desk, tmp_path):
    warehouse = await Warehouse(desk, SqliteFile(tmp_path / "dwh.db")).connected()
    warehouse.run("CREATE TABLE orders (id INTEGER, name TEXT, amount DECIMAL(9,2), day DATE)")
    return warehouse
