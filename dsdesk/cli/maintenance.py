"""`maintenance` and its subcommands."""

import click

from dsdesk.cli.output import remark, say, say_json, say_table
from dsdesk.cli.shell import ERROR, json_option, note_option, on_desk
from dsdesk.cli.signing_in import make_ready
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS, SPACE
from dsdesk.desk.maintenance import outcome_of
from dsdesk.desk.views import View
from dsdesk.model.errors import InvalidInput
from dsdesk.model.maintenance import Flow, Hold, MaintenanceSet
from dsdesk.model.run import iso_time

_set = click.argument("name", metavar="SET")


async def _view(desk: Desk, chosen: MaintenanceSet) -> View:
    labels = {each.id: each.label for each in await desk.connections.listed()}
    flows = [
        {
            "name": member.flow.name,
            "connection": labels.get(member.flow.connection_id),
            "space": member.flow.space,
            "state": member.hold,
            "remark": member.remark or None,
        }
        for member in chosen.members
    ]
    return {
        "name": chosen.name,
        "by": chosen.by,
        "at": iso_time(chosen.at),
        "note": chosen.note or None,
        "flows": flows,
    }


async def _say(desk: Desk, chosen: MaintenanceSet, *, as_json: bool) -> None:
    view = await _view(desk, chosen)
    if as_json:
        say_json(view)
    else:
        say_table(
            ("FLOW", "CONNECTION", "SPACE", "STATE", "REMARK"), ([*flow.values()] for flow in view["flows"])
        )
        say(outcome_of(chosen))


@click.group()
def maintenance() -> None:
    """Pause flows together, and resume exactly those."""


@maintenance.command()
@_set
@click.argument("names", metavar="[SPACE/FLOW]...", nargs=-1)
@click.option("--connection", required=True, help="The connection to SAP Datasphere.")
@click.option("--all", "everything", is_flag=True, help="Every flow on it that dsdesk is following.")
@note_option
@json_option
@on_desk
async def pause(
    desk: Desk, name: str, names: tuple[str, ...], connection: str, everything: bool, note: str, as_json: bool
) -> int:
    """Pause flows under the name SET.

    Using the name again adds flows, of any connection, and tries once more those that were not paused.
    """
    found = await desk.connections.find(connection)
    flows = [
        Flow(run.connection_id, run.space, run.name)
        for run in await desk.maintenance.live_flows()
        if everything and run.connection_id == found.id
    ]
    for space, slash, flow in (text.partition("/") for text in names):
        if not slash:
            raise InvalidInput(f"{space[:60]!r} names no space.", "Write SPACE/FLOW.")
        flows.append(Flow(found.id, SPACE.clean(space), DEFINITIONS["replication-flow"].naming.clean(flow)))
    await make_ready(desk, found)
    chosen = await desk.maintenance.pause(name, flows, note)
    await _say(desk, chosen, as_json=as_json)
    return 0 if all(member.hold in (Hold.PAUSED, Hold.ALREADY_PAUSED) for member in chosen.members) else ERROR


@maintenance.command()
@_set
@note_option
@json_option
@on_desk
async def resume(desk: Desk, name: str, note: str, as_json: bool) -> int:
    """Resume the flows that a set paused, and no others."""
    for connection_id in {member.flow.connection_id for member in (await desk.maintenance.get(name)).held}:
        await make_ready(desk, await desk.connections.get(connection_id))
    chosen = await desk.maintenance.resume(name, note)
    await _say(desk, chosen, as_json=as_json)
    return ERROR if chosen.held else 0


@maintenance.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the sets that wait to be resumed."""
    sets = await desk.maintenance.listed()
    if as_json:
        say_json([await _view(desk, chosen) for chosen in sets])
        return
    for chosen in sets:
        await _say(desk, chosen, as_json=False)
    if not sets:
        remark("No flows are paused for maintenance.")


@maintenance.command()
@_set
@on_desk
async def forget(desk: Desk, name: str) -> None:
    """Drop a set, and leave its flows as they are."""
    await desk.maintenance.forget(name)
    say(f"Forgot {name}.")
