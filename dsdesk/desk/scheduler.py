"""Wakes when a schedule is due. The window and `serve` each run one, whoever holds the engine lock."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from datetime import datetime

from dsdesk.desk.firing import Turn
from dsdesk.desk.jobs import Jobs
from dsdesk.desk.parts import Parts
from dsdesk.model.alert import Alert, AlertKind
from dsdesk.model.errors import NotFound, ProfileError
from dsdesk.model.schedule import GRACE, Schedule
from dsdesk.model.wording import full_time
from dsdesk.store import alerts, schedules
from dsdesk.store.database import Transaction
from dsdesk.store.events import Changes, Topic

_log = logging.getLogger(__name__)

# Timers count neither a laptop's sleep nor a change of the clock, so the clock is read this often.
_LONGEST_WAIT_SECONDS = 15


def clock_warning(schedule: Schedule, now: datetime) -> str:
    """Which of the two readings was wrong cannot be known here, so a person has to say."""
    if not (schedule.next_due and schedule.counted_at and schedule.counted_at - now > GRACE):
        return ""
    if schedule.timetable.after(now) == schedule.next_due:
        return ""
    return (
        "The computer's clock has been set back. So that no time fires twice, the schedule waits until "
        f"{full_time(schedule.next_due, schedule.timetable.tzinfo)}. "
        "If the clock is right now, pause and resume it."
    )


class Scheduler:
    def __init__(self, parts: Parts, jobs: Jobs) -> None:
        self._parts = parts
        self._jobs = jobs
        # It guards nothing. It only lets a command tell whether any process is firing schedules.
        self._presence = parts.profile.lock("scheduler")
        self._waiting: set[int] = set()

    @property
    def is_running_anywhere(self) -> bool:
        if self._presence.is_locked or not self._parts.profile.take(self._presence):
            return True
        self._presence.release()
        return False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_firing())
        try:
            yield
        finally:
            task.cancel()
            self._presence.release()
            await asyncio.wait([task])

    async def fire_what_is_due(self) -> float:
        """Returns the seconds until the next look. A firing announces itself, which brings one at once."""
        database, clock = self._parts.database, self._parts.clock
        found, self._waiting = await database.read(
            lambda db: (schedules.listed(db), schedules.with_waiting(db))
        )
        now = clock.now()
        for schedule in found:
            is_due = schedule.next_due is not None and schedule.next_due <= now
            if is_due or schedule.id in self._waiting or clock_warning(schedule, now):
                try:
                    await database.write(self._take_turn, schedule.id)
                except ProfileError:
                    raise
                except Exception:
                    _log.exception("The schedule %s cannot be fired", schedule.name)
        ahead = (-clock.since(each.next_due) for each in found if each.next_due and each.next_due > now)
        return max(0, min([_LONGEST_WAIT_SECONDS, *ahead]))

    def _take_turn(self, db: Transaction, schedule_id: int) -> None:
        # Both are read only now, since another process may have had its turn while this one waited.
        with contextlib.suppress(NotFound):
            schedule, now = schedules.get(db, schedule_id), self._parts.clock.now()
            Turn(db, self._jobs, schedule, now).take()
            if warning := clock_warning(schedule, now):
                title = f"The schedule {schedule.name} is held up"
                alert = Alert(kind=AlertKind.SCHEDULE, title=title, text=warning, at=now)
                alerts.add(db, alert, f"schedule {schedule.id} clock {schedule.counted_at}")

    async def _keep_firing(self) -> None:
        changed = asyncio.Event()

        def notice(changes: Changes) -> None:
            if changes.keys() & {Topic.SCHEDULES, Topic.FIRINGS} or (
                self._waiting and Topic.LISTING in changes
            ):
                changed.set()

        with self._parts.feed.listening(notice):
            while True:
                changed.clear()
                seconds: float = _LONGEST_WAIT_SECONDS
                # The drivers report a profile that cannot be used.
                with contextlib.suppress(ProfileError):
                    if not self._presence.is_locked:
                        self._parts.profile.take(self._presence)
                    seconds = await self.fire_what_is_due()
                # Qt's timers may be 5% late, so a long wait ends early and is followed by a short one.
                await self._parts.clock.sleep(0.9 * seconds if seconds > 1 else seconds, changed)
