"""A simulated cluster of SAP Data Intelligence and the loopback server in front of it."""

from dsdesk.simulator.pipeline.cluster import PASSWORD, TENANT, USER, Cluster, Graph, Group
from dsdesk.simulator.pipeline.demo import demo_cluster
from dsdesk.simulator.pipeline.server import Simulator

__all__ = ["PASSWORD", "TENANT", "USER", "Cluster", "Graph", "Group", "Simulator", "demo_cluster"]
