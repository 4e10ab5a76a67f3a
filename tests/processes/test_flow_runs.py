import pytest
from msgspec import structs

from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus, State
from dsdesk.simulator.datasphere import READABLE_STATUS_SHAPES, FlowObject, Simulator
from tests.processes.steps import act, actions, finished, log_text, polled, started
from tests.support import ended, flow_job, run_when

pytestmark = pytest.mark.usefixtures("connection")


@pytest.fixture(autouse=True)
def flow(tenant):
    tenant.add_flow("S", "RF", [FlowObject("A", target="T_A"), FlowObject("B", target="T_B")])


async def states(desk, run_id):
    await polled(desk, run_id)
    return [item.state for item in (await desk.runs.detail(run_id)).objects]


@pytest.mark.parametrize("names_log_id", [True, False])
async def test_an_initial_load_completes_with_its_log(desk, tenant, names_log_id):
    tenant.quirks.flow_start_returns_log_id = names_log_id
    tenant.add_flow("S", "RF", [FlowObject("A")], delta=False)
    tenant.start_flow("S", "RF")
    run = await finished(desk, flow_job())
    log_id = str(tenant.starts[0].log_id)
    assert (run.status, run.inferred, run.remote_id) == (RunStatus.COMPLETED, False, f"{run.id}:{log_id}")
    assert (await desk.runs.detail(run.id)).outputs == {"logId": log_id}
    assert (await desk.runs.log(run.id)).file_name == "ReplicationFlow.log"
    assert "initial load of object A is complete" in await log_text(desk, run.id)


@pytest.mark.parametrize("shape", READABLE_STATUS_SHAPES)
async def test_a_delta_flow_keeps_running_and_retrying_is_no_failure(desk, tenant, clock, shape):
    tenant.quirks.status_shape = shape
    run_id = await started(desk, flow_job())
    tenant.set_object_state("S", "RF", "A", "RETRYING")
    clock.jump(days=40)
    assert await states(desk, run_id) == [State.RUNNING] * 2
    run = await desk.runs.get(run_id)
    assert (run.status, run.notice, run.progress.text) == (RunStatus.RUNNING, "", "2 objects replicating")
    assert await desk.messages.listed(history=9) == []


@pytest.mark.parametrize(("fault", "raw"), [(None, "payload"), ("html", "Sign in"), ("status", "HTTP 403")])
async def test_an_unreadable_status_is_said_and_shown_raw(desk, sim, tenant, fault, raw):
    tenant.quirks.status_shape = "unreadable"
    if fault:
        sim.inject(fault, path="/status$", status=403, times=None)
    run = await desk.runs.get(await started(desk, flow_job()))
    assert (run.status, run.progress.text) == (RunStatus.RUNNING, "Object states unknown")
    assert "cannot be read" in run.notice
    assert raw in (await desk.runs.detail(run.id)).raw


async def test_an_unknown_object_state_is_shown_as_sent_and_can_be_steered(desk, sim, tenant):
    run_id = await started(desk, flow_job())
    tenant.set_object_state("S", "RF", "A", "SUSPENDED")
    assert await states(desk, run_id) == [State.UNKNOWN, State.RUNNING]
    assert "some objects cannot be read" in (await desk.runs.get(run_id)).notice
    assert (await desk.runs.detail(run_id)).objects[0].status == "SUSPENDED"
    with pytest.raises(Conflict, match="in state SUSPENDED"):
        await act(desk, run_id, "resume-objects", "A")


async def test_the_cli_route_is_used_where_the_published_status_is_missing(desk, sim, tenant):
    tenant.quirks.published_flow_status_missing = True
    assert await states(desk, await started(desk, flow_job())) == [State.RUNNING] * 2
    assert sum(r.path.startswith("/api/") and r.path.endswith("/status") for r in sim.requests) == 1


async def test_one_stray_web_page_does_not_give_up_the_published_status(desk, sim):
    sim.inject("html", path="^/api/.*/status$")
    sim.inject("status", path="^/dwaas-core/", status=403, times=None)
    assert await states(desk, await started(desk, flow_job())) == [State.RUNNING] * 2


async def test_the_flow_api_can_have_an_origin_of_its_own(desk, sim, tenant, connection):
    with Simulator(tenant) as other:
        await desk.connections.save(structs.replace(connection, flow_url=other.url), {})
        other.inject("status", path="/start$", status=404)
        run = await finished(desk, flow_job())
    assert "flow API address" in run.failure.remedy
    assert [request.path.rpartition("/")[2] for request in other.requests] == ["start"]


