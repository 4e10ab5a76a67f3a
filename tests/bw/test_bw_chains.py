import threading

import pytest

from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus, State
from dsdesk.simulator.bw import Step
from tests.bw.scenes import RESTART, START, chain_job, retried
from tests.engine.scenes import question_in_time
from tests.support import ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture
def nested(bw):
    bw.add_chain("INNER", [Step("FINE"), Step("FLAKY", "DTP_LOAD", failures=1)])
    bw.add_chain("ZPC", [Step("INNER", "CHAIN"), Step("LAST")])


async def test_a_failure_in_a_chain_within_is_shown_and_retried_there(desk, bw, nested):
    run = await ended(desk, await submit(desk, chain_job("zpc")))
    assert run.failure.cause == "ZPC failed at FLAKY: The database ran out of space (RSPC 051)."
    tasks = (await desk.runs.detail(run.id)).tasks
    assert [(each.name, each.depth, each.state) for each in tasks] == [
        *(("ZPC_START", 0, State.COMPLETED), ("INNER", 0, State.FAILED), ("INNER_START", 1, State.COMPLETED)),
        *(("FINE", 1, State.COMPLETED), ("FLAKY", 1, State.FAILED), ("LAST", 0, State.WAITING)),
    ]
    assert b"ERROR   FLAKY: The database" in (await desk.runs.log(run.id)).content
    assert (await retried(desk, run)).status is RunStatus.COMPLETED
    assert (bw.calls.count(START), bw.calls.count(RESTART)) == (1, 1)


@pytest.mark.parametrize("arrived", [True, False])
async def test_a_restart_whose_answer_is_lost_is_not_sent_again(desk, server, bw, nested, clock, arrived):
    run = await ended(desk, await submit(desk, chain_job()))
    server.spoil(RESTART, "drop", after_effect=arrived)
    await desk.runs.outcome(await desk.runs.command(run.id, "retry"))
    clock.jump(seconds=61)
    run = await ended(desk, run.id)
    assert bw.calls.count(RESTART) == arrived
    assert run.status is RunStatus.COMPLETED if arrived else "no sign of the retry" in run.failure.cause


@pytest.mark.parametrize("forbidden", ["", "RSPC_API_CHAIN_GET_RUNS"])
async def test_a_start_whose_answer_is_lost_is_found_among_the_logs(desk, server, bw, forbidden):
    bw.add_chain("ZPC", [Step("A")])
    bw.forbidden.add(forbidden)
    earlier = bw.start("ZPC")
    server.spoil(START, "status", after_effect=True)
    run = await ended(desk, await submit(desk, chain_job()))
    assert (run.status, run.inferred) == (RunStatus.COMPLETED, True)
    assert list(bw.runs) == [earlier.log_id, run.log_id]


async def test_a_start_that_never_arrived_is_asked_about(desk, server, bw):
    bw.add_chain("ZPC", [Step("A")])
    server.spoil(START, "drop")
    run_id = await submit(desk, chain_job())
    message = await question_in_time(desk, run_id)
    assert not bw.runs
    await desk.messages.reply(message.id, "start-again")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert len(bw.runs) == 1


async def test_an_unknown_chain_is_refused_in_bws_words(desk):
    run = await ended(desk, await submit(desk, chain_job("/NS/NONE")))
    assert "Chain /NS/NONE is not available" in run.failure.cause
    assert run.offers == ()


async def test_a_running_chain_outlasts_the_network_and_is_never_interrupted(desk, server, bw, clock):
    bw.add_chain("ZPC", [Step("A", gate=threading.Event())])
    run_id = await submit(desk, chain_job())
    await run_when(desk, run_id, lambda run: run.progress.text == "1 of 2")
    server.stop()
    clock.jump(hours=3)
    assert (await run_when(desk, run_id, lambda run: run.trouble)).status is RunStatus.RUNNING
    server.start()
    await run_when(desk, run_id, lambda run: not run.trouble)
    with pytest.raises(Conflict):
        await desk.runs.command(run_id, "kill")
    await desk.runs.command(run_id, "stop-watching")
    assert (await ended(desk, run_id)).status is RunStatus.KILLED
    await until(lambda: next(iter(bw.runs.values())).status == "A")
