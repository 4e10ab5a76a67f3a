"""Hundreds of runs under random kills and faults. DSDESK_SOAK_SEED and DSDESK_SOAK_RUNS vary it."""

import contextlib
import os
import random
import subprocess
from collections import Counter

from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunQuery, RunStatus
from dsdesk.simulator.datasphere import FlowObject, Task
from tests.support import PATIENCE, chain_job, flow_job, until

SEED = int(os.environ.get("DSDESK_SOAK_SEED", "1"))
RUNS = int(os.environ.get("DSDESK_SOAK_RUNS", "500"))
WAVE = 25


def spoil_requests(sim):
    def spoil(kind, probability, path="/api/", **how):
        sim.inject(kind, path=path, times=None, probability=probability, **how)

    sim.seed_faults(SEED)
    for after_effect in (False, True):
        for kind, status in (("drop", 0), ("html", 0), ("garbage", 0), ("status", 500), ("status", 503)):
            spoil(kind, 0.01, status=status, after_effect=after_effect)
    spoil("status", 0.03, status=401)
    spoil("status", 0.01, status=429, seconds=0)
    spoil("status", 0.05, path="/oauth/token", status=502)


def script(tenant, dice, name):
    """A job, and the status that it must end with."""
    seconds, lot = dice.uniform(0, 0.5), dice.random()
    if lot < 0.25:
        tenant.add_flow("S", name, [FlowObject("A", seconds)], delta=False)
        return flow_job(name), RunStatus.COMPLETED
    fails = "no memory" if lot < 0.5 else None
    tenant.add_chain("S", name, [Task(f"V_{name}", seconds, fails=fails)])
    return chain_job(name), RunStatus.ERROR if fails else RunStatus.COMPLETED


async def answer_carefully(desk, tenant):
    """Look in SAP first: attach to a run that is there, and start again only when there is none."""
    for message, run in await desk.messages.listed():
        assert message.question.key == "uncertain-start"
        in_sap = [str(start.log_id) for start in tenant.starts if start.name == run.name]
        offered = [item.name for item in message.question.items if item.name in in_sap]
        with contextlib.suppress(Conflict):
            if offered:
                await desk.messages.reply(message.id, "attach", offered)
            elif not in_sap:
                await desk.messages.reply(message.id, "start-again", seen=message.question)


async def test_no_run_is_doubled_lost_or_misjudged(idle_desk, connection, tenant, sim, terminal, home):
    desk, dice, expected, kills = idle_desk, random.Random(SEED), {}, 0

    def serve():
        return terminal.start("serve", stderr=subprocess.DEVNULL)

    spoil_requests(sim)
    holder = serve()
    while len(expected) < RUNS:
        names = [f"J{len(expected) + number}" for number in range(WAVE)]
        jobs, ends = zip(*(script(tenant, dice, name) for name in names), strict=True)
        expected |= dict(zip(names, ends, strict=True))
        starts = len(tenant.starts)
        await desk.jobs.submit(jobs, cap=dice.choice([0, 0, 10]))
        await until(lambda starts=starts: len(tenant.starts) > starts)
        standby, fatal = serve(), starts + dice.randint(2, WAVE // 2)
        await until(lambda fatal=fatal: len(tenant.starts) >= fatal)
        await answer_carefully(desk, tenant)
        holder.kill()
        holder.wait()
        holder, kills = standby, kills + 1

    async def settle(statuses):
        assert [
            name for name, count in Counter(each.name for each in tenant.starts).items() if count > 1
        ] == []
        await answer_carefully(desk, tenant)
        return not await desk.runs.matching(RunQuery(statuses=statuses))

    await until(lambda: settle((RunStatus.QUEUED,)), 4 * PATIENCE)
    sim.clear_faults()
    await until(lambda: settle((RunStatus.QUEUED, RunStatus.STARTING, RunStatus.RUNNING)), 4 * PATIENCE)

    runs = await desk.runs.get_many(await desk.runs.matching(RunQuery()))
    assert Counter(start.name for start in tenant.starts) == Counter(expected.keys())
    assert {run.name: run.log_id for run in runs} == {
        start.name: str(start.log_id) for start in tenant.starts
    }
    assert {run.name: run.status for run in runs} == expected
    assert not (home / "dsdesk.log").exists(), (home / "dsdesk.log").read_text()
    inferred, asked = sum(run.inferred for run in runs), sum(bool(run.last_message_id) for run in runs)
    assert inferred
    assert asked
    print(f"Seed {SEED}: {len(runs)} runs, {kills} kills, {inferred} inferred, {asked} asked about")
