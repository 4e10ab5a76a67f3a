import pytest
from msgspec import structs

from dsdesk.desk.precheck import attaching, precheck
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.run import Policy, RunQuery, RunStatus
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import Task
from dsdesk.store import alerts, retention
from tests.processes.steps import act, actions
from tests.support import chain_job, draft_for, ended, submit, until
from tests.workflows import flow, rows, save, start, task, workflow_job

pytestmark = pytest.mark.usefixtures("connection")


def chains(tenant, names, **how):
    for name in names.split():
        tenant.add_chain("S", name, [Task(f"V_{name}", **how)], parameters=("PERIOD", "NOTE"))


def started(tenant):
    return [each.name for each in tenant.starts]


async def states(desk, run_id):
    return {name: each.state.value for name, each in (await rows(desk, run_id)).items()}


async def shows(desk, run_id, **expected):
    async def is_shown():
        return expected.items() <= (await states(desk, run_id)).items()

    await until(is_shown)


async def test_first_releases_once_and_last_waits_for_all(desk, tenant):
    chains(tenant, "A EARLY LATE")
    chains(tenant, "B", gate="g")
    run_id = await start(
        desk, flow("start > A > first > EARLY", "start > B > first", "A > last > LATE", "B > last")
    )
    await shows(desk, run_id, EARLY="completed", B="running", LATE="waiting")
    tenant.open_gate("g")
    run = await ended(desk, run_id)
    assert (run.status, run.progress.text) == (RunStatus.COMPLETED, "4 of 4 tasks")
    assert started(tenant)[2:] == ["EARLY", "LATE"]
    inner = [each.name for each in (await desk.runs.detail(run_id)).tasks if each.depth]
    assert sorted(inner) == ["V_A", "V_B", "V_EARLY", "V_LATE"]


async def test_a_failure_holds_back_what_follows_and_retry_resumes_inside_the_chain(desk, tenant):
    chains(tenant, "A AFTER HANDLER ANYWAY")
    tenant.add_chain("S", "BAD", [Task("V_OK"), Task("V_BAD", fails="No memory", failing_attempts=1)])
    run_id = await start(desk, flow("start > A > BAD > AFTER", "BAD !> HANDLER", "BAD *> ANYWAY"))
    run = await ended(desk, run_id)
    assert run.status is RunStatus.ERROR
    assert run.failure.cause.startswith("BAD (run 3) failed")
    assert "No memory" in str(run.failure)
    await shows(desk, run_id, AFTER="skipped", HANDLER="completed", ANYWAY="completed")
    log = await desk.runs.log(run_id)
    assert b"ERROR BAD: error" in log.content[log.failure_offset :]
    await act(desk, run_id, "retry")
    run = await ended(desk, run_id)
    assert (run.status, run.notice) == (
        RunStatus.COMPLETED,
        "ANYWAY ran before BAD was retried, and was not repeated.",
    )
    assert sorted(started(tenant)) == ["A", "AFTER", "ANYWAY", "BAD", "HANDLER"]
    assert actions(tenant) == ["retry"]


async def test_a_failed_handler_no_longer_counts_once_its_cause_is_put_right(desk, tenant):
    chains(tenant, "BAD", fails="once", failing_attempts=1)
    chains(tenant, "HANDLER", fails="always")
    run = await ended(desk, await start(desk, flow("start > BAD !> HANDLER")))
    await act(desk, run.id, "retry")
    assert (await ended(desk, run.id)).status is RunStatus.COMPLETED
    assert (started(tenant), actions(tenant)) == (["BAD", "HANDLER"], ["retry"])


async def test_retry_reaches_into_a_nested_workflow_and_can_start_a_chain_afresh(desk, tenant):
    chains(tenant, "A Z")
    chains(tenant, "BAD", fails="always")
    await save(desk, flow("start > A > BAD"), "Inner")
    run_id = await start(desk, flow("start > N > Z", N=task(workflow_job("inner"))))
    assert (await ended(desk, run_id)).status is RunStatus.ERROR
    titles = [each.title for each in await desk.parts.database.write(alerts.claim_unshown)]
    assert titles == ["BAD ended in error", "W ended in error"]
    chains(tenant, "BAD")
    await act(desk, run_id, "retry-afresh")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert (started(tenant), actions(tenant)) == (["A", "BAD", "BAD", "Z"], [])


