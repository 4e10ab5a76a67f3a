from datetime import timedelta

import pytest
from msgspec import structs

from dsdesk.store import past_runs
from tests.desk import nights as fixtures
from tests.support import chain_job, ended, submit, until

nights, tenant = fixtures.nights, fixtures.tenant
pytestmark = pytest.mark.usefixtures("connection")


async def at_the_gate(desk, nights):
    nights.today(gate="b")
    run_id = await submit(desk, chain_job())

    async def has_reached_it():
        return len((await desk.runs.detail(run_id)).tasks) == 3

    await until(has_reached_it)
    return await desk.runs.get(run_id)


def logs_read(sim, log_ids):
    return [log_id for each in sim.requests if (log_id := each.path.rpartition("/")[2]) in log_ids]


async def test_five_earlier_runs_are_read_once_and_serve_offline(desk, nights, sim):
    earlier = nights.play(8)
    run = await at_the_gate(desk, nights)
    assert desk.timings.expected_end(run) == run.started_at + timedelta(seconds=210)
    assert [await desk.timings.read_habits(run) for _ in range(2)] == [None, None]
    assert sorted(logs_read(sim, earlier)) == earlier[-5:]
    sim.stop()
    assert await desk.timings.read_habits(run)
    told = await desk.timings.explained(run)
    assert [(task.name, told.usual_for(task).seconds) for task in told.tasks] == [
        ("V_A", 60), ("TC_INNER", 120), ("V_B", 120), ("V_C", 30),
    ]  # fmt: skip
    assert (told.end - told.tasks[2].start).total_seconds() == pytest.approx(150, abs=0.01)
    assert desk.timings.expected_end(run) == told.end
    sim.start()
    nights.tenant.open_gate("b")
    assert desk.timings.expected_end(await ended(desk, run.id)) is None


async def test_no_end_is_expected_without_history_or_once_it_has_passed(desk, nights, clock):
    nights.play(3)
    run = await at_the_gate(desk, nights)
    assert desk.timings.expected_end(structs.replace(run, usual=None)) is None
    clock.jump(hours=1)
    assert desk.timings.expected_end(run) is None


async def test_failed_and_vanished_runs_teach_nothing(desk, nights, sim):
    *_, gone = nights.play(3)
    nights.play(2, fails="no memory")
    run = await at_the_gate(desk, nights)
    await desk.timings.read_history(run)
    nights.tenant.delete_log(int(gone))
    assert [await desk.timings.read_habits(run) for _ in range(2)] == [None, None]
    assert logs_read(sim, [gone]) == [gone]
    assert "2 earlier completed runs" in (await desk.timings.explained(run)).remark


async def test_the_cache_is_bounded_and_an_old_run_keeps_its_own_past(desk, nights):
    log_ids = nights.play(100)
    nights.today()
    run = await ended(desk, await submit(desk, chain_job()))
    await desk.timings.read_history(run)
    trend = await desk.timings.trend(run)
    for other in trend.others[:15]:
        await desk.timings.compare(run, other)
    assert len(trend.rows) == past_runs.NEWEST_ROWS
    assert await desk.parts.database.read(past_runs.with_tasks, run) == set(log_ids[-15:-3])
    old = structs.replace(run, log_id=log_ids[25])
    await desk.timings.read_history(old)
    assert [row.log_id for row in (await desk.timings.trend(old)).completed] == log_ids[24:4:-1]


async def test_a_run_that_was_retried_since_it_was_stored_is_read_again(desk, nights):
    nights.today(fails="no memory", failing_attempts=1)
    first = await ended(desk, await submit(desk, chain_job()))
    viewer = structs.replace(first, log_id="99999999")

    async def its_v_b():
        await desk.timings.read_history(viewer)
        differences = await desk.timings.compare(viewer, (await desk.timings.trend(viewer)).natural_other)
        return next((each.other.state, each.other.attempts) for each in differences if each.name == "V_B")

    assert await its_v_b() == ("failed", 1)
    await desk.runs.outcome(await desk.runs.command(first.id, "retry"))
    await until(lambda: nights.tenant.log_status(int(first.log_id)) == "COMPLETED")
    assert await its_v_b() == ("completed", 2)
