import pytest

from dsdesk.model.errors import Conflict, InvalidInput, NotFound
from dsdesk.model.run import RunStatus, State
from dsdesk.simulator.datasphere import Task
from tests.processes.steps import act, actions, finished, polled, started
from tests.support import chain_job, ended, run_when

pytestmark = pytest.mark.usefixtures("connection")


def as_colleague(tenant, action, *arguments):
    with tenant.at_present():
        getattr(tenant.chains, action)("S", *arguments)


@pytest.mark.parametrize(("stale_reads", "old_end_stays"), [(0, True), (3, True), (3, False)])
async def test_a_retry_resumes_inside_a_nested_chain(desk, tenant, stale_reads, old_end_stays):
    tenant.quirks.stale_reads_after_retry = stale_reads
    tenant.quirks.end_time_survives_retry = old_end_stays
    tenant.add_chain("S", "INNER", [Task("V_IN"), Task("V_BAD", fails="once", failing_attempts=1)])
    tenant.add_chain("S", "TC", [Task("V_OK"), Task("INNER", chain=True), Task("V_LAST", gate="g")])
    failed = await finished(desk, chain_job())
    await act(desk, failed.id, "retry")
    run = await run_when(desk, failed.id, lambda run: run.progress.text)
    assert (run.status, run.failure, run.ended_at) == (RunStatus.RUNNING, None, None)
    tenant.open_gate("g")
    run = await ended(desk, run.id)
    assert (run.status, run.log_id, run.notice) == (RunStatus.COMPLETED, failed.log_id, "")
    rows = (await desk.runs.detail(run.id)).outputs["taskSummary"]
    assert {row["name"]: row["attempts"] for row in rows} == {
        "V_OK": 1,
        "V_IN": 1,
        "INNER": 2,
        "V_BAD": 2,
        "V_LAST": 1,
    }
    assert {row["status"] for row in rows} == {"COMPLETED"}
    assert (len(tenant.starts), actions(tenant)) == (1, ["retry"])


async def test_a_retry_that_fails_again_can_be_retried_again(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", fails="twice", failing_attempts=2)])
    run = await finished(desk, chain_job())
    for status in (RunStatus.ERROR, RunStatus.COMPLETED):
        await act(desk, run.id, "retry")
        assert (await ended(desk, run.id)).status is status


@pytest.mark.parametrize("arrived", [True, False])
async def test_a_retry_whose_answer_is_lost_is_not_sent_twice(desk, sim, tenant, clock, arrived):
    tenant.add_chain("S", "TC", [Task("V_A", fails="always")])
    run = await finished(desk, chain_job())
    sim.inject("drop", path="/retry/", after_effect=arrived)
    await act(desk, run.id, "retry")
    clock.jump(minutes=2)
    run = await ended(desk, run.id)
    assert (len(tenant.actions), "no sign of the retry" in run.notice) == (arrived, not arrived)


async def test_only_the_latest_run_is_retried(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", fails="always")])
    run = await finished(desk, chain_job())
    tenant.start_chain("S", "TC")
    with pytest.raises(Conflict, match="only the latest run"):
        await act(desk, run.id, "retry")
    assert (tenant.actions, (await desk.runs.get(run.id)).status) == ([], RunStatus.ERROR)


async def test_a_run_that_a_colleague_has_retried_is_only_followed(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", fails="once", failing_attempts=1)])
    run = await finished(desk, chain_job())
    as_colleague(tenant, "retry", "TC")
    await act(desk, run.id, "retry")
    assert ((await ended(desk, run.id)).status, tenant.actions) == (RunStatus.COMPLETED, [])


@pytest.mark.parametrize(("status", "own_log"), [("FAILED", True), ("CANCELLED", False), ("CANCELED", True)])
async def test_cancel_waits_for_what_sap_cannot_interrupt(desk, tenant, status, own_log):
    tenant.quirks.cancelled_status, tenant.quirks.cancel_has_own_log = status, own_log
    tenant.add_chain("S", "TC", [Task("P_SQL", gate="g", uninterruptible=True), Task("V_B")])
    run_id = await started(desk, chain_job())
    await act(desk, run_id, "kill")
    assert (await polled(desk, run_id)).status is RunStatus.CANCELLING
    tenant.open_gate("g")
    run = await ended(desk, run_id)
    assert (run.status, run.failure.cause) == (RunStatus.KILLED, "TC was cancelled in SAP.")
    assert [task.state for task in (await desk.runs.detail(run_id)).tasks] == [State.COMPLETED, State.SKIPPED]
    await act(desk, run_id, "retry")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_failure_after_a_cancel_and_a_retry_is_an_error(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g", fails="no memory")])
    run_id = await started(desk, chain_job())
    await act(desk, run_id, "kill")
    await ended(desk, run_id)
    tenant.open_gate("g")
    await act(desk, run_id, "retry")
    assert (await ended(desk, run_id)).failure.cause == "Task V_A failed: no memory"


@pytest.mark.parametrize("status", ["FAILED", "CANCELLED"])
async def test_a_chain_that_a_colleague_cancels_is_killed_and_not_failed(desk, tenant, status):
    tenant.quirks.cancelled_status = status
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    run_id = await started(desk, chain_job())
    as_colleague(tenant, "cancel", tenant.starts[0].log_id, "Colleague")
    run = await ended(desk, run_id)
    assert (run.status, run.failure.cause) == (RunStatus.KILLED, "TC was cancelled in SAP, not from here.")


async def test_a_refused_cancel_leaves_the_run_running(desk, sim, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g", fails="no memory")])
    run_id = await started(desk, chain_job())
    sim.inject("status", path="/cancel/", status=403, body="")
    with pytest.raises(Conflict, match="no role in the space S"):
        await act(desk, run_id, "kill")
    tenant.open_gate("g")
    assert (await ended(desk, run_id)).status is RunStatus.ERROR


async def test_stop_watching_leaves_the_chain_alone_and_it_can_be_attached_again(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    run_id = await started(desk, chain_job())
    await act(desk, run_id, "stop-watching")
    left = await ended(desk, run_id)
    assert (left.status, tenant.log_status(int(left.log_id))) == (RunStatus.KILLED, "RUNNING")
    again = await desk.jobs.attach_as_offered(left)
    tenant.open_gate("g")
    assert (await ended(desk, again.id)).status is RunStatus.COMPLETED
    assert (len(tenant.starts), tenant.actions) == (1, [])


async def test_attach_takes_any_run_and_names_what_is_none(desk, tenant, connection):
    tenant.add_chain("S", "TC", [Task("V_A")])
    log_id = tenant.start_chain("S", "TC")
    run = await ended(desk, (await desk.jobs.attach(connection, "s", f" {log_id} ", {})).id)
    assert (run.name, run.kind, run.status, tenant.starts) == ("TC", "task-chain", RunStatus.COMPLETED, [])
    with pytest.raises(InvalidInput, match="single task"):
        await desk.jobs.attach(connection, "S", str(log_id + 1), {})
    with pytest.raises(NotFound, match="no log 7 in S"):
        await desk.jobs.attach(connection, "S", "7", {})
