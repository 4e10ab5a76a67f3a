"""Times whole commands, start-up included. Run: python -m tests.benchmarks.bench_terminal"""

import asyncio
import compileall
import os
import shutil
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
from dsdesk.simulator.datasphere import (
    CLIENT_SECRET,
    TECHNICAL_CLIENT_ID,
    FlowObject,
    Simulator,
    Task,
    Tenant,
)
from tests.desk.past import add_past
from tests.support import ROOT, SECRET_VARIABLE, chain_job, draft_for

REPEATS = 5
STARTS = 15
RUNS = (1000, 100_000)
TEMPLATES = (100, 10_000)
WATCHED = (160, 1600)


def timed(*arguments: object, program: str = sys.executable, **options: object) -> float:
    began = time.perf_counter()
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, **options)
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


def compare_with_saps_client(simulator: Simulator, home: Path) -> None:
    """If `datasphere`, from the npm package @sap/datasphere-cli, is on the PATH."""
    if not (program := shutil.which("datasphere")):
        return
    # It keeps its secrets in clear text under HOME.
    options = {"program": program, "env": os.environ | {"HOME": str(home)}}
    login = (
        "--client-id",
        TECHNICAL_CLIENT_ID,
        "--client-secret",
        CLIENT_SECRET,
        "--authorization-flow",
        "client_credentials",
    )
    urls = (
        "--host",
        simulator.url,
        "--authorization-url",
        simulator.authorize_url,
        "--token-url",
        simulator.token_url,
    )
    timed("login", *login, *urls, **options)
    theirs, ours, before = [], [], len(simulator.tenant.starts)
    for number in range(STARTS):
        for name in (f"THEIRS{number}", f"OURS{number}"):
            simulator.tenant.add_chain("S", name, [Task("V")])
        theirs.append(
            timed(
                *f"tasks chains run --space S --object THEIRS{number} --host {simulator.url}".split(),
                **options,
            )
        )
        ours.append(
            timed(
                *f"-m dsdesk run task-chain --connection Test --space S --name OURS{number} --detach".split()
            )
        )
    assert len(simulator.tenant.starts) - before == 2 * STARTS
    report("datasphere tasks chains run", theirs)
    report("run task-chain --detach", ours)
    print(f"ratio of the medians: {statistics.median(theirs) / statistics.median(ours):.1f}")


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


def time_watches(simulator: Simulator, count: int) -> None:
    """With no rate limit, so that it is our own work that is timed."""
    tenant, space = simulator.tenant, f"W{count}"
    tenant.quirks.rate_limit = None
    for number in range(count):
        if number % 4:
            tenant.add_chain(space, f"TC{number}", [Task("V")])
            for _ in range(20):
                tenant.start_chain(space, f"TC{number}")
        else:
            tenant.add_flow(space, f"RF{number}", [FlowObject(f"T{each}") for each in range(25)])
            tenant.start_flow(space, f"RF{number}")
    timed(*f"-m dsdesk watch add space --connection Test --space {space}".split())
    report(f"{count:,} watched jobs: the first overview", [timed("-m", "dsdesk", "overview")])
    for command in ("overview", "overview --wait 0", "handover --wait 0"):
        report_command(f"{count:,} watched jobs", command, repeats=3)


def main() -> None:
    os.environ[SECRET_VARIABLE] = CLIENT_SECRET
    # As installing does. Under PYTHONDONTWRITEBYTECODE, every command would compile the source again.
    compileall.compile_dir(ROOT / "dsdesk", quiet=1)
    tenant = Tenant()
    with tempfile.TemporaryDirectory() as name, Simulator(tenant) as simulator:
        folder = Path(name)
        asyncio.run(new_profile(folder / "starts", simulator))
        time_starts(tenant)
        compare_with_saps_client(simulator, Path(folder))
        for count in RUNS:
            asyncio.run(new_profile(folder / f"runs-{count}", simulator, count))
            for command in ("runs", "runs --json", "export runs"):
                report_command(f"{count:,} runs", command)
        for count in TEMPLATES:
            asyncio.run(new_profile(folder / f"templates-{count}", simulator))
            time_templates(folder / "templates.json", count)
        for count in WATCHED:
            asyncio.run(new_profile(folder / f"watched-{count}", simulator))
            time_watches(simulator, count)


if __name__ == "__main__":
    main()
