"""A load's time beside the driver's own bulk insert, and its memory.

Usage: python -m tests.benchmarks.bench_load [ROWS]

The plain script reads the same source with the same libraries, and hands it unchecked to `executemany`
or COPY, for a table without a key. dsdesk is timed from submission to the recorded end. Each figure comes
from a fresh process that has done a one-row load before.
"""

import asyncio
import contextlib
import csv
import io
import itertools
import multiprocessing
import os
import resource
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx

from dsdesk.desk.desk import open_desk
from dsdesk.simulator.files import FileServer
from dsdesk.store.events import Topic
from dsdesk.store.profile import Profile
from tests import postgres
from tests.sql.rig import SqliteFile, Warehouse, connect

TYPES = ("integer", "text", "decimal(12,2)", "date", "text")


def values(number):
    day = f"2026-{number % 12 + 1:02}-{number % 28 + 1:02}"
    return number, f"Customer {number % 9973}", f"{number % 99991}.{number % 100:02}", day, f"R{number % 50}"


def declared(width):
    return [f"c{place} {TYPES[place % len(TYPES)]}" for place in range(width)]


def bulk_insert(database, table, width, rows):
    with contextlib.closing(database.connect()) as connection:
        if isinstance(connection, sqlite3.Connection):
            connection.execute("BEGIN")
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", rows)
        else:
            with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        connection.commit()


def plain_script(target, source, width):
    began = time.perf_counter()
    if isinstance(source, str):
        with httpx.stream("GET", source, trust_env=False, verify=False) as response:
            rows = itertools.islice(csv.reader(response.iter_lines()), 1, None)
            bulk_insert(target, "plain", width, rows)
    else:
        with contextlib.closing(source.connect()) as connection:
            cursor = connection.cursor() if isinstance(source, SqliteFile) else connection.cursor("rows")
            cursor.execute("SELECT * FROM source")
            batches = iter(lambda: cursor.fetchmany(20_000 // width), [])
            bulk_insert(target, "plain", width, itertools.chain.from_iterable(batches))
    return time.perf_counter() - began


async def through_dsdesk(target, source, width):
    with tempfile.TemporaryDirectory() as folder:
        async with open_desk(Profile(Path(folder))) as desk, desk.driving():
            dwh = await Warehouse(desk, target).connected()

            async def timed(kind, **given):
                began, run_id = time.perf_counter(), await dwh.submit(kind, **given)

                async def end():
                    run = await desk.runs.get(run_id)
                    return run if run.status.is_final else None

                assert not (run := await desk.parts.until(end, Topic.RUN)).failure, run.failure
                return time.perf_counter() - began

            await dwh.create("\n".join(declared(width)), "c0")
            if isinstance(source, str):
                kind, first, whole = "load-url", {"url": f"{source}-1"}, {"url": source}
            else:
                await connect(desk, "Source", source.url)
                whole = {"source": "Source", "sql": "SELECT * FROM source"}
                kind, first = "load-sql", whole | {"sql": "SELECT * FROM source LIMIT 1"}
            await timed(kind, **first)
            await timed("activate")
            before = peak_megabytes()
            load = await timed(kind, **whole)
            activation = 0 if isinstance(source, str) else await timed("activate")
            return load, activation, peak_megabytes() - before


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(target, source, width):
    target.run(f"CREATE TABLE plain ({', '.join(declared(width))})")
    own = asyncio.run(through_dsdesk(target, source, width))
    return plain_script(target, source, width), *own


def main(most):
    os.environ[postgres.PASSWORD_VARIABLE] = postgres.PASSWORD
    print("database    from  rows       columns  plain s  dsdesk s  ratio  activation s  memory growth MB")
    with tempfile.TemporaryDirectory() as folder, FileServer({}) as web, contextlib.ExitStack() as stack:
        stack.callback(postgres.reserve())
        # Forked from a small process, so that the peak memory is its own.
        context, files = multiprocessing.get_context("forkserver"), itertools.count()
        pool = stack.enter_context(ProcessPoolExecutor(1, context, max_tasks_per_child=1))
        makers = {
            "SQLite": lambda: SqliteFile(Path(folder) / f"{next(files)}.db"),
            "PostgreSQL": postgres.new_database,
        }
        for count, width in ((most // 1000, 5), (most // 10, 5), (most // 100, 100), (most, 5)):
            text = io.StringIO()
            writer = csv.writer(text)
            writer.writerow(f"c{place}" for place in range(width))
            writer.writerows(values(number) * (width // 5) for number in range(count))
            web.files["rows"] = data = text.getvalue().encode()
            web.files["rows-1"] = b"".join(itertools.islice(io.BytesIO(data), 2))
            for name, new in makers.items():
                source = new()
                source.run(f"CREATE TABLE source ({', '.join(declared(width))})")
                bulk_insert(
                    source, "source", width, (values(number) * (width // 5) for number in range(count))
                )
                for way, origin in (("SQL", source), ("URL", f"{web.url}/rows")):
                    plain, own, activation, growth = pool.submit(measure, new(), origin, width).result()
                    print(
                        f"{name:<11} {way:<5} {count:<10,} {width:<8} {plain:<8.3f} {own:<9.3f} "
                        f"{own / plain:<6.2f} {f'{activation:.2f}' if activation else '':<13} {growth:.0f}",
                        flush=True,
                    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
