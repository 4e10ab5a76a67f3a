"""Puts finished runs into a profile without running them."""

from datetime import timedelta

from msgspec import structs

from dsdesk.model.run import RunDetail, RunStatus
from dsdesk.store import runs
from tests.support import chain_job


async def add_past(desk, start, *, job=None, tasks=(), count=1, **fields):
    """Runs of an hour each. Returns the last one's ID."""
    (draft,) = await desk.jobs.preview([job or chain_job()])
    times = {"submitted_at": start, "started_at": start, "ended_at": start + timedelta(hours=1)}
    run = structs.replace(
        draft, **times | {"status": RunStatus.COMPLETED, "log_id": "4711", "offers": ()} | fields
    )

    def write(db):
        run_id = None
        for _ in range(count):
            run_id = runs.insert(db, run).id
            runs.save_detail(db, run_id, RunDetail(tasks=tuple(tasks)))
        return run_id

    return await desk.parts.database.write(write)
