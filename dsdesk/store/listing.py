"""Questions about many runs. Filtering and sorting happen here, in SQL, and yield IDs."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from msgspec import structs

from dsdesk.model.run import ACTIVE_STATUSES, Batch, Run, RunCounts, RunQuery, RunStatus
from dsdesk.store.database import Transaction, encode

SORT_COLUMNS = {
    "started": "started",
    "status": "status",
    "name": "name",
    "kind": "kind",
    "space": "space",
    "duration": "seconds",
}

ACTIVE = f"status IN ({', '.join(repr(status.value) for status in ACTIVE_STATUSES)})"


def matching(db: Transaction, query: RunQuery, limit: int = -1) -> list[int]:
    conditions, values = _conditions(query)
    if query.sort != "connection":
        return _in_order(db, query, conditions, values, limit)
    # One connection at a time uses the index, which ordering by its label cannot.
    ordered = db.execute(f"SELECT id FROM connections ORDER BY label COLLATE NOCASE {_direction(query)}")
    by_start, conditions = structs.replace(query, sort="started"), f"connection_id = ? AND {conditions}"
    found = [
        run_id for (key,) in ordered for run_id in _in_order(db, by_start, conditions, [key, *values], limit)
    ]
    return found[: None if limit < 0 else limit]


def _direction(query: RunQuery) -> str:
    return "DESC" if query.descending else "ASC"


def _in_order(
    db: Transaction, query: RunQuery, conditions: str, values: list[object], limit: int
) -> list[int]:
    columns = dict.fromkeys((SORT_COLUMNS[query.sort], "started", "id"))
    order = ", ".join(f"{column} {_direction(query)}" for column in columns)
    source = "runs"
    is_narrow = query.needs_reply or (query.statuses and RunStatus.COMPLETED not in query.statuses)
    if query.sort != "started" and not is_narrow:
        # SQLite would take the filter's index, and then sort nearly every run.
        source += f" INDEXED BY runs_by_{SORT_COLUMNS[query.sort]}"
    # One string instead of a row each keeps SQLite, not Python, busy with long lists.
    (ids,) = db.execute(
        f"SELECT group_concat(id) FROM (SELECT id FROM {source} WHERE {conditions} ORDER BY {order} LIMIT ?)",
        (*values, limit),
    ).fetchone()
    return msgspec.json.decode(f"[{ids or ''}]", type=list[int])


def _conditions(query: RunQuery) -> tuple[str, list[object]]:
    conditions = ["needs_reply" if query.needs_reply else "1"]
    values: list[object] = []
    if query.statuses:
        conditions.append(f"status IN ({', '.join('?' * len(query.statuses))})")
        values += query.statuses
    for condition, value in (
        ("kind = ?", query.kind),
        ("connection_id = ?", query.connection_id),
        ("space = ?", query.space),
        ("started >= ?", query.since and query.since.timestamp()),
        ("started < ?", query.until and query.until.timestamp()),
    ):
        if value:
            conditions.append(condition)
            values.append(value)
    for word in query.search[:1000].split()[:20]:
        pattern = "%" + word.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
        conditions.append(
            "(name LIKE ? ESCAPE '!' OR space LIKE ? ESCAPE '!' OR log_id LIKE ? ESCAPE '!' OR id = ?)"
        )
        values += (pattern, pattern, pattern, word)
    return " AND ".join(conditions), values


def counts(db: Transaction) -> RunCounts:
    return RunCounts(
        *db.execute(
            f"SELECT (SELECT count(*) FROM runs WHERE {ACTIVE}), "
            "(SELECT count(*) FROM runs WHERE needs_reply),"
            " (SELECT count(*) FROM runs WHERE status = ?)",
            (RunStatus.ERROR,),
        ).fetchone()
    )


def needing_a_driver(db: Transaction) -> list[int]:
    rows = db.execute(
        f"SELECT id FROM runs WHERE {ACTIVE} UNION SELECT id FROM runs WHERE is_news UNION SELECT "
        "run_id FROM commands WHERE pending"
    )
    return [run_id for (run_id,) in rows]


def followers(db: Transaction, connection_id: str, log_ids: Iterable[str]) -> dict[str, int]:
    """For each of these log IDs that a run in this profile follows or followed, the newest such run."""
    rows = db.execute(
        "SELECT log_id, max(runs.id) FROM json_each(?) AS wanted CROSS JOIN runs ON log_id = wanted.value"
        " WHERE +connection_id = ? GROUP BY log_id",
        (encode(list(log_ids)), connection_id),
    )
    return dict(rows)


def has_unsettled_twin(db: Transaction, run: Run) -> bool:
    """Whether another run of the same object has sent a start and does not yet know its log ID."""
    return bool(
        db.execute(
            "SELECT 1 FROM runs INDEXED BY runs_by_status WHERE status IN (?, ?) AND log_id IS NULL"
            " AND id != ? AND (connection_id, kind, space, name) = (?, ?, ?, ?)",
            (RunStatus.STARTING, RunStatus.RUNNING, run.id, run.connection_id, run.kind, run.space, run.name),
        ).fetchone()
    )


def at_the_front(db: Transaction, batch: Batch, status: RunStatus) -> list[int]:
    """Of the runs of a batch whose turn it is, those with this status."""
    rows = db.execute(
        "SELECT id, status FROM runs WHERE batch = ? AND ended IS NULL ORDER BY id LIMIT ?",
        (batch.id, batch.cap),
    )
    return [run_id for run_id, found in rows if found == status]


def spaces(db: Transaction) -> list[str]:
    return [
        space for (space,) in db.execute("SELECT DISTINCT space FROM runs WHERE space != '' ORDER BY space")
    ]


def ended_since(db: Transaction, since: datetime) -> list[int]:
    return [
        key
        for (key,) in db.execute("SELECT id FROM runs WHERE ended >= ? ORDER BY ended", (since.timestamp(),))
    ]
