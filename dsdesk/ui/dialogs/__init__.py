"""Dialogs. Each is awaited; none nests the event loop."""
