"""`connection` and its subcommands."""

import shlex
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from dsdesk.cli.connection_options import field_options, save_with_secrets, with_options
from dsdesk.cli.output import marked, remark, say, say_facts, say_json, say_table
from dsdesk.cli.shell import ERROR, is_interactive, json_option, on_desk, require_consent
from dsdesk.cli.signing_in import ask_secrets, make_ready, open_browser, outlasts_this_command, sign_in
from dsdesk.cli.steering import yes_option
from dsdesk.connectors.datasphere.survey import STEPS, UNCHECKED
from dsdesk.desk import connection_facts
from dsdesk.desk.desk import Desk
from dsdesk.desk.files import write_file
from dsdesk.desk.tenant_check import report_of, survey_of
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.connection_kind import ConnectionKind
from dsdesk.model.connection_kinds import KINDS, kind_of
from dsdesk.model.errors import DeskError

_RESULTS = {
    CheckResult.PASSED: ("ok", "green"),
    CheckResult.WARNING: ("warning", "yellow"),
    CheckResult.FAILED: ("FAILED", "red"),
    CheckResult.SKIPPED: ("skipped", None),
}
_name = click.argument("name")


@click.group()
def connection() -> None:
    """Add, test and manage connections."""


@connection.group()
def add() -> None:
    """Add a connection."""


def _add_kind(kind: ConnectionKind) -> None:
    secret = f"{'Any' if kind.secret_is_optional else 'The'} {kind.secret_label.lower()}"

    @add.command(
        kind.key,
        help=f"Add a connection to {kind.leads_to}.\n\n"
        f"{secret} is prompted for, or read from standard input, and put in the keyring.",
    )
    @_name
    @field_options([kind], adding=True)
    @json_option
    @on_desk
    async def add_kind(desk: Desk, as_json: bool, **options: Any) -> None:
        draft = with_options(kind.blank, options)
        saved = await save_with_secrets(
            desk, draft, ask_own=kind.expects_secret(draft), ask_proxy=bool(draft.proxy_user)
        )
        if as_json:
            say_json(connection_facts.view(saved))
            return
        say(f"Added {saved.reference}.")
        remark(
            f"Next: dsdesk connection {'login' if saved.uses_browser else 'test'} {shlex.quote(saved.label)}"
        )


for _kind in KINDS.values():
    _add_kind(_kind)


@connection.command()
@click.argument("current", metavar="NAME")
@click.option("--rename", "name", help="A new name. Templates keep working.")
@click.option("--new-secret", is_flag=True, help="Ask for its secret or password, and put it in the keyring.")
@field_options(KINDS.values(), adding=False)
@on_desk
async def edit(desk: Desk, current: str, **options: Any) -> None:
    """Change a connection. An empty value clears a field."""
    draft = with_options(await desk.connections.find(current), options)
    saved = await save_with_secrets(
        desk, draft, ask_own=options["new_secret"], ask_proxy=bool(options["proxy_user"])
    )
    say(f"Saved {saved.reference}.")


@connection.command()
@_name
@click.argument("new_name", required=False)
@on_desk
async def duplicate(desk: Desk, name: str, new_name: str | None) -> None:
    """Copy a connection, with its secret."""
    original = await desk.connections.find(name)
    draft = await desk.connections.copy_of(original)
    saved = await desk.connections.save(structs.replace(draft, name=new_name or draft.name), {}, original)
    say(f"Added {saved.reference}.")


