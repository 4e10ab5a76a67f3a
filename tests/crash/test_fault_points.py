"""A real process is killed at each fault point, and this one takes over."""

import asyncio
import signal
from pathlib import Path

import pytest

from dsdesk.engine.fault_points import FaultPoint
from dsdesk.model.message import MessageStatus
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import FlowObject, Task
from tests.engine.scenes import (
    RUN_CHAIN,
    RUN_FLOW,
    actions,
    failing_flow,
    gated_chain,
    message_of,
    question_in_time,
    run_in_time,
    watched,
)
from tests.support import chain_job, ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")

# The first commit stores the intent, and the second what came of the request.
MOMENTS = [(point, 1) for point in FaultPoint] + [(FaultPoint.BEFORE_COMMIT, 2), (FaultPoint.AFTER_COMMIT, 2)]
RECORDED_BUT_UNSENT = [(FaultPoint.AFTER_COMMIT, 1), (FaultPoint.AFTER_INTENT, 1)]
ANSWER_UNRECORDED = [(FaultPoint.AFTER_SEND, 1), (FaultPoint.BEFORE_COMMIT, 2)]


@pytest.fixture(params=MOMENTS, ids=lambda moment: "{}-{}".format(*moment))
def moment(request):
    return request.param


@pytest.fixture
def crash(terminal, moment):
    program = (Path(__file__).with_name("armed.py"), *map(str, moment))
    return lambda *arguments: asyncio.to_thread(terminal, *arguments, program=program, code=-signal.SIGKILL)


@pytest.mark.parametrize("command", [RUN_CHAIN, RUN_FLOW], ids=["chain", "flow"])
async def test_a_job_is_started_exactly_once(idle_desk, tenant, crash, moment, command):
    desk = idle_desk
    tenant.add_chain("S", "TC", [Task("V")])
    tenant.add_flow("S", "RF", [FlowObject("A")], delta=False)
    await crash(*command)
    async with desk.driving():
        if moment in RECORDED_BUT_UNSENT:
            message = await question_in_time(desk, 1)
            assert tenant.starts == []
            await desk.messages.reply(message.id, "start-again")
        run = await ended(desk, 1)
    assert run.status is RunStatus.COMPLETED
    assert [str(start.log_id) for start in tenant.starts] == [run.log_id]
    assert run.inferred == (moment in ANSWER_UNRECORDED)


async def test_a_retry_is_sent_at_most_once_and_never_lost_silently(idle_desk, tenant, crash, moment):
    desk = idle_desk
    tenant.add_chain("S", "TC", [Task("V", fails="no memory", failing_attempts=1)])
    async with desk.driving():
        await ended(desk, await submit(desk, chain_job()))
    await crash("retry", 1)
    async with desk.driving():
        if moment in RECORDED_BUT_UNSENT:
            run = await run_in_time(desk, 1, lambda run: run.status is RunStatus.ERROR and run.notice)
            assert "no sign of the retry" in run.notice
            assert actions(tenant) == []
            await desk.runs.command(1, "retry")
        await run_when(desk, 1, lambda run: run.status is RunStatus.COMPLETED)
    assert (actions(tenant), len(tenant.starts)) == (["retry"], 1)


async def test_a_cancel_is_carried_out_once(idle_desk, tenant, crash):
    desk = idle_desk
    gated_chain(tenant)
    async with desk.driving():
        await watched(desk, await submit(desk, chain_job()))
    await crash("kill", 1)
    async with desk.driving():
        run = await ended(desk, 1)
    assert (run.status, actions(tenant)) == (RunStatus.KILLED, ["cancel"])
    assert "not from here" not in run.failure.cause


async def test_a_restart_reply_reloads_each_object_once(idle_desk, tenant, crash, moment):
    desk = idle_desk
    async with desk.driving():
        message = await failing_flow(desk, tenant)
    await crash("reply", message.id, "restart")
    async with desk.driving():
        if moment in RECORDED_BUT_UNSENT:
            await until(lambda: actions(tenant) == ["B"])
            await question_in_time(desk, 1)
            again = await message_of(desk, 1)
            assert [item.name for item in again.question.items] == ["A"]
            await desk.messages.reply(again.id, "restart")
        elif moment == (FaultPoint.AFTER_COMMIT, 2):
            # That commit stored the intent to restart the second object.
            again = await question_in_time(desk, 1)
            assert [item.name for item in again.question.items] == ["B"]
            await desk.messages.reply(again.id, "restart")
        await run_when(desk, 1, lambda run: run.progress.text == "3 objects replicating")
    assert sorted(actions(tenant)) == ["A", "B"]
    assert (await desk.messages.get(message.id))[0].status is MessageStatus.ANSWERED


async def test_a_terminate_reply_stops_the_flow_once(idle_desk, tenant, crash):
    desk = idle_desk
    async with desk.driving():
        message = await failing_flow(desk, tenant)
    await crash("reply", message.id, "terminate")
    async with desk.driving():
        run = await ended(desk, 1)
    assert (run.status, actions(tenant)) == (RunStatus.ERROR, ["stop"])
    assert "was terminated" in run.failure.cause
    assert (await desk.messages.get(message.id))[0].status is MessageStatus.ANSWERED
