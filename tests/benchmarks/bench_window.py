"""Times launch, a long list and a large live estate. Run: python -m tests.benchmarks.bench_window"""

import asyncio
import compileall
import gc
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import qasync
from msgspec import structs
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from dsdesk.desk.desk import open_desk
from dsdesk.model.run import RunQuery, RunStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET, FlowObject, Simulator, Task, Tenant
from dsdesk.store import runs
from dsdesk.store.profile import Profile
from dsdesk.ui.app import POLL_SECONDS
from dsdesk.ui.collector import collecting_on_this_thread
from dsdesk.ui.pages.overview import OverviewPage
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.window import open_window
from tests.support import ROOT, SECRET_VARIABLE, chain_job, draft_for, until

STORED = 100_000
FLOWS, CHAINS = 300, 120
WATCH_SECONDS = 40

BARE = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.show()
QTimer.singleShot(0, lambda: (window.grab(), os._exit(0)))
app.exec()
"""
# Ends the real program once its first rows have been painted.
OURS = """
import os, sys
sys.modules["httpx._main"] = None
from dsdesk.ui.pages.runs.page import RunsPage
loaded = RunsPage._on_loaded
RunsPage._on_loaded = lambda page: (loaded(page), page.window().grab(), os._exit(0))
from dsdesk.__main__ import main
main()
"""


def launch(program):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, cwd=ROOT)
    return (time.perf_counter() - began) * 1000


async def with_many_stored_runs(folder):
    os.environ["DSDESK_HOME"] = str(folder)
    async with open_desk(poll_seconds=POLL_SECONDS) as desk:
        await desk.connections.save(draft_for(Simulator(Tenant(), 1)), {})
        (draft,) = await desk.jobs.preview([chain_job()])

        def fill(db):
            for number in range(STORED):
                start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=5 * number)
                status = RunStatus.ERROR if number % 31 == 0 else RunStatus.COMPLETED
                named = {
                    "name": f"TC_{number * 7919 % 997}",
                    "space": f"S{number % 12}",
                    "log_id": str(number),
                }
                times = {"started_at": start, "ended_at": start + timedelta(seconds=number * 37 % 3000)}
                runs.insert(db, structs.replace(draft, status=status, **named, **times), needs_a_driver=False)

        await desk.parts.database.write(fill)
        bare, ours = (
            statistics.median(each)
            for each in zip(*((launch(BARE), launch(OURS)) for _ in range(7)), strict=True)
        )
        print(
            f"launch with {STORED:,} runs: {ours:.0f} ms, a bare window {bare:.0f} ms, "
            f"ratio {ours / bare:.1f}"
        )
        async with desk.driving(), open_window(desk) as window:
            listed = window.open(RunsPage).list
            await until(lambda: listed.keys)
            await asyncio.sleep(2)
            for name, query in (
                ("sort by name", RunQuery(sort="name")),
                ("sort by duration", RunQuery(sort="duration")),
                ("sort by connection", RunQuery(sort="connection")),
                ("filter by status", RunQuery(statuses=(RunStatus.ERROR,))),
                ("search", RunQuery(search="tc_99")),
            ):
                taken = [await shown(listed, each) for _ in range(5) for each in (RunQuery(), query)][1::2]
                print(f"{name:<20} median {statistics.median(taken):.0f} ms")
            before = time.process_time()
            await asyncio.sleep(10)
            print(f"idle: {(time.process_time() - before) * 10:.1f}% of a core")


async def shown(listed, query):
    await asyncio.sleep(0.05)
    done, began = asyncio.get_running_loop().create_future(), time.perf_counter()
    listed.loaded.connect(lambda: done.set_result(None), Qt.ConnectionType.SingleShotConnection)
    listed._use(query)
    await done
    listed.viewport().repaint()
    return (time.perf_counter() - began) * 1000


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
    return f"p99 {statistics.quantiles(late, n=100)[-1]:.1f} ms, worst {max(late):.0f} ms"


async def with_a_live_estate(folder):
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
                print(
                    f"{window.shell.counts.active} live runs, {page.__name__}: "
                    f"stalls {await stalls(WATCH_SECONDS)}"
                )
    times = [each for each in limit_to(None) if each >= began]
    busiest = max(sum(start <= each < start + 60 for each in times) for start in times)
    print(
        f"{FLOWS} flows and {CHAINS} chains watched: {busiest} requests in the busiest minute, of SAP's 300"
    )
    ours.send("end")


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ[SECRET_VARIABLE] = CLIENT_SECRET
    compileall.compile_dir(ROOT / "dsdesk", quiet=1)
    gc.freeze()
    application = QApplication([])
    with (
        tempfile.TemporaryDirectory() as folder,
        collecting_on_this_thread(),
        qasync.QEventLoop(application) as loop,
    ):
        loop.run_until_complete(with_many_stored_runs(Path(folder) / "stored"))
        loop.run_until_complete(with_a_live_estate(Path(folder) / "live"))


if __name__ == "__main__":
    main()
