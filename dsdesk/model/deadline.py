"""The time of day by which a job should have started."""

import re
import statistics
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from msgspec import Struct

from dsdesk.model.errors import InvalidInput

DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY = tuple(range(7))
# An earlier run, such as yesterday's catch-up, does not stand in for the expected one.
WINDOW = timedelta(hours=12)

_MINUTES_A_DAY = 1440
_FEWEST_DAYS = 5
_REGULAR_MINUTES = 90
_MARGIN_MINUTES = 30


class Deadline(Struct, frozen=True):
    at: time
    # Monday is 0.
    days: tuple[int, ...] = EVERY_DAY

    def __str__(self) -> str:
        days = "every day" if self.days == EVERY_DAY else ", ".join(DAY_NAMES[day][:3] for day in self.days)
        return f"{self.at:%H:%M}, {days}"

    def latest(self, until: datetime, zone: tzinfo) -> datetime:
        """The last time that it fell due. A repeated hour counts at its second passing."""
        today = until.astimezone(zone).date()
        days = (today - timedelta(days=back) for back in range(9))
        return next(
            due for day in days if day.weekday() in self.days and (due := self._on(day, zone)) <= until
        )

    def _on(self, day: date, zone: tzinfo) -> datetime:
        local = datetime.combine(day, self.at, zone)
        return max(local.replace(fold=fold).astimezone(UTC) for fold in (0, 1))


def time_in(text: str) -> time:
    found = re.fullmatch(
        r"(\d\d?)(?:[:.h]?(\d\d))?(?::00)? ?([ap])?(?:\.?m\.?)?", text.strip().lower(), re.ASCII
    )
    if found and (found[2] or found[3]):
        hour, minute = int(found[1]), int(found[2] or 0)
        if minute < 60 and (1 <= hour <= 12 if found[3] else hour < 24):
            return time(hour % 12 + 12 * (found[3] == "p") if found[3] else hour, minute)
    raise InvalidInput(
        f"The deadline cannot be {text[:40]!r}.", "Write a time such as 06:30.", field="deadline"
    )


def days_in(text: str) -> tuple[int, ...]:
    """From lists and ranges such as "mon-fri,sun"."""

    def number(name: str) -> int:
        for day, full in enumerate(DAY_NAMES):
            if len(name) >= 2 and full.lower().startswith(name):
                return day
        raise InvalidInput(f"There is no day {name[:20]!r}.", "Write days such as mon-fri,sun.", field="days")

    days: set[int] = set()
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-\u2013]\s*", "-", text.lower()).strip(",; ")):
        first, _, last = part.partition("-")
        days |= {
            (number(first) + step) % 7 for step in range((number(last or first) - number(first)) % 7 + 1)
        }
    return tuple(sorted(days))


def suggested(starts: Sequence[datetime], zone: tzinfo) -> Deadline | None:
    """Half an hour after the usual start, if the job has one."""
    local = [start.astimezone(zone) for start in starts]

    def offset(start: datetime, minute: int) -> int:
        """Round the clock, so that 23:55 and 00:05 are near."""
        half = _MINUTES_A_DAY // 2
        return (start.hour * 60 + start.minute - minute + half) % _MINUTES_A_DAY - half

    def near(minute: int) -> list[datetime]:
        return [start for start in local if abs(offset(start, minute)) <= _REGULAR_MINUTES]

    centre = max(
        (start.hour * 60 + start.minute for start in local), key=lambda each: len(near(each)), default=0
    )
    regular = near(centre)
    if len({start.date() for start in regular}) < _FEWEST_DAYS or len(regular) < len(local) / 2:
        return None
    latest_usual = (
        centre
        + statistics.quantiles([offset(start, centre) for start in regular], n=10, method="inclusive")[-1]
    )
    minute = -(-int(latest_usual + _MARGIN_MINUTES) // 15) * 15 % _MINUTES_A_DAY
    due = sorted({(start - timedelta(minutes=offset(start, minute))).date() for start in regular})
    days = tuple(sorted({day.weekday() for day in due}))
    # A job that skips many of those days, such as a monthly one, would be reported as missed on each.
    expected = sum(
        (due[0] + timedelta(days=step)).weekday() in days for step in range((due[-1] - due[0]).days + 1)
    )
    return Deadline(time(*divmod(minute, 60)), days) if len(due) >= 0.8 * expected else None
