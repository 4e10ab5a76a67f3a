"""Times sorting, filtering and searching runs, paint included. Run: python -m tests.benchmarks.bench_list"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import Qt

from dsdesk.desk.desk import open_desk
from dsdesk.model.run import RunQuery, RunStatus
from dsdesk.simulator.datasphere import Simulator, Tenant
from dsdesk.store.profile import Profile
from dsdesk.ui.app import POLL_SECONDS
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.window import open_window
from tests.benchmarks.measuring import add_history, in_a_window_loop, judge
from tests.support import draft_for, until

STORED, MANY = 100_000, 1_000_000
REPEATS = 5
QUERIES = {
    **{f"sort by {key}": RunQuery(sort=key) for key in ("name", "status", "space", "duration", "connection")},
    "filter by status": RunQuery(statuses=(RunStatus.ERROR,)),
    "filter by space": RunQuery(space="S7"),
    "filter, sorted by name": RunQuery(statuses=(RunStatus.COMPLETED,), sort="name"),
    "search, few hits": RunQuery(search="tc_99"),
    "search, all hit": RunQuery(search="t"),
    "search, two words": RunQuery(search="s7 tc_1"),
    "search, sorted by name": RunQuery(search="tc_99", sort="name"),
    "search, sorted by duration": RunQuery(search="t", sort="duration"),
}


async def shown(listed, query):
    await asyncio.sleep(0.03)
    done, began = asyncio.get_running_loop().create_future(), time.perf_counter()
    listed.loaded.connect(lambda: done.set_result(None), Qt.ConnectionType.SingleShotConnection)
    listed._use(query)
    await done
    listed.viewport().repaint()
    return (time.perf_counter() - began) * 1000


async def medians(count):
    with tempfile.TemporaryDirectory() as folder:
        async with open_desk(Profile(Path(folder)), poll_seconds=POLL_SECONDS) as desk:
            await desk.connections.save(draft_for(Simulator(Tenant(), 1)), {})
            await add_history(desk, count)
            async with desk.driving(), open_window(desk) as window:
                listed = window.open(RunsPage).list
                await until(lambda: listed.keys)
                await asyncio.sleep(2)
                # Each starts from another list, so that the table has to be replaced.
                other, taken = RunQuery(statuses=(RunStatus.ERROR,), descending=False), {}
                for name, query in QUERIES.items():
                    turns = [other, query] * (REPEATS if count == STORED else 1)
                    taken[name] = statistics.median([await shown(listed, each) for each in turns][1::2])
                return taken


async def main():
    usual = await medians(STORED)
    for name, taken in usual.items():
        judge(f"{STORED:,} runs: {name:<28} {taken:4.0f} ms", "50 ms", taken < 50)
    for name, taken in (await medians(MANY)).items():
        growth = taken / usual[name]
        judge(
            f"{MANY:,} runs: {name:<28} {taken:4.0f} ms, {growth:.1f} times",
            "linear",
            growth <= MANY / STORED,
        )


if __name__ == "__main__":
    in_a_window_loop(main)
