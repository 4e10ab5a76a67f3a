"""Situations that the engine and crash tests begin from."""

from msgspec import structs

from dsdesk.model.run import Policy
from dsdesk.simulator.datasphere import FlowObject, Task
from tests.support import chain_job, flow_job, run_when, submit, until

RUN_CHAIN = ("run", "task-chain", "--connection", "Test", "--space", "S", "--name", "TC")
RUN_FLOW = ("run", "replication-flow", "--connection", "Test", "--space", "S", "--name", "RF")


def gated_chain(tenant, name="TC", **task):
    """It runs until the gate of its own name is opened."""
    tenant.add_chain("S", name, [Task(f"V_{name}", gate=name, **task)])


def with_policy(job, **policy):
    return structs.replace(job, policy=Policy(**policy))


def actions(tenant):
    return [action.object or action.action for action in tenant.actions]


async def watched(desk, run_id):
    return await run_when(desk, run_id, lambda run: run.log_id and run.checked_at)


async def activity(desk, run_id):
    return "\n".join(entry.text for entry in await desk.runs.activity(run_id))


async def message_of(desk, run_id):
    run = await run_when(desk, run_id, lambda run: run.needs_reply)
    return (await desk.messages.get(run.last_message_id))[0]


async def as_time_passes(desk, look, seconds=5):
    """Wait for `look`, with the clock running far ahead of real time."""

    async def jump_and_look():
        found = await look()
        desk.clock.jump(seconds=0 if found else seconds)
        return found

    return await until(jump_and_look)


async def run_in_time(desk, run_id, condition, seconds=5):
    async def look():
        return run if condition(run := await desk.runs.get(run_id)) else None

    return await as_time_passes(desk, look, seconds)


async def question_in_time(desk, run_id):
    await run_in_time(desk, run_id, lambda run: run.needs_reply)
    return await message_of(desk, run_id)


async def lose_start(desk, sim, job=None):
    """A run whose start was sent and never arrived."""
    sent = len(sim.requests)
    sim.inject("drop", method="POST", path="/run/")
    run_id = await submit(desk, job or chain_job())
    await until(lambda: any("/run/" in request.path for request in sim.requests[sent:]))
    return run_id


async def failing_flow(desk, tenant, job=None):
    """The open message of a flow in which A and B have failed."""
    tenant.add_flow("S", "RF", [FlowObject(name) for name in "ABC"])
    run_id = await submit(desk, job or flow_job())
    await watched(desk, run_id)
    tenant.fail_objects("S", "RF", "AB", "no memory")
    return await message_of(desk, run_id)