@connection.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the connections."""
    statuses = await desk.connections.statuses()
    if as_json:
        say_json(
            [
                connection_facts.view(each.connection) | {"warnings": [*map(str, each.expiries)]}
                for each in statuses
            ]
        )
        return
    rows = (
        (
            marked(each),
            each.kind,
            each.partition,
            each.url,
            connection_facts.way_in(each),
            each.secret_home,
        )
        for each in (status.connection for status in statuses)
    )
    say_table(
        ("NAME", "KIND", "PARTITION", "ADDRESS", "SIGN-IN", "SECRET"),
        rows,
        "None yet. See `dsdesk connection add`.",
    )
    for expiry in (expiry for status in statuses for expiry in status.expiries):
        remark(f"Warning: {expiry}")


@connection.command()
@_name
@json_option
@on_desk
async def show(desk: Desk, name: str, as_json: bool) -> None:
    """Show a connection's settings."""
    found = await desk.connections.find(name)
    if as_json:
        say_json(connection_facts.view(found))
    else:
        say_facts([("Name", marked(found)), *connection_facts.listed(found)])


@connection.command("test")
@_name
@click.option(
    "--space", default="", help="For Datasphere: read task logs in this space, to test the role there."
)
@json_option
@on_desk
async def test_it(desk: Desk, name: str, space: str, as_json: bool) -> int:
    """Test a connection step by step. Nothing is changed at its other end."""
    found = await desk.connections.find(name)
    if is_interactive() and not await outlasts_this_command(desk, found):
        steps = desk.connections.test_draft(found, await ask_secrets(desk, found), found, open_browser, space)
    else:
        steps = desk.connections.test(found, space)
    return await _report(steps, kind_of(found).steps, as_json=as_json)


@connection.command("check")
@_name
@click.option("--space", default="", help="Look in this space. [default: the first five]")
@click.option(
    "--save",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Write the answers' shapes, without their values, for a bug report.",
)
@json_option
@on_desk
async def check_it(desk: Desk, name: str, space: str, save: Path | None, as_json: bool) -> int:
    """Find out which of dsdesk's assumptions hold on a Datasphere tenant. It only reads."""
    found = await desk.connections.find(name)
    survey = survey_of(desk, found, space)
    await make_ready(desk, found)
    code = await _report(survey.checks(), STEPS, as_json=as_json)
    remark(UNCHECKED)
    if save:
        await write_file(save, report_of(survey))
        remark(f"Wrote {save}.")
    return code


async def _report(steps: AsyncIterator[Check], labels: Mapping[str, str], *, as_json: bool) -> int:
    checks, width = [], max(map(len, labels.values())) + 2
    async for check in steps:
        checks.append(check)
        if not as_json:
            word, colour = _RESULTS[check.result]
            click.secho(f"{word:<8}", fg=colour, nl=False)
            lines = "\n".join(filter(None, (check.text, check.remedy, check.details)))
            say(labels[check.step].ljust(width) + lines.replace("\n", "\n" + " " * (8 + width)))
    passed = all(check.result is not CheckResult.FAILED for check in checks)
    if as_json:
        say_json({"ok": passed, "steps": checks})
    return 0 if passed else ERROR


@connection.command()
@_name
@click.option("--new-secret", is_flag=True, help="Ask for the secret or password even if one is stored.")
@on_desk
async def login(desk: Desk, name: str, new_secret: bool) -> None:
    """Sign in. Runs that wait for it then carry on."""
    found = await desk.connections.find(name)
    if not await outlasts_this_command(desk, found):
        raise DeskError(
            f"A sign-in to {found.label} cannot be kept without a keyring, "
            "so it would end with this command.",
            "The window, `serve`, `run`, `wait` and `connection test` ask for it themselves.",
        )
    await sign_in(desk, found, new_secret=new_secret)
    say(f"Signed in to {marked(found)}.")


@connection.command()
@_name
@yes_option
@on_desk
async def remove(desk: Desk, name: str, yes: bool) -> None:
    """Delete a connection and its secrets. Its past runs stay."""
    found = await desk.connections.find(name)
    usage = await desk.connections.usage(found)
    if (usage.users or usage.watches) and not usage.live_runs:
        require_consent(usage.consequence, given=yes)
    if problem := await desk.connections.remove(found):
        remark(f"Its secrets are still in the keyring. {problem.failure.cause}")
    say(f"Deleted {found.reference}.")
