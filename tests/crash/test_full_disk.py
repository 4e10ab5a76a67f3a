"""A limit on the size of files makes a real process's writes fail, as a full disk does."""

import resource

import pytest

from dsdesk.model.run import RunQuery, RunStatus
from tests.crash.listening import finished, hear
from tests.engine.scenes import RUN_CHAIN, gated_chain, watched
from tests.support import chain_job, ended, submit, until

pytestmark = pytest.mark.usefixtures("connection")

FULL = (0, resource.RLIM_INFINITY)
FREE = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
COMPLAINT = "is full or cannot be written"


async def test_a_job_that_cannot_be_recorded_is_not_submitted(idle_desk, tenant, terminal):
    gated_chain(tenant)
    answer = terminal(*RUN_CHAIN, code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, FULL))
    assert COMPLAINT in answer.stderr
    assert (tenant.starts, await idle_desk.runs.matching(RunQuery())) == ([], [])


async def test_nothing_starts_until_there_is_room_again(idle_desk, tenant, terminal):
    gated_chain(tenant)
    serve = terminal.start("serve")
    await hear(serve, "Driving the runs")
    resource.prlimit(serve.pid, resource.RLIMIT_FSIZE, FULL)
    run_id = await submit(idle_desk, chain_job())
    await hear(serve, COMPLAINT)
    assert tenant.starts == []
    resource.prlimit(serve.pid, resource.RLIMIT_FSIZE, FREE)
    await hear(serve, "Driving the runs")
    assert not (await watched(idle_desk, run_id)).inferred
    assert len(tenant.starts) == 1


@pytest.mark.parametrize("quits", [False, True], ids=["room-is-made", "it-quits"])
async def test_a_log_id_that_cannot_be_stored_is_not_lost(idle_desk, tenant, sim, terminal, quits):
    gated_chain(tenant)
    sim.inject("delay", method="POST", path="/run/", seconds=0.2)
    waiting = terminal.start(*RUN_CHAIN)
    await until(lambda: any("/run/" in request.path for request in sim.requests))
    resource.prlimit(waiting.pid, resource.RLIMIT_FSIZE, FULL)
    await hear(waiting, COMPLAINT)
    tenant.open_gate("TC")
    if quits:
        waiting.terminate()
    else:
        resource.prlimit(waiting.pid, resource.RLIMIT_FSIZE, FREE)
    assert (await finished(waiting))[0] == (130 if quits else 0)
    async with idle_desk.driving():
        run = await ended(idle_desk, 1)
    assert (run.status, [run.log_id]) == (RunStatus.COMPLETED, [str(each.log_id) for each in tenant.starts])
