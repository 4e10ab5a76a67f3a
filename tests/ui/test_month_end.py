"""A month-end close, walked in the window, on the night when Europe's clocks go back."""

import json
from datetime import UTC, datetime

import pytest
from msgspec import structs
from PySide6.QtWidgets import QLineEdit

from dsdesk.desk.exports import exported
from dsdesk.model.run import RunQuery
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import Task, Tenant
from dsdesk.ui.pages.workflows.page import WorkflowsPage
from tests.support import chain_job, run_when, until
from tests.workflows import flow, rows, save

_LOADS = [f"LOAD_{number}" for number in range(6)]
_REPORTS = [f"REPORT_{number}" for number in range(11)]
_SPACES = {name: f"S{place % 4}" for place, name in enumerate((*_LOADS, "CLOSE", *_REPORTS))}
_PERIOD = {"FISCAL_YEAR": "2027", "PERIOD": "010"}


@pytest.fixture
def tenant(clock):
    clock.shift = datetime(2027, 10, 30, 22, tzinfo=UTC) - clock.now()
    tenant = Tenant(lambda: clock.now().timestamp())
    tenant.quirks.rate_limit = None
    return tenant


def define(tenant, name, steps, **how):
    tenant.add_chain(_SPACES[name], name, steps, parameters=_PERIOD, **how)


async def the_close(desk):
    for name, space in _SPACES.items():
        defaults = chain_job(name, space, inputParameters=dict.fromkeys(_PERIOD, "")).values
        await desk.templates.save(Template(kind="task-chain", name=name, defaults=defaults))
    lines = (
        *(f"start > {name} > last" for name in _LOADS),
        "last > CLOSE",
        *(f"CLOSE > {name}" for name in _REPORTS),
    )
    tasks = {name: ("template", {"template": name}) for name in _SPACES}
    return await save(
        desk, flow(*lines, parameters=dict.fromkeys(_PERIOD, ""), cap="3", **tasks), "Month-end"
    )


async def test_the_month_end_close(operator, desk, connection, tenant, sim, clock):
    def started():
        return [each.name for each in tenant.starts]

    async def is_at(**states):
        return await until(lambda: has_states(states))

    async def has_states(states):
        return states.items() <= {name: row.state for name, row in (await rows(desk, run.id)).items()}.items()

    await desk.connections.save(structs.replace(connection, production=True), {})
    for name in _LOADS:
        define(tenant, name, [Task("V", gate="source")])
    for name in _REPORTS:
        define(tenant, name, [Task("V")], deployed=name != "REPORT_3")
    define(
        tenant,
        "CLOSE",
        [*(Task(f"V_{number}") for number in range(199)), Task("P", gate="sql", uninterruptible=True)],
    )
    busy = tenant.start_chain("S0", "LOAD_0")
    drawing = await the_close(desk)

    await operator.click("Workflows")
    await operator.select(operator.window.findChild(WorkflowsPage).listing.table, drawing.id)
    await operator.click("Run…")
    await operator.find("Parameter value")
    boxes = [
        each for each in operator.front.findChildren(QLineEdit) if each.accessibleName() == "Parameter value"
    ]
    for box, text in zip(boxes, _PERIOD.values(), strict=True):
        operator.qtbot.keyClicks(box, text)
    await operator.click("Submit")
    findings = await operator.find("Findings")
    assert [findings.texts(key)[::3] for key in findings.keys] == [
        ["LOAD_0", f"Already running, as log ID {busy}"],
        ["REPORT_3", "Not deployed"],
    ]
    define(tenant, "REPORT_3", [Task("V")])
    await operator.click("Follow the 1 run that SAP has, instead of starting anew")
    await operator.click("Submit anyway")
    sim.inject("drop", method="POST", path="/LOAD_1", after_effect=True)
    await operator.click("Submit to production")
    run = await operator.sees_status("Running")

    # Three at a time, and the start whose answer was lost is found in the history.
    await is_at(LOAD_0="running", LOAD_1="running", LOAD_2="running", LOAD_3="waiting")
    lost = (await rows(desk, run.id))["LOAD_1"].run_id
    await run_when(desk, lost, lambda each: each.inferred)
    tenant.open_gate("source")
    await is_at(CLOSE="running")
    await until(lambda: "CLOSE" in started())
    assert sorted(started()[-6:]) == ["CLOSE", *_LOADS[1:]]

    # Five hours and several tokens later, a late posting arrives.
    clock.jump(hours=5)
    await operator.click("Kill…")
    await operator.click("Kill")
    await operator.sees_status("Cancelling")
    await operator.sees("Waiting for CLOSE")
    await until(lambda: "cancel" in [each.action for each in tenant.actions])
    tenant.open_gate("sql")
    await operator.sees_status("Killed")
    assert not set(started()) & set(_REPORTS)
    await operator.click("Retry afresh…")
    await operator.click("Retry afresh")
    await operator.sees_status("Completed")
    assert sorted(started()[-12:]) == sorted(["CLOSE", *_REPORTS])
    assert all(each.parameters == _PERIOD for each in tenant.starts[-17:])

    record = json.loads(await exported(desk, "runs", await desk.runs.matching(RunQuery()), "json"))
    assert [each["status"] for each in record if each["name"] == "CLOSE"] == ["completed", "killed"]
    (whole,) = [each for each in record if each["name"] == "Month-end"]
    assert whole["parameters"]["parameters"] == _PERIOD
    assert "Kill" in [each["text"] for each in whole["activity"] if each["by"]]
