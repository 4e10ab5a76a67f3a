"""`run`, `rerun` and `attach`."""

from collections.abc import Sequence
from typing import Any

import click
from msgspec import structs

from dsdesk.cli.following import follow_and_report
from dsdesk.cli.open_values import template_submissions
from dsdesk.cli.options import given_policy, given_values, input_options, policy_options, together
from dsdesk.cli.output import remark, say_json, say_table
from dsdesk.cli.shell import ERROR, ID, json_option, note_option, on_desk, run_argument
from dsdesk.cli.signing_in import make_ready, make_ready_to_drive
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS, PREVIEWED
from dsdesk.desk.precheck import Precheck, attaching, precheck
from dsdesk.model.definition import Kind, ProcessDefinition
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.wording import counted, plain

detach_option = click.option(
    "--detach", is_flag=True, help="Return once the job is under way without this command."
)
_submit_options = together(
    [
        detach_option,
        click.option(
            "--check", is_flag=True, help="Start nothing; list jobs that are running or not deployed."
        ),
        click.option(
            "--attach", is_flag=True, help="Follow a job that SAP is running, instead of starting it."
        ),
        note_option,
        json_option,
    ]
)

_preview_option = click.option(
    "--preview", is_flag=True, help="Start nothing; print the beginning of its result as JSON."
)


async def _preview(desk: Desk, submissions: Sequence[Submission]) -> int:
    if submissions[1:]:
        raise InvalidInput("--preview takes one template.")
    kind, values = submissions[0].kind, submissions[0].values
    for connection in (await desk.jobs.previewed_connections(kind, values)).values():
        await make_ready(desk, connection)
    preview = await desk.jobs.preview_result(kind, values)
    # As escapes, characters that could steer a terminal keep their value.
    click.echo(
        "".join(each if plain(each) == each else f"\\u{ord(each):04x}" for each in preview.json).encode()
    )
    remark(preview.caption)
    return 0


async def _submit(
    desk: Desk, submissions: Sequence[Submission], options: dict[str, Any], cap: int = 0
) -> int:
    if options.get("preview"):
        return await _preview(desk, submissions)
    submissions = [structs.replace(each, policy=given_policy(options, each.policy)) for each in submissions]
    used = {key for draft in await desk.jobs.preview(submissions) for key in draft.connection_ids}
    await make_ready_to_drive(desk, used)
    if options["check"] or options["attach"]:
        for key in used:
            await make_ready(desk, await desk.connections.get(key))
        found = await precheck(desk.parts, desk.jobs, submissions)
        if options["check"]:
            return _report(found, as_json=options["as_json"])
        submissions = attaching(submissions, found.findings)
    for status in await desk.connections.statuses():
        for expiry in status.expiries if status.connection.id in used else ():
            remark(f"Warning: {expiry}")
    run_ids = [made.id for made in await desk.jobs.submit(submissions, cap=cap, note=options["note"])]
    async with desk.driving(run_ids):
        return await follow_and_report(
            desk, run_ids, detach=options["detach"], as_json=options["as_json"], single=len(run_ids) == 1
        )


def _report(found: Precheck, *, as_json: bool) -> int:
    rows = [(each.connection.label, each.job.space, each.job.name, each.text) for each in found.findings]
    if as_json:
        keys = ("connection", "space", "name", "finding")
        say_json({"checked": found.checked, "findings": [dict(zip(keys, row, strict=True)) for row in rows]})
    else:
        fine = f"Checked {counted(found.checked, 'job')} in SAP, and nothing stands in the way."
        say_table(("CONNECTION", "SPACE", "NAME", "FINDING"), rows, fine)
    return ERROR if rows else 0


@click.group()
def run() -> None:
    """Submit a job and wait for its end.

    Ctrl+C stops the waiting and leaves the job alone.
    """


def _add_kind(definition: ProcessDefinition) -> None:
    # What is kept in the profile is named by an argument, as in `run workflow NAME`.
    named = [
        each for each in definition.inputs if each.kind is Kind.STORED and each.name == definition.named_by
    ]
    by_option = structs.replace(
        definition, inputs=tuple(each for each in definition.inputs if each not in named)
    )

    @run.command(definition.key, help=definition.description)
    @together([click.argument("stored_name", metavar="NAME") for _each in named])
    @input_options([by_option], required=True)
    @policy_options
    @together([_preview_option] if definition.key in PREVIEWED else [])
    @_submit_options
    @on_desk
    async def run_kind(desk: Desk, **options: Any) -> int:
        values = given_values([by_option], options) | {each.name: options["stored_name"] for each in named}
        return await _submit(desk, [Submission(definition.key, values)], options)


for _definition in DEFINITIONS.values():
    _add_kind(_definition)


@run.command("template")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@input_options(DEFINITIONS.values(), required=False)
@click.option(
    "--parallel", type=click.IntRange(1), metavar="N", help="Run at most N at a time, in this order."
)
@policy_options
@_preview_option
@_submit_options
@on_desk
async def run_template(desk: Desk, names: tuple[str, ...], parallel: int | None, **options: Any) -> int:
    """Run one template or several.

    Options fill what a template leaves open and override its defaults. With several, --json prints an array.
    """
    chosen = await desk.templates.find(*names)
    return await _submit(desk, template_submissions(desk, chosen, options), options, parallel or 0)


@click.command()
@run_argument
@_preview_option
@_submit_options
@on_desk
async def rerun(desk: Desk, run_id: int, **options: Any) -> int:
    """Run a job again from its beginning, with the same values."""
    return await _submit(desk, [await desk.jobs.same_as(await desk.runs.get(run_id))], options)


@click.command()
@click.argument("log_id", required=False)
@click.option("--connection", help="The connection to SAP Datasphere.")
@click.option("--space", help="The space that holds the log.")
@click.option("--download-logs", metavar="N|C|F|A", help="For a chain, the logs to keep. [default: N]")
@click.option("--run", "run_id", type=ID, metavar="RUN", help="Instead: what stood in the way of this run.")
@click.option("--detach", is_flag=True, help="Return once the run is recorded here.")
@json_option
@on_desk
async def attach(desk: Desk, log_id: str | None, run_id: int | None, **options: Any) -> int:
    """Follow a run that SAP already has, by its log ID. Nothing is started."""
    if run_id:
        earlier = await desk.runs.get(run_id)
        if not earlier.failure or not earlier.failure.attach_to:
            raise Conflict(f"Run {run_id} names no run in SAP to attach to.")
        await make_ready(desk, await desk.connections.get(earlier.connection_id))
        attached = await desk.jobs.attach_as_offered(earlier)
    elif log_id and options["connection"] and options["space"]:
        connection = await desk.connections.find(options["connection"])
        await make_ready(desk, connection)
        values = {"downloadLogs": options["download_logs"]}
        attached = await desk.jobs.attach(connection, options["space"], log_id, values)
    else:
        raise InvalidInput("Give a log ID with --connection and --space, or else --run.")
    async with desk.driving([attached.id]):
        return await follow_and_report(
            desk, [attached.id], detach=options["detach"], as_json=options["as_json"]
        )
