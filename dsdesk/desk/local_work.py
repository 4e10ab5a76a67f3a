"""What quitting means for the runs whose work this process does itself."""

from collections.abc import Iterable

import msgspec

from dsdesk.desk.desk import Desk
from dsdesk.engine.local import LocalProcess, LocalState
from dsdesk.model.run import ACTIVE_STATUSES, Run, RunQuery, RunStatus
from dsdesk.model.wording import some_of
from dsdesk.processes.registry import PROCESSES
from dsdesk.store import listing, runs
from dsdesk.store.database import Transaction

LOCAL_KINDS = {key for key, process in PROCESSES.items() if isinstance(process, LocalProcess)}


async def work_under_way(desk: Desk) -> dict[int, bool]:
    """By the ID of its run, whether quitting waits for it. The rest is rolled back, and redone later."""

    def read(db: Transaction) -> dict[int, bool]:
        running = runs.get_many(db, listing.matching(db, RunQuery(statuses=(RunStatus.RUNNING,)), -1))
        return {
            run.id: state.intent is not None
            for run in running
            if run.kind in LOCAL_KINDS
            and not run.needs_reply
            and desk.drives(run.id)
            # Without a token it has only waited so far, as an extraction does for its chain.
            and (state := msgspec.json.decode(runs.state(db, run.id), type=LocalState)).token
        }

    return await desk.parts.database.read(read) if desk.is_driving or desk.has_stood_in else {}


async def stopping_means(desk: Desk, run_ids: Iterable[int] | None = None) -> str:
    """For jobs in SAP, among these runs with their tasks or else among all. Nothing if none is under way."""

    def read(db: Transaction) -> list[Run]:
        live = runs.get_many(db, listing.matching(db, RunQuery(statuses=ACTIVE_STATUSES), -1))
        if run_ids is None:
            return live
        wanted = set(run_ids)
        for run in sorted(live, key=lambda run: run.id):
            wanted |= {run.id} if run.parent in wanted else set()
        return [run for run in live if run.id in wanted]

    in_sap = (run.log_id or run.status is RunStatus.STARTING for run in await desk.parts.database.read(read))
    return "Jobs in SAP are left as they are." if any(in_sap) else ""


def quitting_means(work: dict[int, bool]) -> str:
    awaited, undone = ([str(key) for key, waits in work.items() if waits is which] for which in (True, False))
    said = [f"Run {some_of(awaited)} cannot be resumed, so dsdesk stays until it ends."] if awaited else []
    said += [f"Run {some_of(undone)} is rolled back, and starts afresh later."] if undone else []
    return " ".join(said)
