"""Imports the lookup transfers of an xSuite Interface configuration."""
