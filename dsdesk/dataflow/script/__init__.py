"""The Python operator. `host`, `life`, `api` and `wire` run in the script's own process."""
