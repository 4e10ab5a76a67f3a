"""The job kind that runs a data graph."""
