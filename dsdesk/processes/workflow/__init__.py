"""The job kind that runs a workflow. Its tasks are ordinary runs."""
