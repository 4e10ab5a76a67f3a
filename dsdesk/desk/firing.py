"""Deals with one schedule's due times. It works within one transaction, so each is dealt with once."""

from datetime import datetime, timedelta

from msgspec import structs

from dsdesk.desk import schedule_targets
from dsdesk.desk.jobs import Jobs
from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.errors import Conflict, DeskError
from dsdesk.model.run import Run
from dsdesk.model.schedule import GRACE, MAX_SIDE_BY_SIDE, Firing, OnMissed, OnOverlap, Outcome, Schedule
from dsdesk.model.timetable import Stretch
from dsdesk.model.wording import counted, full_time
from dsdesk.store import alerts, runs, schedules
from dsdesk.store.database import Transaction
from dsdesk.store.events import Topic
from dsdesk.store.names import Names

NOT_RUNNING = "Neither the window nor dsdesk serve was running, or the computer was asleep."
# After a gap, a run may only seem to be under way. This is how long its driver gets to find out.
_TIME_TO_LOOK = timedelta(minutes=1)
_SECOND = timedelta(seconds=1)


class Turn:
    def __init__(self, db: Transaction, jobs: Jobs, schedule: Schedule, now: datetime) -> None:
        self._db, self._jobs, self._schedule, self._now = db, jobs, schedule, now
        self._zone = schedule.timetable.tzinfo

    def take(self) -> None:
        schedule, timetable = self._schedule, self._schedule.timetable
        if waiting := schedules.waiting(self._db, schedule.id):
            self._reconsider(waiting)
        if not schedule.next_due or schedule.next_due > self._now:
            return
        if due := timetable.between(schedule.next_due, self._now):
            if self._now - due.last > GRACE and schedule.on_missed is OnMissed.SKIP:
                self._miss(due)
            else:
                self._miss(timetable.between(due.first, due.last - _SECOND))
                self._fire(due.last)
        moved_on = structs.replace(schedule, next_due=timetable.after(self._now), counted_at=self._now)
        schedules.save(self._db, moved_on, Topic.FIRINGS)

    def wind_up(self, reason: str) -> None:
        """Before a pause or a new timetable: account for what is outstanding, and start nothing."""
        schedule = self._schedule
        if waiting := schedules.waiting(self._db, schedule.id):
            self._record(structs.replace(waiting, outcome=Outcome.SKIPPED, reason=reason))
        if schedule.next_due:
            self._miss(schedule.timetable.between(schedule.next_due, self._now))

    def run_now(self, by: str) -> Run:
        if earlier := self._in_the_way():
            raise Conflict(
                f"Run {earlier.id} of the schedule {self._schedule.name} is still under way.",
                "Wait for its end, or kill it.",
            )
        return self._start(structs.replace(self._firing(self._now), by=by))

    def _fire(self, due: datetime) -> None:
        if schedules.has_fired(self._db, self._schedule.id, due):
            return
        firing = self._firing(due)
        if not (earlier := self._in_the_way()):
            self._try(firing)
            return
        is_in_doubt = self._now - (earlier.checked_at or earlier.submitted_at) > GRACE
        may_wait = is_in_doubt or self._schedule.on_overlap is OnOverlap.WAIT
        firing = structs.replace(firing, reason=f"Run {earlier.id} was still under way.", run_id=earlier.id)
        if may_wait and not schedules.waiting(self._db, self._schedule.id):
            self._record(structs.replace(firing, outcome=Outcome.WAITING))
        else:
            self._pass_over(firing, Outcome.SKIPPED)

    def _reconsider(self, waiting: Firing) -> None:
        schedule = self._schedule
        if self._in_the_way():
            if schedule.on_overlap is not OnOverlap.WAIT and self._now - waiting.at > _TIME_TO_LOOK:
                self._pass_over(waiting, Outcome.SKIPPED)
            return
        free_since = max([waiting.at, *(run.ended_at for run in runs_of(self._db, waiting) if run.ended_at)])
        is_overtaken = schedule.next_due is not None and schedule.next_due <= self._now
        if self._now - free_since > GRACE and (is_overtaken or schedule.on_missed is OnMissed.SKIP):
            self._pass_over(structs.replace(waiting, reason=NOT_RUNNING, run_id=None), Outcome.MISSED)
        else:
            self._try(waiting)

    def _in_the_way(self) -> Run | None:
        live = schedules.live_runs(self._db, self._schedule.id)
        room = MAX_SIDE_BY_SIDE if self._schedule.on_overlap is OnOverlap.ALLOW else 1
        return runs.get(self._db, live[0]) if len(live) >= room else None

    def _try(self, firing: Firing) -> None:
        try:
            self._start(firing)
        except DeskError as error:
            self._pass_over(structs.replace(firing, reason=str(error), run_id=None), Outcome.REFUSED)

    def _start(self, firing: Firing) -> Run:
        schedule, day = self._schedule, firing.due.astimezone(self._zone).date()
        submission = schedule_targets.submission_of(Names(self._db), schedule, day)
        note = f"Asked for by {firing.by}" if firing.by else f"Due {full_time(firing.due, self._zone)}"
        (run,) = self._jobs.submit_within(
            self._db, [submission], note=note, actor=f"Schedule {schedule.name}"
        )
        self._record(structs.replace(firing, outcome=Outcome.STARTED, at=self._now, reason="", run_id=run.id))
        return run

    def _miss(self, due: Stretch | None) -> None:
        while due and schedules.has_fired(self._db, self._schedule.id, due.first):
            due = self._schedule.timetable.between(due.first + _SECOND, due.last)
        if due:
            reason = NOT_RUNNING if self._now - due.first > GRACE else "It was noticed too late."
            firing = structs.replace(
                self._firing(due.first), last_due=due.last, times=due.times, reason=reason
            )
            self._pass_over(firing, Outcome.MISSED)

    def _pass_over(self, firing: Firing, outcome: Outcome) -> None:
        firing = structs.replace(firing, outcome=outcome)
        self._alert(firing)
        for last in () if firing.id else schedules.history(self._db, self._schedule.id, 1):
            if (last.outcome, last.reason) == (outcome, firing.reason) and last.last_due < firing.due:
                firing = structs.replace(last, last_due=firing.last_due, times=last.times + firing.times)
        self._record(firing)

    def _alert(self, firing: Firing) -> None:
        """Once for each gap, and otherwise once a day, however often the schedule is due."""
        if firing.outcome is Outcome.MISSED and firing.reason != NOT_RUNNING:
            return
        schedule, when = self._schedule, full_time(firing.due, self._zone)
        if firing.times > 1:
            when += f" to {full_time(firing.last_due, self._zone)}"
        what, occasion = {
            Outcome.MISSED: (f"missed {counted(firing.times, 'time')}", firing.due),
            Outcome.SKIPPED: ("was skipped", firing.due.astimezone(self._zone).date()),
            Outcome.REFUSED: ("could not start", (firing.due.astimezone(self._zone).date(), firing.reason)),
        }[firing.outcome]
        alert = Alert(
            kind=AlertKind.SCHEDULE,
            title=f"The schedule {schedule.name} {what}",
            text=f"{firing.reason}\nDue {when}",
            at=self._now,
            run_id=firing.run_id,
        )
        alerts.add(self._db, alert, f"schedule {schedule.id} {firing.outcome} {occasion}")

    def _firing(self, due: datetime) -> Firing:
        return Firing(due=due, last_due=due, outcome=Outcome.STARTED, at=self._now)

    def _record(self, firing: Firing) -> None:
        schedules.record(self._db, self._schedule.id, firing)


def runs_of(db: Transaction, firing: Firing) -> list[Run]:
    """The run that it names, and then each restart on error."""
    found: list[Run] = []
    run_id = firing.run_id
    while run_id and (more := runs.get_many(db, [run_id])):
        found += more
        run_id = more[0].restarted_as
    return found
