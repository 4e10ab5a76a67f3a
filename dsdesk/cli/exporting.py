"""`export` and its subcommands."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from dsdesk.cli.options import filter_options, given_query
from dsdesk.cli.output import remark
from dsdesk.cli.shell import ID, on_desk, run_argument
from dsdesk.desk.desk import Desk
from dsdesk.desk.exports import Format, Subject, exported, format_of
from dsdesk.desk.files import write_file
from dsdesk.desk.support_bundle import support_bundle
from dsdesk.model.errors import Conflict

_FILE = click.Path(path_type=Path, dir_okay=False)
_some_runs = click.argument("run_ids", metavar="[RUN]...", type=ID, nargs=-1)


async def _write(path: Path | None, content: bytes) -> None:
    if path is None:
        click.echo(content, nl=False)
    else:
        await write_file(path, content)
        remark(f"Wrote {path}.")


@click.group()
def export() -> None:
    """Write runs, task summaries, a timeline or a support bundle to a file."""


def _add_table(subject: Subject, summary: str) -> None:
    @export.command(subject, help=summary)
    @_some_runs
    @filter_options
    @click.option(
        "--format",
        "file_format",
        type=click.Choice(["csv", "json"]),
        help="[default: json for a .json file, else csv]",
    )
    @click.option("--output", "-o", type=_FILE, help="The file. [default: standard output]")
    @on_desk
    async def table(
        desk: Desk, run_ids: tuple[int, ...], file_format: Format | None, output: Path | None, **options: Any
    ) -> None:
        matching = await desk.runs.matching(await given_query(desk, options))
        wanted = {(await desk.runs.get(run_id)).id for run_id in run_ids}
        chosen = [run_id for run_id in matching if run_id in wanted] if wanted else matching
        await _write(output, await exported(desk, subject, chosen, file_format or format_of(output)))


_add_table("runs", "Export runs as CSV or JSON. Without RUN or a filter, all of them.")
_add_table("tasks", "Export task summaries as CSV or JSON. Each attempt at a task is a row.")


@export.command()
@run_argument
@click.option("--output", "-o", type=_FILE, required=True, help="The PNG file.")
@on_desk
async def timeline(desk: Desk, run_id: int, output: Path) -> None:
    """Draw a run's timeline as a PNG picture."""
    await desk.fresh.runs(run_id)
    run, detail = await desk.runs.get(run_id), await desk.runs.detail(run_id)
    if not detail.tasks:
        raise Conflict(
            f"Run {run_id} has no tasks to draw.",
            f"`dsdesk export bundle {run_id}` has its log and activity.",
        )
    await desk.timings.read_habits(run)
    told = await desk.timings.explained(run)
    as_of: datetime = run.ended_at or run.checked_at or desk.clock.now()
    await _write(
        output, click.get_current_context().obj.timeline_png(detail.tasks, desk.settings.zone, as_of, told)
    )


@export.command()
@_some_runs
@click.option("--output", "-o", type=_FILE, required=True, help="The zip file.")
@on_desk
async def bundle(desk: Desk, run_ids: tuple[int, ...], output: Path) -> None:
    """Write a support bundle. It has correlation IDs and no secrets, about these runs or the latest 50."""
    await _write(output, await support_bundle(desk, [(await desk.runs.get(run_id)).id for run_id in run_ids]))
