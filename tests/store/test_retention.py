import pytest

from dsdesk.model.run import RunQuery
from dsdesk.simulator.datasphere import Task
from tests.engine.scenes import failing_flow
from tests.support import chain_job, ended, submit, until


@pytest.fixture
async def old_runs(idle_desk, connection, tenant):
    """Ten years ago: 1 failed, 2 still has a message, 3 failed and has a retry due, 4 never started."""
    desk = idle_desk
    tenant.add_chain("S", "TC", [Task("V", fails="no memory")])
    async with desk.driving():
        await ended(desk, await submit(desk, chain_job(downloadLogs="A")))
        await failing_flow(desk, tenant)
        await ended(desk, await submit(desk, chain_job()))
    await desk.runs.command(3, "retry")
    await submit(desk, chain_job())
    desk.clock.jump(days=3650)
    return desk


async def kept(desk):
    return sorted(await desk.runs.matching(RunQuery()))


async def test_by_default_nothing_is_deleted(old_runs):
    await old_runs.settings.delete_expired()
    assert await kept(old_runs) == [1, 2, 3, 4]


async def test_only_runs_that_are_over_are_deleted_and_with_all_their_parts(old_runs):
    desk = old_runs
    assert await desk.settings.count_expired(30) == 1
    await desk.settings.change(retention_days=30)
    await desk.settings.delete_expired()
    assert await kept(desk) == [2, 3, 4]
    assert (await desk.runs.activity(1), (await desk.runs.detail(1)).tasks) == ([], ())
    assert len(await desk.messages.listed()) == 1


async def test_the_driver_deletes_a_run_when_it_gets_old_and_its_id_is_not_used_again(
    desk, connection, tenant
):
    tenant.add_chain("S", "TC", [Task("V")])
    await desk.settings.change(retention_days=30)
    await ended(desk, await submit(desk, chain_job()))
    desk.clock.jump(days=29)
    assert await desk.settings.count_expired(30) == 0
    desk.clock.jump(days=2)

    async def is_gone():
        return not await kept(desk)

    await until(is_gone)
    assert await submit(desk, chain_job()) == 2
