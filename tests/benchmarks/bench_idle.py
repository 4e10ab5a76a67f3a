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
# One round of reading these histories takes 40 seconds within the usual budget.
SETTLING_SECONDS, SECONDS = 6, 40


async def fill(simulator):
    async with open_desk() as desk:
        connection = await desk.connections.save(draft_for(simulator), {})
        await add_history(desk, STORED)
        await add_schedules(desk, await add_templates(desk, SCHEDULES))
        await watch_chains(desk, simulator.tenant, connection, WATCHED)
        # Only the first reading goes without the usual budget of requests.
        await desk.connections.save(structs.replace(connection, requests_per_minute=240), {})


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main():
    prepare()
    with tempfile.TemporaryDirectory() as folder, Simulator(Tenant()) as simulator:
        os.environ["DSDESK_HOME"] = folder
        asyncio.run(fill(simulator))
        with subprocess.Popen(
            [sys.executable, "-m", "dsdesk"], cwd=ROOT, stderr=subprocess.DEVNULL
        ) as window:
            try:
                time.sleep(SETTLING_SECONDS)
                before, asked = processor_seconds(window.pid), len(simulator.requests)
                time.sleep(SECONDS)
                assert window.poll() is None
                share = (processor_seconds(window.pid) - before) / SECONDS
                megabytes = resident_megabytes(window.pid)
            finally:
                window.terminate()
        print(
            f"{STORED:,} runs, {SCHEDULES} schedules, {WATCHED} watched chains; "
            f"{len(simulator.requests) - asked} requests in {SECONDS} s"
        )
    judge(f"idle: {share:.2%} of a core", "1%", share < 0.01)
    judge(f"idle: {megabytes:.0f} MB", "200 MB", megabytes < 200)


if __name__ == "__main__":
    main()
