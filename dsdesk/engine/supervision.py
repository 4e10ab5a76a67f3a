"""What holds for a run of any kind: waiting its turn, being overdue, alerts, and restart on error."""

from datetime import timedelta

from msgspec import structs

from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed
from dsdesk.model import wording
from dsdesk.model.alert import AlertKind
from dsdesk.model.message import RETRY
from dsdesk.model.run import Progress, Run, RunStatus

# Timers do not count a laptop's sleep, so a long wait looks at the clock this often.
_LONGEST_WAIT_SECONDS = 15


async def hold_back(context: Context) -> float | None:
    """How long a run that is not yet due should wait, or None if it may step."""
    run = context.run
    if not run.held:
        return None
    if run.not_before and (early := -context.clock.since(run.not_before)) > 0:
        return min(early, _LONGEST_WAIT_SECONDS)
    if not await context.has_its_turn():
        return float("inf")
    context.update(held=False, progress=Progress())
    return None


def check_overdue(context: Context) -> None:
    run, limit = context.run, context.run.policy.overdue_seconds
    if not limit or (overdue := _seconds_under_way(context) > limit) == run.overdue:
        return
    if overdue:
        text = f"It has run for longer than its limit of {wording.duration(limit)}."
        context.update(overdue=True)
        context.record(f"Overdue: {text}")
        if not run.status.is_final:
            context.alert(AlertKind.OVERDUE, f"{run.name} is overdue", text)
    elif run.status.is_final:
        context.update(overdue=False)
        context.record("Not overdue after all: it had ended within its limit")


def _seconds_under_way(context: Context) -> float:
    run = context.run
    # After a gap the job may long have ended, so the time since the last look counts only if looking fails.
    until = run.ended_at if run.status.is_final else context.clock.now() if run.trouble else run.checked_at
    since = context.reopened_at or run.started_at
    return (until - since).total_seconds() if since and until else 0


def reopen(context: Context) -> None:
    """The time in which the run lay ended was neither unwatched nor spent running."""
    context.reopened_at = context.clock.now()
    context.update(checked_at=context.reopened_at, overdue=False)


def resume_following(context: Context) -> None:
    """A run that had ended turns out to be running: someone has retried it in SAP."""
    reopen(context)
    context.update(status=RunStatus.RUNNING, failure=None, ended_at=None, unread=False, is_news=False)
    context.record("Running again in SAP")


def finish(context: Context, outcome: Done | Failed | Killed, first_offers: tuple[str, ...]) -> None:
    if isinstance(outcome, Done):
        status, failure = RunStatus.COMPLETED, None
    else:
        status, failure = (
            RunStatus.ERROR if isinstance(outcome, Failed) else RunStatus.KILLED,
            outcome.failure,
        )
    was_unread, is_news = context.run.unread, context.run.is_news or not context.run.unread
    context.update(unread=False, is_news=False)
    if context.run.restarted_as:
        _withhold_retry(context)
    if context.run.held:
        context.update(held=False, progress=Progress())
    ended_at = context.run.ended_at or context.clock.now()
    context.update(status=status, failure=failure, ended_at=ended_at, trouble=None, needs_sign_in=False)
    context.question = None
    if not is_news:
        return
    context.record(f"{status.capitalize()}: {failure.cause}" if failure else status.capitalize())
    run = context.run
    if isinstance(outcome, Done) and not run.parent:
        context.alert(AlertKind.COMPLETED, f"{run.name} completed", run.notice)
    elif isinstance(outcome, Failed):
        text = str(outcome.failure)
        # An inferred failure may be a colleague's, and a retried run is in an operator's hands.
        unattended = not run.inferred and not context.reopened_at and not was_unread
        if outcome.restartable and unattended and run.restart < run.policy.restarts:
            context.successor = _restart_of(context, first_offers)
            _withhold_retry(context)
            text += f" {context.successor.progress.text}."
        if not (run.parent and outcome.is_told):
            context.alert(AlertKind.ERROR, f"{run.name} ended in error", text, run.end_key)


def _withhold_retry(context: Context) -> None:
    """A retry beside the restart would load the same data twice."""
    context.update(offers=tuple(key for key in context.run.offers if key != RETRY))


def _restart_of(context: Context, offers: tuple[str, ...]) -> Run:
    run, now = context.run, context.clock.now()
    delay = run.policy.restart_delay_seconds
    kept = (
        "kind",
        "name",
        "space",
        "connection_id",
        "connection",
        "production",
        "params",
        "template",
        "policy",
        "bound",
        "also_uses",
        "parent",
        "node",
    )
    successor = Run(
        id=0,
        status=RunStatus.QUEUED,
        submitted_at=now,
        submitted_by=run.submitted_by,
        **{field: getattr(run, field) for field in kept},
    )
    return structs.replace(
        successor,
        batch=run.batch,
        restart=run.restart + 1,
        held=True,
        not_before=now + timedelta(seconds=delay),
        offers=offers,
        progress=Progress(
            f"Restart {run.restart + 1} of {run.policy.restarts} after {wording.duration(delay)}"
        ),
    )
