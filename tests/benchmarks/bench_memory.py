"""The window's memory while it drives 5,000 runs.

Usage: python -m tests.benchmarks.bench_memory [CHAINS]

500 of them, or CHAINS, are task chains on the simulator. The rest are a local job that is over sooner.
Linux only. The first fifth fills the caches, and the rest must add next to nothing.
"""

import asyncio
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path

from dsdesk.desk.desk import open_desk
from dsdesk.model.submission import Submission
from dsdesk.simulator.datasphere import Simulator, Task, Tenant
from dsdesk.store.profile import Profile
from dsdesk.ui.app import POLL_SECONDS
from dsdesk.ui.window import open_window
from tests.benchmarks.measuring import in_a_window_loop, judge, resident_megabytes
from tests.support import chain_job, draft_for

RUNS, AT_A_TIME = 5000, 250
LIGHT = Submission("clear-log", {"olderThan": "30d"})
FLAT_MEGABYTES = 10


def serve_chains(pipe, count):
    tenant = Tenant()
    tenant.quirks.rate_limit = None
    for number in range(count):
        tenant.add_chain("S", f"TC_{number}", [Task("V", seconds=0)])
    with Simulator(tenant) as simulator:
        pipe.send(simulator.port)
        pipe.recv()


async def main():
    chains = (int(sys.argv[1]) if sys.argv[1:] else 500) * AT_A_TIME // RUNS
    ours, theirs = multiprocessing.Pipe()
    spawning = multiprocessing.get_context("spawn")
    spawning.Process(target=serve_chains, args=(theirs, RUNS), daemon=True).start()
    address = Simulator(Tenant(), await asyncio.to_thread(ours.recv))
    sizes, used = [], time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        async with open_desk(Profile(Path(folder)), poll_seconds=POLL_SECONDS) as desk:
            await desk.connections.save(draft_for(address), {})
            async with desk.driving(), open_window(desk):
                for first in range(0, RUNS, AT_A_TIME):
                    jobs = [chain_job(f"TC_{first + each}") for each in range(chains)]
                    await desk.jobs.submit(jobs + [LIGHT] * (AT_A_TIME - chains))
                    while (await desk.runs.counts()).active:  # noqa: ASYNC110
                        await asyncio.sleep(0.1)
                    sizes.append(resident_megabytes())
                    print(f"{first + AT_A_TIME:,} runs: {sizes[-1]:.1f} MB", flush=True)
                assert (await desk.runs.counts()).failed == 0
    ours.send("end")
    print(f"{(time.process_time() - used) / RUNS * 1000:.1f} ms of the processor for each run")
    growth = sizes[-1] - sizes[len(sizes) // 5]
    judge(
        f"growth over the last four fifths of {RUNS:,} runs: {growth:.1f} MB",
        "flat",
        growth < FLAT_MEGABYTES,
    )


if __name__ == "__main__":
    in_a_window_loop(main)
