"""A graph's time beside a hand-written loop, its memory, its gain from multiplicity, and the loop's stalls.

Usage: python -m tests.benchmarks.bench_graph [ROWS]

The hand-written loop reads the same file with `csv`, makes the same changes, checks nothing, and hands the
rows to `executemany` in one transaction. A graph is timed from submission to the recorded end. Each figure
comes from a fresh process that has run a small graph of the same kind before.
"""

import asyncio
import contextlib
import csv
import multiprocessing
import resource
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from dsdesk.desk.desk import open_desk
from dsdesk.diagram.graph import operators_own as own
from dsdesk.model.run import RunStatus
from dsdesk.model.submission import Submission
from dsdesk.store.events import Topic
from dsdesk.store.profile import Profile
from tests.benchmarks.bench_load import values
from tests.dataflow.graphs import NAME, Graphs, drawn, loader, node, reader, script, tap
from tests.sql.rig import SqliteFile, Warehouse
from tests.support import submit

TABLE = "CREATE TABLE orders (id INTEGER, name TEXT, amount DECIMAL(12,2), day DATE, region TEXT)"
RENAMING = "Order, id\nCustomer, name\nAmount, amount\nDate, day\nRegion, region"
TIDYING = RENAMING.replace("name", "name, ToUpper(Trim(@Value))").replace("region", "region, ToLower(@Value)")
# No value repeats, and the macro is one that goes row by row.
COMPUTING = RENAMING.replace("id", "id, ToNumber(@Value) + 1")
MAPPINGS = {"renaming": RENAMING, "trimming and changing case": TIDYING, "arithmetic": COMPUTING}
WORK = "api.set_port_callback('in', lambda n: api.send('out', sum(i * i for i in range(2_000_000))))"


def by_hand(folder, path, fields):
    database = SqliteFile(folder / "hand.db")
    database.run(TABLE)
    began, used = time.perf_counter(), time.process_time()
    with path.open(newline="") as file, contextlib.closing(sqlite3.connect(database.path)) as db, db:
        rows = csv.reader(file)
        next(rows)
        if fields == RENAMING:
            mapped = ((key, name, amount, day, region) for key, name, amount, day, region in rows)
        elif fields == COMPUTING:
            mapped = ((int(key) + 1, name, amount, day, region) for key, name, amount, day, region in rows)
        else:
            mapped = ((a, name.strip().upper(), c, d, region.lower()) for a, name, c, d, region in rows)
        db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", mapped)
    return time.perf_counter() - began, time.process_time() - used


async def timed(desk, diagram):
    """Seconds, and by how much each 5 ms sleep on the loop was late."""
    await Graphs(desk).save(diagram)
    delays = []

    async def tick():
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.005)
            delays.append(time.perf_counter() - before - 0.005)

    async def final():
        run = await desk.runs.get(run_id)
        return run if run.status.is_final else None

    ticking, began = asyncio.create_task(tick()), time.perf_counter()
    run_id = await submit(desk, Submission("graph", {"graph": NAME}))
    run = await desk.parts.until(final, Topic.RUN)
    ticking.cancel()
    assert run.status is RunStatus.COMPLETED, run.failure
    return time.perf_counter() - began, sorted(delays)


def by_graph(folder, small, large, rows=0):
    async def measure():
        async with open_desk(Profile(folder / "profile")) as desk, desk.driving():
            dwh = await Warehouse(desk, SqliteFile(folder / "graph.db")).connected()
            dwh.run(TABLE)
            await timed(desk, small)
            dwh.run("DELETE FROM orders")
            used = time.process_time()
            seconds, delays = await timed(desk, large)
            used = time.process_time() - used
            assert dwh.run("SELECT count(*) FROM orders") == [(rows,)]
            usual, worst = 1000 * delays[len(delays) * 99 // 100], 1000 * delays[-1]
            stalls = f"loop late by {usual:.0f} ms (99%), {worst:.0f} ms at most"
            return seconds, used, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, stalls

    return asyncio.run(measure())


def afresh(work, *arguments):
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
        return pool.submit(work, Path(folder), *arguments).result()


def written(folder, rows):
    with (path := folder / f"{rows}.csv").open("w", newline="") as file:
        csv.writer(file).writerow(("Order", "Customer", "Amount", "Date", "Region"))
        csv.writer(file).writerows(map(values, range(rows)))
    return path


def loading(path, fields):
    nodes = [
        reader(path),
        node("parse", own.CSV_PARSER),
        node("map", own.FIELD_MAPPER, fields=fields),
        loader(),
    ]
    return drawn(nodes, "read.file parse.in, parse.out map.in, map.out load.in")


def computing(count, instances):
    source = script("source", f"for n in range({count}): api.send('out', n)", outputs="out")
    nodes = [source, script("work", WORK, "in", "out"), tap()]
    return drawn(nodes, "source.out work.in, work.out tap.in", g=("work", {"multiplicity": instances}))


def main():
    most = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        one = written(Path(folder), 1)
        for rows in (most // 10, most):
            path = written(Path(folder), rows)
            for label, fields in MAPPINGS.items():
                hand, hand_used = afresh(by_hand, path, fields)
                seconds, used, memory, stalls = afresh(
                    by_graph, loading(one, fields), loading(path, fields), rows
                )
                print(
                    f"{rows:,} rows, {label}: {seconds:.2f} s, by hand {hand:.2f} s, "
                    f"{seconds / hand:.2f} times (goal: at most 1.5), "
                    f"{used / hand_used:.2f} in processor time; {memory:.0f} MB; {stalls}"
                )
    (one, *_), (two, *_, stalls) = (
        afresh(by_graph, computing(1, 1), computing(40, count)) for count in (1, 2)
    )
    print(
        f"A CPU-bound script: {one:.2f} s at multiplicity 1, {two:.2f} s at 2, "
        f"{one / two:.2f} times as fast (goal: at least 1.6); {stalls}"
    )


if __name__ == "__main__":
    main()
