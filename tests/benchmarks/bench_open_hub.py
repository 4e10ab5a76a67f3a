"""Open Hub: decoding beside a bare lxml parse of the same answers, then whole runs into files and SQLite.

lxml's side is `etree.fromstring` and nothing else: it reads no value and decodes no base64. Ours goes from
the same bytes to the checked text values that the writers take. Each side frees what it has made.

Run: python -m tests.benchmarks.bench_open_hub
"""

import asyncio
import dataclasses
import itertools
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import httpx
from aiohttp import web
from lxml import etree

from dsdesk.connectors.bw.packets import Decoder
from dsdesk.connectors.transport import Answer
from dsdesk.desk.desk import open_desk
from dsdesk.simulator.bw import PASSWORD, Destination, Field, Simulator, Warehouse, records, soap
from dsdesk.simulator.bw.demo import SALES_FIELDS, sales_rows
from dsdesk.store.profile import Profile
from tests.bw.scenes import READ, VARIABLE, draft, extraction
from tests.sql import rig

SIZES, DISTINCT_PACKETS, PACKETS_PER_TURN, GOAL = (100_000, 1_000_000), 3, 10, 2
TICK = 0.005


class Shape(NamedTuple):
    fields: tuple[Field, ...]
    rows: Callable
    packet: int
    sizes: tuple[int, ...]


def wide_rows(count, seed):
    rows = [(*row, int(row[10]), float(row[12]) / 7) for row in sales_rows(8 * count, seed)]
    return [sum(rows[number::count], ()) for number in range(count)]


WIDE_FIELDS = tuple(
    dataclasses.replace(field, name=f"{field.name}_{number}")
    for number in range(8)
    for field in (*SALES_FIELDS, Field("PIECES", "I", 11), Field("WEIGHT", "F", 24))
)
NARROW, WIDE = Shape(SALES_FIELDS, sales_rows, 10_000, SIZES), Shape(WIDE_FIELDS, wide_rows, 2000, (20_000,))


def answers(page, shape):
    """A few packets of different rows, which are sent in turn."""
    made = []
    for seed in range(DISTINCT_PACKETS):
        packed = [
            records.packed(shape.fields, row, page if page != "plain" else None)
            for row in shape.rows(shape.packet, seed)
        ]
        values = {"NUMROWS": shape.packet, "LINES_PER_RECORD": len(packed[0]), "NUMB_OF_PACKETS": "HOW_MANY"}
        values |= {"DATALAYOUT": records.layout(shape.fields), "RESULTDATA": [*itertools.chain(*packed)]}
        made.append(soap.message(f"{Decoder(page).module}.Response", values))
    return made


def of_request(bodies, packets):
    return [body.replace(b"HOW_MANY", b"%d" % packets) for body in bodies]


def decoding(page, shape, bodies, rows):
    """Processor time, taken in turns so that a busy machine slows both alike.

    A turn has several packets, since the allocator tidies up after lxml's tree during whatever comes next.
    """
    decoder, bare, own, decoded = Decoder(page), 0, 0, 0
    packets = itertools.cycle(of_request(bodies, rows // shape.packet))
    while decoded < rows:
        turn = list(itertools.islice(packets, PACKETS_PER_TURN))
        began = time.process_time()
        for body in turn:
            etree.fromstring(body)
        parsed = time.process_time()
        for body in turn:
            decoded += decoder.decoded(Answer("POST", "", 200, httpx.Headers(), body), 1).rows
        bare, own = bare + parsed - began, own + time.process_time() - parsed
    assert decoded == rows
    verdict = "met" if own <= GOAL * bare else "MISSED"
    print(
        f"{page:>7} {rows:>9,} rows of {len(shape.fields):>3} fields: "
        f"lxml {bare:.2f} s, ours {own:.2f} s, {own / bare:.2f} times: {verdict}"
    )


class Replaying(Simulator):
    """Sends prepared packets, since packing a million rows would take longer than reading them."""

    bodies = ()

    def _answer(self, module, call):
        if module != READ:
            return super()._answer(module, call)
        return web.Response(
            body=self.bodies[int(call["PACKETID"]) % len(self.bodies)], content_type="text/xml"
        )


async def extract(connection, request_id, folder, ending):
    stalls = []
    async with open_desk(Profile(folder / "profile")) as desk, desk.driving():
        await desk.connections.save(connection, {})
        output = {"file": folder / f"out.{ending}"}
        if ending == "sqlite":
            await rig.Warehouse(desk, rig.SqliteFile(output.pop("file"))).connected()
            output = {"target": "DWH", "table": "t"}
        began, used = time.perf_counter(), time.process_time()
        (run,) = await desk.jobs.submit([extraction(requestId=request_id, **output)])
        while not run.status.is_final:
            for _ in range(20):
                before = time.perf_counter()
                await asyncio.sleep(TICK)
                stalls.append(1000 * (time.perf_counter() - before - TICK))
            run = await desk.runs.get(run.id)
    assert run.status == "completed", run.failure
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        time.perf_counter() - began,
        time.process_time() - used,
        megabytes,
        statistics.quantiles(stalls, n=100, method="inclusive")[-1],
        max(stalls),
    )


def in_a_process(connection, request_id, ending):
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(extract(connection, request_id, Path(folder), ending))


def whole_run(shape, bodies, rows, ending, context):
    bw = Warehouse()
    bw.add_destination(Destination("ZOH", shape.fields, range(rows), packet_size=shape.packet))
    with Replaying(bw) as server, ProcessPoolExecutor(1, context) as pool:
        server.bodies = of_request(bodies, rows // shape.packet)
        seconds, used, megabytes, usual, worst = pool.submit(
            in_a_process, draft(server), bw.extract("ZOH").id, ending
        ).result()
    print(
        f"{ending:>7} {rows:>9,} rows of {len(shape.fields):>3} fields: {seconds:4.1f} s, "
        f"processor {used:4.1f} s, peak {megabytes:3.0f} MB, "
        f"loop stalls p99 {usual:.0f} ms, worst {worst:.0f} ms"
    )


def main():
    os.environ[VARIABLE] = PASSWORD
    # Started while this process is small, since a child inherits its parent's peak memory.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(int).result()
    prepared = {(page, shape): answers(page, shape) for shape in (NARROW, WIDE) for page in ("4110", "plain")}
    print(f"Decoding into values; the goal is at most {GOAL} times lxml")
    for (page, shape), bodies in prepared.items():
        for rows in shape.sizes:
            decoding(page, shape, bodies, rows)
    print("A whole run")
    for shape in (NARROW, WIDE):
        for ending, rows in itertools.product(("csv", "parquet", "sqlite"), shape.sizes):
            whole_run(shape, prepared["4110", shape], rows, ending, context)


if __name__ == "__main__":
    main()
