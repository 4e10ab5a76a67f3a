"""A simulated SAP BW system and the loopback server in front of it."""

from dsdesk.simulator.bw.demo import demo_warehouse
from dsdesk.simulator.bw.records import Field
from dsdesk.simulator.bw.server import Simulator
from dsdesk.simulator.bw.warehouse import CLIENT, PASSWORD, USER, Destination, Step, Warehouse

__all__ = [
    "CLIENT",
    "PASSWORD",
    "USER",
    "Destination",
    "Field",
    "Simulator",
    "Step",
    "Warehouse",
    "demo_warehouse",
]
