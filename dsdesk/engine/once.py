"""Starts a remote job at most once, and finds out what became of the start when its answer is lost.

Remote systems have no idempotency key, and a second start can empty a target table. So the intent is stored
with the log IDs known at the time, the request is sent once, and a lost answer is settled from the history.
"""

from collections.abc import Hashable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from dsdesk.connectors.client import BeforeSend
from dsdesk.engine.context import Context
from dsdesk.engine.process import Failed, Outcome, Wait
from dsdesk.model.errors import (
    Conflict,
    CredentialsRejected,
    Failure,
    NotDelivered,
    Refused,
    RemoteError,
    SignInNeeded,
    Throttled,
    Uncertain,
    Unreachable,
)
from dsdesk.model.message import Choice, Command, Question
from dsdesk.model.run import Item, RemoteRun, RunStatus

QUESTION_KEY = "uncertain-start"

# How long a start that cannot be delivered is tried. Beyond that, a late start would be a surprise.
_PATIENCE_SECONDS = 30
_SIGN_IN_PATIENCE_SECONDS = 900
# Nobody expects a run that waited in a queue to start at any one moment.
_QUEUED_PATIENCE_SECONDS = 3600
_UNTRIED_SECONDS = 180
# On a busy connection, the whole patience can pass between two tries.
_FEWEST_TRIES = 3
# A system that answers at all gets as many tries as fit into the patience on an idle connection.
_FEWEST_ANSWERED_TRIES = 7
# How long the history gets to show the run before the operator is asked.
_LOST_GRACE_SECONDS = 10
_ACCEPTED_GRACE_SECONDS = 120
# A run is ours only if it began about when the request was under way.
_EARLY = timedelta(seconds=5)
_LATE = timedelta(seconds=120)

_ATTACH = Choice(
    "attach",
    "Attach to a Run",
    "Follows the ticked run in SAP as this job. Nothing is started.",
    picks="one",
)
_START_AGAIN = Choice(
    "start-again",
    "Start Again",
    "Sends the start once more. If the first one did arrive, the job may run twice.",
    destructive=True,
)
_GIVE_UP = Choice(
    "error", "Finish Job in Error", "Marks the job Error. Nothing is started or stopped in SAP."
)


class Phase(StrEnum):
    UNSENT = "unsent"
    # It may or may not have arrived.
    SENT = "sent"
    # It arrived, and the answer named no log ID.
    ACCEPTED = "accepted"


class Setbacks(Struct):
    """The tries that certainly started nothing."""

    first: datetime
    last: datetime
    # The latest unbroken series of them that was not a wait for a sign-in or for SAP's rate limit.
    outage_since: datetime | None = None
    tries: int = 0


class Tries(Protocol):
    setbacks: Setbacks | None


class Start(Struct):
    """Part of a run's state until its log ID is known."""

    phase: Phase = Phase.UNSENT
    known: list[str] = []
    # By the remote clock, which need not agree with ours.
    sent_at: datetime | None = None
    setbacks: Setbacks | None = None
    looking_since: datetime | None = None


class Startable(Protocol):
    @property
    def key(self) -> Hashable:
        """Equal for two runs of the same remote object."""

    async def history(self) -> tuple[list[RemoteRun], datetime | None]:
        """The object's runs, and the remote clock."""

    async def send(self, before_send: BeforeSend) -> str | None:
        """Send the start once, and return the log ID if the answer names one."""


async def start_once(context: Context, start: Start, remote: Startable) -> Outcome | None:
    """One step towards a started job. None means that it has started, and the run has its log ID."""
    # Two runs of one object take turns, so that neither can take the other's start for its own.
    async with context.lock(remote.key):
        if start.phase is Phase.UNSENT and (failed := await _send(context, start, remote)):
            return failed
        if context.run.log_id is None:
            await _look_for_it(context, start, remote)
        if context.run.log_id is None:
            return Wait()
        await context.commit()
        return None


async def answer(context: Context, start: Start, remote: Startable, command: Command) -> Outcome:
    """Carry out a reply to the question about an uncertain start."""
    if command.choice.key == _GIVE_UP.key:
        cause = (
            f"It is not known whether SAP started {context.run.name}; "
            f"{command.actor} finished the job in error."
        )
        return Failed(Failure(cause, "Look at its runs in SAP before you submit it again."))
    if command.choice.key == _ATTACH.key:
        async with context.lock(remote.key):
            if await context.followed(command.items):
                raise Conflict(f"Log {command.items[0]} belongs to another run here.")
            _adopt(context, start, command.items[0], inferred=True, how=f"chosen by {command.actor}")
            # Stored before the lock is given up, so that a twin sees that the log is taken.
            context.settle(command)
            await context.commit()
        return Wait(0)
    async with context.lock(remote.key):
        await _look_for_it(context, start, remote)
        await context.commit()
    candidates = context.question.items if context.question else ()
    if context.run.log_id or any(item.name not in command.passed_over for item in candidates):
        raise Conflict("A new run has appeared in SAP meanwhile, so the start was not sent again.")
    _reset(context, start)
    start.setbacks, context.question = None, None
    return Wait(0)


