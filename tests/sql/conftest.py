import pytest

from dsdesk.simulator.files import FileServer
from tests.sql.rig import SqliteFile, Warehouse


@pytest.fixture
async def lite(desk, tmp_path):
    return await Warehouse(desk, SqliteFile(tmp_path / "dwh.db")).connected()


@pytest.fixture
async def server(desk, postgres):
    return await Warehouse(desk, postgres, "PG").connected()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    return (
        SqliteFile(tmp_path / "dwh.db") if request.param == "sqlite" else request.getfixturevalue("postgres")
    )


@pytest.fixture
async def dwh(desk, database):
    return await Warehouse(desk, database).connected()


@pytest.fixture
def web():
    with FileServer({}) as files:
        yield files
