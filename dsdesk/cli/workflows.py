"""`workflow` and its subcommands."""

import click


@click.group()
def workflow() -> None:
    """Keep workflows."""
