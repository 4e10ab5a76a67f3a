import json

import pytest

from dsdesk.simulator.datasphere import Task

FAILS_ONCE = Task("B", 1, fails="out of memory", failing_attempts=1)


def test_times_follow_the_script_however_late_the_poll(tenant, api, clock):
    tenant.add_chain("S", "TC", [Task("A", 1.5), [Task("B", 2), Task("C", 0.25)], Task("D", 1)])
    log_id = api.run()
    clock.advance(2)
    running = api.log(log_id).json()
    assert (running["status"], running["runTime"], "endTime" in running) == ("RUNNING", 2000, False)
    assert api.children(log_id) == [("A", "COMPLETED"), ("B", "RUNNING"), ("C", "COMPLETED")]
    clock.advance(900)
    done = api.log(log_id).json()
    assert (done["startTime"], done["endTime"]) == ("2027-01-15T08:00:00.000Z", "2027-01-15T08:00:04.500Z")
    assert [child["runTime"] for child in done["children"]] == [1500, 2000, 250, 1000]


def test_accept_picks_the_shape_of_a_log(tenant, api):
    tenant.add_chain("S", "TC", [Task("A", log_lines=3)])
    log_id = api.run()
    assert api.log(log_id, "status").json() == "COMPLETED"
    assert api.log(log_id, "status.object").json() == {"status": "COMPLETED"}
    assert api.get(f"/api/v1/datasphere/tasks/logs/S/{log_id}").json() == {"status": "COMPLETED"}
    assert not any("details" in message for message in api.log(log_id, "details").json()["messages"])
    extended = api.log(log_id).json()
    assert json.loads(extended["messages"][0]["details"])["task"] == "TASK_CHAINS/RUN_CHAIN/S/TC"
    assert len(api.log(extended["children"][0]["logId"]).json()["messages"]) == 2 + 3


def test_a_failure_leaves_later_tasks_untriggered_unless_ignored(tenant, api):
    tenant.add_chain("S", "TC", [Task("A", fails="x", ignore_error=True), Task("B", fails="y"), Task("C")])
    tenant.add_chain("S", "Lenient", [Task("A", fails="x", ignore_error=True)])
    assert api.children(api.run()) == [("A", "FAILED"), ("B", "FAILED"), ("C", "NOT_TRIGGERED")]
    assert tenant.log_status(api.run("Lenient")) == "COMPLETED"


def test_an_automatic_retry_repeats_the_node_with_a_new_log(tenant, api):
    tenant.add_chain("S", "TC", [Task("A", fails="x", failing_attempts=1, auto_retries=1)])
    first, second = api.log(api.run()).json()["children"]
    assert (first["status"], second["status"]) == ("FAILED", "COMPLETED")
    assert first["nodeId"] == second["nodeId"]
    assert first["logId"] != second["logId"]


def test_retry_keeps_the_log_and_resumes_inside_a_nested_chain(tenant, api, clock):
    tenant.add_chain("S", "Inner", [Task("A", 1), FAILS_ONCE])
    tenant.add_chain("S", "TC", [Task("First"), Task("Inner", chain=True), Task("Last")])
    log_id = api.run()
    clock.advance(5)
    assert api.chain("retry").json() == {"logId": log_id}
    assert {"status": "RUNNING", "endTime": "2027-01-15T08:00:02.000Z"}.items() <= api.history()[0].items()
    clock.advance(1)
    assert api.children(log_id) == [
        ("First", "COMPLETED"),
        ("Inner", "FAILED"),
        ("Inner", "COMPLETED"),
        ("Last", "COMPLETED"),
    ]
    resumed = api.history("Inner")[0]
    assert resumed["parent"] == {"objectId": "TC"}
    assert api.children(resumed["logId"]) == [("B", "COMPLETED")]
    assert tenant.actions == [("retry", "S", "TC", None)]


def test_only_the_latest_failed_run_can_be_retried(tenant, api, clock):
    tenant.add_chain("S", "TC", [FAILS_ONCE])
    assert api.chain("retry").status_code == 409
    api.run()
    assert api.chain("retry").status_code == 409
    clock.advance(1)
    tenant.add_chain("S", "TC", [Task("A")])
    api.run()
    assert api.chain("retry").status_code == 409


