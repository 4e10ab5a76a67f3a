import pytest

from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import FlowObject, Task
from tests.connectors.signing import signed_in
from tests.processes.steps import finished, polled
from tests.support import chain_job, flow_job

pytestmark = pytest.mark.usefixtures("connection")
both_kinds = pytest.mark.parametrize("job", [chain_job, flow_job])


def define(tenant, job, name="JOB", **options):
    """Add a job that does not end, and return the way to start it behind our back."""
    if job is chain_job:
        tenant.add_chain("S", name, [Task("V_A", gate="g")], **options)
        return lambda: tenant.start_chain("S", name)
    tenant.add_flow("S", name, [FlowObject("A")], **options)
    return lambda: tenant.start_flow("S", name)


async def refusal(desk, tenant, submission):
    run = await finished(desk, submission)
    assert (run.status, run.offers, tenant.starts) == (RunStatus.ERROR, (), [])
    return run.failure


@both_kinds
@pytest.mark.parametrize("quirk", ["conflict", "locked"])
async def test_already_running_offers_to_attach(desk, tenant, job, quirk):
    tenant.quirks.already_running = quirk
    log_id = str(define(tenant, job)())
    failure = await refusal(desk, tenant, job("JOB"))
    assert "JOB is already running in S" in failure.cause
    assert (failure.attach_to, f"Attach to that run (log ID {log_id})" in failure.remedy) == (log_id, True)
    attached = await polled(desk, (await desk.jobs.attach_as_offered(await desk.runs.get(1))).id)
    assert (attached.status, attached.log_id, attached.kind) == (RunStatus.RUNNING, log_id, job().kind)


@both_kinds
@pytest.mark.parametrize(
    ("name", "status"), [("DRAFT", 404), ("Load_Parameters", 400), ("Load_Consent_Data", 404)]
)
async def test_an_unknown_or_undeployed_job_is_named_whatever_it_is_called(desk, tenant, job, name, status):
    tenant.quirks.unknown_chain_status = status
    define(tenant, job, "DRAFT", deployed=False)
    failure = await refusal(desk, tenant, job(name))
    assert f"{name} was not found in S, or is not deployed" in failure.cause
    assert "deploy it" in failure.remedy


@both_kinds
async def test_an_empty_403_names_space_role_and_consent_and_asks_for_no_new_token(desk, sim, tenant, job):
    tenant.add_space("S", role=False)
    failure = await refusal(desk, tenant, job())
    assert "no role in the space S" in failure.cause
    assert all(word in failure.remedy for word in ("scoped role", "Data Integration", "consent"))
    assert "Correlation ID" in failure.details
    assert sim.token_requests == ["client_credentials"]


@both_kinds
@pytest.mark.parametrize(("consent", "can_be_read"), [("NO_CONSENT", True), ("CONSENT_EXPIRED", False)])
async def test_missing_consent_says_where_to_give_it(desk, sim, tenant, job, consent, can_be_read):
    define(tenant, job)
    await signed_in(desk, sim)
    tenant.consent = consent
    if not can_be_read:
        sim.inject("status", path="/consent", status=404, times=None)
    failure = await refusal(desk, tenant, job("JOB", connection="Browser"))
    assert "consent" in failure.cause
    assert "Authorized Consent Settings" in failure.remedy


async def test_an_undeclared_input_parameter_is_refused_in_saps_words(desk, tenant):
    define(tenant, chain_job)
    failure = await refusal(desk, tenant, chain_job("JOB", inputParameters={"YAER": "1"}))
    assert "no input parameter YAER" in failure.cause
