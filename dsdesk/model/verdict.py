"""Judges a watched job from what is known about it.

Time is measured up to when SAP last answered, never up to now, so that being offline makes nothing late.
"""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from enum import StrEnum

from msgspec import Struct

from dsdesk.model.deadline import WINDOW
from dsdesk.model.run import Item, Run, RunStatus, State
from dsdesk.model.watch import Watch
from dsdesk.model.wording import counted, duration, sentence, short_time, some_of

# A poll of the status alone is newer than the transfer times, which are read less often.
_READ_LAG_SECONDS = 60

PAUSED = "Paused."


class Verdict(StrEnum):
    """Worst first."""

    FAILED = "failed"
    STALE = "stale"
    MISSED = "missed"
    LATE = "late"
    UNKNOWN = "unknown"
    RUNNING = "running"
    OK = "ok"


class Finding(Struct, frozen=True):
    verdict: Verdict
    reason: str
    remedy: str = ""
    # The same for as long as it is the same problem, so that it alerts once. Empty when there is none.
    key: str = ""
    # A lesser problem that the verdict would hide. It alerts by itself.
    besides: "Finding | None" = None


class Evidence(Struct, frozen=True):
    watch: Watch
    # The run under way, or else the one that ended last.
    run: Run | None
    objects: Sequence[Item]
    has_objects: bool
    zone: tzinfo
    now: datetime
    is_in_maintenance: bool = False

    @property
    def checked_at(self) -> datetime | None:
        if self.run and not self.run.status.is_final:
            return self.run.checked_at or self.watch.checked_at
        return max(
            filter(None, (self.watch.checked_at, self.run.checked_at if self.run else None)), default=None
        )

    def when(self, moment: datetime | None) -> str:
        return short_time(moment, self.zone, self.now)


def judge(evidence: Evidence) -> Finding:
    watch, run = evidence.watch, evidence.run
    if run and not run.status.is_final:
        return _while_running(evidence, run)
    if watch.trouble:
        return Finding(
            Verdict.UNKNOWN, watch.trouble.cause, watch.trouble.remedy, f"unreadable {watch.checked_at}"
        )
    if watch.checked_at is None:
        return Finding(Verdict.UNKNOWN, "Not read from SAP yet.")
    if missed := _missed(evidence, watch.checked_at):
        return missed
    if run is None:
        remedy = "If it has run, check the name, which is case-sensitive."
        return Finding(Verdict.UNKNOWN, "SAP's history has no recent run.", remedy)
    return _after_the_end(evidence, run)


def _missed(evidence: Evidence, checked_at: datetime) -> Finding | None:
    watch, run = evidence.watch, evidence.run
    if watch.limits.deadline is None:
        return None
    due = watch.limits.deadline.latest(checked_at, evidence.zone)
    last = max(filter(None, (*watch.starts[:1], run.started_at if run else None)), default=None)
    if last and last >= due - WINDOW:
        return None
    ended = " and failed" if run and run.status is not RunStatus.COMPLETED else ""
    since = f"The last run started {evidence.when(last)}{ended}." if last else "It has never run."
    remedy = "Check its schedule in SAP, and that the schedule's owner still exists and has given consent."
    return Finding(Verdict.MISSED, f"No run by {evidence.when(due)}. {since}", remedy, f"missed {due}")


def _after_the_end(evidence: Evidence, run: Run) -> Finding:
    if run.left:
        return Finding(Verdict.UNKNOWN, "Its job was ended here, and SAP has not been asked since.")
    if run.status is not RunStatus.COMPLETED:
        cause, remedy = (run.failure.cause, run.failure.remedy) if run.failure else ("It failed.", "")
        remedy = remedy or ("It ran as a task of another chain, so retry that one." if run.nested else "")
        return Finding(Verdict.FAILED, cause, remedy, f"failed {run.log_id} {run.ended_at}")
    if failed := _failed_objects(evidence, run):
        return failed
    # The time between a failure and its retry was not spent running.
    if run.retried_at or run.reread_for:
        return Finding(Verdict.OK, f"Completed {evidence.when(run.ended_at)}, after a retry.")
    seconds = run.seconds(evidence.now) or 0
    if run.usual and seconds > run.usual.late_after:
        return _late(run, f"Completed {evidence.when(run.ended_at)}, but took", seconds, run.usual.seconds)
    return Finding(Verdict.OK, f"Completed {evidence.when(run.ended_at)} in {duration(seconds)}.")


