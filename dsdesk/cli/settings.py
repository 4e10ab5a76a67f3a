"""`settings`, and `notify` for the channels that carry alerts."""

import click
import msgspec

from dsdesk.cli.output import remark, say, say_facts, say_json, say_table
from dsdesk.cli.shell import ask_secret, json_option, on_desk, require_consent
from dsdesk.cli.steering import yes_option
from dsdesk.desk import views
from dsdesk.desk.desk import Desk
from dsdesk.desk.preferences import retention_warning
from dsdesk.model.alert import USUAL_ALERTS, AlertKind, Channel
from dsdesk.model.connection import SecretHome
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.settings import Settings

_FIELDS = {field.encode_name: field.name for field in msgspec.structs.fields(Settings)}
_KINDS = [kind.value for kind in AlertKind]


@click.command()
@click.argument("key", required=False, type=click.Choice(list(_FIELDS)), metavar="[KEY]")
@click.argument("value", required=False)
@yes_option
@json_option
@on_desk
async def settings(desk: Desk, key: str | None, value: str | None, yes: bool, as_json: bool) -> None:
    """Show the settings, or change one.

    \b
    theme           system, light or dark
    time-zone       such as Europe/Berlin, or system
    desktop-alerts  any of message,error,overdue,verdict,sign-in,completed, or none
    remind-minutes  how long "Decide later" puts a message off
    retention-days  delete finished runs older than this; 0 keeps them all
    """
    if key and value is not None:
        await desk.settings.change(**{_FIELDS[key]: await _typed(desk, key, value.strip(), yes=yes)})
    shown = {
        name: each for name, each in msgspec.to_builtins(desk.settings.current).items() if key in (None, name)
    }
    if as_json:
        say_json(shown)
        return
    if shown.get("time-zone") == "":
        shown["time-zone"] = f"system ({desk.settings.zone})"
    say_facts(
        [
            (name, (",".join(each) or "none") if isinstance(each, tuple | list) else str(each))
            for name, each in shown.items()
        ]
    )


async def _typed(desk: Desk, key: str, value: str, *, yes: bool) -> object:
    if key == "desktop-alerts":
        words = [word for word in value.lower().replace(",", " ").split() if word != "none"]
        if unknown := [word for word in words if word not in _KINDS]:
            raise InvalidInput(f"There is no alert {unknown[0]!r}.", f"There are: {', '.join(_KINDS)}.")
        return words
    if key not in ("remind-minutes", "retention-days"):
        return value.lower()
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise InvalidInput(f"{key} must be a whole number.")
    if key == "retention-days" and (doomed := await desk.settings.count_expired(int(value))):
        require_consent(retention_warning(doomed, int(value)), given=yes)
    return int(value)


@click.group()
def notify() -> None:
    """Send alerts by e-mail, Teams, Slack or webhook."""


@notify.command()
@click.argument("name")
@click.option(
    "--on",
    "kinds",
    multiple=True,
    type=click.Choice(_KINDS),
    help="An event to send. May be repeated. [default: all but completed]",
)
@click.option("--address-env", metavar="VAR", help="The variable that holds the address at run time.")
@click.option("--allow-unencrypted", is_flag=True, help="Allow delivery without verified TLS.")
@on_desk
async def add(
    desk: Desk, name: str, kinds: tuple[str, ...], address_env: str | None, allow_unencrypted: bool
) -> None:
    """Add a channel.

    Its address is a webhook URL or an apprise URL such as mailtos://user:password@example.com.
    Since it holds a secret, it is prompted for, or read from standard input, and put in the keyring.
    """
    if not address_env and (problem := await desk.connections.keyring_problem()):
        raise DeskError(problem.failure.cause, "Use --address-env VAR.", problem.failure.details)
    draft = Channel(
        name=name,
        kinds=tuple(map(AlertKind, kinds)) or USUAL_ALERTS,
        secret_home=SecretHome.ENVIRONMENT if address_env else SecretHome.KEYRING,
        secret_env=address_env or "",
        allow_unencrypted=allow_unencrypted,
    )
    saved = await desk.channels.save(draft, "" if address_env else ask_secret("Address"))
    say(f"Added {saved.name}. `dsdesk notify test` tries it.")
    if not saved.service:
        remark(f"Warning: {saved.secret_env} is not set here. Set it for whichever dsdesk drives the runs.")


@notify.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the channels."""
    found = await desk.channels.listed()
    if as_json:
        say_json([views.camel_cased(channel) for channel in found])
        return
    rows = (
        (each.name, each.service, ",".join(each.kinds), each.secret_env or "keyring", each.trouble)
        for each in found
    )
    say_table(
        ("NAME", "SERVICE", "ON", "ADDRESS IN", "TROUBLE"), rows, "None yet. See `dsdesk notify add --help`."
    )


@notify.command("test")
@click.argument("name")
@on_desk
async def test_it(desk: Desk, name: str) -> None:
    """Send a test notification."""
    await desk.channels.test(await desk.channels.find(name))
    say("Sent.")


@notify.command()
@click.argument("name")
@on_desk
async def remove(desk: Desk, name: str) -> None:
    """Delete a channel and its address."""
    channel = await desk.channels.find(name)
    await desk.channels.remove(channel)
    say(f"Deleted {channel.name}.")
