"""The job kinds, a module each, and what they share."""
