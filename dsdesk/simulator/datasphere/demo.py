"""Builds the demo tenant, playing two weeks of nightly runs through the ordinary state machines."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dsdesk.simulator.datasphere import demo_estate, demo_treasury
from dsdesk.simulator.datasphere.definitions import FlowObject, Task, number_stages
from dsdesk.simulator.datasphere.demo_treasury import Event
from dsdesk.simulator.datasphere.tenant import Tenant

_DAY = 86_400
_NIGHTS = 14
_PLANTS = 220
_MATERIAL_LOAD_AT = 120
# By nights ago: the task that failed, and why.
_PAST_FAILURES = {
    11: ("V_Orders", demo_estate.OUT_OF_MEMORY),
    8: ("TF_Journal_Entries", "Transaction rolled back by a lock wait timeout (131)"),
    5: ("RT_Material_Documents", "The remote source is not reachable"),
    3: ("V_Orders", demo_estate.OUT_OF_MEMORY),
}


class _ReplayClock:
    """Stands at a moment in the past until it is released to the present."""

    def __init__(self, present: Callable[[], float], past: float) -> None:
        self._present = present
        self.past: float | None = past

    def __call__(self) -> float:
        return self._present() if self.past is None else self.past


def demo_tenant(clock: Callable[[], float] = time.time) -> Tenant:
    now = clock()
    midnight = now // _DAY * _DAY
    replay = _ReplayClock(clock, midnight - _NIGHTS * _DAY)
    tenant = Tenant(replay)
    for space, label in demo_estate.SPACES.items():
        tenant.add_space(space, label)
    tenant.add_space("HR_RESTRICTED", "Human resources", role=False)

    dice = random.Random(1)
    # The treasury's nights are counted back from now, so that it shows the same at any time of day.
    events = demo_treasury.script(tenant, now)
    for nights_ago in range(_NIGHTS, 0, -1):
        events += _night(tenant, midnight - nights_ago * _DAY, _PAST_FAILURES.get(nights_ago), dice)
    for replay.past, event in sorted(events, key=lambda entry: entry[0]):
        event()
    replay.past = None

    _define_estate(tenant, lambda task: task, lambda flow_object: flow_object)
    tenant.add_flow("FIN_INBOUND", "RF_S4_Finance", demo_estate.FINANCE_OBJECTS, label="S/4HANA finance")
    tenant.add_chain("SALES", "TC_Forecast_Draft", [Task("V_Forecast", 5)], deployed=False, label="Forecast")
    for plant in range(1001, 1001 + _PLANTS):
        steps = [Task(f"V_Stock_{plant}", dice.randint(3, 12))]
        tenant.add_chain("SUPPLY", f"TC_Plant_{plant}", steps, label=f"Stock of plant {plant}")
    return tenant


def _define_estate(
    tenant: Tenant, vary_task: Callable[[Task], Task], vary_object: Callable[[FlowObject], FlowObject]
) -> None:
    for chain in demo_estate.CHAINS:
        steps = [[vary_task(task) for _, task in stage] for stage in number_stages(chain.steps)]
        tenant.add_chain(chain.space, chain.name, steps, parameters=chain.parameters, label=chain.label)
    objects = map(vary_object, demo_estate.MATERIAL_OBJECTS)
    tenant.add_flow("SUPPLY", "RF_Material_Master", objects, delta=False, label="Material master")


def _night(
    tenant: Tenant, midnight: float, failure: tuple[str, str] | None, dice: random.Random
) -> list[Event]:
    def spread(seconds: float) -> float:
        return seconds * dice.uniform(0.8, 1.2)

    def vary_task(task: Task) -> Task:
        error = failure[1] if failure and failure[0] == task.name else None
        return replace(task, seconds=spread(task.seconds), fails=error, failing_attempts=None)

    def at(minutes: int) -> float:
        return midnight + minutes * 60 + dice.uniform(0, 5)

    def begin() -> None:
        _define_estate(tenant, vary_task, lambda each: replace(each, seconds=spread(each.seconds)))
        tenant.start_flow("SUPPLY", "RF_Material_Master")

    nightly = (chain for chain in demo_estate.CHAINS if chain.nightly_at)
    return [
        (at(_MATERIAL_LOAD_AT), begin),
        *(
            (at(chain.nightly_at or 0), partial(tenant.start_chain, chain.space, chain.name))
            for chain in nightly
        ),
    ]
