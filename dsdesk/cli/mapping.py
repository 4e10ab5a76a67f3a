"""What an import asks: which connections to use for those of the file, and what to do with taken names."""

from collections.abc import Collection, Mapping, Sequence

import click

from dsdesk.cli.shell import ask, is_interactive
from dsdesk.desk.desk import Desk
from dsdesk.desk.templates import OnClash
from dsdesk.model.connection import REFERENCE_PREFIX
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.wording import some_of

_LEAVE_OPEN = "open"

map_option = click.option(
    "--map",
    "mapped",
    multiple=True,
    metavar="THEIRS=OURS",
    help="Use OURS where the file names the connection THEIRS. THEIRS= leaves it open.",
)
on_clash_option = click.option(
    "--on-clash", type=click.Choice([each.value for each in OnClash]), help="For names that are taken."
)


async def connection_mapping(
    desk: Desk, named: Collection[str], unknown: Mapping[str, str], mapped: Sequence[str]
) -> dict[str, str]:
    """`named` are the file's connections, and `unknown` gives the kind of those that the profile lacks."""
    mapping: dict[str, str] = {}
    for theirs, equals, ours in (pair.partition("=") for pair in mapped):
        if not equals:
            raise InvalidInput(f"--map {theirs} does not say what to use.", "Write THEIRS=OURS, or THEIRS=.")
        mapping |= dict.fromkeys(
            _meant_by(theirs, named), (await desk.connections.find(ours)).reference if ours else ""
        )
    unmapped = [name for name in unknown if name not in mapping]
    if unmapped and not is_interactive():
        raise Conflict(
            f"The file names connections that this profile lacks: {some_of(unmapped, 20)}.",
            "Add --map THEIRS=OURS for each, or --map THEIRS= to leave it open.",
        )
    for name in unmapped:
        fitting = {
            each.label: each.reference
            for each in await desk.connections.listed()
            if each.kind == unknown[name]
        }
        mapping[name] = fitting.get(ask(f"Use for {name}", [*fitting, _LEAVE_OPEN]), "")
    return mapping


def _meant_by(typed: str, named: Collection[str]) -> set[str]:
    """With or without its partition."""
    wanted = _unprefixed(typed)
    found = {name for name in named if _unprefixed(name) == wanted}
    found = found or {name for name in named if _unprefixed(name).partition(".")[2] == wanted}
    if len({*map(_unprefixed, found)}) > 1:
        raise InvalidInput(
            f"The file has several connections named {typed}.", f"Write {' or '.join(sorted(found))}."
        )
    if not found:
        raise InvalidInput(f"The file names no connection {typed!r}.")
    return found


def _unprefixed(connection: str) -> str:
    return connection.strip().casefold().removeprefix(REFERENCE_PREFIX.casefold())
