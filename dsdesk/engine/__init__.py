"""Drives runs, knowing no job kind."""
