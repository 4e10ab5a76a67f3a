"""`overview`, `acknowledge` and `handover`."""

from datetime import datetime
from pathlib import Path

import click

from dsdesk.cli.output import marked, remark, say, say_json, say_table
from dsdesk.cli.shell import ERROR, is_interactive, json_option, note_option, on_desk
from dsdesk.cli.signing_in import make_ready_to_drive
from dsdesk.cli.watching import find_watch, job_argument
from dsdesk.desk import handover as summaries
from dsdesk.desk.desk import Desk
from dsdesk.desk.files import write_file
from dsdesk.desk.overview import Row
from dsdesk.desk.views import View
from dsdesk.model.connection import Reach
from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus, iso_time
from dsdesk.model.wording import age, full_time

_SYMBOLS = {RunStatus.COMPLETED: ".", RunStatus.ERROR: "X", RunStatus.KILLED: "-"}

_wait = click.option(
    "--wait",
    type=click.IntRange(0, 3600),
    default=120,
    metavar="SECONDS",
    help="For SAP's answers; 0 asks nothing. [default: 120]",
)


async def _refresh(desk: Desk, seconds: int) -> None:
    if seconds:
        if is_interactive():
            await make_ready_to_drive(desk, (each.connection_id for each in await desk.watches.listed()))
        remark(f"Asking SAP, for at most {seconds} s. --wait 0 uses what is stored.")
        if not await desk.fresh.overview(seconds):
            remark(
                f"Not every job could be read from SAP within {seconds} s. "
                "A longer --wait gives it more time."
            )


def _view(row: Row, *, offline: bool) -> View:
    given = row.acknowledgement
    return {
        "name": row.watch.name or None,
        "space": row.watch.space,
        "verdict": row.finding.verdict,
        "reason": row.finding.reason,
        "remedy": row.finding.remedy or None,
        "kind": row.watch.kind or "space",
        "connection": row.connection.label,
        "production": row.connection.production,
        "run": row.run and row.run.id,
        "logId": row.run and row.run.log_id,
        "checkedAt": iso_time(row.checked_at),
        "offline": offline,
        "acknowledged": given and {"by": given.by, "at": iso_time(given.at), "note": given.note or None},
        "recent": [
            {"run": mark.run_id, "logId": mark.log_id, "status": mark.status} for mark in reversed(row.strip)
        ],
    }


@click.command()
@click.argument("search", nargs=-1)
@_wait
@json_option
@on_desk
async def overview(desk: Desk, search: tuple[str, ...], wait: int, as_json: bool) -> int:
    """Refresh what is watched, and list it worst first.

    The exit code is 1 if a connection could not be reached, and does not depend on the verdicts.
    """
    await _refresh(desk, wait)
    rows = [row for row in await desk.overview.rows() if row.matches(" ".join(search))]
    used, now = {row.connection.id for row in rows}, desk.clock.now()
    statuses = (each for each in await desk.connections.statuses() if each.connection.id in used)
    offline = {
        each.connection.id: each for each in statuses if each.trouble and each.reach is not Reach.ONLINE
    }
    for key, status in offline.items():
        seen = max(
            (row.checked_at for row in rows if row.connection.id == key and row.checked_at), default=None
        )
        last = f", last seen {full_time(seen, desk.settings.zone)}" if seen else ""
        remark(f"No contact with {status.connection.label}{last}. {status.trouble}")
    if as_json:
        say_json([_view(row, offline=row.connection.id in offline) for row in rows])
    else:
        say_overview(rows, now)
    return ERROR if offline else 0


def say_overview(rows: list[Row], now: datetime) -> None:
    cells = (
        (
            row.finding.verdict + (" (ack)" if row.acknowledgement else ""),
            *(row.watch.label, marked(row.connection), row.watch.space, row.run and row.run.id),
            "".join(_SYMBOLS.get(RunStatus(mark.status), ">") for mark in row.strip),
            age(row.checked_at, now) if row.checked_at else "",
            row.finding.reason,
        )
        for row in rows
    )
    headings = ("VERDICT", "NAME", "CONNECTION", "SPACE", "RUN", "RECENT", "UPDATED", "REASON")
    say_table(headings, cells, "No watched job matches. See `dsdesk watch add`.")


@click.command()
@job_argument
@note_option
@on_desk
async def acknowledge(desk: Desk, job: str, connection: str | None, note: str) -> None:
    """Say that a watched job's problem is known."""
    found = await find_watch(desk, job, connection)
    for row in await desk.overview.rows():
        if row.watch.id == found.id:
            await desk.overview.acknowledge(row, note)
            say(f"Acknowledged: {found.label}, {row.finding.verdict}. {row.finding.reason}")
            return
    raise Conflict(f"{found.label} has nothing to acknowledge.")


@click.command()
@click.option(
    "--hours",
    type=click.IntRange(1, summaries.HOURS[-1]),
    default=summaries.USUAL_HOURS,
    help="The length of the shift. [default: 12]",
)
@click.option(
    "--html", "page", type=click.Path(path_type=Path, dir_okay=False), help="Also write it as a web page."
)
@_wait
@on_desk
async def handover(desk: Desk, hours: int, page: Path | None, wait: int) -> None:
    """Summarise the shift: failures, causes, replies, notes."""
    await _refresh(desk, wait)
    summary = await summaries.handover(desk, hours)
    if page:
        await write_file(page, summary.page)
    say(summary.text.rstrip())
