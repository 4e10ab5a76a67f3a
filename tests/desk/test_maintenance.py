import asyncio

import pytest

from dsdesk.desk.desk import open_desk
from dsdesk.model.maintenance import Flow
from dsdesk.simulator.datasphere import FlowObject
from tests.processes.steps import act, started
from tests.support import flow_job, run_when, until


@pytest.fixture
def start(tenant, connection):
    def start_flows(*names, user="Someone"):
        for name in names:
            tenant.add_flow("S", name, [FlowObject("A")])
            tenant.start_flow("S", name, user)
        return [Flow(connection.id, "S", name) for name in names]

    return start_flows


def paused(tenant, flows):
    return [flow.name for flow in flows if tenant.flow_state("S", flow.name) == "PAUSED"]


def holds(chosen):
    return {member.flow.name: member.hold for member in chosen.members}


async def test_after_a_restart_exactly_the_flows_that_it_paused_are_resumed(idle_desk, tenant, start):
    flows = start(*(f"RF_{number}" for number in range(14)))
    for name in ("RF_0", "RF_13"):
        tenant.control_flow("S", name, "pause")
    await idle_desk.maintenance.pause("Upgrade", flows[:13])
    assert len(paused(tenant, flows)) == 14
    async with open_desk(idle_desk.profile) as again:
        done = await again.maintenance.resume("upgrade")
        assert await again.maintenance.listed() == []
    assert paused(tenant, flows) == ["RF_0", "RF_13"]
    assert list(holds(done).values()).count("resumed") == 12


async def test_a_flow_that_someone_resumed_and_paused_again_stays_paused(desk, tenant, connection):
    tenant.add_flow("S", "RF", [FlowObject("A")])
    run_id = await started(desk, flow_job())
    await desk.maintenance.pause("Upgrade", [Flow(connection.id, "S", "RF")])
    for action in ("resume", "pause"):
        await run_when(desk, run_id, lambda run, action=action: action in run.offers)
        await act(desk, run_id, action)
    await desk.maintenance.resume("Upgrade")
    assert (tenant.flow_state("S", "RF"), await desk.maintenance.listed()) == ("PAUSED", [])


async def test_what_cannot_be_paused_is_named_and_the_rest_is(idle_desk, tenant, start):
    flows = start("OK", "ENDED") + start("SCHEDULED", user="Scheduler")
    tenant.control_flow("S", "ENDED", "stop")
    chosen = await idle_desk.maintenance.pause("Upgrade", flows)
    assert holds(chosen) == {"OK": "paused", "ENDED": "not paused", "SCHEDULED": "not paused"}
    assert "started by a schedule" in chosen.members[2].remark


async def test_a_pause_whose_answer_was_lost_is_still_resumed(idle_desk, tenant, sim, start):
    flows = start("RF")
    sim.inject("drop", method="POST", path="/pause", after_effect=True)
    assert holds(await idle_desk.maintenance.pause("Upgrade", flows)) == {"RF": "pausing"}
    await idle_desk.maintenance.resume("Upgrade")
    assert paused(tenant, flows) == []


async def test_a_process_killed_while_pausing_forgets_no_flow(idle_desk, tenant, sim, start, terminal):
    flows = start("RF")
    sim.inject("hang", method="POST", path="/pause", after_effect=True)
    process = terminal.start("maintenance", "pause", "Upgrade", "S/RF", "--connection", "Test")
    await until(lambda: paused(tenant, flows))
    process.kill()
    await asyncio.to_thread(process.wait)
    await asyncio.to_thread(terminal, "maintenance", "resume", "Upgrade")
    assert paused(tenant, flows) == []


async def test_the_set_stays_until_its_last_flow_is_resumed(idle_desk, tenant, sim, start):
    flows = start("A", "B")
    await idle_desk.maintenance.pause("Upgrade", flows)
    sim.inject("status", method="POST", path="/B/resume", status=503)
    assert holds(await idle_desk.maintenance.resume("Upgrade")) == {"A": "resumed", "B": "paused"}
    tenant.control_flow("S", "A", "pause")
    await idle_desk.maintenance.resume("Upgrade")
    assert paused(tenant, flows) == ["A"]


async def test_a_later_run_that_someone_else_paused_is_left_alone(idle_desk, tenant, start):
    flows = start("RF")
    await idle_desk.maintenance.pause("Upgrade", flows)
    for action in ("resume", "stop"):
        tenant.control_flow("S", "RF", action)
    start("RF")
    tenant.control_flow("S", "RF", "pause")
    assert holds(await idle_desk.maintenance.resume("Upgrade")) == {"RF": "left as it is"}
    assert paused(tenant, flows) == ["RF"]


async def test_a_flow_in_two_sets_stays_paused_until_both_have_ended(idle_desk, tenant, start):
    flows = start("RF")
    for name in ("Source patch", "Database patch"):
        await idle_desk.maintenance.pause(name, flows)
    await idle_desk.maintenance.resume("Source patch")
    assert paused(tenant, flows) == ["RF"]
    await idle_desk.maintenance.resume("Database patch")
    assert (paused(tenant, flows), await idle_desk.maintenance.listed()) == ([], [])
