"""What polling costs and how soon it notices, on a virtual clock."""

import asyncio
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.connectors.budget import Budget, Urgency, urgency
from dsdesk.engine.odds import chance_of_end
from dsdesk.model.message import KILL
from dsdesk.model.run import RunStatus
from dsdesk.model.usual import Usual
from dsdesk.simulator.datasphere import Task
from tests.engine.virtual import scene
from tests.support import chain_job, submit


async def start(world, name, seconds, fails=None):
    world.script_chain(name, seconds, fails)
    return await submit(world.desk, chain_job(name))


async def fill_budget(world):
    """Enough chains without history that each waits about ten seconds for its turn."""
    run_ids = [await start(world, f"TC_{n}", 5000) for n in range(40)]
    await world.until(60)
    return run_ids


def reads(world, run, since):
    return [each for each in world.requests if each.url.endswith(f"/{run.log_id}") and each.at >= since]


@pytest.mark.parametrize("fails", [None, "no memory"])
@scene
async def test_a_short_run_is_polled_with_small_answers_and_noticed_within_a_second(world, fails):
    async with world.driving() as desk:
        run_id = await start(world, "TC", 120, fails)
        await world.until(60)
        writes = world.writes
        await world.until(119)
        polls = reads(world, await desk.runs.get(run_id), 60)
        assert sum(each.is_small for each in polls) > 0.85 * len(polls) > 0
        assert world.writes - writes < 0.15 * len(polls)
        assert await world.end_of("TC") - world.started("TC") - 120 < 1
        assert (await desk.runs.get(run_id)).status is (RunStatus.ERROR if fails else RunStatus.COMPLETED)


@scene
async def test_the_budget_goes_to_the_run_whose_end_is_due_and_an_early_failure_is_still_seen(world):
    others = [f"TC_{n}" for n in range(48)]
    world.give_history({"DUE": [190, 200, 210]} | {name: [1700, 1800, 1900] for name in ("FAILS", *others)})
    async with world.driving() as desk:
        due, failing = await start(world, "DUE", 205), await start(world, "FAILS", 150, "no memory")
        for name in others:
            await start(world, name, 1800)
        assert await world.end_of("DUE") - world.started("DUE") - 205 < 2
        assert len(reads(world, await desk.runs.get(due), 190)) > 8
        polls = reads(world, await desk.runs.get(failing), 0)
        assert max(later.at - earlier.at for earlier, later in pairwise(polls)) < 30
        assert "FAILS" in world.noticed


@scene
async def test_an_old_flow_costs_little_and_its_objects_stay_current(world):
    log_ids = world.start_old_flows(["RF"])
    async with world.driving() as desk:
        await world.follow_flows(["RF"], log_ids)
        await world.until(500)
        assert len(world.requests) < 4 * 500 / 60
        assert desk.clock.since((await desk.runs.get(1)).checked_at) < 60
        transfers = [item.last_transfer for item in (await desk.runs.detail(1)).objects]
        assert max(map(desk.clock.since, transfers)) < 120
        world.tenant.fail_objects("S", "RF", "B", "no memory")
        await world.until(545)
        assert (await desk.runs.get(1)).needs_reply
        world.tenant.finish_flow("S", "RF")
        assert await world.end_of("RF") < 545 + 21


@scene
async def test_progress_moves_off_screen_on_a_full_budget(world):
    async with world.driving() as desk:
        world.tenant.add_chain("S", "TC", [Task("A", seconds=300), Task("B", seconds=900)])
        run_id = await submit(desk, chain_job())
        await fill_budget(world)
        await world.until(300 + 75)
        assert (await desk.runs.get(run_id)).progress.text == "1 of 2"


@scene
async def test_the_run_on_screen_and_a_command_do_not_queue(world):
    async with world.driving() as desk:
        run = await desk.runs.get((await fill_budget(world))[0])
        await desk.runs.attend(run.id)
        await world.until(80)
        full = [60, *(each.at for each in reads(world, run, 60) if not each.is_small), 80]
        assert max(later - earlier for earlier, later in pairwise(full)) < 2.5
        await desk.runs.command(run.id + 1, KILL)
        assert await world.end_of("TC_1") < 82


@scene
async def test_nothing_is_sent_until_retry_after_has_passed(world):
    async with world.driving() as desk:
        run_ids = await fill_budget(world)
        world.closed_until = 100
        await world.until(130)
        assert world.refused == 1
        assert world.busiest_minute <= 300
        assert not any([(await desk.runs.get(run_id)).trouble for run_id in run_ids])


@scene
async def test_polls_and_other_background_requests_share_a_full_budget_equally(world):
    budget, served = Budget(240), []

    async def keep_asking(name):
        urgency.set(Urgency.BACKGROUND)
        while world.now < 120:
            await (budget.spend() if name == "history" else budget.queue_poll(lambda: 1e9))
            served.extend([name] * (world.now > 20))

    await asyncio.gather(*map(keep_asking, ["history", "poll"] * 20))
    assert served.count("history") == pytest.approx(served.count("poll"), abs=10)


_seconds = st.floats(0, 1e9)


@given(st.none() | st.builds(Usual, _seconds, _seconds), _seconds, _seconds)
def test_any_history_and_age_give_a_chance(usual, age, waited):
    assert -1e-9 <= chance_of_end(usual, age, age + waited) <= 1
