import json
import re

import pytest

from dsdesk.model.run import Progress, RunStatus, State
from dsdesk.simulator.datasphere import Task
from tests.processes.steps import act, finished, log_text, polled, started
from tests.support import chain_job, ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")


def titles(text):
    return re.findall(r"^== (.+) \(log \d+\)", text, re.MULTILINE)


def summary(detail):
    return [(row["name"], row["status"]) for row in detail.outputs["taskSummary"]]


@pytest.fixture
def nested(tenant):
    tenant.add_chain("S", "INNER", [Task("V_IN"), Task("V_BAD", fails="out of memory")])
    tenant.add_chain("S", "TC", [Task("V_OK"), Task("INNER", chain=True), Task("V_NEVER")])


async def test_a_chain_completes_with_its_outputs_and_remote_id(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", seconds=0.05), Task("V_B")], parameters=["YEAR"])
    run = await finished(desk, chain_job(inputParameters={"YEAR": 'é "27"'}))
    detail, (start,) = await desk.runs.detail(run.id), tenant.starts
    assert (run.status, run.remote_id) == (RunStatus.COMPLETED, f"{run.id}:{start.log_id}")
    assert start.parameters == {"YEAR": 'é "27"'}
    assert detail.outputs["logId"] == str(start.log_id)
    assert summary(detail) == [("V_A", "COMPLETED"), ("V_B", "COMPLETED")]
    first, second = detail.outputs["taskSummary"]
    assert first["start"] < first["end"] == second["start"]


async def test_progress_counts_tasks_that_have_not_started(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A"), Task("V_B", gate="g"), Task("V_C"), Task("V_D")])
    run = await polled(desk, await started(desk, chain_job()))
    assert run.progress == Progress("1 of 4", 1, 4)


@pytest.mark.parametrize(
    ("level", "sections", "opens_at"),
    [
        ("N", [], None),
        ("C", ["TC", "TC > INNER"], "TC > INNER"),
        ("F", ["TC", "TC > INNER", "TC > INNER > V_BAD"], "TC > INNER > V_BAD"),
        (
            "A",
            ["TC", "TC > V_OK", "TC > INNER", "TC > INNER > V_IN", "TC > INNER > V_BAD"],
            "TC > INNER > V_BAD",
        ),
    ],
)
async def test_each_level_keeps_its_logs_and_opens_at_the_deepest_failure(
    desk, nested, level, sections, opens_at
):
    run = await finished(desk, chain_job(downloadLogs=level))
    log = await desk.runs.log(run.id)
    assert (run.status, run.failure.cause) == (RunStatus.ERROR, "Task V_BAD failed: out of memory")
    assert "Correlation ID" in run.failure.details
    assert (log.file_name, titles(log.content.decode())) == ("TaskChain.log", sections)
    assert (log.failure_offset and titles(log.content[log.failure_offset :].decode())[0]) == opens_at
    assert summary(await desk.runs.detail(run.id))[-2:] == [("V_BAD", "FAILED"), ("V_NEVER", "NOT_TRIGGERED")]


async def test_all_logs_can_be_downloaded_after_the_end(desk, nested):
    run = await finished(desk, chain_job())
    await act(desk, run.id, "download-logs")
    assert len(titles(await log_text(desk, run.id))) == 5
    assert (await desk.runs.get(run.id)).offers == ("retry",)


async def test_every_log_of_a_large_shared_chain_is_kept_and_read_once(desk, sim, tenant):
    tenant.add_chain("SHARED", "INNER", [Task(f"V_{n}") for n in range(45)])
    tenant.add_chain("S", "TC", [Task("INNER", chain=True, space="SHARED")])
    run = await finished(desk, chain_job(downloadLogs="A"))
    text = await log_text(desk, run.id)
    assert titles(text)[2:] == [f"TC > INNER > V_{n}" for n in range(45)]
    assert "cannot be read" not in text
    assert sum("/logs/SHARED/" in request.path for request in sim.requests) == 46


async def test_the_log_of_a_running_task_can_be_read(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g", log_lines=2)])
    assert "Partition 2 of 2" in await log_text(desk, await started(desk, chain_job(downloadLogs="A")))


async def test_a_nested_cause_survives_a_server_error(desk, sim, tenant, connection, nested):
    log_id = tenant.start_chain("S", "TC")
    sim.inject("status", path=f"/{log_id + 4}$", times=2)
    run = await ended(desk, (await desk.jobs.attach(connection, "S", str(log_id), {})).id)
    assert run.failure.cause == "Task V_BAD failed: out of memory"


async def test_a_task_log_that_lags_behind_its_chain_is_read_again(desk, sim, tenant, connection, nested):
    log_id = tenant.start_chain("S", "TC")
    sim.inject("status", path=f"/{log_id + 4}$", status=200, body={"status": "RUNNING"})
    run = await ended(desk, (await desk.jobs.attach(connection, "S", str(log_id), {})).id)
    assert run.failure.cause == "Task V_BAD failed: out of memory"


@pytest.mark.parametrize("status", [403, 500])
async def test_an_unreadable_task_log_is_named_and_does_not_hold_up_the_end(desk, sim, tenant, status):
    tenant.add_chain("SHARED", "INNER", [Task("V_A")])
    tenant.add_chain("S", "TC", [Task("INNER", chain=True, space="SHARED")])
    sim.inject("status", path="/logs/SHARED/", status=status, times=None)
    run = await finished(desk, chain_job(downloadLogs="C"))
    assert run.status is RunStatus.COMPLETED
    assert "Its log cannot be read" in await log_text(desk, run.id)


async def test_chains_nest_deeply(desk, tenant):
    for depth in range(12):
        tenant.add_chain("S", f"C{depth}", [Task(f"C{depth + 1}", chain=True)])
    tenant.add_chain("S", "C12", [Task("V_DEEP", fails="deep trouble")])
    run = await finished(desk, chain_job("C0"))
    assert run.failure.cause == "Task V_DEEP failed: deep trouble"
    assert [task.depth for task in (await desk.runs.detail(run.id)).tasks] == list(range(13))


async def test_an_ignored_error_completes_and_is_mentioned(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", fails="no", ignore_error=True), Task("V_B")])
    run = await finished(desk, chain_job())
    assert (run.status, run.notice) == (RunStatus.COMPLETED, "The chain ignored the failure of V_A.")


async def test_an_automatic_retry_is_a_second_attempt_and_no_failure(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", fails="once", failing_attempts=1, auto_retries=1)])
    run = await finished(desk, chain_job())
    detail = await desk.runs.detail(run.id)
    assert (run.status, run.notice, summary(detail)) == (RunStatus.COMPLETED, "", [("V_A", "COMPLETED")])
    assert [(task.attempt, task.state) for task in detail.tasks] == [(1, State.FAILED), (2, State.COMPLETED)]


async def test_waiting_tasks_that_sap_lists_are_not_counted_as_done(desk, tenant):
    tenant.quirks.lists_waiting_tasks = True
    tenant.add_chain("S", "TC", [Task("V_A", gate="g"), Task("V_B")])
    run_id = await started(desk, chain_job())
    assert (await desk.runs.get(run_id)).progress.text == "0 of 2"
    tenant.open_gate("g")
    await ended(desk, run_id)
    assert summary(await desk.runs.detail(run_id)) == [("V_A", "COMPLETED"), ("V_B", "COMPLETED")]


@pytest.mark.parametrize(
    ("substatus", "remedy"),
    [("FAIL_CONSENT_EXPIRED", "consent"), ("FAIL_OWNER_MISSING", "owned it"), ("FORBIDDEN", "scoped role")],
)
async def test_a_known_substatus_gets_its_remedy(desk, tenant, substatus, remedy):
    tenant.add_chain("S", "TC", [Task("V_A", fails=f"Ended with {substatus}")])
    assert remedy in (await finished(desk, chain_job())).failure.remedy


async def test_an_unknown_status_is_shown_and_ends_nothing(desk, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    run_id = await started(desk, chain_job())
    tenant.force_status(tenant.starts[0].log_id, "SUCCESS_MAYBE")
    tenant.open_gate("g")
    run = await polled(desk, run_id)
    assert (run.status, "SUCCESS_MAYBE" in run.notice) == (RunStatus.RUNNING, True)
    tenant.force_status(tenant.starts[0].log_id, None)
    run = await ended(desk, run_id)
    assert (run.status, run.notice) == (RunStatus.COMPLETED, "")


async def test_a_deleted_log_ends_the_run_only_once_it_stays_missing(desk, tenant, clock):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    run_id = await started(desk, chain_job())
    tenant.delete_log(tenant.starts[0].log_id)
    assert (await run_when(desk, run_id, lambda run: run.trouble)).status is RunStatus.RUNNING
    clock.jump(minutes=3)
    run = await ended(desk, run_id)
    assert (run.status, run.offers) == (RunStatus.ERROR, ())
    assert "it is not known how TC ended" in run.failure.cause


@pytest.mark.parametrize("kind", ["status", "html", "garbage", "drop"])
async def test_a_spoilt_poll_is_trouble_and_no_verdict(desk, sim, tenant, kind):
    tenant.add_chain("S", "TC", [Task("V_A")])
    sim.inject(kind, path=r"/logs/S/\d", times=None)
    run_id = await submit(desk, chain_job())
    assert (await run_when(desk, run_id, lambda run: run.trouble)).status is RunStatus.RUNNING
    sim.clear_faults()
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_csrf_token_is_fetched_once_when_sap_demands_it(desk, sim, tenant):
    tenant.quirks.csrf_required = True
    tenant.add_chain("S", "TC", [Task("V_A")])
    for _ in range(2):
        assert (await finished(desk, chain_job())).status is RunStatus.COMPLETED
    assert len(tenant.starts) == 2
    assert [request.path for request in sim.requests].count("/api/v1/csrf") == 1
    assert json.loads(next(request.body for request in sim.requests if "/run/" in request.path)) == {}


async def test_a_run_outlasts_the_rate_limit_and_a_slow_tenant(desk, tenant):
    quirks = tenant.quirks
    quirks.rate_limit, quirks.rate_window_seconds, quirks.latency = 1, 1, 0.02
    tenant.add_chain("S", "TC", [Task("V_A")])
    run_id = await submit(desk, chain_job())
    run = await run_when(desk, run_id, lambda run: run.trouble)
    assert "limiting requests" in run.trouble.cause
    quirks.rate_limit = None
    await until(lambda: tenant.starts)
    assert ((await ended(desk, run_id)).status, len(tenant.starts)) == (RunStatus.COMPLETED, 1)
