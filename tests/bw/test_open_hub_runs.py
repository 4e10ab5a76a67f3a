"""Which request a run takes, and what BW is told about it."""

import threading

import pytest

from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import RunStatus
from dsdesk.simulator.bw import Step
from dsdesk.store import runs as stored_runs
from tests.bw.scenes import (
    KEYS,
    READ,
    ROWS,
    SET_STATUS,
    START,
    export,
    extracted,
    extraction,
    keys_in,
    retried,
)
from tests.support import ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("server")


async def polled(bw):
    """Until the run has looked at BW's requests twice more."""
    before = bw.calls.count("RFC_READ_TABLE")
    await until(lambda: bw.calls.count("RFC_READ_TABLE") >= before + 3)


@pytest.mark.parametrize("page", ["4110", "4103", "1160", "plain"])
async def test_a_chain_that_waits_for_green_gets_it(desk, bw, out, page):
    run = await extracted(desk, chain="ZPC", file=out, codePage=page)
    assert (run.status, run.progress.text, run.notice) == (
        RunStatus.COMPLETED,
        "Wrote 25 rows to sales.csv",
        "",
    )
    assert keys_in(out) == KEYS
    assert "Bäckerei Süd" in out.read_text("utf-8")
    assert bw.statuses == [(4711, "G")]
    outputs = (await desk.runs.detail(run.id)).outputs
    assert (outputs["requestId"], outputs["rows"], outputs["requestStatus"]) == ("4711", 25, "green")
    assert [each["status"] for each in outputs["taskSummary"]] == ["Successful"] * 2
    assert [each.name for each in out.parent.iterdir()] == [out.name]


async def test_no_request_is_taken_that_is_loading_or_that_another_run_of_the_chain_made(desk, bw, out):
    bw.destinations["ZOH"].type = "TAB"
    bw.extract("ZOH")
    before, loading = threading.Event(), threading.Event()
    bw.add_chain("ZPC", [Step("FIRST", gate=before), Step("DTP", "DTP_LOAD", fills="ZOH", gate=loading)])
    run_id = await submit(desk, extraction(chain="ZPC", file=out))
    await until(lambda: bw.runs)
    bw.extract("ZOH")
    await polled(bw)
    before.set()
    await polled(bw)
    assert READ not in bw.calls
    loading.set()
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert bw.statuses == [(4713, "G")]


async def test_without_a_chain_each_run_takes_the_next_request(desk, bw, out):
    bw.extract("ZOH")
    file = out.with_name("{request}.csv")
    first = await submit(desk, extraction(file=file))
    await polled(bw)
    bw.extract("ZOH")
    await ended(desk, first)
    bw.extract("ZOH")
    await extracted(desk, file=file)
    assert bw.statuses == [(4712, "G"), (4713, "G")]
    assert sorted(each.name for each in out.parent.iterdir()) == ["4712.csv", "4713.csv"]


async def test_a_chain_that_fails_before_any_request_is_noticed_and_can_be_retried(desk, bw, out):
    export(bw, failures=1)
    run = await extracted(desk, chain="ZPC", file=out)
    assert "failed at DTP_OUT" in run.failure.cause
    assert not bw.statuses
    assert (await retried(desk, run)).status is RunStatus.COMPLETED
    assert bw.statuses == [(4712, "G")]


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (Step("LATE", failures=1), "is green. But ZPC failed at LATE"),
        (Step("B", "DTP_LOAD", fills="ZOH"), "further request"),
    ],
)
async def test_trouble_in_the_chain_after_green_is_not_hidden(desk, bw, out, after, said):
    export(bw, after)
    assert said in (await extracted(desk, chain="ZPC", file=out)).failure.cause
    assert (keys_in(out), bw.statuses) == (KEYS, [(4711, "G")])


async def test_waiting_has_an_end(desk, bw, out, clock):
    bw.add_chain("ZPC", [Step("OTHER")])
    assert "no request for ZOH" in (await extracted(desk, chain="ZPC", file=out)).failure.cause
    run_id = await submit(desk, extraction(file=out))
    await run_when(desk, run_id, lambda run: "Waiting" in run.progress.text)
    clock.jump(hours=13)
    assert "within 12h" in (await ended(desk, run_id)).failure.cause


async def test_a_count_that_differs_is_red_with_the_reason_until_a_retry_agrees(desk, bw, out):
    request = bw.extract("ZOH")
    request.rows = ROWS[:-1]
    run = await extracted(desk, requestId=request.id, file=out)
    assert request.status == "R"
    assert "extracted 25 rows in request 4711, and sent 24" in request.message
    assert list(out.parent.iterdir()) == []
    request.rows = ROWS
    assert (await retried(desk, run)).status is RunStatus.COMPLETED
    assert (keys_in(out), request.status) == (KEYS, "G")


async def test_a_typed_request_is_awaited_while_it_loads_and_read_by_one_run(desk, bw, out, server):
    request = bw.extract("ZOH", finished=False)
    runs = await desk.jobs.submit([extraction(requestId=4711, file=out.with_stem(name)) for name in "ab"])
    await polled(bw)
    assert READ not in bw.calls
    server.spoil(READ, "hang", None)
    bw.finish(request)

    async def refused():
        return [each for each in await desk.runs.get_many([run.id for run in runs]) if each.failure]

    assert "is reading request 4711" in (await until(refused))[0].failure.cause


@pytest.mark.parametrize("forbidden", ["", "RSBKREQUEST"])
async def test_a_mistyped_id_turns_nobodys_request_red(desk, bw, out, forbidden):
    bw.forbidden.add(forbidden)
    bw.destinations["OTHER"] = type(bw.destinations["ZOH"])("OTHER", bw.destinations["ZOH"].fields, ROWS)
    run = await extracted(desk, requestId=bw.extract("OTHER").id, file=out)
    assert (run.status, bw.statuses) == (RunStatus.ERROR, [])


