"""A space that only SAP's scheduler runs, and whose last night went wrong in every way."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dsdesk.simulator.datasphere.definitions import FlowObject, Task
from dsdesk.simulator.datasphere.tenant import Tenant

# When it happens, in epoch seconds, and what.
Event = tuple[float, Callable[[], object]]

_SPACE = "TREASURY"
_HOUR, _DAY = 3600, 86_400
_NIGHTS = 13
# Each chain's start in hours before now, and its tasks with their usual minutes.
_CHAINS = {
    "TC_Cash_Position": (6, {"RT_Bank_Balances": 3, "TF_Cash_Flows": 9, "V_Cash_Position": 4}),
    "TC_FX_Exposure": (5, {"RT_Open_Trades": 4, "TF_Revaluation": 11, "V_FX_Exposure": 3}),
    "TC_Bank_Statements": (4, {"RT_Statements": 5, "V_Unmatched_Items": 2}),
    "TC_Liquidity_Plan": (1, {"TF_Payment_Forecast": 6, "V_Liquidity_Plan": 12, "V_Funding_Gap": 2}),
}
_FAILS, _MISSING, _SLOW = "TF_Revaluation", "TC_Bank_Statements", "V_Liquidity_Plan"
_LOCK_TIMEOUT = "Transaction rolled back by a lock wait timeout (131)"


def script(tenant: Tenant, now: float) -> list[Event]:
    dice = random.Random(2)
    tenant.add_space(_SPACE, "Treasury")
    tenant.add_chain(_SPACE, "TC_Year_End", [Task("V_Year_End", 20)], label="Has never run")
    billing = [
        FlowObject("VBRK", 60),
        FlowObject("VBRP", 90, retrying_after=21 * _HOUR),
        FlowObject("KONV", 45),
    ]
    tenant.add_flow(_SPACE, "RF_Billing", billing, label="Billing documents")
    tenant.add_flow(
        _SPACE, "RF_Payments", [FlowObject("REGUH", 30), FlowObject("REGUP", 40)], label="Payment runs"
    )

    def run(name: str, *, last_night: bool) -> None:
        tasks = [
            Task(
                task,
                60 * minutes * dice.uniform(0.9, 1.1) * (12 if last_night and task == _SLOW else 1),
                fails=_LOCK_TIMEOUT if last_night and task == _FAILS else None,
            )
            for task, minutes in _CHAINS[name][1].items()
        ]
        if last_night and any(task.fails for task in tasks):
            # A retry should end while a visitor is looking.
            tasks = [replace(task, seconds=8, failing_attempts=1) for task in tasks]
        tenant.add_chain(_SPACE, name, tasks)
        tenant.start_chain(_SPACE, name)

    flows = [
        (now - 30 * _HOUR, partial(tenant.start_flow, _SPACE, name, "Operations"))
        for name in ("RF_Billing", "RF_Payments")
    ]
    return [
        *flows,
        *(
            (
                now - nights * _DAY - hours * _HOUR + dice.uniform(0, 30),
                partial(run, name, last_night=not nights),
            )
            for name, (hours, _tasks) in _CHAINS.items()
            for nights in range(name == _MISSING, _NIGHTS + 1)
        ),
    ]
