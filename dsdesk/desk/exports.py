"""Runs and task summaries as CSV or JSON."""

import asyncio
import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, Literal

import msgspec

from dsdesk.connectors.tabular.formulas import defused
from dsdesk.desk import views
from dsdesk.desk.desk import Desk
from dsdesk.desk.withheld import without_secrets
from dsdesk.model.run import Activity, Run, RunDetail, iso_time
from dsdesk.model.wording import plain

Subject = Literal["runs", "tasks"]
Format = Literal["csv", "json"]

_AT_ONCE = 1000
_RUN_COLUMNS = (
    *("id", "status", "kind", "name", "space", "connection", "production", "logId", "remoteId", "template"),
    *("submittedBy", "submittedAt", "startedAt", "endedAt", "seconds", "error", "parameters"),
)
_TASK_COLUMNS = (
    "run",
    "chain",
    "name",
    "parent",
    "status",
    "attempt",
    "logId",
    "start",
    "end",
    "seconds",
    "note",
)
_TIME_COLUMNS = {"submittedAt", "startedAt", "endedAt", "start", "end"}


def format_of(path: Path | None) -> Format:
    return "json" if path and path.suffix.lower() == ".json" else "csv"


async def exported(desk: Desk, subject: Subject, run_ids: Sequence[int], file_format: Format) -> bytes:
    if subject == "tasks":
        await desk.fresh.all_found_runs(run_ids)
    now, zone = desk.clock.now(), desk.settings.zone
    columns = _RUN_COLUMNS if subject == "runs" else _TASK_COLUMNS
    parts: list[bytes] = []

    def render(found: list[tuple[Run, RunDetail | None]], activity: dict[int, list[Activity]]) -> None:
        rows: list[views.View]
        if subject == "runs":
            rows = [
                views.run_view(run, now, detail) | {"parameters": without_secrets(run.params)}
                for run, detail in found
            ]
            for row in rows if file_format == "json" else ():
                row["activity"] = [*map(views.activity_view, activity[row["id"]])]
        else:
            rows = [row for run, detail in found for row in _task_rows(run, detail or RunDetail(), now)]
        if rows and file_format == "json":
            parts.append(views.as_json(rows).strip(b"[]\n"))
        elif rows:
            parts.append(_csv([_cell(column, row[column], zone) for column in columns] for row in rows))

    for start in range(0, len(run_ids), _AT_ONCE):
        some = run_ids[start : start + _AT_ONCE]
        if (subject, file_format) == ("runs", "csv"):
            await asyncio.to_thread(render, [(run, None) for run in await desk.runs.get_many(some)], {})
        else:
            activity = await desk.runs.activities(some if subject == "runs" else ())
            await asyncio.to_thread(render, [*await desk.runs.with_details(some)], activity)
    if file_format == "json":
        return b"[\n" + b",\n".join(parts) + b"\n]\n"
    # Without the mark, Excel does not read the file as UTF-8.
    return b"".join(("\ufeff".encode(), _csv([columns]), *parts))


def _task_rows(run: Run, detail: RunDetail, now: datetime) -> list[views.View]:
    """Every attempt, since an auditor asks about the failed ones too."""
    names = {task.key: task.name for task in detail.tasks}
    return [
        {
            "run": run.id,
            "chain": run.name,
            "name": task.name,
            "parent": names.get(task.parent or ""),
            "status": task.status,
            "attempt": task.attempt,
            "logId": task.log_id,
            "start": iso_time(task.start),
            "end": iso_time(task.end),
            "seconds": task.seconds(run.ended_at or now),
            "note": task.note or None,
        }
        for task in detail.tasks
    ]


def _csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()


def _cell(column: str, value: Any, zone: tzinfo) -> object:
    if value and column in _TIME_COLUMNS:
        return datetime.fromisoformat(value).astimezone(zone).isoformat(" ", "seconds")
    if isinstance(value, dict):
        value = msgspec.json.encode(value).decode()
    if isinstance(value, bool):
        return "yes" if value else "no"
    # A spreadsheet would run such a cell as a formula. Where semicolons separate, each one begins a cell.
    return defused(plain(value)) if isinstance(value, str) else value
