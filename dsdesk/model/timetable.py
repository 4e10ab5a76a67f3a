"""When a schedule is due: its rule, placed in a time zone and across that zone's clock changes."""

import calendar
import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct

from dsdesk.model.cron.pattern import YEARS
from dsdesk.model.cron.reading import pattern_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import counted

INTERVALS = range(1, 100_000)

_DAY = 86_400
_LAST_DAY = date(YEARS[-1], 12, 31)
# A timestamp, and rising seconds after it. A month of seconds is then counted without being walked.
_Block = tuple[int, Sequence[int]]


class Unit(StrEnum):
    SECONDS = "seconds"
    MINUTES = "minutes"
    HOURS = "hours"
    DAYS = "days"
    WEEKS = "weeks"
    MONTHS = "months"


_ELAPSED = {Unit.SECONDS: 1, Unit.MINUTES: 60, Unit.HOURS: 3600}


class Immediate(Struct, frozen=True, tag="immediate"):
    def __str__(self) -> str:
        return "Once, when it is saved"


class Cron(Struct, frozen=True, tag="cron"):
    expression: str

    def __str__(self) -> str:
        return pattern_of(self.expression).words


class Discrete(Struct, frozen=True, tag="discrete"):
    """`start` and `end` have no offset: they are what the clock shows in the schedule's zone."""

    interval: int
    unit: Unit
    start: datetime
    end: datetime | None = None

    def __str__(self) -> str:
        every = counted(self.interval, self.unit[:-1]).removeprefix("1 ")
        until = f" until {typed_time(self.end)}" if self.end else ""
        return f"Every {every} from {typed_time(self.start)}{until}"


Rule = Immediate | Cron | Discrete


def typed_time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")


class Stretch(NamedTuple):
    """Due times that follow one another."""

    first: datetime
    last: datetime
    times: int = 1


class Timetable(Struct, frozen=True):
    rule: Rule
    # An IANA name.
    zone: str

    @property
    def tzinfo(self) -> tzinfo:
        return ZoneInfo(self.zone)

    def check(self) -> None:
        if isinstance(rule := self.rule, Cron):
            pattern_of(rule.expression)
        elif isinstance(rule, Discrete):
            if rule.interval not in INTERVALS:
                raise InvalidInput(f"The interval must be from 1 to {INTERVALS[-1]:,}.", field="interval")
            if rule.end and rule.end < rule.start:
                raise InvalidInput(f"The end is before the start, {typed_time(rule.start)}.", field="end")

    def upcoming(self, since: datetime, count: int) -> list[datetime]:
        """In UTC, from `since` on, inclusive."""
        stamps = (
            origin + seconds[place] for origin, seconds, places in self._from(since) for place in places
        )
        return [_moment(stamp) for stamp in itertools.islice(stamps, count)]

    def after(self, moment: datetime) -> datetime | None:
        return next(iter(self.upcoming(moment + timedelta.resolution, 1)), None)

    def between(self, since: datetime, until: datetime) -> Stretch | None:
        """Both ends count."""
        first, last, times = 0, 0, 0
        for origin, seconds, places in self._from(since):
            stop = bisect_right(seconds, until.timestamp() - origin)
            if stop <= places.start:
                break
            first = first if times else origin + seconds[places.start]
            last, times = origin + seconds[stop - 1], times + stop - places.start
        return Stretch(_moment(first), _moment(last), times) if times else None

    def _from(self, since: datetime) -> Iterator[tuple[int, Sequence[int], range]]:
        """Each block, with the places in it that are neither too early nor the same moment again."""
        floor = math.ceil(since.timestamp())
        # A time that was skipped late in the day before may fall on this one.
        for origin, seconds in self._blocks(since.astimezone(self.tzinfo).date() - timedelta(days=1)):
            if places := range(bisect_left(seconds, floor - origin), len(seconds)):
                yield origin, seconds, places
                floor = origin + seconds[-1] + 1

    def _blocks(self, first: date) -> Iterator[_Block]:
        rule, zone = self.rule, self.tzinfo
        if isinstance(rule, Cron):
            pattern = pattern_of(rule.expression)
            for day in pattern.days(first):
                yield from _on_day(day, pattern.seconds_of_day, zone, by_elapsed_time=pattern.is_hourly)
        elif isinstance(rule, Discrete):
            end = _stamp(rule.end or datetime.combine(_LAST_DAY, time()), zone)
            if rule.unit in _ELAPSED:
                start = _stamp(rule.start, zone)
                yield start, range(0, end - start + 1, rule.interval * _ELAPSED[rule.unit])
            else:
                stamps = (
                    _stamp(datetime.combine(day, rule.start.time()), zone) for day in _days(rule, first)
                )
                yield from ((stamp, (0,)) for stamp in itertools.takewhile(end.__ge__, stamps))


def _days(rule: Discrete, first: date) -> Iterator[date]:
    """Each is counted from the start, so that the 31st comes back after a short month."""
    start = rule.start.date()

    def steps(origin: int, wanted: int, last: int, step: int) -> range:
        return range(origin + max(0, wanted - origin) // step * step, last + 1, step)

    if rule.unit is Unit.MONTHS:
        origin, wanted, last = (day.year * 12 + day.month - 1 for day in (start, first, _LAST_DAY))
        for year, month in (divmod(number, 12) for number in steps(origin, wanted, last, rule.interval)):
            yield date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))
    else:
        step = rule.interval * (7 if rule.unit is Unit.WEEKS else 1)
        yield from map(
            date.fromordinal, steps(start.toordinal(), first.toordinal(), _LAST_DAY.toordinal(), step)
        )


def _on_day(
    day: date, seconds: Sequence[int], zone: tzinfo, *, by_elapsed_time: bool = False
) -> list[_Block]:
    """A repeated time counts at its first passing, and a skipped one when the clock jumps.

    `by_elapsed_time` takes the clock as it comes instead: both passings, and nothing for what is skipped.
    """
    midnight = calendar.timegm(day.timetuple())
    before = _offset(datetime.combine(day, time(), zone))
    after = _offset(datetime.combine(day, time(23, 59, 59, fold=1), zone))
    if before == after:
        return [(midnight - before, seconds)]
    around = range(midnight - _DAY, midnight + 2 * _DAY)
    change = around[
        bisect_left(around, True, key=lambda at: _offset(datetime.fromtimestamp(at, zone)) != before)
    ]
    stop, resume = (bisect_left(seconds, change + offset - midnight) for offset in (before, after))
    return [
        (midnight - before, seconds[:stop]),
        (change, (0,) if stop < resume and not by_elapsed_time else ()),
        (midnight - after, seconds[resume if by_elapsed_time else max(stop, resume) :]),
    ]


def first_showing(shown: datetime, zone: tzinfo) -> datetime:
    """When the zone's clock first shows this time, or jumps over it."""
    return _moment(_stamp(shown, zone)) + timedelta(microseconds=shown.microsecond)


def _stamp(shown: datetime, zone: tzinfo) -> int:
    blocks = _on_day(shown.date(), (3600 * shown.hour + 60 * shown.minute + shown.second,), zone)
    return next(origin + seconds[0] for origin, seconds in blocks if seconds)


def _offset(moment: datetime) -> int:
    return int((moment.utcoffset() or timedelta()).total_seconds())


def _moment(stamp: int) -> datetime:
    return datetime.fromtimestamp(stamp, UTC)
