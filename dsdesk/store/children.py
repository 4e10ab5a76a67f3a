"""The runs that carry out a workflow's tasks."""

from collections.abc import Iterable

from dsdesk.model.run import Run
from dsdesk.store import runs
from dsdesk.store.database import Transaction

_STEERED = "SELECT run_id FROM commands WHERE pending AND (SELECT parent FROM runs WHERE id = run_id) = ?1"


def changing(
    db: Transaction, parent: int, after: int, last_live: Iterable[int]
) -> tuple[list[Run], set[int]]:
    """Those that are new, live or were live, oldest first, and the IDs of those that a command waits for."""
    steered = {run_id for (run_id,) in db.execute(_STEERED, (parent,))}
    rows = db.execute(
        "SELECT id FROM runs INDEXED BY runs_by_parent WHERE parent = ?1 AND id > ?2"
        " UNION ALL SELECT id FROM runs INDEXED BY live_children WHERE parent = ?1 AND ended IS NULL",
        (parent, after),
    )
    return runs.get_many(db, sorted({*(run_id for (run_id,) in rows), *last_live, *steered})), steered
