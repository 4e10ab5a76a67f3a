"""The transfer from a database to a lookup service."""
