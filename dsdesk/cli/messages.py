"""`messages`, `reply` and `defer`."""

import click

from dsdesk.cli import reports
from dsdesk.cli.following import follow_and_report
from dsdesk.cli.output import remark, say, say_json
from dsdesk.cli.shell import ID, json_option, note_option, on_desk
from dsdesk.cli.signing_in import make_ready_to_drive
from dsdesk.cli.steering import confirmed, say_run, see_through, yes_option
from dsdesk.desk import views
from dsdesk.desk.desk import Desk
from dsdesk.desk.local_work import LOCAL_KINDS
from dsdesk.desk.messages import HISTORY_LENGTH, reply_named
from dsdesk.model.errors import InvalidInput
from dsdesk.model.settings import REMIND_MINUTES
from dsdesk.model.wording import full_time

_message = click.argument("message_id", metavar="MESSAGE", type=ID)


@click.command()
@click.option("--all", "history", is_flag=True, help="Include those that have been answered or withdrawn.")
@json_option
@on_desk
async def messages(desk: Desk, history: bool, as_json: bool) -> None:
    """List the operator messages that wait for a reply."""
    await desk.fresh.runs()
    found = await desk.messages.listed(history=HISTORY_LENGTH if history else 0)
    if as_json:
        say_json([views.message_view(message, run) for message, run in found])
    elif found:
        say("\n\n".join(reports.message_text(message, run) for message, run in found))
    else:
        remark("No message waits for a reply.")


@click.command()
@_message
@click.argument("key", metavar="complete|error|restart|terminate")
@click.option(
    "--object", "--log-id", "picked", multiple=True, help="Restart only this object, or attach to this log."
)
@note_option
@yes_option
@json_option
@on_desk
async def reply(
    desk: Desk, message_id: int, key: str, picked: tuple[str, ...], note: str, yes: bool, as_json: bool
) -> None:
    """Answer an operator message.

    \b
    complete   the job is Completed; the flow is left as it is
    error      the job is Error; the flow is left as it is
    restart    reloads the failed objects; the job keeps running
    terminate  stops the flow and loses its delta position; the job is Error

    A message about an uncertain start takes attach, start-again or error.
    """
    message, run = await desk.messages.get(message_id)
    choice = reply_named(message.question, key)
    if picked and choice.picks == "none":
        raise InvalidInput(f"{choice.label} applies to the whole job, so it takes no --object.")
    if choice.picks == "some" or choice.destructive:
        await make_ready_to_drive(desk, run.connection_ids)
    command = await desk.messages.reply(
        message_id, key, picked or None, note=note, confirmed=confirmed(run, choice, yes=yes)
    )
    if run.kind not in LOCAL_KINDS:
        await say_run(desk, await see_through(desk, command), as_json=as_json)
        return
    # Leaving at once would interrupt the work that the reply has just started again.
    async with desk.driving([run.id]):
        await desk.runs.outcome(command)
        await follow_and_report(desk, [run.id], detach=True, as_json=as_json)


@click.command()
@_message
@click.option(
    "--minutes", type=click.IntRange(1, REMIND_MINUTES[-1]), help="[default: the remind-minutes setting]"
)
@note_option
@on_desk
async def defer(desk: Desk, message_id: int, minutes: int | None, note: str) -> None:
    """Decide later: the message stays open, and alerts again after a while."""
    message = await desk.messages.defer(message_id, minutes=minutes or 0, note=note)
    say(f"Message {message_id} comes up again at {full_time(message.remind_at, desk.settings.zone)}.")
