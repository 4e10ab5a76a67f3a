import pytest

from dsdesk.desk.tenant_check import report_of, survey_of
from dsdesk.model.errors import NotDelivered
from dsdesk.simulator.datasphere import READABLE_STATUS_SHAPES, FlowObject, Task


@pytest.fixture(autouse=True)
def log_id(tenant):
    tenant.add_chain(
        "PAYROLL", "TC_Salaries", [Task("V_Bonus"), Task("V_Board", fails="Secret of the house")]
    )
    tenant.add_flow(
        "PAYROLL", "RF_Staff", [FlowObject("PA0008"), FlowObject("PA0002", fails_after=0, error="Smith")]
    )
    tenant.start_flow("PAYROLL", "RF_Staff")
    return tenant.start_chain("PAYROLL", "TC_Salaries")


async def surveyed(desk, connection):
    survey = survey_of(desk, connection)
    return {check.step: check.result async for check in survey.checks()}, report_of(survey).decode()


async def test_the_simulator_meets_every_assumption_and_is_only_read(idle_desk, connection, sim):
    results, _report = await surveyed(idle_desk, connection)
    assert {step for step, result in results.items() if result != "passed"} == {"consent"}
    assert {each.method for each in sim.requests if "oauth" not in each.path} == {"GET"}


@pytest.mark.parametrize("shape", [*READABLE_STATUS_SHAPES, "unreadable"])
async def test_the_report_has_shapes_and_nothing_of_the_tenant(
    idle_desk, connection, tenant, sim, log_id, shape
):
    tenant.quirks.status_shape = shape
    results, report = await surveyed(idle_desk, connection)
    assert results["flow status"] == ("failed" if shape == "unreadable" else "passed")
    assert '"logId": "<number>"' in report
    for own in (
        "PAYROLL",
        "Salaries",
        "Bonus",
        "Secret",
        "Staff",
        "PA000",
        "Smith",
        sim.url,
        str(log_id),
    ):
        assert own not in report


async def test_an_unknown_status_fails_its_step_and_the_rest_is_still_checked(
    idle_desk, connection, tenant, log_id
):
    tenant.force_status(log_id, "PONDERING")
    results, _report = await surveyed(idle_desk, connection)
    assert (results["history"], results["flow status"]) == ("failed", "passed")


async def test_a_tenant_out_of_reach_gets_no_verdicts(idle_desk, connection, sim):
    sim.stop()
    with pytest.raises(NotDelivered):
        await surveyed(idle_desk, connection)
