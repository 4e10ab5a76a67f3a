"""Open Hub: decoding beside a bare lxml parse of the same answers, then memory and stalls in a whole run.

Run: python -m tests.benchmarks.bench_open_hub
"""

import asyncio
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
from aiohttp import web
from lxml import etree

from dsdesk.connectors.bw.packets import Decoder
from dsdesk.connectors.transport import Answer
from dsdesk.desk.desk import open_desk
from dsdesk.simulator.bw import PASSWORD, Destination, Simulator, Warehouse, records, soap
from dsdesk.simulator.bw.demo import SALES_FIELDS, sales_rows
from dsdesk.store.profile import Profile
from tests.bw.scenes import READ, VARIABLE, draft, extraction

SIZES, PACKET, DISTINCT_PACKETS, GOAL = (100_000, 1_000_000), 10_000, 3, 2
TICK = 0.005


def answers(page):
    """A few packets of different rows, which are sent in turn."""
    made = []
    for seed in range(DISTINCT_PACKETS):
        rows = sales_rows(PACKET, seed)
        lines = [
            line
            for row in rows
            for line in records.packed(SALES_FIELDS, row, page if page != "plain" else None)
        ]
        values = {"NUMROWS": PACKET, "LINES_PER_RECORD": 2, "NUMB_OF_PACKETS": "PACKETS_HERE"}
        values |= {"DATALAYOUT": records.layout(SALES_FIELDS), "RESULTDATA": lines}
        made.append(soap.message(f"{Decoder(page).module}.Response", values))
    return made


def of_request(bodies, rows):
    return [body.replace(b"PACKETS_HERE", b"%d" % (rows // PACKET)) for body in bodies]


def decoding(page, bodies, rows):
    """Processor time, taken in turns so that a busy machine slows both alike."""
    decoder, bare, own, decoded = Decoder(page), 0, 0, 0
    for number in range(rows // PACKET):
        body = bodies[number % len(bodies)]
        began = time.process_time()
        etree.fromstring(body)
        parsed = time.process_time()
        decoded += decoder.decoded(Answer("POST", "", 200, httpx.Headers(), body), number).rows
        bare, own = bare + parsed - began, own + time.process_time() - parsed
    assert decoded == rows
    verdict = "met" if own <= GOAL * bare else "MISSED"
    print(
        f"{page:>6} {rows:>9,} rows: lxml {bare:.2f} s, ours {own:.2f} s, {own / bare:.2f} times: {verdict}"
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
        began = time.perf_counter()
        (run,) = await desk.jobs.submit([extraction(requestId=request_id, file=folder / f"out.{ending}")])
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
        megabytes,
        statistics.quantiles(stalls, n=100, method="inclusive")[-1],
        max(stalls),
    )


def in_a_process(connection, request_id, ending):
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(extract(connection, request_id, Path(folder), ending))


def whole_run(bodies, rows, ending, context):
    bw = Warehouse()
    bw.add_destination(Destination("ZOH", SALES_FIELDS, range(rows), packet_size=PACKET))
    with Replaying(bw) as server, ProcessPoolExecutor(1, context) as pool:
        server.bodies = bodies
        seconds, megabytes, usual, worst = pool.submit(
            in_a_process, draft(server), bw.extract("ZOH").id, ending
        ).result()
    print(
        f"{ending:>7} {rows:>9,} rows: {seconds:5.1f} s, peak {megabytes:4.0f} MB, "
        f"loop stalls p99 {usual:.0f} ms, worst {worst:.0f} ms"
    )


def main():
    os.environ[VARIABLE] = PASSWORD
    # Started while this process is small, since a child inherits its parent's peak memory.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(int).result()
    prepared = {page: answers(page) for page in ("4110", "plain")}
    print(f"Decoding {len(SALES_FIELDS)} fields a row into values; the goal is at most {GOAL} times lxml")
    for page, bodies in prepared.items():
        for rows in SIZES:
            decoding(page, of_request(bodies, rows), rows)
    print(f"A whole run, in packets of {PACKET:,} rows")
    for ending in ("csv", "parquet"):
        for rows in SIZES:
            whole_run(of_request(prepared["4110"], rows), rows, ending, context)


if __name__ == "__main__":
    main()