def _while_running(evidence: Evidence, run: Run) -> Finding:
    failed, stale = _failed_objects(evidence, run), _stale(evidence, run)
    if failed and stale:
        reason = f"{sentence(failed.reason)} {stale.reason}"
        return Finding(failed.verdict, reason, stale.remedy, f"{failed.key} {stale.key}", stale)
    if found := failed or stale:
        return found
    since = run.retried_at or run.started_at
    seconds = (
        ((run.checked_at or evidence.watch.checked_at or run.submitted_at) - since).total_seconds()
        if since
        else 0
    )
    if run.usual and seconds > run.usual.late_after:
        return _late(run, "Running for", seconds, run.usual.seconds)
    if run.checked_at and run.notice:
        return Finding(Verdict.UNKNOWN, run.notice, key=f"unreadable {run.log_id}")
    if evidence.has_objects and not evidence.objects:
        return Finding(Verdict.UNKNOWN, "It is running; its objects have not been read yet.")
    if _is_paused(evidence):
        return Finding(Verdict.RUNNING, "Paused for maintenance." if evidence.is_in_maintenance else PAUSED)
    parts = [f"Running since {evidence.when(since)}", run.progress.text]
    if blind := [item for item in evidence.objects if item.state is State.RUNNING and not item.last_transfer]:
        which = "" if len(blind) == len(evidence.objects) else f" for {counted(len(blind), 'object')}"
        parts.append(f"staleness cannot be checked{which}: SAP gives no transfer time")
    return Finding(Verdict.RUNNING, " · ".join(filter(None, parts)))


def _late(run: Run, doing: str, seconds: float, usual: float) -> Finding:
    reason = f"{doing} {duration(seconds)}, {seconds / max(usual, 1):.1f} times the usual {duration(usual)}."
    return Finding(Verdict.LATE, reason, key=f"late {run.log_id}")


def _failed_objects(evidence: Evidence, run: Run) -> Finding | None:
    failed = [item for item in evidence.objects if item.state is State.FAILED]
    if not failed:
        return None
    names = [item.name for item in failed]
    reason = (
        f"{len(failed):,} of {counted(len(evidence.objects), 'object')} failed: {some_of(names, 3)}. "
        f"{failed[0].cause}"
    )
    return Finding(
        Verdict.FAILED, reason, key=f"objects {run.log_id} {max(str(item.since) for item in failed)}"
    )


def _is_paused(evidence: Evidence) -> bool:
    return {item.state for item in evidence.objects} - {State.COMPLETED} == {State.PAUSED}


def _stale(evidence: Evidence, run: Run) -> Finding | None:
    limits, idle = evidence.watch.limits, {}
    # A pause that no maintenance set accounts for may have been forgotten.
    is_left_paused = _is_paused(evidence) and not evidence.is_in_maintenance
    counts = (State.PAUSED,) if is_left_paused else (State.RUNNING, State.WAITING)
    for item in evidence.objects:
        limit = limits.object_seconds.get(item.name, limits.stale_seconds)
        if limit and run.checked_at and item.last_transfer and item.state in counts:
            seconds = (run.checked_at - item.last_transfer).total_seconds()
            if seconds > limit + _READ_LAG_SECONDS:
                idle[item] = (seconds, limit)
    if not idle:
        return None
    worst, *others = sorted(idle, key=lambda item: -idle[item][0])
    seconds, limit = idle[worst]
    reason = f"{worst.name} has had no transfer for {duration(seconds)} (limit {duration(limit)})."
    if others:
        reason += f" Also {some_of([item.name for item in others], 3)}."
    remedy = "If its source is simply quiet, give this object a limit of its own."
    if is_left_paused:
        reason, remedy = f"The flow is paused. {reason}", "Resume it, or acknowledge the pause."
    # Each further object that passes its limit is news.
    latest = min(idle, key=lambda item: idle[item][0] - idle[item][1])
    return Finding(Verdict.STALE, reason, remedy, f"stale {run.log_id} {latest.last_transfer}")
