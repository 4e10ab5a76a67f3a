"""`watch` and its subcommands."""

from typing import Any

import click
from msgspec import structs

from dsdesk.cli.options import together
from dsdesk.cli.output import marked, say, say_json, say_table
from dsdesk.cli.shell import json_option, on_desk
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import WATCHED_KINDS
from dsdesk.model.deadline import EVERY_DAY, Deadline, days_in, suggested, time_in
from dsdesk.model.definition import ProcessDefinition
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.typed import seconds_in, typed_seconds
from dsdesk.model.watch import Limits, Watch

job_argument = together(
    [
        click.argument("job", metavar="[SPACE/]NAME"),
        click.option("--connection", help="Where several connections have such a job."),
    ]
)
_place = together(
    [
        click.option("--connection", required=True, help="The connection to SAP Datasphere."),
        click.option("--space", required=True, help="The ID of the space."),
    ]
)
_limits = together(
    [
        click.option(
            "--deadline", metavar="HH:MM", help="Missed if no run has started by then. Or suggested, or none."
        ),
        click.option("--days", help="The deadline's days, such as mon-fri. [default: every day]"),
        click.option(
            "--stale-after", metavar="DURATION", help="For a flow's objects; 0 for never. [default: 4h]"
        ),
        click.option(
            "--object-limit", multiple=True, metavar="OBJECT=DURATION", help="One object's own limit."
        ),
    ]
)


async def find_watch(desk: Desk, job: str, connection: str | None) -> Watch:
    return await desk.watches.find(job, await desk.connections.find(connection) if connection else None)


def _given_limits(desk: Desk, watched: Watch, options: dict[str, Any]) -> Limits:
    limits, text = watched.limits, (options["deadline"] or "").strip().lower()
    deadline = None if text == "none" else limits.deadline
    if text == "suggested" and not (deadline := suggested(watched.starts, desk.settings.zone)):
        raise Conflict(
            f"The history of {watched.name}, as far as `dsdesk overview` has read it, shows no regular start."
        )
    if text not in ("", "none", "suggested"):
        deadline = Deadline(time_in(text), deadline.days if deadline else EVERY_DAY)
    if options["days"] is not None:
        if deadline is None:
            raise InvalidInput("--days needs a --deadline.")
        deadline = Deadline(deadline.at, days_in(options["days"]))
    if options["stale_after"] is not None:
        limits = structs.replace(limits, stale_seconds=seconds_in(options["stale_after"], "--stale-after"))
    own = dict(limits.object_seconds)
    for name, _, typed in (pair.partition("=") for pair in options["object_limit"]):
        own.pop(name.strip(), None)
        own |= {name.strip(): seconds_in(typed, "--object-limit")} if typed else {}
    return structs.replace(limits, deadline=deadline, object_seconds=own)


@click.group()
def watch() -> None:
    """Follow jobs whoever starts them.

    Watching changes nothing in SAP. `overview` shows the result.
    """


@watch.group()
def add() -> None:
    """Watch a chain, a flow or a whole space."""


def _add_kind(definition: ProcessDefinition) -> None:
    @add.command(definition.key, help=f"Watch a {definition.label.lower()}.")
    @_place
    @click.option(
        "--name", "names", required=True, multiple=True, help="Its technical name. May be repeated."
    )
    @_limits
    @json_option
    @on_desk
    async def add_jobs(
        desk: Desk, connection: str, space: str, names: tuple[str, ...], **options: Any
    ) -> None:
        # Tried first, so that a bad limit adds nothing.
        _given_limits(desk, Watch(connection_id="", space=space, name=names[0]), options)
        found = await desk.connections.find(connection)
        added = await desk.watches.add(found, space, [(definition.key, name) for name in names])
        for each in added:
            await desk.watches.set_limits(each, _given_limits(desk, each, options))
        await _say(desk, {each.id for each in added}, as_json=options["as_json"])


for _definition in WATCHED_KINDS.values():
    _add_kind(_definition)


@add.command("space")
@_place
@json_option
@on_desk
async def add_space(desk: Desk, connection: str, space: str, as_json: bool) -> None:
    """Watch every deployed chain and flow in a space, later ones included."""
    (added,) = await desk.watches.add(await desk.connections.find(connection), space, [])
    await _say(desk, {added.id}, as_json=as_json)


@watch.command()
@job_argument
@_limits
@json_option
@on_desk
async def edit(desk: Desk, job: str, connection: str | None, **options: Any) -> None:
    """Set a watched job's deadline or limits.

    For SPACE/, --deadline suggested gives one to each job in it that has none and starts regularly.
    """
    found = await find_watch(desk, job, connection)
    if found.is_space and (options["deadline"] or "").strip().lower() == "suggested":
        changed = await desk.watches.use_suggestions([found], desk.settings.zone)
        await _say(desk, {each.id for each in changed}, as_json=options["as_json"])
        return
    await desk.watches.set_limits(found, _given_limits(desk, found, options))
    await _say(desk, {found.id}, as_json=options["as_json"])


@watch.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List what is watched, with its limits."""
    await _say(desk, None, as_json=as_json)


@watch.command()
@job_argument
@on_desk
async def remove(desk: Desk, job: str, connection: str | None) -> None:
    """Stop watching a job, or a space given as SPACE/. Past runs stay."""
    found = await find_watch(desk, job, connection)
    if commands := await desk.watches.remove([found]):
        await desk.settle(commands)
    say(f"{found.label} is no longer watched.")


async def _say(desk: Desk, only: set[int] | None, *, as_json: bool) -> None:
    known = {each.id: each for each in await desk.connections.listed()}
    views = [
        {
            "name": each.name or None,
            "kind": each.kind or "space",
            "connection": known[each.connection_id].label if as_json else marked(known[each.connection_id]),
            "space": each.space,
            "deadline": str(each.limits.deadline or "") or None,
            "suggestedDeadline": str(suggested(each.starts, desk.settings.zone) or "") or None,
            "staleAfter": _stale_text(each),
        }
        for each in await desk.watches.listed()
        if only is None or each.id in only
    ]
    if as_json:
        say_json(views)
    else:
        headings = ("NAME", "KIND", "CONNECTION", "SPACE", "DEADLINE", "SUGGESTED", "STALE AFTER")
        empty = "Nothing is watched. See `dsdesk watch add`." if only is None else "Nothing was changed."
        say_table(headings, ([*view.values()] for view in views), empty)


def _stale_text(watched: Watch) -> str | None:
    if watched.is_space or WATCHED_KINDS[watched.kind].made_of != "objects":
        return None
    limits = {"": watched.limits.stale_seconds} | watched.limits.object_seconds
    return ", ".join(
        f"{name} {typed_seconds(seconds) or 'never'}".strip() for name, seconds in limits.items()
    )
