"""What the open window costs while it only watches and waits. Run: python -m tests.benchmarks.bench_idle

Linux only. The product runs as a process of its own, so that nothing of the benchmark is counted.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from msgspec import structs

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import Simulator, Tenant
from tests.benchmarks.library import add_schedules, add_templates, watch_chains
from tests.benchmarks.measuring import add_history, judge, prepare, resident_megabytes
from tests.support import ROOT, draft_for

STORED, SCHEDULES, WATCHED = 100_000, 50, 40
PATIENCE_SECONDS = 120


async def fill(simulator):
    async with open_desk() as desk:
        connection = await desk.connections.save(draft_for(simulator), {})
        await add_history(desk, STORED)
        await add_schedules(desk, await add_templates(desk, SCHEDULES))
        await watch_chains(desk, simulator.tenant, connection, WATCHED)
        # Only the first reading goes without the usual budget of requests.
        await desk.connections.save(structs.replace(connection, requests_per_minute=240), {})
        await desk.watches.make_due()


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def wait_for_a_round(simulator):
    asked, deadline = len(simulator.requests), time.monotonic() + PATIENCE_SECONDS
    while sum("/logs/" in request.path for request in simulator.requests[asked:]) < WATCHED:
        assert time.monotonic() < deadline, "The window does not read the watched histories."
        time.sleep(0.2)


def main():
    prepare()
    with tempfile.TemporaryDirectory() as folder, Simulator(Tenant()) as simulator:
        os.environ["DSDESK_HOME"] = folder
        asyncio.run(fill(simulator))
        with subprocess.Popen(
            [sys.executable, "-m", "dsdesk"], cwd=ROOT, stderr=subprocess.DEVNULL
        ) as window:
            try:
                # From the end of one round of reading the histories to the end of the next.
                wait_for_a_round(simulator)
                time.sleep(1)
                began, before = time.perf_counter(), processor_seconds(window.pid)
                wait_for_a_round(simulator)
                time.sleep(1)
                seconds = time.perf_counter() - began
                share = (processor_seconds(window.pid) - before) / seconds
                megabytes = resident_megabytes(window.pid)
            finally:
                window.terminate()
    print(
        f"{STORED:,} runs, {SCHEDULES} schedules, {WATCHED} watched chains, each read once in {seconds:.0f} s"
    )
    judge(f"idle: {share:.2%} of a core", "1%", share < 0.01)
    judge(f"idle: {megabytes:.0f} MB", "200 MB", megabytes < 200)


if __name__ == "__main__":
    main()
