"""The workflow dialect: one trigger, tasks and collectors, and links that fire once."""
