"""Graphs that run on a cluster of SAP Data Intelligence."""