async def test_a_flow_that_fails_ends_in_error_at_its_log(desk, tenant):
    run_id = await started(desk, flow_job())
    tenant.finish_flow("S", "RF", "FAILED")
    run = await ended(desk, run_id)
    assert (run.status, run.failure.cause) == (RunStatus.ERROR, "RF failed: The replication flow failed.")
    assert (await desk.runs.log(run_id)).failure_offset == 0


async def test_an_objects_error_is_not_taken_for_a_refused_start(desk, tenant):
    run_id = await started(desk, flow_job())
    tenant.fail_objects("S", "RF", ["A"], "The subscription is already active")
    tenant.finish_flow("S", "RF", "FAILED")
    assert (await ended(desk, run_id)).failure.cause == "RF failed: The replication flow failed."


@pytest.mark.parametrize("log_status", ["FAILED", "CANCELLED", "COMPLETED", "STOPPED"])
@pytest.mark.parametrize("by_us", [True, False])
async def test_a_stopped_flow_is_killed_whatever_its_log_says(desk, tenant, log_status, by_us):
    tenant.quirks.stopped_flow_status = log_status
    run_id = await started(desk, flow_job())
    if by_us:
        await act(desk, run_id, "kill")
    else:
        tenant.control_flow("S", "RF", "stop")
    run = await ended(desk, run_id)
    assert (run.status, tenant.flow_state("S", "RF")) == (RunStatus.KILLED, "STOPPED")
    assert ("not from here" not in run.failure.cause) == by_us


@pytest.mark.parametrize("shape", ["constants", "unreadable"])
async def test_killing_a_paused_flow_resumes_it_first(desk, tenant, shape):
    tenant.quirks.status_shape = shape
    run_id = await started(desk, flow_job())
    await act(desk, run_id, "pause")
    await act(desk, run_id, "kill")
    assert (await ended(desk, run_id)).status is RunStatus.KILLED
    assert actions(tenant) == ["pause", "resume", "stop"]


async def test_a_kill_never_stops_a_later_run_of_the_flow(idle_desk, tenant):
    async with idle_desk.driving():
        run_id = await started(idle_desk, flow_job())
    tenant.finish_flow("S", "RF")
    tenant.start_flow("S", "RF")
    await idle_desk.runs.command(run_id, "kill")
    async with idle_desk.driving():
        assert (await ended(idle_desk, run_id)).status is RunStatus.COMPLETED
    assert (tenant.actions, tenant.flow_state("S", "RF")) == ([], "ACTIVE")


async def test_a_flow_is_paused_and_resumed(desk, tenant):
    run_id = await started(desk, flow_job())
    await act(desk, run_id, "pause")
    run = await run_when(desk, run_id, lambda run: "resume" in run.offers)
    assert (run.status, run.progress.text, "pause" in run.offers) == (RunStatus.RUNNING, "Paused", False)
    await act(desk, run_id, "resume")
    assert await states(desk, run_id) == [State.RUNNING] * 2
    assert actions(tenant) == ["pause", "resume"]


async def test_a_scheduled_flow_refuses_to_pause(desk, tenant, connection):
    run = await desk.jobs.attach(connection, "S", str(tenant.start_flow("S", "RF")), {})
    await polled(desk, run.id)
    with pytest.raises(Conflict, match="started by a schedule"):
        await act(desk, run.id, "pause")


@pytest.mark.parametrize("addressed_by", ["source", "target"])
@pytest.mark.parametrize("shape", ["constants", "labels", "nested"])
async def test_single_objects_are_paused_resumed_and_restarted(desk, tenant, addressed_by, shape):
    tenant.quirks.objects_addressed_by, tenant.quirks.status_shape = addressed_by, shape
    run_id = await started(desk, flow_job())
    await act(desk, run_id, "pause-objects", "A")
    assert await states(desk, run_id) == [State.PAUSED, State.RUNNING]
    await act(desk, run_id, "resume-objects", "A", "B")
    tenant.fail_objects("S", "RF", ["B"])
    await act(desk, run_id, "restart-objects", "A", "B")
    assert [each.action for each in tenant.actions] == ["pause-object", "resume-object", "restart-object"]
    assert set(tenant.object_states("S", "RF").values()) == {"DELTA_RUNNING"}


async def test_a_name_that_could_mean_another_object_is_not_sent(desk, tenant):
    tenant.quirks.objects_addressed_by = "target"
    tenant.add_flow("S", "RF", [FlowObject("A", target="B", fails_after=0), FlowObject("C", target="A")])
    run_id = await started(desk, flow_job())
    with pytest.raises(Conflict, match="could act on the wrong one"):
        await act(desk, run_id, "restart-objects", "A")
    assert tenant.actions == []