async def test_a_task_retried_by_itself_lets_a_live_workflow_go_on(desk, tenant):
    chains(tenant, "AFTER")
    chains(tenant, "SLOW", gate="g")
    chains(tenant, "BAD", fails="once", failing_attempts=1)
    run_id = await start(desk, flow("start > BAD > AFTER", "start > SLOW"))
    await shows(desk, run_id, BAD="failed", AFTER="skipped")
    await act(desk, (await rows(desk, run_id))["BAD"].run_id, "retry")
    await shows(desk, run_id, AFTER="completed")
    tenant.open_gate("g")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_the_cap_holds_and_a_kill_reaches_the_tasks(desk, tenant):
    chains(tenant, "A B C HANDLER", gate="g")
    await save(desk, flow("start > B"), "Inner")
    diagram = flow("start > A *> HANDLER", "start > N", "start > C", cap="2", N=task(workflow_job("Inner")))
    run_id = await start(desk, diagram)
    await until(lambda: len(tenant.starts) == 2)
    await act(desk, run_id, "kill")
    assert (await ended(desk, run_id)).status is RunStatus.KILLED
    assert await states(desk, run_id) == {
        "A": "cancelled",
        "N": "cancelled",
        "C": "skipped",
        "HANDLER": "skipped",
    }
    assert (sorted(started(tenant)), actions(tenant)) == (["A", "B"], ["cancel", "cancel"])
    tenant.open_gate("g")
    await act(desk, run_id, "retry")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert set((await states(desk, run_id)).values()) == {"completed"}


async def test_parameters_and_outputs_reach_templates_and_nested_workflows(desk, tenant):
    chains(tenant, "A B C")
    defaults = chain_job("A", inputParameters={"PERIOD": "${previous month:0MM}"}).values
    await desk.templates.save(Template(kind="task-chain", name="T", defaults=defaults))
    inner = flow(
        "start > C", parameters={"PERIOD": "999"}, C=task(chain_job("C", inputParameters={"PERIOD": ""}))
    )
    await save(desk, inner, "Inner")
    diagram = flow(
        "start > A > B > N",
        parameters={"PERIOD": ""},
        A=("template", {"template": "T"}),
        B=task(chain_job("B", inputParameters={"NOTE": "${a.logId}/${A.status} $${PERIOD}"})),
        N=task(workflow_job("Inner")),
    )
    run = await ended(desk, await start(desk, diagram, PERIOD="${today}"))
    assert run.status is RunStatus.COMPLETED
    assert [each.parameters for each in tenant.starts] == [
        {"PERIOD": "${today}"},
        {"NOTE": f"{tenant.starts[0].log_id}/completed ${{PERIOD}}"},
        {"PERIOD": "${today}"},
    ]


