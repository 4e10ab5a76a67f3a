"""How soon a successor starts, and what a task costs in a small workflow and in a large one."""

import asyncio
import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import CLIENT_SECRET, Simulator, Task, Tenant
from dsdesk.store.events import Topic
from dsdesk.store.profile import Profile
from tests.support import SECRET_VARIABLE, draft_for, submit
from tests.workflows import flow, rows, save, workflow_job

# It does next to nothing, so what is timed is the workflow.
_LIGHT = ("clear-log", {"olderThan": "30d"})


def _line(names):
    return [" > ".join(("start", *names))]


def _layers(names):
    """Ten at a time, with a Last after each ten."""
    collectors = ["start", *(f"last{layer}" for layer in range(len(names) // 10))]
    return [
        f"{collectors[place // 10]} > {name} > {collectors[place // 10 + 1]}"
        for place, name in enumerate(names)
    ]


async def _run(desk, diagram, name):
    await save(desk, diagram, name)
    began = time.perf_counter()
    run_id = await submit(desk, workflow_job(name))

    async def ended():
        run = await desk.runs.get(run_id)
        return run if run.status.is_final else None

    run = await desk.parts.until(ended, Topic.LISTING)
    assert run.status == "completed", run.failure
    return time.perf_counter() - began, list((await rows(desk, run_id)).values())


async def _successors(desk):
    tenant, names = Tenant(), [f"TC_{number}" for number in range(40)]
    tenant.quirks.rate_limit = None
    for name in names:
        tenant.add_chain("S", name, [Task("V", seconds=0.05)])
    with Simulator(tenant) as sim:
        await desk.connections.save(draft_for(sim), {})
        _seconds, tasks = await _run(desk, flow(*_line(names)), "Chains")
    runs = await desk.runs.get_many(task.run_id for task in tasks)
    recorded = [(await desk.runs.activity(run.id))[-1].at for run in runs]
    gaps = [
        (run.started_at - end).total_seconds() * 1000 for end, run in zip(recorded, runs[1:], strict=False)
    ]
    _say("40 chains in a line, from the recorded end to the next one's start in the simulator", gaps)


def _say(what, gaps):
    cuts = statistics.quantiles(gaps, n=100, method="inclusive")
    print(f"{what}: median {cuts[49]:.0f} ms, p99 {cuts[98]:.0f} ms, worst {max(gaps):.0f} ms")


async def main():
    os.environ[SECRET_VARIABLE] = CLIENT_SECRET
    with tempfile.TemporaryDirectory() as folder:
        async with open_desk(Profile(Path(folder))) as desk, desk.driving():
            await _successors(desk)
            for shape in (_line, _layers):
                costs = []
                for size in (100, 1000):
                    names = [f"T{number}" for number in range(size)]
                    diagram = flow(*shape(names), **dict.fromkeys(names, _LIGHT))
                    seconds, tasks = await _run(desk, diagram, f"{shape.__name__} {size}")
                    costs.append(seconds / size * 1000)
                print(
                    f"{shape.__name__[1:]}: {costs[0]:.1f} ms a task at 100, {costs[1]:.1f} at 1,000, "
                    f"ratio {costs[1] / costs[0]:.2f}"
                )
                if shape is _line:
                    gaps = [(b.start - a.end).total_seconds() * 1000 for a, b in itertools.pairwise(tasks)]
                    _say("1,000 local tasks in a line, from an end to the next start", gaps)


if __name__ == "__main__":
    asyncio.run(main())
