"""A tenant with a past, and the Overview's rows by name."""

import asyncio
import time

from dsdesk.simulator.datasphere import Task, Tenant
from tests.support import PATIENCE

HOUR, DAY = 3600, 86_400


class SapClock:
    """The tenant's time: the desk's clock, or a moment before it while history is being written."""

    def __init__(self, clock):
        self.clock = clock
        self.ago = 0

    def __call__(self):
        return self.clock.now().timestamp() - self.ago


def tenant_with_a_past(clock):
    sap_clock = SapClock(clock)
    sap_clock.ago = 30 * DAY
    tenant = Tenant(sap_clock)
    tenant.quirks.rate_limit = None
    return tenant


def run_nightly(tenant, name, *, hours_ago, nights=range(8, 0, -1), minutes=10, space="S"):
    """Call these oldest first, since the tenant's time does not go back."""
    for night in nights:
        tenant.clock.ago = night * DAY + hours_ago * HOUR
        tenant.add_chain(space, name, [Task("V", 60 * minutes + night)])
        tenant.start_chain(space, name)


async def rows_of(desk):
    return {row.watch.name: row for row in await desk.overview.rows()}


async def row_when(desk, name, verdict, condition=lambda row: True):
    """Asks for a fresh look until the row is so."""
    deadline = time.monotonic() + PATIENCE
    while True:
        await desk.fresh.overview(5)
        row = (await rows_of(desk)).get(name)
        if row and row.finding.verdict == verdict and condition(row):
            return row
        assert time.monotonic() < deadline, row and row.finding
        await asyncio.sleep(0.05)
