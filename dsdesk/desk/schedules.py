"""Keeps schedules, and says how each one stands."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from dsdesk.desk import schedule_targets as targets
from dsdesk.desk.firing import Turn, runs_of
from dsdesk.desk.jobs import Jobs
from dsdesk.desk.parts import Parts
from dsdesk.desk.scheduler import Scheduler
from dsdesk.model import naming
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.run import Run
from dsdesk.model.schedule import Firing, Schedule, Target
from dsdesk.model.submission import BoundJob
from dsdesk.model.template import Template, clean_name
from dsdesk.model.timetable import Discrete, Immediate
from dsdesk.store import runs, schedules
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names


class Entry(NamedTuple):
    firing: Firing
    # The run that the firing names or, after restarts on error, the last of those.
    run: Run | None


class Standing(NamedTuple):
    schedule: Schedule
    target_name: str
    last: Entry | None


class Prospect(NamedTuple):
    """What would come of firing now."""

    production: bool = False
    connection_ids: tuple[str, ...] = ()
    problem: str = ""


class Schedules:
    def __init__(self, parts: Parts, jobs: Jobs) -> None:
        self.scheduler = Scheduler(parts, jobs)
        self._parts = parts
        self._database = parts.database
        self._jobs = jobs

    async def listed(self) -> list[Standing]:
        def read(db: Transaction) -> list[Standing]:
            names = Names(db)
            return [_standing(names, schedule) for schedule in schedules.listed(db)]

        return await self._database.read(read)

    async def find(self, name: str) -> Standing:
        known = {str(each.schedule.id): each for each in await self.listed()}
        return known[
            naming.find_key({key: each.schedule.name for key, each in known.items()}, name, "schedule")
        ]

    async def count_active(self) -> int:
        """Those that have a time still to come or to start."""

        def read(db: Transaction) -> int:
            return len(
                {each.id for each in schedules.listed(db) if each.next_due} | schedules.with_waiting(db)
            )

        return await self._database.read(read)

    async def history(self, schedule: Schedule, limit: int = schedules.KEPT_FIRINGS) -> list[Entry]:
        """The newest first."""
        return await self._database.read(_entries, schedule.id, limit)

    async def targets(self) -> Mapping[Target, str]:
        def read(db: Transaction) -> dict[Target, str]:
            names = Names(db)
            return {
                Target(kind, int(key)): name
                for kind in ("template", "workflow")
                for key, name in names.listed(kind).items()
            }

        return await self._database.read(read)

    async def template_of(self, target: Target) -> Template:
        """The target's own values, and so what it leaves open."""
        return await self._database.read(lambda db: targets.template_of(Names(db), target))

    async def prospects(self, only: Schedule | None = None) -> dict[int, Prospect]:
        """By ID. It checks every task of every workflow, so it costs more than `listed`."""

        def prospect(names: Names, stored: Schedule) -> Prospect:
            try:
                return _prospect(self._bound(names, stored))
            except DeskError as error:
                return Prospect(problem=str(error))

        def read(db: Transaction) -> dict[int, Prospect]:
            names, stored = Names(db), [schedules.get(db, only.id)] if only else schedules.listed(db)
            return {each.id: prospect(names, each) for each in stored}

        return await self._database.read(read)

    async def preview(self, draft: Schedule) -> Prospect:
        """What saving would schedule, or the error that it would raise."""
        return await self._database.read(lambda db: self._checked(db, draft)[1])

    async def save(self, draft: Schedule) -> tuple[Schedule, Run | None]:
        """With the run, if it has just become immediate. Only a new one takes `paused` from the draft."""
        return await self._database.write(self.save_within, draft)

    def save_within(self, db: Transaction, draft: Schedule) -> tuple[Schedule, Run | None]:
        schedule, now, run = self._checked(db, draft)[0], self._parts.clock.now(), None
        earlier = schedules.get(db, draft.id) if draft.id else None
        if earlier:
            schedule = structs.replace(
                schedule, paused=earlier.paused, next_due=earlier.next_due, counted_at=earlier.counted_at
            )
        if not earlier or earlier.timetable != schedule.timetable:
            if earlier:
                Turn(db, self._jobs, earlier, now).wind_up("The schedule was changed.")
            schedule = _counted_from(db, schedule, now)
        schedule = schedules.save(db, schedule)
        if starts_at_once(schedule, earlier):
            run = Turn(db, self._jobs, schedule, now).run_now(self._parts.actor)
        return targets.with_names(Names(db), schedule), run

    async def set_paused(self, schedule: Schedule, *, paused: bool) -> None:
        """Times that pass during a pause are not missed."""

        def write(db: Transaction) -> None:
            stored, now = schedules.get(db, schedule.id), self._parts.clock.now()
            if stored.paused != paused:
                Turn(db, self._jobs, stored, now).wind_up("The schedule was paused.")
                schedules.save(db, _counted_from(db, structs.replace(stored, paused=paused), now))

        await self._database.write(write)

    async def run_now(self, schedule: Schedule) -> Run:
        """Once, also while paused. The timetable stays as it is."""

        def write(db: Transaction) -> Run:
            turn = Turn(db, self._jobs, schedules.get(db, schedule.id), self._parts.clock.now())
            return turn.run_now(self._parts.actor)

        return await self._database.write(write)

    async def remove(self, schedule: Schedule) -> None:
        await self._database.write(schedules.remove, schedule.id)

    def _checked(self, db: Transaction, draft: Schedule) -> tuple[Schedule, Prospect]:
        schedule, timetable = structs.replace(draft, name=clean_name(draft.name)), draft.timetable
        names, now = Names(db), self._parts.clock.now()
        schedules.check_name_is_free(db, schedule)
        timetable.check()
        is_new = not draft.id or schedules.get(db, draft.id).timetable != timetable
        if is_new and not isinstance(timetable.rule, Immediate) and not timetable.after(now):
            field = "end" if isinstance(timetable.rule, Discrete) else "expression"
            raise InvalidInput("The schedule would never fire: all its times have passed.", field=field)
        values = targets.stored_values(names, schedule, now.astimezone(timetable.tzinfo).date())
        schedule = structs.replace(schedule, values=values)
        return schedule, _prospect(self._bound(names, schedule))

    def _bound(self, names: Names, stored: Schedule) -> BoundJob:
        today = self._parts.clock.now().astimezone(stored.timetable.tzinfo).date()
        return self._jobs.bind(names, targets.submission_of(names, stored, today))[-1]


