from collections import Counter

import pytest

from dsdesk.simulator.datasphere import demo_tenant


@pytest.fixture
def tenant(clock):
    return demo_tenant(clock)


@pytest.mark.parametrize(
    ("space", "name", "seconds", "status"),
    [
        ("FIN_REPORTING", "TC_Nightly_Close", 100, "COMPLETED"),
        ("SUPPLY", "TC_Stock_Levels", 60, "COMPLETED"),
        ("SALES", "TC_Sales_Daily", 6, "FAILED"),
        ("SHARED", "TC_Master_Data", 4, "COMPLETED"),
    ],
)
def test_chains_run_as_scripted_after_two_weeks_of_history(api, clock, space, name, seconds, status):
    api.run(name, space)
    clock.advance(200)
    latest, *past = api.history(name, space)
    assert (latest["runTime"], latest["status"]) == (seconds * 1000, status)
    assert len({row["startTime"][:10] for row in past}) == 14
    assert len({row["runTime"] for row in past}) > 10
    assert sum(row["status"] == "COMPLETED" for row in past) >= 12


def test_the_sales_chain_runs_out_of_memory_until_retried(tenant, api, clock):
    log_id = api.run("TC_Sales_Daily", "SALES")
    clock.advance(6)
    assert "Out of memory" in api.errors(api.history("V_Orders", "SALES")[0]["logId"], "SALES")[0]
    api.chain("retry", "TC_Sales_Daily", "SALES")
    clock.advance(6)
    assert tenant.log_status(log_id) == "COMPLETED"


def test_one_flow_loses_three_objects_and_the_other_completes(tenant, clock):
    tenant.start_flow("FIN_INBOUND", "RF_S4_Finance")
    tenant.start_flow("SUPPLY", "RF_Material_Master")
    clock.advance(20)
    states = tenant.object_states("FIN_INBOUND", "RF_S4_Finance")
    assert Counter(states.values()) == {"DELTA_RUNNING": 20, "FAILED": 3, "RETRYING": 1}
    assert tenant.flow_state("SUPPLY", "RF_Material_Master") == "COMPLETED"