async def test_an_overwritten_request_that_was_green_stays_green(desk, bw, out):
    await extracted(desk, chain="ZPC", file=out)
    bw.extract("ZOH")
    run = await extracted(desk, requestId=4711, file=out, existing="replace")
    assert "and sent 0" in run.failure.cause
    assert (keys_in(out), bw.statuses) == (KEYS, [(4711, "G")])


async def test_a_lost_network_is_no_failure(desk, server, bw, out, clock):
    server.spoil(READ, "status", None, status=503)
    run_id = await submit(desk, extraction(chain="ZPC", file=out))
    for _ in range(5):
        asked = len(server.requests)
        await until(lambda asked=asked: len(server.requests) > asked + 1)
        clock.jump(seconds=100)
    assert not (await desk.runs.get(run_id)).status.is_final

    def cut_the_second_packet(module, body):
        return body[:-500] if module == READ and bw.calls.count(READ) == 2 else body

    server.tamper = cut_the_second_packet
    server.clear_faults()
    server.spoil(SET_STATUS, "drop", 2, after_effect=True)
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert (keys_in(out), bw.calls.count(READ), set(bw.statuses)) == (KEYS, 4, {(4711, "G")})


async def test_an_answer_beyond_the_size_limit_is_red_at_once(desk, server, bw, out, monkeypatch):
    monkeypatch.setattr("dsdesk.connectors.transport.MAX_ANSWER_BYTES", 2**20)
    server.tamper = lambda module, body: body + b" " * 2**20 * (module == READ)
    run = await extracted(desk, chain="ZPC", file=out)
    assert "more than 1 MB" in run.failure.cause
    assert (bw.calls.count(READ), bw.statuses, list(out.parent.iterdir())) == (1, [(4711, "R")], [])


@pytest.mark.parametrize("dumps", [True, False])
async def test_a_packet_that_bw_keeps_botching_is_red(desk, server, bw, out, dumps):
    if dumps:
        server.spoil(READ, "status", None)
    else:
        server.tamper = lambda module, body: body[:-50] if module == READ else body
    run = await extracted(desk, chain="ZPC", file=out)
    assert "in 3 readings" in run.failure.cause
    assert (bw.statuses, list(out.parent.iterdir())) == ([(4711, "R")], [])


async def test_a_run_is_not_queued_again_in_order_to_read(desk, out, monkeypatch):
    statuses, update = [], stored_runs.update

    def noting(db, run, *rest):
        statuses.append(run.status)
        return update(db, run, *rest)

    monkeypatch.setattr(stored_runs, "update", noting)
    assert (await extracted(desk, chain="ZPC", file=out)).status is RunStatus.COMPLETED
    assert RunStatus.QUEUED not in statuses[statuses.index(RunStatus.RUNNING) :]


async def test_a_run_that_would_wait_behind_a_red_request_says_so(desk, bw, out):
    bw.extract("ZOH").rows = ROWS[:-1]
    await extracted(desk, requestId=4711, file=out)
    run = await run_when(desk, await submit(desk, extraction(file=out)), lambda run: run.notice)
    assert "4711 is not green" in run.notice


async def test_a_refused_green_is_an_error_and_its_retry_reads_nothing_again(desk, bw, out):
    bw.forbidden.add(SET_STATUS)
    run = await extracted(desk, chain="ZPC", file=out)
    assert "Wrote 25 rows to sales.csv. Request 4711 could not be set green" in run.failure.cause
    bw.forbidden.clear()
    assert (await retried(desk, run)).status is RunStatus.COMPLETED
    assert (bw.calls.count(READ), bw.statuses) == (3, [(4711, "G")])


async def test_a_kill_while_reading_is_red_and_leaves_nothing(desk, server, bw, out):
    server.spoil(READ, "hang", None)
    run_id = await submit(desk, extraction(chain="ZPC", file=out))
    await until(lambda: list(out.parent.iterdir()))
    await desk.runs.command(run_id, "kill")
    run = await ended(desk, run_id)
    assert (run.status, bw.statuses, list(out.parent.iterdir())) == (RunStatus.KILLED, [(4711, "R")], [])
    server.clear_faults()
    assert (await retried(desk, run)).status is RunStatus.COMPLETED


async def test_what_cannot_work_is_found_before_the_chain_starts(desk, bw, out):
    out.write_text("an earlier request")
    other = out.with_stem("other")
    for values, said in (
        ({"file": out}, "exists already"),
        ({"file": out.parent / "none" / "a.csv"}, "no folder"),
        ({"file": other, "destination": "NONE"}, "does not exist"),
    ):
        assert said in (await extracted(desk, chain="ZPC", **values)).failure.cause
    bw.forbidden.add("RSBKREQUEST")
    assert "cannot be polled" in (await extracted(desk, chain="ZPC", file=other)).failure.cause
    assert START not in bw.calls
    assert out.read_text() == "an earlier request"


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({}, "file"),
        ({"file": "/a.xlsx"}, "file"),
        ({"table": "t"}, "target"),
        ({"file": "/a.csv", "requestId": "DTPR_1"}, "requestId"),
        ({"file": "/a.csv", "requestId": "1", "chain": "ZPC"}, "requestId"),
        ({"file": "/a.csv", "destination": "A' OR '1"}, "destination"),
    ],
)
async def test_bad_values_are_refused_at_submission(idle_desk, values, field):
    with pytest.raises(InvalidInput) as raised:
        await submit(idle_desk, extraction(**values))
    assert raised.value.field == field
