"""`bw` and its subcommands."""

import click
import msgspec

from dsdesk.cli.options import split_pairs
from dsdesk.cli.output import say, say_facts, say_json, say_table
from dsdesk.cli.shell import json_option, on_desk, require_consent
from dsdesk.cli.signing_in import make_ready
from dsdesk.cli.steering import yes_option
from dsdesk.desk.bw import Destinations, parameters_in
from dsdesk.desk.desk import Desk
from dsdesk.model.bw import Details, Entry, headings_of

_connection = click.option("--connection", required=True, help="The connection to SAP BW.")


async def _opened(desk: Desk, name: str) -> Destinations:
    destinations = Destinations(desk, await desk.connections.find(name))
    await make_ready(desk, destinations.connection)
    return destinations


def _say_entries(entries: list[Entry], noun: str, *, as_json: bool) -> None:
    if as_json:
        say_json(msgspec.to_builtins(entries))
    elif any(each.type for each in entries):
        say_table(("NAME", "TYPE", "DESCRIPTION"), map(msgspec.structs.astuple, entries))
    else:
        rows = ((each.name, each.description) for each in entries)
        say_table(("NAME", "DESCRIPTION"), rows, f"BW lists no {noun}.")


def _say_details(details: Details, *, as_json: bool) -> None:
    if as_json:
        say_json(msgspec.to_builtins(details))
        return
    say_facts([("Name", details.name), *details.facts.items()])
    for title, rows in details.tables.items():
        if headings := headings_of(rows):
            say(f"\n{title}")
            say_table(headings, ([row.get(name, "") for name in headings] for row in rows))


@click.group()
def bw() -> None:
    """Look at the Open Hub destinations of SAP BW, and set their parameters."""


@bw.command()
@_connection
@json_option
@on_desk
async def destinations(desk: Desk, connection: str, as_json: bool) -> None:
    """List the Open Hub destinations."""
    _say_entries(await (await _opened(desk, connection)).listed(), "destination", as_json=as_json)


@bw.command()
@click.argument("name")
@_connection
@json_option
@on_desk
async def destination(desk: Desk, name: str, connection: str, as_json: bool) -> None:
    """Show a destination with its fields, parameters and chains."""
    _say_details(await (await _opened(desk, connection)).details(name), as_json=as_json)


@bw.command()
@_connection
@json_option
@on_desk
async def spokes(desk: Desk, connection: str, as_json: bool) -> None:
    """List the InfoSpokes."""
    _say_entries(await (await _opened(desk, connection)).listed(spokes=True), "InfoSpoke", as_json=as_json)


@bw.command()
@click.argument("name")
@_connection
@json_option
@on_desk
async def spoke(desk: Desk, name: str, connection: str, as_json: bool) -> None:
    """Show an InfoSpoke."""
    _say_details(await (await _opened(desk, connection)).details(name, spoke=True), as_json=as_json)


@bw.command()
@_connection
@json_option
@on_desk
async def chains(desk: Desk, connection: str, as_json: bool) -> None:
    """List the process chains."""
    _say_entries(await (await _opened(desk, connection)).chains(), "process chain", as_json=as_json)


@bw.command("set-parameters")
@click.argument("name", metavar="DESTINATION")
@click.argument("texts", metavar="[KEY=VALUE]...", nargs=-1)
@_connection
@click.option("--replace", is_flag=True, help="Delete the parameters that are not given.")
@yes_option
@json_option
@on_desk
async def set_parameters(
    desk: Desk, name: str, texts: tuple[str, ...], connection: str, replace: bool, yes: bool, as_json: bool
) -> None:
    """Set parameters of a destination. The others stay."""
    opened, pairs = await _opened(desk, connection), split_pairs(texts)
    if consequence := await opened.consequence(name, pairs, replace=replace):
        require_consent(consequence, given=yes)
    stored = parameters_in(await opened.set_parameters(name, pairs, replace=replace))
    if as_json:
        say_json(dict(stored))
    else:
        say_table(("NAME", "VALUE"), stored, "It has no parameters now.")
