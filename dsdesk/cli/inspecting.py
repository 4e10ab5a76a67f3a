"""`runs`, `show`, `log` and `wait`."""

from typing import Any

import click

from dsdesk.cli import reports
from dsdesk.cli.following import follow_and_report
from dsdesk.cli.options import filter_options, given_query
from dsdesk.cli.output import remark, say, say_facts, say_json, say_table
from dsdesk.cli.shell import ID, json_option, on_desk, run_argument
from dsdesk.cli.signing_in import make_ready_to_drive
from dsdesk.cli.steering import carry_out
from dsdesk.desk import facts, views
from dsdesk.desk.desk import Desk
from dsdesk.desk.outputs import outputs_of
from dsdesk.model.message import DOWNLOAD_LOGS
from dsdesk.model.wording import full_time

_USUAL_LIMIT = 50


@click.command()
@filter_options
@click.option(
    "--limit", type=click.IntRange(0, 10**9), help="The newest N; 0 for all. [default: 50, all with --json]"
)
@json_option
@on_desk
async def runs(desk: Desk, limit: int | None, as_json: bool, **options: Any) -> None:
    """List runs, newest first."""
    query = await given_query(desk, options)
    await desk.fresh.runs()
    run_ids = await desk.runs.matching(query)
    limit = _USUAL_LIMIT if limit is None and not as_json else limit
    found = await desk.runs.get_many(run_ids[: limit or None])
    if as_json:
        now = desk.clock.now()
        say_json([views.run_view(run, now) for run in found])
        return
    reports.say_runs(desk, found)
    if len(found) < len(run_ids):
        remark(f"The newest {len(found):,} of {len(run_ids):,}; --limit 0 lists them all.")


@click.command()
@run_argument
@click.option("--raw", is_flag=True, help="For a flow, print SAP's last status answer as it was sent.")
@json_option
@on_desk
async def show(desk: Desk, run_id: int, raw: bool, as_json: bool) -> None:
    """Show a run: its status, parameters, tasks or objects, and activity."""
    await desk.fresh.runs(run_id)
    run, detail = await desk.runs.get(run_id), await desk.runs.detail(run_id)
    activity, zone = await desk.runs.activity(run_id), desk.settings.zone
    if as_json:
        say_json(
            views.run_view(run, desk.clock.now(), detail)
            | {"activity": [*map(views.activity_view, activity)]}
        )
        return
    if raw:
        say(detail.raw)
        return
    reports.say_headline(desk, run)
    say()
    problem = run.failure or run.trouble
    details = [("Details", problem.details)] if problem and problem.details else []
    say_facts(facts.inputs_of(run) + facts.record_of(run, zone) + outputs_of(run, detail) + details)
    if detail.tasks or detail.objects:
        say()
        reports.say_parts(desk, run, detail)
    say()
    rows = (
        (full_time(entry.at, zone), entry.actor or "dsdesk", entry.text, entry.note) for entry in activity
    )
    say_table(("WHEN", "WHO", "WHAT", "NOTE"), rows)
    if run.needs_reply and run.last_message_id:
        say()
        say(reports.message_text(*await desk.messages.get(run.last_message_id)))


@click.command()
@run_argument
@click.option("--download", is_flag=True, help="First read every task's log from SAP.")
@on_desk
async def log(desk: Desk, run_id: int, download: bool) -> None:
    """Print a run's log, such as TaskChain.log or ReplicationFlow.log."""
    await desk.fresh.runs(run_id)
    run = await desk.runs.get(run_id)
    if download and DOWNLOAD_LOGS in run.offers:
        await carry_out(desk, run, DOWNLOAD_LOGS)
        await desk.fresh.runs(run_id)
    found = await desk.runs.log(run_id)
    click.echo(found.content, nl=False)
    if not found.content:
        how = (
            " This run keeps no logs; --download reads them from SAP." if DOWNLOAD_LOGS in run.offers else ""
        )
        remark(f"{found.file_name} is empty.{how}")


@click.command()
@click.argument("run_ids", metavar="RUN...", type=ID, nargs=-1, required=True)
@json_option
@on_desk
async def wait(desk: Desk, run_ids: tuple[int, ...], as_json: bool) -> int:
    """Wait for the end of a run, or of several."""
    live = [run for run_id in run_ids if not (run := await desk.runs.get(run_id)).status.is_final]
    await make_ready_to_drive(desk, (key for run in live for key in run.connection_ids))
    async with desk.driving([run.id for run in live]):
        return await follow_and_report(desk, run_ids, detach=False, as_json=as_json, single=len(run_ids) == 1)
