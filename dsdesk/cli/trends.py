"""`trend` and `compare`."""

from datetime import UTC, datetime

import click

from dsdesk.cli import reports
from dsdesk.cli.output import remark, say, say_json, say_table
from dsdesk.cli.shell import ID, json_option, on_desk, run_argument
from dsdesk.desk.desk import Desk
from dsdesk.desk.timings import has_tasks, is_kept_in_sap
from dsdesk.desk.views import View
from dsdesk.model.errors import Conflict, Failure, InvalidInput, NotFound
from dsdesk.model.run import RemoteRun, Run, Task, iso_time
from dsdesk.model.timings import Explanation, times_usual
from dsdesk.model.timings_trend import Difference, Spent, as_row
from dsdesk.model.wording import duration, full_time


@click.command()
@run_argument
@json_option
@on_desk
async def trend(desk: Desk, run_id: int, as_json: bool) -> None:
    """Show a job's past durations, what is usual, a run's expected end and the path that decides it."""
    await desk.fresh.runs(run_id)
    run = await desk.runs.get(run_id)
    trouble = _warn(await desk.timings.read_habits(run))
    found, zone, now = await desk.timings.trend(run), desk.settings.zone, desk.clock.now()
    told = await desk.timings.explained(run) if has_tasks(run) else Explanation()
    usual, end, tasks = found.usual, desk.timings.expected_end(run), {task.key: task for task in told.tasks}
    if as_json:
        say_json(
            {
                "id": run.id,
                "logId": run.log_id,
                "seconds": found.this.seconds,
                "usualSeconds": usual.seconds if usual else None,
                "expectedEnd": iso_time(end),
                "remark": told.remark or None,
                "trouble": trouble,
                "runs": [*map(_row_view, found.rows)],
                "path": [_task_view(tasks[key], told, now) for key in told.path],
                "expected": [_task_view(task, told, now) for task in told.tasks if task.key in told.expected],
            }
        )
        return
    reports.say_headline(desk, run)
    say(found.summary)
    if end:
        say(f"Expected to end {'no sooner than' if told.is_earliest else 'about'} {full_time(end, zone)}.")
    elif usual and told.remark:
        say(told.remark)
    say()
    rows = (
        (
            *(row.log_id, full_time(row.start, zone), row.status, duration(row.seconds)),
            ", ".join(filter(None, ("this run" * (row is found.this), times_usual(row.seconds, usual)))),
        )
        for row in found.rows
    )
    say_table(("LOG ID" if is_kept_in_sap(run) else "RUN", "STARTED", "STATUS", "DURATION", "NOTE"), rows)
    if told.path:
        say(f"\nThe path that {'decided' if run.status.is_final else 'decides'} the total time:")
        say_table(("TASK", "DURATION", "USUAL", "NOTE"), (_step(tasks[key], told, now) for key in told.path))


@click.command()
@run_argument
@click.argument("other_id", metavar="[OTHER]", type=ID, required=False)
@click.option("--log-id", type=ID, help="Compare with this log ID of the same job, as `trend` lists them.")
@json_option
@on_desk
async def compare(desk: Desk, run_id: int, other_id: int | None, log_id: int | None, as_json: bool) -> None:
    """Compare two runs task by task. Without OTHER, with the last run that completed before it."""
    if other_id and log_id:
        raise InvalidInput("Give OTHER or --log-id, not both.")
    await desk.fresh.runs(run_id)
    run = await desk.runs.get(run_id)
    other = await desk.runs.get(other_id) if other_id else await _from_history(desk, run, log_id)
    if isinstance(other, Run) and (other.kind, other.name) != (run.kind, run.name):
        raise InvalidInput(
            f"Run {run.id} is of {run.name} and run {other.id} of {other.name}.", "Name two runs of one job."
        )
    total, *tasks = await desk.timings.compare(run, other)
    now = desk.clock.now()
    row = as_row(other, now) if isinstance(other, Run) else other
    if as_json:
        sides = {"this": _row_view(as_row(run, now)), "other": _row_view(row), "changeSeconds": total.change}
        say_json({"id": run.id, **sides, "tasks": [*map(_difference_view, tasks)]})
        return
    reports.say_headline(desk, run)
    named = f"run {other.id}" if isinstance(other, Run) else f"run {row.log_id}"
    named = f"log ID {row.log_id or 'none'}" if is_kept_in_sap(run) else named
    say(f"Compared with {named}, started {full_time(row.start, desk.settings.zone)}.\n")
    rows = (("  " * each.depth + each.name, *each.texts) for each in (total, *tasks))
    say_table(("TASK", "THIS RUN", "OTHER", "CHANGE"), rows)


async def _from_history(desk: Desk, run: Run, log_id: int | None) -> RemoteRun:
    _warn(await desk.timings.read_history(run))
    found = await desk.timings.trend(run)
    if log_id is None and found.natural_other:
        return found.natural_other
    if log_id is None:
        raise Conflict(f"No other ended run of {run.name} is known, so there is nothing to compare with.")
    for row in found.others:
        if row.log_id == str(log_id):
            return row
    raise NotFound(
        f"Log {log_id} is not another recent run of {run.name}.", f"`dsdesk trend {run.id}` lists them."
    )


def _warn(failure: Failure | None) -> str | None:
    if failure is None:
        return None
    remark(f"Earlier runs cannot be read, so only stored ones count. {failure}")
    return str(failure)


def _step(task: Task, told: Explanation, now: datetime) -> tuple[str, ...]:
    seconds, usual = task.seconds(now), told.usual_for(task)
    state = "expected" if task.key in told.expected else task.state.value.removeprefix("completed")
    note = ", ".join(filter(None, (state, times_usual(seconds, usual))))
    return "  " * task.depth + task.label, duration(seconds), duration(usual.seconds if usual else None), note


def _row_view(row: RemoteRun) -> View:
    return {
        "logId": row.log_id or None,
        "status": row.status,
        "start": iso_time(row.start),
        "seconds": row.seconds,
    }


def _task_view(task: Task, told: Explanation, now: datetime) -> View:
    usual, span = told.usual_for(task), told.expected.get(task.key)
    start, end = (datetime.fromtimestamp(edge, UTC) for edge in span) if span else (task.start, task.end)
    return {
        "name": task.name,
        "depth": task.depth,
        "state": "expected" if span else task.state.value,
        "start": iso_time(start),
        "end": iso_time(end),
        "seconds": task.seconds(now),
        "usualSeconds": usual.seconds if usual else None,
    }


def _difference_view(each: Difference) -> dict[str, str | float | Spent | None]:
    sides = {"this": each.this, "other": each.other}
    return {"name": each.name, "depth": each.depth, **sides, "changeSeconds": each.change}
