"""Measures the window's stalls with over 300 live runs.

Usage: python -m tests.benchmarks.bench_window [SECONDS ON EACH PAGE]

With 30 seconds or more, it also counts the requests in the busiest minute.
"""

import asyncio
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import Qt, QTimer

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import FlowObject, Simulator, Task, Tenant
from dsdesk.store.profile import Profile
from dsdesk.ui.app import POLL_SECONDS
from dsdesk.ui.pages.overview import OverviewPage
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.window import open_window
from tests.benchmarks.measuring import in_a_window_loop, judge
from tests.support import draft_for

FLOWS, CHAINS = 300, 120


def serve_an_estate(pipe):
    """In a process of its own, with SAP's rate limit, so that it takes no time from the window."""
    tenant = Tenant()
    for number in range(FLOWS):
        tenant.add_flow("S", f"RF_{number}", [FlowObject(f"T{each}") for each in range(25)])
        tenant.start_flow("S", f"RF_{number}")
    for number in range(CHAINS):
        tenant.add_chain("S", f"TC_{number}", [Task("V")])
        for _ in range(20):
            tenant.start_chain("S", f"TC_{number}")
    with Simulator(tenant) as simulator:
        pipe.send(simulator.port)
        while (limit := pipe.recv()) != "end":
            tenant.quirks.rate_limit = limit
            pipe.send([request.time for request in simulator.requests if "oauth" not in request.path])


async def stalls(seconds):
    late, last = [], [time.perf_counter()]

    def tick():
        now = time.perf_counter()
        late.append(max(0, (now - last[0]) * 1000 - 5))
        last[0] = now

    timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    await asyncio.sleep(seconds)
    timer.stop()
    return statistics.quantiles(late, n=100)[-1], max(late)


async def with_a_live_estate(folder, seconds):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve_an_estate, args=(theirs,), daemon=True).start()
    address = Simulator(Tenant(), await asyncio.to_thread(ours.recv))

    def limit_to(limit):
        ours.send(limit)
        return ours.recv()

    async with open_desk(Profile(folder), poll_seconds=POLL_SECONDS) as desk:
        # The first sweep would take minutes within SAP's limit, so the limit holds only afterwards.
        limit_to(None)
        connection = await desk.connections.save(draft_for(address), {})
        await desk.watches.add(connection, "S", [])
        await desk.fresh.overview(120)
        await desk.connections.save(structs.replace(connection, requests_per_minute=240), {})
        await asyncio.sleep(1)
        began = time.time()
        limit_to(300)
        async with desk.driving(), open_window(desk) as window:
            for page in (OverviewPage, RunsPage):
                window.open(page)
                await asyncio.sleep(2)
                slow, worst = await stalls(seconds)
                figure = f"{window.shell.counts.active} live runs, {page.__name__}: stalls p99 {slow:.1f} ms"
                judge(f"{figure}, worst {worst:.0f} ms", "16 and 100 ms", slow < 16 and worst <= 100)
    times = [each for each in limit_to(None) if each >= began]
    busiest = max(sum(start <= each < start + 60 for each in times) for start in times)
    if seconds >= 30:
        print(f"{FLOWS} flows and {CHAINS} chains: {busiest} requests in the busiest minute, of SAP's 300")
    ours.send("end")


async def main():
    with tempfile.TemporaryDirectory() as folder:
        await with_a_live_estate(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 15)


if __name__ == "__main__":
    in_a_window_loop(main)
