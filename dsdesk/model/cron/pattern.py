"""What a cron expression comes to in either syntax: days, and times of day. It knows no time zone."""

import calendar
from collections.abc import Callable, Collection, Iterator
from datetime import date
from functools import cached_property

from dsdesk.model.errors import InvalidInput

YEARS = range(1970, 3000)
MONTHS = range(1, 13)


class Pattern:
    def __init__(
        self,
        fields: dict[str, str],
        words: str,
        years: Collection[int],
        months: Collection[int],
        matches: Callable[[date], bool],
        clock: tuple[Collection[int], Collection[int], Collection[int]],
    ) -> None:
        """`matches` may ask about a day's place in its month and week. `clock` is hours, minutes, seconds."""
        self.labelled = " · ".join(f"{name}={text}" for name, text in fields.items())
        self.words = words
        self.is_hourly = len(clock[0]) == 24
        self._years, self._months, self._matches, self._clock = years, sorted(months), matches, clock
        # Months have only 28 shapes, so a thousand years are searched in a moment.
        self._days_by_shape: dict[tuple[int, int], list[int]] = {}

    @cached_property
    def seconds_of_day(self) -> list[int]:
        hours, minutes, seconds = map(sorted, self._clock)
        return [
            3600 * hour + 60 * minute + second for hour in hours for minute in minutes for second in seconds
        ]

    def days(self, first: date) -> Iterator[date]:
        for year in filter(self._years.__contains__, range(first.year, YEARS.stop)):
            for month in self._months:
                if (year, month) >= (first.year, first.month):
                    days = (date(year, month, day) for day in self._days_of(year, month))
                    yield from (day for day in days if day >= first)

    def _days_of(self, year: int, month: int) -> list[int]:
        shape = calendar.monthrange(year, month)
        if shape not in self._days_by_shape:
            days = range(1, shape[1] + 1)
            self._days_by_shape[shape] = [day for day in days if self._matches(date(year, month, day))]
        return self._days_by_shape[shape]


def wrong(cause: str, remedy: str) -> InvalidInput:
    return InvalidInput(cause, remedy, field="expression")


def wrong_field(name: str, text: str, remedy: str) -> InvalidInput:
    return wrong(f"The {name} field cannot be {text[:40]!r}.", remedy)


def never_fires() -> InvalidInput:
    return wrong(
        "The expression never fires: no date fits its day field together with the others.",
        "For the last day of a month, write -1 in seven fields or L in five.",
    )


def step_remedy(size: int) -> str:
    return f"A step is from 1 to {size}. For a longer one, use an interval."
