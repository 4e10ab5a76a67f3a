"""Times whole commands, start-up included. Run: python -m tests.benchmarks.bench_terminal"""

import asyncio
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from dsdesk.desk import template_file
from dsdesk.desk.desk import open_desk
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import CLIENT_SECRET, Simulator, Task, Tenant
from tests.desk.past import add_past
from tests.support import ROOT, SECRET_VARIABLE, chain_job, draft_for

REPEATS = 5
STARTS = 15
RUNS = (1000, 100_000)
TEMPLATES = (100, 10_000)


def timed(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return (time.perf_counter() - began) * 1000


def report(name: str, milliseconds: list[float]) -> None:
    print(f"{name:<52} median {statistics.median(milliseconds):5.0f} ms   worst {max(milliseconds):5.0f} ms")


def report_command(size: str, command: str, *more: object, repeats: int = REPEATS) -> None:
    report(f"{size}: {command}", [timed("-m", "dsdesk", *command.split(), *more) for _ in range(repeats)])


async def new_profile(folder: Path, simulator: Simulator, runs: int = 0) -> None:
    os.environ["DSDESK_HOME"] = str(folder)
    async with open_desk() as desk:
        await desk.connections.save(draft_for(simulator), {})
        await add_past(desk, datetime(2027, 1, 4, tzinfo=UTC), count=runs)


def time_starts(tenant: Tenant) -> None:
    bare, starts = [], []
    # Taken in turns, so that other load on the machine weighs on both alike.
    for number in range(STARTS):
        tenant.add_chain("S", f"TC{number}", [Task("V")])
        bare.append(timed("-c", "pass"))
        command = f"run task-chain --connection Test --space S --name TC{number} --detach"
        starts.append(timed("-m", "dsdesk", *command.split()))
    report("python -c pass", bare)
    report("run task-chain --detach", starts)
    print(f"ratio of the medians: {statistics.median(starts) / statistics.median(bare):.1f}")


def time_templates(file: Path, count: int) -> None:
    defaults = chain_job(inputParameters={"DAY": "${yesterday:YYYYMMDD}"}).values
    made = [Template(kind="task-chain", name=f"Load {number}", defaults=defaults) for number in range(count)]
    file.write_bytes(template_file.written(made))
    size = f"{count:,} templates"
    report_command(size, "template import", file, repeats=1)
    report_command(size, "template list")
    report_command(size, "template import --on-clash replace", file)
    report_command(size, "template import --on-clash rename", file, repeats=1)


def main() -> None:
    os.environ[SECRET_VARIABLE] = CLIENT_SECRET
    # As installing does. Under PYTHONDONTWRITEBYTECODE, every command would compile the source again.
    compileall.compile_dir(ROOT / "dsdesk", quiet=1)
    tenant = Tenant()
    with tempfile.TemporaryDirectory() as name, Simulator(tenant) as simulator:
        folder = Path(name)
        asyncio.run(new_profile(folder / "starts", simulator))
        time_starts(tenant)
        for count in RUNS:
            asyncio.run(new_profile(folder / f"runs-{count}", simulator, count))
            for command in ("runs", "runs --json", "export runs"):
                report_command(f"{count:,} runs", command)
        for count in TEMPLATES:
            asyncio.run(new_profile(folder / f"templates-{count}", simulator))
            time_templates(folder / "templates.json", count)


if __name__ == "__main__":
    main()
