"""How soon the engine learns of an end, beside round-robin. Run: python -m tests.benchmarks.bench_pacing"""

import argparse
import asyncio
import contextlib
import random
from concurrent.futures import ProcessPoolExecutor
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from dsdesk.connectors.budget import Urgency, urgency
from dsdesk.engine import pacing
from dsdesk.engine.context import Look
from dsdesk.processes.registry import PROCESSES
from dsdesk.store import runs
from tests.engine.virtual import play
from tests.support import chain_job, submit

WARM_UP = 900
PAST_RUNS = 14
EARLY_FAILURES = 0.05


class RoundRobin(pacing.Pace):
    """The same engine, spending the whole budget evenly on status answers. It never refreshes progress."""

    def rest(self, *, on_screen):
        return 0

    def worth(self):
        return self._clock.since(self._polled_at)

    def look(self):
        return Look.STATUS


class Planned(NamedTuple):
    name: str
    at: float
    seconds: float
    fails: bool
    history: tuple[float, ...]


def draw(dice, name, at, usual, spread):
    seconds, *history = (max(1, dice.gauss(usual, usual * spread)) for _ in range(1 + PAST_RUNS))
    fails = dice.random() < EARLY_FAILURES
    return Planned(name, at, seconds * (dice.uniform(0.01, 1) if fails else 1), fails, tuple(history))


def plan(seed, live, spread, until):
    """Each of `live` lanes starts another chain when its last one ends."""
    dice, planned = random.Random(seed), []
    for _ in range(live):
        at = dice.uniform(0, WARM_UP)
        while at < until:
            planned.append(draw(dice, f"TC_{len(planned)}", at, dice.uniform(120, 1800), spread))
            at += planned[-1].seconds
    return sorted(planned, key=lambda each: each.at)


async def run_all(world, planned, until):
    """For each end between the warm-up and `until`: how late it was noticed, and whether it failed."""
    for each in planned:
        await world.until(each.at)
        world.script_chain(each.name, each.seconds, "no memory" if each.fails else None)
        await submit(world.desk, chain_job(each.name))
    await world.until(until)
    ends = {each: world.started(each.name) + each.seconds for each in planned}
    ends = {each: end for each, end in ends.items() if WARM_UP <= end <= until - 60}
    for each in ends:
        await world.end_of(each.name)
    return [(world.noticed[each.name] - end, each.fails) for each, end in ends.items()]


async def fifty_runs(world, seed, minutes, spread, policy):
    until = WARM_UP + minutes * 60
    planned = plan(seed, 50, spread, until)
    if policy != "no history":
        world.give_history({each.name: each.history for each in planned})
    with patch.object(pacing, "Pace", RoundRobin) if policy == "round-robin" else contextlib.nullcontext():
        async with world.driving():
            delays = await run_all(world, planned, until)
    return delays, sum(WARM_UP <= request.at < until for request in world.requests) / minutes


async def short_runs(world, seed, spread, has_history):
    """Two-minute chains, one at a time, beside a flow that is three days old."""
    dice = random.Random(seed)
    planned = [draw(dice, f"TC_{n}", WARM_UP + n * 240, 120, spread) for n in range(5)]
    if has_history:
        world.give_history({each.name: each.history for each in planned})
    log_ids = world.start_old_flows(["RF"])
    async with world.driving():
        await world.follow_flows(["RF"], log_ids)
        delays = await run_all(world, planned, planned[-1].at + 300)
    for_flow = sum(request.url.endswith((f"/{log_ids[0]}", "/RF/status")) for request in world.requests)
    return delays, for_flow / world.now * 60


async def crowd(world, seed, spread, live):
    """300 flows and 120 chains, whose histories are asked for at a quarter of the budget, as watches do."""
    until = WARM_UP + 600
    planned, flows = plan(seed, live, spread, until), [f"RF_{n}" for n in range(300)]
    world.give_history({each.name: each.history for each in planned})
    log_ids, oldest, histories = world.start_old_flows(flows), 0, 0

    async def watch():
        nonlocal histories
        urgency.set(Urgency.BACKGROUND)
        session = world.desk.parts.client.session(world.connection)
        while True:
            due = world.now + 1
            await PROCESSES["replication-flow"].history(session, "S", flows[histories % len(flows)])
            histories += 1
            await world.until(due)

    async def look_at_ages():
        nonlocal oldest
        await world.until(WARM_UP)
        while True:
            followed = await world.desk.parts.database.read(runs.get_many, range(1, len(flows) + 1))
            oldest = max(oldest, *(world.desk.clock.since(run.checked_at) for run in followed))
            await asyncio.sleep(10)

    async with world.driving(), asyncio.TaskGroup() as group:
        await world.follow_flows(flows, log_ids)
        beside = [group.create_task(watch()), group.create_task(look_at_ages())]
        delays = await run_all(world, planned, until)
        for task in beside:
            task.cancel()
    return delays, world.refused, world.busiest_minute, oldest, histories / world.now * 60


def pooled(results):
    return [each for result in results for each in result[0]]


def describe(results):
    delays = [delay for delay, _ in pooled(results)]
    failures = [delay for delay, failed in pooled(results) if failed] or [float("nan")]
    return mean(delays), mean(failures), max(delays), f"{len(delays)} ends, {len(failures)} failures"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--minutes", type=int, default=30, help="measured for each seed, with 50 runs")
    options = parser.parse_args()
    seeds, spreads = options.seeds, (0.1, 0.25)
    with ProcessPoolExecutor() as pool:

        def start(scene, *args, seeds=seeds):
            futures = [pool.submit(play, scene, seed, *args) for seed in seeds]
            return (future.result() for future in futures)

        policies = ("round-robin", "paced", "no history")
        fifty = {(s, p): start(fifty_runs, options.minutes, s, p) for s in spreads for p in policies}
        short = {(s, known): start(short_runs, s, known) for s in spreads for known in (True, False)}
        crowds = {(s, n): start(crowd, s, n, seeds=seeds[:1]) for s in spreads for n in (20, 120)}

        for (spread, policy), coming in fifty.items():
            results = list(coming)
            delay, failure, worst, counted = describe(results)
            if policy == "round-robin":
                even = delay, failure
            print(
                f"50 runs, {spread:.0%}, {policy:<11}: mean {delay:.2f} s ({even[0] / delay:.2f} "
                "times lower),"
                f" failures {failure:.2f} s ({failure / even[1]:.2f} times later), worst {worst:.1f} s,"
                f" {mean(result[1] for result in results):.0f} requests a minute; {counted}"
            )
        for (spread, known), coming in short.items():
            results = list(coming)
            delay, _, worst, _ = describe(results)
            print(
                f"One short run, {spread:.0%}, {'with' if known else 'no'} history: mean {delay:.2f} s,"
                f" worst {worst:.2f} s; the old flow, {max(result[1] for result in results):.1f} "
                "requests a minute"
            )
        for (spread, live), coming in crowds.items():
            (result,) = coming
            delay, _, worst, _ = describe([result])
            _, refused, busiest, oldest, histories = result
            print(
                f"300 flows, {live} live chains, {spread:.0%}: {refused} refused, busiest minute {busiest},"
                f" chains' ends mean {delay:.1f} s, worst {worst:.1f} s, oldest flow data {oldest:.0f} s,"
                f" {histories:.0f} histories a minute"
            )


if __name__ == "__main__":
    main()
