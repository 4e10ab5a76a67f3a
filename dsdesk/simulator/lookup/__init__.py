"""A simulated lookup service with its Keycloak, on one loopback port."""

from dsdesk.simulator.lookup.keycloak import CLIENT_ID, CLIENT_SECRET, REALM
from dsdesk.simulator.lookup.server import DataSource, LookupSimulator

__all__ = ["CLIENT_ID", "CLIENT_SECRET", "REALM", "DataSource", "LookupSimulator"]
