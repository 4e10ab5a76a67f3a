"""Takes the runs in a watched job's history into the profile. One transaction, and no request."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from dsdesk.model.alert import AlertKind, alert_about
from dsdesk.model.connection import Connection
from dsdesk.model.errors import Failure
from dsdesk.model.run import Activity, RemoteRun, Run, RunStatus, State, usual_in
from dsdesk.model.watch import Watch
from dsdesk.processes.registry import WATCHABLE
from dsdesk.store import alerts, listing, runs, watches
from dsdesk.store.database import Transaction, encode

ELSEWHERE = "SAP"
# How much of the past a new watch takes in, and the most that one look does after a long gap.
FIRST_RUNS = 20
_MOST_RUNS = 200
_STARTS_KEPT = 40
_ENDS = {
    State.COMPLETED: RunStatus.COMPLETED,
    State.FAILED: RunStatus.ERROR,
    State.CANCELLED: RunStatus.KILLED,
    State.SKIPPED: RunStatus.KILLED,
}


def take_in(
    db: Transaction, watch_id: int, connection: Connection, history: Sequence[RemoteRun], now: datetime
) -> None:
    watch = watches.get(db, watch_id)
    if watch is None or watch.ignored:
        return
    blank = _blank_run(watch, connection, now)
    # The newest row may be a start of our own whose log ID is not known yet.
    if listing.has_unsettled_twin(db, blank):
        return
    is_first = watch.checked_at is None
    rows = history[: FIRST_RUNS if is_first else _MOST_RUNS]
    following = listing.followers(db, connection.id, [row.log_id for row in rows])
    followers = {run.log_id: run for run in runs.get_many(db, following.values())}
    for place, row in reversed(list(enumerate(rows))):
        follower, is_latest = followers.get(row.log_id), place == 0
        if follower and not follower.left:
            _reconcile(db, follower, row, is_latest=is_latest)
        elif not row.state.is_final and any(later.state is State.COMPLETED for later in rows[:place]):
            continue  # SAP runs one at a time, so this log was merely never closed.
        elif follower or int(row.log_id) > watch.newest_log_id or row.state is State.RUNNING:
            # Of what happened before the watch began, only a failure that still stands is news.
            is_news = not row.has_parent and (not is_first or (is_latest and row.state is State.FAILED))
            found = structs.replace(blank, usual=usual_in(history[place + 1 :]))
            _insert(db, found, row, follower, is_news=is_news, is_latest=is_latest)
    watches.update(
        db,
        watch.id,
        checked_at=now,
        tried_at=now,
        trouble=None,
        newest_log_id=max([watch.newest_log_id, *(int(row.log_id) for row in rows)]),
        starts=tuple(row.start for row in history[:_STARTS_KEPT] if row.start),
    )


def _blank_run(watch: Watch, connection: Connection, now: datetime) -> Run:
    definition = WATCHABLE[watch.kind].definition
    defaults = {
        each.name: each.clean(None) for each in definition.inputs if each.default or not each.required
    }
    named = {"connection": connection.reference, "space": watch.space, definition.named_by: watch.name}
    return Run(
        id=0,
        kind=watch.kind,
        name=watch.name,
        space=watch.space,
        connection_id=connection.id,
        connection=connection.label,
        production=connection.production,
        params=named | defaults | definition.when_watched,
        status=RunStatus.RUNNING,
        submitted_at=now,
        submitted_by=ELSEWHERE,
        elsewhere=True,
    )


def _insert(
    db: Transaction, blank: Run, row: RemoteRun, earlier: Run | None, *, is_news: bool, is_latest: bool
) -> None:
    now, status = blank.submitted_at, _ENDS.get(row.state)
    run = structs.replace(
        blank,
        log_id=row.log_id,
        nested=row.has_parent,
        started_at=row.start or now,
        submitted_at=row.start or now,
    )
    if status:
        went_wrong = status is not RunStatus.COMPLETED
        run = structs.replace(
            run,
            status=status,
            ended_at=row.end or run.started_at,
            failure=Failure(f"{run.name} ended as {row.status} in SAP.") if went_wrong else None,
            unread=True,
            is_news=is_news and status is RunStatus.ERROR,
        )
    state = "{}"
    if earlier:
        state = encode(WATCHABLE[run.kind].state_after(runs.detail(db, earlier.id)))
    wanted = not status or run.is_news or (is_latest and status is not RunStatus.COMPLETED)
    run = runs.insert(db, run, state, needs_a_driver=wanted)
    origin = f"Taken over from run {earlier.id}" if earlier else "Started elsewhere"
    runs.record(db, run.id, Activity(now, "", f"{origin}; found in SAP's history as log ID {row.log_id}"))
    if is_news and status is RunStatus.COMPLETED:
        alerts.add(db, alert_about(run, AlertKind.COMPLETED, f"{run.name} completed", "", now))


def _reconcile(db: Transaction, run: Run, row: RemoteRun, *, is_latest: bool) -> None:
    """A chain that is retried in SAP keeps its log ID, so a run that failed here may have moved on."""
    if run.status not in (RunStatus.ERROR, RunStatus.KILLED):
        return
    ended_again = bool(row.end and run.ended_at and row.end > run.ended_at)
    because = f"{row.status} {row.end} {run.ended_at}"
    if (row.state is State.RUNNING or ended_again) and not run.is_news and because != run.reread_for:
        runs.read_again(db, run.id, because)
    elif run.unread and is_latest:
        runs.want(db, run.id)