def test_polls_after_a_retry_can_be_stale(tenant, api, clock):
    tenant.quirks.stale_reads_after_retry = 2
    tenant.quirks.end_time_survives_retry = False
    tenant.add_chain("S", "TC", [FAILS_ONCE])
    log_id = api.run()
    clock.advance(1)
    api.chain("retry")
    assert [api.log(log_id, "status").json() for _ in range(3)] == ["FAILED", "FAILED", "RUNNING"]
    assert "endTime" not in api.log(log_id).json()


@pytest.mark.parametrize("cancelled", ["FAILED", "CANCELLED"])
def test_cancel_waits_for_uninterruptible_tasks_and_drops_the_rest(tenant, api, cancelled):
    tenant.quirks.cancelled_status = cancelled
    tenant.add_chain("S", "Inner", [[Task("Procedure", gate="g", uninterruptible=True), Task("View", 60)]])
    tenant.add_chain("S", "TC", [Task("Inner", chain=True), Task("Last")])
    log_id = api.run()
    receipt = api.chain("cancel", log_id).json()["logId"]
    assert (tenant.log_status(receipt), tenant.log_status(log_id)) == ("COMPLETED", "RUNNING")
    assert api.children(api.history("Inner")[0]["logId"]) == [("Procedure", "RUNNING"), ("View", cancelled)]
    tenant.open_gate("g")
    assert tenant.log_status(log_id) == cancelled
    assert api.children(log_id) == [("Inner", cancelled), ("Last", "NOT_TRIGGERED")]
    assert api.chain("cancel", log_id).status_code == 409
    assert api.chain("retry").json() == {"logId": log_id}


def test_a_second_start_is_refused_or_fails_as_locked(tenant, api):
    tenant.add_chain("S", "TC", [Task("A", gate="g")])
    log_id = api.run()
    assert api.chain("run").status_code == 409
    tenant.quirks.already_running = "locked"
    assert "LOCKED" in api.errors(api.run())[0]
    assert tenant.starts == [("S", "TC", log_id, {})]


def test_a_shared_chain_logs_in_its_own_space(tenant, api):
    tenant.add_chain("OTHER", "Inner", [Task("A")])
    tenant.add_chain("S", "TC", [Task("Inner", chain=True, space="OTHER")])
    child = api.log(api.run()).json()["children"][0]["logId"]
    assert api.log(child).status_code == 404
    assert api.children(child, space="OTHER") == [("A", "COMPLETED")]


def test_a_chain_that_nests_itself_or_nothing_fails(tenant, api):
    tenant.add_chain("S", "TC", [[Task("TC", chain=True), Task("Missing", chain=True)]])
    assert api.children(api.run()) == [("TC", "FAILED"), ("Missing", "FAILED")]


def test_only_declared_parameters_are_taken(tenant, api):
    tenant.add_chain("S", "TC", [], parameters=("YEAR",))
    for body in ({"inputParameters": {"MONTH": "1"}}, {"inputParameters": '{"YEAR": "1"}'}, []):
        assert api.chain("run", json=body).status_code == 400
    api.chain("run", json={"inputParameters": {"YEAR": "2026"}})
    api.post("/dwaas-core/api/v1/tasks/chains/S/run/TC", json={"inputParameters": '{"YEAR": "2027"}'})
    assert [start.parameters for start in tenant.starts] == [{"YEAR": "2026"}, {"YEAR": "2027"}]


@pytest.mark.parametrize("status", [404, 400])
def test_unknown_and_undeployed_chains_are_refused_alike(tenant, api, status):
    tenant.quirks.unknown_chain_status = status
    tenant.add_chain("S", "Draft", [], deployed=False)
    assert [api.chain("run", name).status_code for name in ("Draft", "Nothing")] == [status, status]


def test_logs_can_be_overridden_and_deleted(tenant, api):
    tenant.add_chain("S", "TC", [])
    log_id = tenant.start_chain("S", "TC")
    tenant.force_status(log_id, "SUSPENDED")
    assert api.log(log_id, "status").json() == "SUSPENDED"
    tenant.force_status(log_id, None)
    assert api.log(log_id, "status").json() == "COMPLETED"
    tenant.delete_log(log_id)
    assert (api.log(log_id).status_code, api.history()) == (404, [])