async def test_a_bad_value_is_refused_before_anything_starts(desk, tenant):
    await save(
        desk, flow("start > A > B", parameters={"SPACE": ""}, B=task(chain_job("B", space="${SPACE}")))
    )
    for given, cause in (
        ({}, "needs a value for SPACE"),
        ({"SPACE": "S", "SPCE": "S"}, "has no parameter SPCE"),
        ({"SPACE": "a/b"}, "B: Space ID cannot be"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            await submit(desk, workflow_job(**given))
    assert await desk.runs.matching(RunQuery()) == []


async def test_an_output_that_is_not_there_fails_its_task_with_the_reason(desk, tenant):
    diagram = flow("start > GONE !> B", B=task(chain_job("B", inputParameters={"NOTE": "${GONE.logId}"})))
    run = await ended(desk, await start(desk, diagram))
    assert run.status is RunStatus.ERROR
    assert "uses the output logId, which GONE did not give" in (await rows(desk, run.id))["B"].note


async def test_a_run_keeps_the_workflow_and_connection_that_it_was_submitted_with(
    desk, tenant, connection, sim
):
    chains(tenant, "A", gate="g")
    chains(tenant, "B")
    run_id = await start(desk, flow("start > A > B"))
    await desk.connections.save(structs.replace(connection, name="Renamed"), {})
    await desk.connections.save(draft_for(sim, url="http://127.0.0.1:9"), {})
    kept = await desk.workflows.find("W")
    assert kept.diagram.nodes[1].config["connection"] == "EXTCONNECTION:GLOBAL.Renamed"
    await desk.workflows.remove(kept)
    tenant.open_gate("g")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert started(tenant) == ["A", "B"]


async def test_a_parameter_chooses_the_tenant_and_production_shows(desk, tenant, sim):
    await desk.connections.save(draft_for(sim, name="Live", production=True), {})
    await desk.templates.save(Template(kind="task-chain", name="T", defaults=chain_job(connection="").values))
    await save(desk, flow("start > A", parameters={"connection": "Test"}, A=("template", {"template": "T"})))
    drafts = await desk.jobs.preview([workflow_job(), workflow_job(connection="Live")])
    assert [each.production for each in drafts] == [False, True]


async def test_a_template_restarts_within_the_workflow(desk, tenant):
    chains(tenant, "BAD", fails="no")
    chains(tenant, "AFTER HANDLER")
    policy = Policy(restarts=1, restart_delay_seconds=3600)
    await desk.templates.save(
        Template(kind="task-chain", name="T", defaults=chain_job("BAD").values, policy=policy)
    )
    run_id = await start(desk, flow("start > T > AFTER", "T !> HANDLER", T=("template", {"template": "T"})))
    await until(lambda: desk.runs.matching(RunQuery(statuses=(RunStatus.ERROR,))))
    chains(tenant, "BAD")
    desk.clock.jump(hours=1)
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert started(tenant) == ["BAD", "BAD", "AFTER"]


async def test_the_precheck_finds_what_cannot_start_and_a_running_chain_is_followed(desk, tenant):
    chains(tenant, "BUSY", gate="g")
    chains(tenant, "AFTER")
    tenant.add_chain("S", "DRAFT", [Task("V")], deployed=False)
    log_id = tenant.start_chain("S", "BUSY")
    await save(desk, flow("start > BUSY > AFTER", "BUSY !> DRAFT > TYPO"))
    found = await precheck(desk.parts, desk.jobs, [workflow_job()])
    assert {each.job.name: each.text for each in found.findings} == {
        "BUSY": f"Already running, as log ID {log_id}",
        "DRAFT": "Not deployed",
        "TYPO": "Not in SAP's list of this space",
    }
    (run,) = await desk.jobs.submit(attaching([workflow_job()], found.findings))
    await shows(desk, run.id, BUSY="running")
    tenant.open_gate("g")
    assert (await ended(desk, run.id)).status is RunStatus.COMPLETED
    assert started(tenant)[-1:] == ["AFTER"]
    assert (await rows(desk, run.id))["BUSY"].log_id == str(log_id)


async def test_attaching_to_what_stood_in_the_way_replaces_the_task(desk, tenant):
    chains(tenant, "BUSY", gate="g")
    chains(tenant, "AFTER")
    tenant.start_chain("S", "BUSY")
    run = await ended(desk, await start(desk, flow("start > BUSY > AFTER")))
    await desk.jobs.attach_as_offered(await desk.runs.get((await rows(desk, run.id))["BUSY"].run_id))
    await act(desk, run.id, "retry")
    await shows(desk, run.id, BUSY="running")
    tenant.open_gate("g")
    assert (await ended(desk, run.id)).status is RunStatus.COMPLETED
    assert started(tenant).count("AFTER") == 1


async def test_what_is_in_use_is_neither_deleted_nor_made_recursive(desk):
    inner = await save(desk, flow("start > A"), "Inner")
    await save(desk, flow("start > N", N=task(workflow_job("Inner"))))
    with pytest.raises(Conflict, match="run by the workflow W"):
        await desk.workflows.remove(inner)
    with pytest.raises(InvalidInput, match="N would make the workflow run itself: Inner → W → Inner"):
        await desk.workflows.save(structs.replace(inner, diagram=flow("start > N", N=task(workflow_job()))))
    await desk.workflows.save(structs.replace(inner, name="Renamed"))
    with pytest.raises(Conflict, match="changed elsewhere"):
        await desk.workflows.save(inner)
    assert (await desk.workflows.find("w")).diagram.nodes[1].config["workflow"] == "Renamed"


async def test_retention_keeps_the_finished_tasks_of_a_live_workflow(desk, tenant):
    chains(tenant, "A")
    chains(tenant, "B", gate="g")
    run_id = await start(desk, flow("start > A > B"))
    await shows(desk, run_id, A="completed")
    future = desk.clock.now().replace(year=2100, day=1)
    assert await desk.parts.database.write(retention.delete_expired, future, 10) == 0
    tenant.open_gate("g")
    await ended(desk, run_id)
    while await desk.parts.database.write(retention.delete_expired, future, 10):
        pass
    assert await desk.runs.matching(RunQuery()) == []


async def test_a_workflow_has_a_trend_from_the_profile(desk, tenant):
    await save(desk, flow("start > N", N=("clear-log", {"olderThan": "30d"})))
    for _ in range(6):
        run = await ended(desk, await submit(desk, workflow_job()))
    assert await desk.timings.read_habits(run) is None
    trend = await desk.timings.trend(run)
    assert (len(trend.rows), bool(trend.usual), bool(run.usual)) == (6, True, True)
    assert [each.name for each in await desk.timings.compare(run, trend.natural_other)][1:] == ["N"]
