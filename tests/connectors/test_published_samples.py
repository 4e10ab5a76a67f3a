"""The samples stand in for the simulator's own answers, byte for byte."""

from datetime import UTC, datetime

import pytest

from dsdesk.connectors.datasphere import catalog
from dsdesk.connectors.datasphere.api import Consent, Datasphere
from dsdesk.model.connection import Listed
from dsdesk.model.run import RunStatus
from tests.processes.steps import finished, log_text
from tests.support import chain_job


@pytest.fixture
def answer(sim, samples):
    def with_sample(path, name):
        body = (samples / "datasphere" / f"{name}.json").read_bytes()
        sim.inject("status", path=path, status=200, body=body, times=None)

    return with_sample


@pytest.mark.parametrize(
    ("sample", "seconds", "tasks", "logged"),
    [
        ("sap-log-details", 62.917, [("Invoices_view", "2025-11-14T02:31:13.082Z")], "prepared 1 tasks"),
        (
            "sap-log-details-extended",
            62.917,
            [("Invoices_view", "2025-11-14T02:31:13.082Z")],
            "3e2619be-5a68",
        ),
        ("recorded-chain-log-shortened", 141.912, [("Example_Replication", None)], "Task 15898 started."),
        ("sap-log-status-object", None, [], "COMPLETED"),
    ],
)
async def test_a_chain_runs_on_the_samples(desk, connection, answer, sample, seconds, tasks, logged):
    answer("/objects/", "sap-log-history")
    answer("/run/", "sap-chain-run")
    answer("/9999999$", sample)
    run = await finished(desk, chain_job(downloadLogs="C"))
    rows = (await desk.runs.detail(run.id)).outputs["taskSummary"]
    assert (run.status, run.log_id) == (RunStatus.COMPLETED, "9999999")
    assert [(row["name"], row["end"]) for row in rows] == tasks
    assert seconds is None or run.seconds(desk.clock.now()) == seconds
    assert logged in await log_text(desk, run.id)


async def test_the_history_sample_names_the_run_in_the_way(desk, sim, connection, answer):
    answer("/objects/", "sap-log-history")
    sim.inject("status", path="/run/", status=409)
    assert (await finished(desk, chain_job())).failure.attach_to == "2329400"


async def test_consent_and_lists_are_read(idle_desk, connection, answer):
    answer("/consent", "recorded-consent-given")
    answer("/catalog/spaces", "recorded-catalog-spaces")
    answer("/taskchains", "recorded-object-list")
    api = Datasphere(idle_desk.parts.client.session(connection))
    assert await api.consent() == Consent("CONSENT_GIVEN", datetime(2027, 2, 12, 20, 54, 32, tzinfo=UTC))
    assert await catalog.spaces(api) == [Listed("DEMO_SPACE")]
    listed = await catalog.entries(api, "taskchains", "S")
    assert (len(listed), listed[0]) == (4, Listed("SAP.TIME.M_TIME_DIMENSION"))
