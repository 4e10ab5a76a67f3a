"""Generated malformed answers neither raise an error of dsdesk's own nor pass for success."""

import json
import random

import pytest

from dsdesk.engine.context import Context, Services
from dsdesk.engine.process import Done
from dsdesk.model.errors import RemoteError
from dsdesk.model.run import RunDetail
from dsdesk.processes.pipeline.definition import GraphState
from dsdesk.processes.registry import PROCESSES
from dsdesk.simulator.pipeline.server import described
from tests.pipeline.rig import FAILS, running

ODD = [
    None,
    True,
    -1,
    10**30,
    1e308,
    "",
    "x" * 50_000,
    "\x1b[2J\n== a\u202e",
    "\ud800",
    "../..",
    [],
    [None],
    {},
]


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def spoiled(answer, dice):
    box = json.loads(json.dumps([answer]))
    for _ in range(dice.randint(1, 4)):
        # Few places are at the top, and they matter most.
        found = list(places(box))
        holder, key = dice.choice([each for each in found if each[0] is box[0]] or found)
        holder, key = dice.choice([(holder, key), dice.choice(found)])
        if isinstance(holder, dict) and dice.random() < 0.2:
            del holder[key]
        else:
            holder[key] = json.loads(json.dumps(dice.choice(ODD)))
    text = json.dumps(box[0])
    return text[: dice.randrange(1, len(text) + 1)] if dice.random() < 0.1 else text


@pytest.mark.usefixtures("connection")
@pytest.mark.parametrize("status", ["running", "dead"])
async def test_a_spoiled_execution_is_never_a_success_or_a_crash(idle_desk, cluster, server, status):
    desk, dice, read = idle_desk, random.Random(status), 0
    async with desk.driving():
        run_id = await running(desk, cluster, fails=FAILS)
    run, execution = await desk.runs.get(run_id), cluster.starts[0]
    execution.move(status, cluster.clock())
    services = Services(desk.parts.database, desk.parts.client, desk.clock)
    for _ in range(80):
        server.inject("garbage", path=r"/runtime/graphs/\w+", body=spoiled(described(execution), dice))
        context = Context(services, run, GraphState(), RunDetail(), None)
        try:
            outcome = await PROCESSES[run.kind].step(context, run.params, context.state)
        except RemoteError:
            continue
        read += 1
        assert not isinstance(outcome, Done)
        await context.commit()
        shown = f"{outcome} {context.run.notice} {(await desk.runs.log(run_id)).content.decode()}"
        assert "\x1b" not in shown
        assert "\n== a" not in shown
        assert len({task.key for task in context.detail.tasks}) == len(context.detail.tasks)
    assert 15 < read < 80
