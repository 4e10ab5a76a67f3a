import asyncio
import contextlib
import random
import signal
from collections import Counter

from dsdesk.model.errors import Conflict
from dsdesk.simulator.datasphere import Task
from tests.support import PATIENCE, submit
from tests.workflows import flow, save, task, workflow_job

_NAMES = ("A", "B", "C", "D", "E", "F")


async def test_killed_again_and_again_a_workflow_starts_each_task_once(
    idle_desk, connection, tenant, terminal
):
    for name in _NAMES:
        tenant.add_chain("S", name, [Task("V")])
    await save(idle_desk, flow("start > C > D"), "Inner")
    lines = ("start > A > N > last > F", "start > B > last", "A > first > E", "B > first")
    await save(idle_desk, flow(*lines, cap="1", N=task(workflow_job("Inner"))))
    run_id, chance, kills = await submit(idle_desk, workflow_job()), random.Random(5), 0
    while not (await idle_desk.runs.get(run_id)).status.is_final:
        point, occurrence = chance.choice(("before-step", "before-commit")), chance.randint(4, 12)
        process = terminal.start(point, occurrence, "wait", run_id, program=("-m", "tests.crash.armed"))
        while process.poll() is None:
            for message, _run in await idle_desk.messages.listed():
                # Killed between recording a start and sending it, which only a person can settle.
                with contextlib.suppress(Conflict):
                    await idle_desk.messages.reply(message.id, "start-again")
            await asyncio.sleep(0.05)
        kills += process.wait(PATIENCE) == -signal.SIGKILL
    assert (await idle_desk.runs.get(run_id)).status == "completed"
    assert kills >= 3
    assert Counter(each.name for each in tenant.starts) == dict.fromkeys(_NAMES, 1)