async def _send(context: Context, start: Start, remote: Startable) -> Failed | None:
    try:
        try:
            history, remote_now = await remote.history()
        except Uncertain as error:
            raise error.before_delivery() from error
        skew = remote_now - context.clock.now() if remote_now else timedelta()

        def intend() -> None:
            start.phase, start.sent_at = Phase.SENT, context.clock.now() + skew
            start.known = [run.log_id for run in history]
            context.update(status=RunStatus.STARTING, trouble=None, needs_sign_in=False)

        with context.sending(intend, lambda: _reset(context, start)) as before_send:
            log_id = await remote.send(before_send)
    except Uncertain as error:
        if start.phase is Phase.UNSENT:
            return give_up_or_raise(context, start, error)
        context.record(f"The answer to the start was lost: {error.failure.cause}\n{error.failure.details}")
        return None
    except Refused as refusal:
        return Failed(refusal.failure)
    except NotDelivered as error:
        return give_up_or_raise(context, start, error)
    start.phase = Phase.ACCEPTED
    if log_id:
        _adopt(context, start, log_id, inferred=False, how="named by SAP")
    else:
        await context.commit()
        context.update(status=RunStatus.RUNNING)
    return None


def give_up_or_raise(context: Context, start: Tries, error: RemoteError) -> Failed:
    """After a try that certainly started nothing. Raising makes the driver try again later."""
    hopeless = isinstance(error, CredentialsRejected) or (
        isinstance(error, Unreachable) and error.stage == "tls"
    )
    if not hopeless and _has_patience(context, start, error):
        raise error
    failure = error.failure
    not_started = Failure(f"{failure.cause} Nothing was started.", failure.remedy, failure.details)
    return Failed(not_started, restartable=not hopeless)


def _has_patience(context: Context, start: Tries, error: RemoteError) -> bool:
    clock, setbacks = context.clock, start.setbacks
    # Time in which nothing was tried, such as a laptop's sleep, uses up no patience.
    if setbacks is None or clock.since(setbacks.last) > _UNTRIED_SECONDS:
        setbacks = start.setbacks = Setbacks(clock.now(), clock.now())
    setbacks.last, setbacks.tries = clock.now(), setbacks.tries + 1
    is_outage = not isinstance(error, SignInNeeded | Throttled)
    setbacks.outage_since = (setbacks.outage_since or setbacks.last) if is_outage else None
    is_answering = is_outage and not isinstance(error, Unreachable)
    if setbacks.tries < (_FEWEST_ANSWERED_TRIES if is_answering else _FEWEST_TRIES):
        return True
    if context.run.not_before:
        return clock.since(setbacks.first) < _QUEUED_PATIENCE_SECONDS
    if setbacks.outage_since and clock.since(setbacks.outage_since) >= _PATIENCE_SECONDS:
        return False
    return clock.since(setbacks.first) < _SIGN_IN_PATIENCE_SECONDS


async def _look_for_it(context: Context, start: Start, remote: Startable) -> None:
    known = set(start.known)
    new = [run for run in (await remote.history())[0] if run.log_id not in known and not run.has_parent]
    taken = await context.followed(run.log_id for run in new)
    new = [run for run in new if run.log_id not in taken]
    sent_at = start.sent_at or context.run.submitted_at
    matches = [run for run in new if run.start is None or sent_at - _EARLY <= run.start <= sent_at + _LATE]
    accepted = start.phase is Phase.ACCEPTED
    # While a twin is just as unsure, the one new run may as well be the twin's, with other input values.
    if len(matches) == 1 and (accepted or (matches[0].start and not await context.has_unsettled_twin())):
        how = "found in the history" if accepted else "inferred from the history"
        _adopt(context, start, matches[0].log_id, inferred=not accepted, how=how)
        return
    start.looking_since = start.looking_since or context.clock.now()
    grace = _ACCEPTED_GRACE_SECONDS if accepted else _LOST_GRACE_SECONDS
    if context.question or len(matches) > 1 or context.clock.since(start.looking_since) >= grace:
        context.question = _question(context, new, accepted=accepted)


def _question(context: Context, candidates: list[RemoteRun], *, accepted: bool) -> Question:
    happened = (
        "SAP accepted the start without naming a log ID" if accepted else "The answer to the start was lost"
    )
    found = "no new run clearly matches it" if candidates else "its history shows no new run"
    return Question(
        key=QUESTION_KEY,
        title=f"Did {context.run.name} start?",
        summary=f"{happened}, and {found}",
        replies=(_ATTACH, _START_AGAIN, _GIVE_UP) if candidates else (_START_AGAIN, _GIVE_UP),
        items=tuple(Item(run.log_id, cause=run.status, since=run.start) for run in candidates),
        headings=("Attach", "Log ID", "Status in SAP", "Started"),
    )


def _adopt(context: Context, start: Start, log_id: str, *, inferred: bool, how: str) -> None:
    start.known = []
    context.question = None
    context.update(status=RunStatus.RUNNING, log_id=log_id, inferred=inferred, started_at=context.clock.now())
    context.output(logId=log_id)
    context.record(f"Started in SAP; log ID {log_id}, {how}")


def _reset(context: Context, start: Start) -> None:
    start.phase, start.known, start.sent_at, start.looking_since = Phase.UNSENT, [], None, None
    context.update(status=RunStatus.QUEUED)
