"""The lookup service. Its routes are dsdesk's own; see docs/lookup.md."""
