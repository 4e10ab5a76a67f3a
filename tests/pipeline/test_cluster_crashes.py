"""A real process is killed at each fault point, and this one takes over."""

import pytest

from dsdesk.model.run import RunStatus
from tests.crash.test_fault_points import RECORDED_BUT_UNSENT, crash, moment
from tests.engine.scenes import question_in_time
from tests.pipeline.rig import RUN_GRAPH, graph, running
from tests.support import ended

__all__ = ["crash", "moment"]
pytestmark = pytest.mark.usefixtures("connection")


async def test_a_graph_is_started_exactly_once(idle_desk, cluster, crash, moment):
    desk = idle_desk
    cluster.add(graph())
    await crash(*RUN_GRAPH)
    async with desk.driving():
        if moment in RECORDED_BUT_UNSENT:
            message = await question_in_time(desk, 1)
            assert cluster.starts == []
            await desk.messages.reply(message.id, "start-again")
        run = await ended(desk, 1)
    assert (run.status, run.inferred) == (RunStatus.COMPLETED, False)
    assert [each.handle for each in cluster.starts] == [run.log_id]


async def test_a_kill_is_carried_out_once_even_if_it_discards_the_record(idle_desk, cluster, crash):
    desk, cluster.discards_on_stop = idle_desk, True
    async with desk.driving():
        await running(desk, cluster)
    await crash("kill", 1)
    async with desk.driving():
        run = await ended(desk, 1)
    assert (run.status, cluster.stops) == (RunStatus.KILLED, [run.log_id])
