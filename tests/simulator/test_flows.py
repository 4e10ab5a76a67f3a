import pytest

from dsdesk.simulator.datasphere import READABLE_STATUS_SHAPES, FlowObject


@pytest.fixture
def failed_flow(tenant, api, clock):
    tenant.add_flow(
        "S", "RF", [FlowObject("A", 1), FlowObject("B", 5, fails_after=2, error="table is locked")]
    )
    api.flow("start")
    clock.advance(3)
    return tenant.starts[0].log_id


def test_a_flow_stays_active_with_a_failed_object_that_its_log_names(tenant, api, failed_flow):
    status = api.flow("status").json()
    assert status["status"] == "ACTIVE"
    assert status["datasets"][1] == {
        "source": "B",
        "target": "B",
        "status": "FAILED",
        "lastTransferAt": "2027-01-15T08:00:02",
        "errorMessage": "table is locked",
    }
    assert [(row["applicationId"], row["status"]) for row in api.history("RF")] == [
        ("REPLICATION_FLOWS", "RUNNING")
    ]
    assert api.errors(failed_flow) == ["Object B failed: table is locked"]


@pytest.mark.usefixtures("failed_flow")
def test_a_restarted_object_reloads_and_stays_healthy_after_stale_reads(tenant, api, clock):
    tenant.quirks.stale_reads_after_restart = 1
    api.flow("objects/B/restart-object")
    assert [api.flow("status").json()["datasets"][1]["status"] for _ in range(2)] == [
        "FAILED",
        "INITIAL_RUNNING",
    ]
    clock.advance(600)
    assert tenant.object_states("S", "RF") == {"A": "DELTA_RUNNING", "B": "DELTA_RUNNING"}
    assert tenant.actions == [("restart-object", "S", "RF", "B")]


@pytest.mark.usefixtures("failed_flow")
def test_status_shapes_differ_and_only_some_carry_the_error(tenant, api):
    answers = {}
    for shape in (*READABLE_STATUS_SHAPES, "unreadable"):
        tenant.quirks.status_shape = shape
        answers[shape] = api.flow("status")
    assert len({frozenset(answer.json()) for answer in answers.values()}) == len(answers)
    assert [shape for shape in answers if "locked" not in answers[shape].text] == ["minimal", "unreadable"]
    assert answers["labels"].json()["state"] == "Active (Failed Objects)"


def test_a_paused_flow_refuses_stop_and_a_stopped_one_starts_afresh(tenant, api, failed_flow):
    actions = ("start", "resume", "pause", "stop", "resume", "stop", "stop", "start")
    assert [api.flow(action).status_code for action in actions] == [409, 409, 200, 409, 200, 200, 409, 200]
    assert [action.action for action in tenant.actions] == ["pause", "resume", "stop"]
    assert tenant.log_status(failed_flow) == "FAILED"
    assert set(tenant.object_states("S", "RF").values()) == {"INITIAL_RUNNING"}


@pytest.mark.parametrize(
    ("pause", "resume"), [("pause", "resume"), ("objects/A/pause-object", "objects/A/resume-object")]
)
def test_an_initial_load_completes_later_by_the_time_it_was_paused(tenant, api, clock, pause, resume):
    tenant.add_flow("S", "RF", [FlowObject("A", 4)], delta=False)
    for action, wait in (("start", 1), (pause, 10), (resume, 99)):
        api.flow(action)
        clock.advance(wait)
    assert (tenant.flow_state("S", "RF"), api.history("RF")[0]["runTime"]) == ("COMPLETED", 14_000)


def test_a_scheduled_run_cannot_be_paused(tenant, api):
    tenant.add_flow("S", "RF", [FlowObject("A")])
    tenant.start_flow("S", "RF")
    assert api.flow("pause").status_code == 409


def test_start_names_its_log_only_when_told_to(tenant, api):
    tenant.add_flow("S", "RF", [], delta=False)
    assert "logId" not in api.flow("start").json()
    tenant.quirks.flow_start_returns_log_id = True
    assert api.flow("start").json() == {"logId": tenant.starts[1].log_id}


def test_the_cli_family_answers_when_the_published_status_is_missing(tenant, api):
    tenant.add_flow("S", "RF", [FlowObject("A")])
    tenant.quirks.published_flow_status_missing = True
    assert api.flow("status").status_code == 404
    assert (
        api.get("/dwaas-core/api/v1/spaces/S/replication-flows/RF/status").json()["status"] == "NOT_STARTED"
    )


def test_objects_can_be_addressed_by_target_name(tenant, api):
    tenant.quirks.objects_addressed_by = "target"
    tenant.add_flow("S", "RF", [FlowObject("A", target="LT_A")])
    api.flow("start")
    assert [api.flow(f"objects/{name}/restart-object").status_code for name in ("A", "LT_A")] == [404, 200]


def test_scripted_states_hold_until_the_flow_is_finished(tenant, clock):
    tenant.add_flow("S", "RF", [FlowObject("A", 1), FlowObject("B", 1)], delta=False)
    log_id = tenant.start_flow("S", "RF")
    tenant.fail_objects("S", "RF", ["A"], "gone")
    tenant.set_object_state("S", "RF", "B", "RETRYING")
    clock.advance(60)
    assert tenant.object_states("S", "RF") == {"A": "FAILED", "B": "RETRYING"}
    assert tenant.log_status(log_id) == "RUNNING"
    tenant.finish_flow("S", "RF", "FAILED")
    assert (tenant.flow_state("S", "RF"), tenant.log_status(log_id)) == ("FAILED", "FAILED")
