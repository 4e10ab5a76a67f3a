"""A lookup transfer beside a plain read-then-post loop and dlt, at 20 ms of latency and 100 records a call.

Usage: python -m tests.benchmarks.bench_lookup [ROWS...]
DSDESK_DLT_PYTHON names a Python that has dlt[sql-database] and pyarrow; without it, dlt is skipped.
The simulator and each contender have a process of their own. No contender's imports are timed.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dsdesk.model.lookup_connection import LOOKUP, PARALLEL
from dsdesk.simulator.lookup import CLIENT_ID, CLIENT_SECRET, REALM, LookupSimulator

LATENCY_SECONDS = 0.02
PEERS = Path(__file__).with_name("lookup_peers.py")
COLUMNS = (
    "i AS id, printf('%010d', i) AS number, 'Supplier no. ' || i AS name, 'City ' || (i % 997) AS city, "
    "'DE' AS country, i * 0.25 AS credit"
)
FIELDS = "id, Id\nnumber, Number\nname, Name\ncity, Address.City\ncountry, Address.Country\ncredit, Limit"


def serve(pipe):
    with LookupSimulator() as service:
        service.latency, service.keycloak.token_seconds = LATENCY_SECONDS, 3600
        pipe.send(service.url)
        while pipe.recv():
            pipe.send(service.sources["Vendors"].signalled[-1])


async def in_the_window(folder, url):
    from dsdesk.desk.desk import open_desk
    from dsdesk.model.connection import Connection
    from dsdesk.processes.lookup import transfer  # noqa: F401
    from dsdesk.store.profile import Profile
    from dsdesk.ui.window import open_window
    from tests import lookups
    from tests.support import submit

    os.environ[lookups.SECRET_VARIABLE] = CLIENT_SECRET
    async with open_desk(Profile(folder / "profile")) as desk, desk.driving(), open_window(desk) as window:
        await desk.connections.save(Connection(kind="sql", name="ERP", url=f"sqlite:///{folder}/erp.db"), {})
        await desk.connections.save(lookups.service_draft(url), {})
        # A first, small run makes the window build its panes.
        window.shell.run_wanted.emit((await lookups.transferred(desk)).id)
        await asyncio.sleep(0.5)
        before, delays, started = peak_megabytes(), [], time.perf_counter()
        run_id = await submit(desk, lookups.transfer("SELECT * FROM vendors", FIELDS, keyField="id"))
        window.shell.run_wanted.emit(run_id)
        while len(delays) % 5 or not (run := await desk.runs.get(run_id)).status.is_final:
            due = time.perf_counter() + 0.01
            await asyncio.sleep(0.01)
            delays.append(time.perf_counter() - due)
        assert not run.failure, run.failure
        delays.sort()
        return (
            time.perf_counter() - started,
            peak_megabytes() - before,
            delays[len(delays) * 99 // 100],
            delays[-1],
        )


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def ours(folder, url):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import qasync
    from PySide6.QtWidgets import QApplication

    from dsdesk.ui.collector import collecting_on_this_thread

    application = QApplication([])
    with (
        collecting_on_this_thread(),
        asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(application)) as runner,
    ):
        return runner.run(in_the_window(folder, url))


def peer(python, name, folder, url):
    token_url = f"{url}/auth/realms/{REALM}/protocol/openid-connect/token"
    arguments = (
        name,
        folder / "erp.db",
        url,
        token_url,
        CLIENT_ID,
        CLIENT_SECRET,
        PARALLEL.value_in(LOOKUP.blank),
    )
    done = subprocess.run(
        [python, PEERS, *map(str, arguments)], cwd=folder, stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def measure(rows, folder, url, pipe, processes):
    from tests.lookups import numbers

    def check_arrival():
        pipe.send(True)
        assert pipe.recv() == rows

    def compare(name, theirs, goal):
        verdict = "met" if theirs / seconds >= goal else "MISSED"
        print(f"  {name:<34}{theirs:7.2f} s   {theirs / seconds:5.1f} times dsdesk's; goal {goal}: {verdict}")

    with contextlib.closing(sqlite3.connect(folder / "erp.db")) as database:
        database.execute(
            "CREATE TABLE vendors (id INTEGER, number TEXT, name TEXT, city TEXT, country TEXT, credit REAL)"
        )
        database.execute(f"INSERT INTO vendors {numbers(rows, COLUMNS)}")
        database.commit()
    with processes.Pool(1) as pool:
        seconds, megabytes, usual, worst = pool.apply(ours, (folder, url))
    check_arrival()
    print(f"{rows:,} rows\n  {'dsdesk, in its window':<34}{seconds:7.2f} s   peak memory +{megabytes:.0f} MB")
    print(
        f"  {'  delay of its event loop':<34}{usual * 1000:5.0f} ms at the 99th percentile, "
        f"{worst * 1000:.0f} ms at worst"
    )
    compare("plain loop (100 posts, scaled up)", peer(sys.executable, "plain", folder, url), 4)
    if not (python := os.environ.get("DSDESK_DLT_PYTHON")):
        print("  dlt is skipped: DSDESK_DLT_PYTHON is not set")
    for backend in ("sqlalchemy", "pyarrow") if python else ():
        theirs = peer(python, backend, folder, url)
        check_arrival()
        compare(f"dlt, {backend} backend", theirs, 2)


def main():
    processes = multiprocessing.get_context("spawn")
    for rows in [*map(int, sys.argv[1:])] or (100_000, 1_000_000):
        pipe, other_end = processes.Pipe()
        simulator = processes.Process(target=serve, args=(other_end,), daemon=True)
        simulator.start()
        with tempfile.TemporaryDirectory() as folder:
            measure(rows, Path(folder), pipe.recv(), pipe, processes)
        pipe.send(False)
        simulator.join()


if __name__ == "__main__":
    main()
