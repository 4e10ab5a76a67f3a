import pytest

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import Listed
from dsdesk.model.errors import Refused


@pytest.fixture
def offered(idle_desk, connection):
    def listing(kind, listed_in):
        parameter = next(each for each in DEFINITIONS[kind].inputs if each.listed_in == listed_in)
        return idle_desk.jobs.offered(kind, parameter, connection, "S")

    return listing


@pytest.mark.parametrize(("count", "page_size"), [(0, 500), (500, 500), (620, 500), (620, 100), (620, 70)])
async def test_every_page_of_spaces_is_offered(offered, tenant, count, page_size):
    tenant.quirks.catalog_page_size = page_size
    names = [f"S{n:03}" for n in range(count)]
    for name in names:
        tenant.add_space(name)
    assert [each.name for each in await offered("task-chain", "spaces")] == names


async def test_every_page_of_chains_is_offered_despite_a_429(offered, sim, tenant):
    for n in range(401):
        tenant.add_chain("S", f"TC{n:03}", [], deployed=n < 400)
    sim.inject("status", path="/taskchains", status=429, seconds=0)
    chains = await offered("task-chain", "taskchains")
    assert (len(chains), chains[0], chains[-1]) == (401, Listed("TC000"), Listed("TC400", "not deployed"))


async def test_a_server_that_ignores_paging_is_not_asked_for_ever(offered, sim):
    page = [{"technicalName": f"TC{n}"} for n in range(200)]
    sim.inject("status", path="/taskchains", status=200, body=page, times=None)
    assert len(await offered("task-chain", "taskchains")) == 200


async def test_a_closed_list_falls_back_to_the_other_route(offered, sim, tenant):
    tenant.add_flow("S", "RF", [])
    tenant.quirks.catalog_forbidden = True
    with pytest.raises(Refused, match="closed to technical users"):
        await offered("task-chain", "spaces")
    tenant.quirks.cli_spaces_closed_to_technical_users = False
    assert await offered("task-chain", "spaces") == [Listed("S")]
    sim.inject("status", path="^/dwaas-core/.*/replicationflows", status=403)
    assert await offered("replication-flow", "replicationflows") == [Listed("RF")]
    tenant.quirks.object_lists_forbidden = True
    with pytest.raises(Refused, match="list the objects of S"):
        await offered("task-chain", "taskchains")
