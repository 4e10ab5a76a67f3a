"""`connection` and its subcommands."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from dsdesk.cli.options import F, together
from dsdesk.cli.output import marked, remark, say, say_facts, say_json, say_table
from dsdesk.cli.shell import ERROR, ask_secret, is_interactive, json_option, on_desk, require_consent
from dsdesk.cli.signing_in import ask_secrets, open_browser, outlasts_this_command, sign_in
from dsdesk.cli.steering import yes_option
from dsdesk.connectors.secrets import Secret
from dsdesk.desk import facts, views
from dsdesk.desk.desk import Desk
from dsdesk.model.connection import CHECK_STEPS, CheckResult, Connection, SecretHome
from dsdesk.model.errors import DeskError, InvalidInput

_RESULTS = {
    CheckResult.PASSED: ("ok", "green"),
    CheckResult.WARNING: ("warning", "yellow"),
    CheckResult.FAILED: ("FAILED", "red"),
    CheckResult.SKIPPED: ("skipped", None),
}
_name = click.argument("name")


def _field_options(*, required: bool) -> Callable[[F], F]:
    def switch(flags: str, field: str, text: str) -> Any:
        return click.option(flags, field, default=None, help=text)

    return together(
        [
            click.option("--url", required=required, help="The tenant's address."),
            click.option("--token-url", required=required, help="The Token URL from App Integration."),
            click.option("--client-id", required=required, help="The OAuth client's ID."),
            click.option(
                "--authorize-url", help="Sign in through a browser, instead of by client credentials."
            ),
            click.option(
                "--secret-env", metavar="VAR", help="The variable that holds the secret at run time."
            ),
            click.option("--memory-only", is_flag=True, help="Store no secret, and ask for it when needed."),
            click.option("--partition", help="[default: GLOBAL]"),
            switch("--production/--no-production", "production", "Mark it as production."),
            click.option("--flow-url", help="The replication flow API's origin, if it is not the tenant's."),
            click.option("--redirect-uri", help="As on the OAuth client. [default: http://localhost:8080/]"),
            click.option("--sign-in-days", type=int, help="The refresh token's lifetime. [default: 30]"),
            click.option(
                "--client-expires", metavar="DAY", help="When the OAuth client expires, to be warned."
            ),
            click.option("--connect-timeout", type=float, metavar="SECONDS", help="[default: 30]"),
            click.option("--socket-timeout", type=float, metavar="SECONDS", help="[default: 60]"),
            click.option("--requests-per-minute", type=int, help="[default: 240]"),
            click.option("--proxy", help="system, none, or an address. [default: system]"),
            click.option("--proxy-user", help="The proxy's Basic user. Its password is asked for."),
            click.option("--ca-file", metavar="FILE", help="A PEM file to trust besides the system's store."),
            switch(
                "--lenient-ca/--strict-ca", "lenient_ca", "Accept a CA that breaks the strict X.509 rules."
            ),
            switch("--allow-http/--no-allow-http", "allow_http", "Allow plain HTTP beyond this computer."),
        ]
    )


def _with_options(base: Connection, options: dict[str, Any]) -> Connection:
    fields = {name: options[name] for name in base.__struct_fields__ if options.get(name) is not None}
    if fields.get("ca_file"):
        fields["ca_file"] = str(Path(fields["ca_file"]).expanduser().absolute())
    if options["secret_env"] and options["memory_only"]:
        raise InvalidInput("Choose either --secret-env or --memory-only.")
    if options["secret_env"] or options["memory_only"]:
        fields["secret_home"] = SecretHome.MEMORY if options["memory_only"] else SecretHome.ENVIRONMENT
    elif options.get("new_secret"):
        fields["secret_home"] = SecretHome.KEYRING
    return structs.replace(base, **fields).cleaned()


async def _save(desk: Desk, draft: Connection, *, ask_client: bool, ask_proxy: bool) -> Connection:
    if (
        draft.secret_home is SecretHome.KEYRING
        and ask_client
        and (problem := await desk.connections.keyring_problem())
    ):
        if not is_interactive():
            raise DeskError(
                problem.failure.cause, "Use --secret-env VAR or --memory-only.", problem.failure.details
            )
        require_consent(
            f"{problem.failure.cause} The secret can be asked for each time instead.", given=False
        )
        draft = structs.replace(draft, secret_home=SecretHome.MEMORY)
    typed = {}
    if ask_client and draft.secret_home is SecretHome.KEYRING:
        typed[Secret.CLIENT_SECRET] = ask_secret("Client secret")
    if ask_proxy and draft.secret_home is not SecretHome.MEMORY:
        typed[Secret.PROXY_PASSWORD] = ask_secret("Proxy password")
    return await desk.connections.save(draft, typed)


@click.group()
def connection() -> None:
    """Add, test and manage connections."""


@connection.group()
def add() -> None:
    """Add a connection."""


@add.command()
@_name
@_field_options(required=True)
@json_option
@on_desk
async def datasphere(desk: Desk, as_json: bool, **options: Any) -> None:
    """Add a connection to SAP Datasphere.

    The client secret is prompted for, or read from standard input, and put in the keyring.
    """
    draft = _with_options(Connection(), options)
    saved = await _save(desk, draft, ask_client=True, ask_proxy=bool(draft.proxy_user))
    if as_json:
        say_json(views.connection_view(saved))
        return
    say(f"Added {saved.reference}.")
    remark(f"Next: dsdesk connection {'login' if saved.uses_browser else 'test'} {shlex.quote(saved.label)}")


@connection.command()
@click.argument("current", metavar="NAME")
@click.option("--rename", "name", help="A new name. Templates keep working.")
@click.option("--new-secret", is_flag=True, help="Ask for the client secret, and put it in the keyring.")
@_field_options(required=False)
@on_desk
async def edit(desk: Desk, current: str, **options: Any) -> None:
    """Change a connection. An empty value clears a field."""
    draft = _with_options(await desk.connections.find(current), options)
    saved = await _save(desk, draft, ask_client=options["new_secret"], ask_proxy=bool(options["proxy_user"]))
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
                views.connection_view(each.connection) | {"warnings": [*map(str, each.expiries)]}
                for each in statuses
            ]
        )
        return
    rows = (
        (
            marked(each),
            each.partition,
            each.url,
            "browser" if each.uses_browser else "client credentials",
            each.secret_home,
        )
        for each in (status.connection for status in statuses)
    )
    say_table(
        ("NAME", "PARTITION", "ADDRESS", "SIGN-IN", "SECRET"), rows, "None yet. See `dsdesk connection add`."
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
        say_json(views.connection_view(found))
    else:
        say_facts([("Name", marked(found)), *facts.of_connection(found)])


@connection.command("test")
@_name
@click.option("--space", default="", help="Read task logs in this space, to test the role there.")
@json_option
@on_desk
async def test_it(desk: Desk, name: str, space: str, as_json: bool) -> int:
    """Test a connection step by step. Nothing is changed in SAP."""
    found = await desk.connections.find(name)
    if is_interactive() and not await outlasts_this_command(desk, found):
        steps = desk.connections.test_draft(found, await ask_secrets(desk, found), found, open_browser, space)
    else:
        steps = desk.connections.test(found, space)
    checks = []
    async for check in steps:
        checks.append(check)
        if not as_json:
            word, colour = _RESULTS[check.result]
            click.secho(f"{word:<8}", fg=colour, nl=False)
            lines = "\n".join(filter(None, (check.text, check.remedy, check.details)))
            say(f"{CHECK_STEPS[check.step]:<9}" + lines.replace("\n", "\n" + " " * 17))
    passed = all(check.result is not CheckResult.FAILED for check in checks)
    if as_json:
        say_json({"ok": passed, "steps": checks})
    return 0 if passed else ERROR


@connection.command()
@_name
@click.option("--new-secret", is_flag=True, help="Ask for the client secret even if one is stored.")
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
    if (usage.templates or usage.watches) and not usage.live_runs:
        require_consent(usage.consequence, given=yes)
    if problem := await desk.connections.remove(found):
        remark(f"Its secrets are still in the keyring. {problem.failure.cause}")
    say(f"Deleted {found.reference}.")
