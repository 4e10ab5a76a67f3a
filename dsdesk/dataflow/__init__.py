"""Runs data graphs on this computer."""
