"""`schedule` and its subcommands."""

import click


@click.group()
def schedule() -> None:
    """Keep schedules."""
