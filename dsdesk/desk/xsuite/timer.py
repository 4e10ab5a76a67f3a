"""Turns an xSuite timer, such as `12:00,mo-fr` or `30s,08:00-20:00`, into a schedule's rules."""

import re
from collections import defaultdict
from datetime import datetime

from dsdesk.model.timetable import INTERVALS, Cron, Discrete, Rule, Unit

_DAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_CRON_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNITS = {"": Unit.SECONDS, "s": Unit.SECONDS, "m": Unit.MINUTES, "h": Unit.HOURS}
_SECONDS = {Unit.SECONDS: 1, Unit.MINUTES: 60, Unit.HOURS: 3600}
_CLOCK = r"([01]?[0-9]|2[0-3]):([0-5][0-9])"
_DAY = f"({'|'.join(_DAYS)})"
_LONGEST = 500


def rules_of(timer: str, start: datetime) -> tuple[list[Rule], bool]:
    """With whether an interval was to count from a run's end. A ValueError completes "the timer …"."""
    rules, counts_from_the_end = list[Rule](), False
    hours_at: dict[tuple[int, str], set[int]] = defaultdict(set)
    if len(timer) > _LONGEST:
        raise ValueError(f"is longer than {_LONGEST} characters")
    for alternative in "".join(timer.lower().split()).split("|"):
        first, *additions = alternative.split(",")
        days, window = _limits(additions)
        if (clock := re.fullmatch(_CLOCK, first)) and not window:
            hours_at[int(clock[2]), days].add(int(clock[1]))
        elif (every := re.fullmatch(r"([0-9]{1,5})([smh]?)", first)) and int(every[1]) in INTERVALS:
            interval, unit = int(every[1]), _UNITS[every[2]]
            is_free = days == "*" and not window
            rules.append(
                Discrete(interval, unit, start)
                if is_free
                else _within(interval * _SECONDS[unit], days, window)
            )
            counts_from_the_end |= "start" not in additions
        else:
            raise ValueError("is neither a time such as 12:00 nor an interval such as 30m")
    rules += [
        Cron(f"{minute} {_listed(sorted(hours))} * * {days}") for (minute, days), hours in hours_at.items()
    ]
    return list(dict.fromkeys(rules)), counts_from_the_end


def _limits(additions: list[str]) -> tuple[str, list[int]]:
    """The weekdays as cron writes them, and the hours of any window."""
    days, hours = set[int](), list[int]()
    for addition in additions:
        if span := re.fullmatch(f"{_DAY}(?:-{_DAY})?", addition):
            days.update(_around(_DAYS.index(span[1]), _DAYS.index(span[2] or span[1]), 7))
        elif window := re.fullmatch(f"{_CLOCK}-(?:{_CLOCK}|24:00)", addition):
            if window[2] != "00" or window[4] not in (None, "00", "59"):
                raise ValueError("has a window that does not begin and end on the hour")
            hours += _around(int(window[1]), int(window[3] or 24) - (window[4] != "59"), 24)
        elif addition not in ("start", "end", ""):
            raise ValueError(f"has the unknown part {addition[:20]!r}")
    return ",".join(_CRON_DAYS[day] for day in sorted(days)) or "*", hours


def _around(first: int, last: int, size: int) -> list[int]:
    return [(first + step) % size for step in range((last - first) % size + 1)]


def _within(seconds: int, days: str, window: list[int]) -> Cron:
    hours = window or [*range(24)]
    if seconds % 3600 == 0 and (window or 86_400 % seconds == 0):
        return Cron(f"0 {_listed(sorted({*hours[:: seconds // 3600]}))} * * {days}")
    listed = _listed(sorted({*hours})) if window else "*"
    if seconds % 60 == 0 and 3600 % seconds == 0:
        return Cron(f"*/{seconds // 60} {listed} * * {days}")
    if 60 % seconds == 0:
        return Cron(f"* * * {days} {listed} * */{seconds}")
    raise ValueError("limits an interval that does not divide a minute, an hour or a day")


def _listed(numbers: list[int]) -> str:
    return ",".join(map(str, numbers))
