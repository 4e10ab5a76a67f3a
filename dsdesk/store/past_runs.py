"""What SAP has said about a job's ended runs: a row for each, and the tasks of a few."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct, structs

from dsdesk.model.run import RemoteRun, Run, Task
from dsdesk.model.timings_trend import as_row, before, log_order
from dsdesk.model.usual import MOST_RUNS
from dsdesk.store import runs
from dsdesk.store.database import Transaction, encode

NEWEST_ROWS = 60
MOST_TREES = 12

_JOB = "connection_id = ? AND kind = ? AND space = ? AND name = ?"


class _Body(Struct, omit_defaults=True):
    row: RemoteRun
    tasks: tuple[Task, ...] | None = None
    read_at: float | None = None


class _Head(Struct):
    row: RemoteRun
    read_at: float | None = None


def rows(db: Transaction, run: Run) -> list[RemoteRun]:
    """Of the job that `run` is a run of, newest first."""
    return _newest_first(head.row for head in _heads(db, run))


def in_the_profile(db: Transaction, run: Run) -> list[RemoteRun]:
    """The history of a job that no remote system keeps one of. A run's ID stands for its log ID."""
    found = db.execute(
        f"SELECT id FROM runs INDEXED BY runs_by_name WHERE {_JOB} AND ended IS NOT NULL"
        " ORDER BY started DESC LIMIT ?",
        (*_job(run), NEWEST_ROWS),
    )
    ended = runs.get_many(db, [run_id for (run_id,) in found])
    return [as_row(structs.replace(each, log_id=str(each.id)), each.submitted_at) for each in ended]


def tasks(db: Transaction, run: Run, log_id: str) -> tuple[Task, ...] | None:
    found = db.execute(f"SELECT body FROM past_runs WHERE {_JOB} AND log_id = ?", (*_job(run), log_id))
    return next((msgspec.json.decode(body, type=_Body).tasks for (body,) in found), None)


def with_tasks(db: Transaction, run: Run) -> set[str]:
    return {head.row.log_id for head in _heads(db, run) if head.read_at is not None}


def save_rows(db: Transaction, run: Run, history: Sequence[RemoteRun]) -> None:
    """Keep the newest, and those that tell what was usual for `run`. Rows outlast SAP's own logs."""
    stored = {row.log_id: row for row in rows(db, run)}
    merged = stored | {row.log_id: row for row in history}
    ended = _newest_first(row for row in merged.values() if row.state.is_final and row.seconds is not None)
    kept = {row.log_id: row for row in (*ended[:NEWEST_ROWS], *before(run, ended)[:MOST_RUNS])}
    db.executemany(
        f"DELETE FROM past_runs WHERE {_JOB} AND log_id = ?",
        [(*_job(run), log_id) for log_id in stored.keys() - kept.keys()],
    )
    # A retry keeps the log ID, so a row that has changed loses its tasks.
    db.executemany(
        "INSERT OR REPLACE INTO past_runs VALUES (?, ?, ?, ?, ?, ?)",
        [
            (*_job(run), log_id, encode(_Body(row)))
            for log_id, row in kept.items()
            if stored.get(log_id) != row
        ],
    )


def save_tasks(db: Transaction, run: Run, row: RemoteRun, tree: tuple[Task, ...], now: datetime) -> None:
    """The trees that were read longest ago make room."""
    others = [head for head in _heads(db, run) if head.read_at is not None and head.row.log_id != row.log_id]
    others.sort(key=lambda head: head.read_at or 0, reverse=True)
    bodies = (_Body(row, tree, now.timestamp()), *(_Body(head.row) for head in others[MOST_TREES - 1 :]))
    db.executemany(
        f"UPDATE past_runs SET body = ? WHERE {_JOB} AND log_id = ?",
        [(encode(body), *_job(run), body.row.log_id) for body in bodies],
    )


def _job(run: Run) -> tuple[str, str, str, str]:
    return run.connection_id, run.kind, run.space, run.name


def _heads(db: Transaction, run: Run) -> list[_Head]:
    found = db.execute(f"SELECT body FROM past_runs WHERE {_JOB}", _job(run))
    return [msgspec.json.decode(body, type=_Head) for (body,) in found]


def _newest_first(found: Iterable[RemoteRun]) -> list[RemoteRun]:
    return sorted(found, key=lambda row: log_order(row.log_id), reverse=True)
