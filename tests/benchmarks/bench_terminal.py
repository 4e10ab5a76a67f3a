"""Times a whole start of a job, beside SAP's client. Run: python -m tests.benchmarks.bench_terminal"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.datasphere import (
    CLIENT_SECRET,
    TECHNICAL_CLIENT_ID,
    Simulator,
    Task,
    Tenant,
)
from tests.benchmarks.measuring import judge, prepare
from tests.support import draft_for

STARTS = 15


def timed(*arguments: object, program: str = sys.executable, **options: object) -> float:
    began = time.perf_counter()
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, **options)
    return (time.perf_counter() - began) * 1000


def report(name: str, milliseconds: list[float]) -> None:
    print(f"{name:<52} median {statistics.median(milliseconds):5.0f} ms   worst {max(milliseconds):5.0f} ms")


async def new_profile(folder: Path, simulator: Simulator) -> None:
    os.environ["DSDESK_HOME"] = str(folder)
    async with open_desk() as desk:
        await desk.connections.save(draft_for(simulator), {})


def compare_with_saps_client(simulator: Simulator, home: Path) -> None:
    """If `datasphere`, from the npm package @sap/datasphere-cli, is on the PATH."""
    if not (program := shutil.which("datasphere")):
        print("SAP's `datasphere` is not on the PATH, so nothing is compared with it.")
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
    ratio = statistics.median(theirs) / statistics.median(ours)
    judge(f"{ratio:.1f} times as fast as SAP's client", "2 times", ratio >= 2)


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


def main() -> None:
    prepare()
    with tempfile.TemporaryDirectory() as folder, Simulator(Tenant()) as simulator:
        asyncio.run(new_profile(Path(folder) / "starts", simulator))
        time_starts(simulator.tenant)
        compare_with_saps_client(simulator, Path(folder))


if __name__ == "__main__":
    main()
