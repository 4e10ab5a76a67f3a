"""A simulated SAP Datasphere tenant and the loopback server in front of it."""

from dsdesk.simulator.datasphere.definitions import FlowObject, Task
from dsdesk.simulator.datasphere.demo import demo_tenant
from dsdesk.simulator.datasphere.oauth import (
    API_ACCESS_CLIENT_ID,
    CLIENT_SECRET,
    INTERACTIVE_CLIENT_ID,
    TECHNICAL_CLIENT_ID,
)
from dsdesk.simulator.datasphere.quirks import READABLE_STATUS_SHAPES, Quirks
from dsdesk.simulator.datasphere.refusal import Refusal
from dsdesk.simulator.datasphere.server import Simulator
from dsdesk.simulator.datasphere.tenant import Action, Start, Tenant

__all__ = [
    "API_ACCESS_CLIENT_ID",
    "CLIENT_SECRET",
    "INTERACTIVE_CLIENT_ID",
    "READABLE_STATUS_SHAPES",
    "TECHNICAL_CLIENT_ID",
    "Action",
    "FlowObject",
    "Quirks",
    "Refusal",
    "Simulator",
    "Start",
    "Task",
    "Tenant",
    "demo_tenant",
]
