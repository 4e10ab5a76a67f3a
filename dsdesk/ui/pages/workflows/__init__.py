"""The Workflows page."""
