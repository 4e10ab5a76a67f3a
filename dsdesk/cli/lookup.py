"""`lookup` and its subcommands."""

from pathlib import Path

import click

from dsdesk.cli.mapping import connection_mapping, map_option, on_clash_option
from dsdesk.cli.output import say, say_json
from dsdesk.cli.shell import json_option, on_desk
from dsdesk.cli.workflows import _decided
from dsdesk.desk.desk import Desk
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.wording import some_of


@click.group()
def lookup() -> None:
    """Import lookup transfers. `run lookup-transfer` runs one."""


@lookup.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@map_option
@on_clash_option
@json_option
@on_desk
async def import_them(
    desk: Desk, file: Path, mapped: tuple[str, ...], on_clash: str | None, as_json: bool
) -> None:
    """Read an xSuite file as connections, templates, workflows and paused schedules: all, or none."""
    from dsdesk.desk.xsuite import importing

    try:
        found = await importing.read(desk, file)
    except InvalidInput as error:
        raise DeskError(error.failure.cause, error.failure.remedy) from error
    overall = found.overall
    mapping = await connection_mapping(desk, overall.named_connections, {}, mapped)
    made = await importing.do_import(desk, found, mapping, _decided(overall, on_clash))
    workflows = [each.name for each in made.drawings]
    left_open = [name for name in overall.unknown_connections if not mapping.get(name)]
    if as_json:
        added = {"imported": workflows, "schedules": made.schedules, "connections": made.connections}
        say_json(added | {"unmapped": overall.unmapped, "leftOpen": left_open})
        return
    say(f"Imported {some_of(workflows, 20) or 'nothing'}.")
    for heading, names in (
        ("New connections", made.connections),
        ("Schedules, paused until `dsdesk schedule resume`", made.schedules),
        ("Left open, unless you name them in --map", left_open),
    ):
        if names:
            say(f"{heading}: {some_of(names, 20)}.")
    for text in overall.unmapped:
        say(f"Not mapped: {text}")
