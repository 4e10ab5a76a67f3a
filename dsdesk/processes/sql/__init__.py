"""The job kinds that work on SQL databases."""