def starts_at_once(schedule: Schedule, earlier: Schedule | None) -> bool:
    """Whether saving it starts a run. Editing an immediate schedule does not run it again."""
    was_immediate = earlier is not None and isinstance(earlier.timetable.rule, Immediate)
    return isinstance(schedule.timetable.rule, Immediate) and not was_immediate and not schedule.paused


def _counted_from(db: Transaction, schedule: Schedule, now: datetime) -> Schedule:
    schedules.forget_unstarted_after(db, schedule.id, now)
    due = None if schedule.paused else schedule.timetable.after(now)
    return structs.replace(schedule, next_due=due, counted_at=now)


def _prospect(job: BoundJob) -> Prospect:
    return Prospect(job.production, tuple(filter(None, (job.connection_id, *job.also_uses))))


def _standing(names: Names, stored: Schedule) -> Standing:
    last = next(iter(_entries(names.db, stored.id, 1)), None)
    return Standing(targets.with_names(names, stored), targets.name_of(names, stored.target), last)


def _entries(db: Transaction, schedule_id: int, limit: int) -> list[Entry]:
    firings = schedules.history(db, schedule_id, limit)
    found = {run.id: run for run in runs.get_many(db, {each.run_id for each in firings if each.run_id})}
    named = ((firing, found.get(firing.run_id or 0)) for firing in firings)
    return [
        Entry(firing, runs_of(db, firing)[-1] if run and run.restarted_as else run) for firing, run in named
    ]
