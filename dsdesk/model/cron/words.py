"""Puts a seven-field expression into words, since a row of numbers is easily misread."""

import calendar
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence

from dsdesk.model.cron.pattern import MONTHS, YEARS
from dsdesk.model.deadline import DAY_NAMES

_MOST_TIMES_LISTED = 4
_PLACES = ("", "first", "second", "third", "fourth", "fifth")


def of_clock(hours: Collection[int], minutes: Collection[int], seconds: Collection[int]) -> str:
    on_the_minute = set(seconds) == {0}
    if len(hours) * len(minutes) * len(seconds) <= _MOST_TIMES_LISTED:
        times = sorted(itertools.product(hours, minutes, seconds))
        return "At " + _listed(":".join(f"{part:02}" for part in time[: 3 - on_the_minute]) for time in times)
    levels = [("second", seconds, 60), ("minute", minutes, 60), ("hour", hours, 24)][on_the_minute:]
    parts = [_of_level(*level) for level in levels]
    # "Every 5 minutes" needs no "of every hour".
    while len(parts) > 1 and parts[-1] in ("every hour", "every minute") and parts[-2].startswith("every"):
        parts.pop()
    text = " of ".join(parts)
    return text.capitalize() if text.startswith("every") else f"At {text}"


def of_calendar(
    years: Collection[int],
    months: Collection[int],
    days: Sequence[tuple[int, int, int]],
    weekdays: Collection[tuple[int, int]],
) -> str:
    """It follows the words for the clock."""
    plain = [weekday for place, weekday in weekdays if not place]
    in_week = [_ranges(plain, DAY_NAMES.__getitem__, "or")] if plain else []
    in_week += [f"the month's {_place(place)} {DAY_NAMES[day]}" for place, day in sorted(weekdays) if place]
    by_week = _listed(in_week, "or") if len(plain) < 7 else ""
    by_month = "" if (1, 31, 1) in days else _listed(itertools.starmap(_of_days, days))
    if by_month:
        text = f", on {by_month} of the month" + (f" if that is {by_week}" if by_week else "")
    else:
        text = f", on {by_week}" if by_week else ", every day"
    if len(months) < len(MONTHS):
        text += f", in {_ranges(months, lambda month: calendar.month_name[month])}"
    return text + (f", in {_ranges(years)}" if len(years) < len(YEARS) else "")


def _of_level(unit: str, values: Collection[int], size: int) -> str:
    step = size // len(values)
    if len(values) > 1 and sorted(values) == list(range(0, size, step)) and not size % step:
        return f"every {unit}" if step == 1 else f"every {step} {unit}s"
    return f"{unit}{'s' if len(values) > 1 else ''} {_ranges(values)}"


def _of_days(first: int, last: int, step: int) -> str:
    def named(day: int) -> str:
        return f"day {day}" if day > 0 else "the last day" if day == -1 else f"the last day but {-day - 1}"

    if first == last:
        return named(first)
    return f"{named(first)} to {named(last)}" + (f" in steps of {step}" if step > 1 else "")


def _place(place: int) -> str:
    return _PLACES[place] if place > 0 else "last" if place == -1 else f"{_PLACES[-place]} last"


def _ranges(values: Collection[int], name: Callable[[int], str] = str, joint: str = "and") -> str:
    parts = []
    for _, group in itertools.groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _place, value in group]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return _listed(parts if len(parts) <= 30 else [*parts[:3], "so on"], joint)


def _listed(parts: Iterable[str], joint: str = "and") -> str:
    *others, last = parts
    return f"{', '.join(others)} {joint} {last}" if others else last
