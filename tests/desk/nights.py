"""A tenant on which SAP's scheduler has already run a chain."""

import time

import pytest

from dsdesk.simulator.datasphere import Task, Tenant


class Nights:
    def __init__(self):
        self._behind = 200 * 3600
        self.tenant = Tenant(lambda: time.time() - self._behind)
        self.tenant.quirks.rate_limit = None

    def define(self, a=60, b=120, c=30, **b_options):
        self.tenant.add_chain("S", "TC_INNER", [Task("V_B", b, **b_options)])
        self.tenant.add_chain("S", "TC", [Task("V_A", a), Task("TC_INNER", chain=True), Task("V_C", c)])

    def play(self, count, **options):
        """The log IDs, oldest first."""
        self.define(**options)
        return [self.after(self.tenant.start_chain("S", "TC")) for _ in range(count)]

    def after(self, log_id):
        self._behind -= 3600
        return str(log_id)

    def today(self, **options):
        """From now on only V_B takes time, and only behind a gate."""
        self._behind = 0
        self.define(0, 0, 0, **options)


@pytest.fixture
def nights():
    return Nights()


@pytest.fixture
def tenant(nights):
    return nights.tenant
