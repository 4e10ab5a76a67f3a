"""Rows from files and queries, made fit for typed columns."""
