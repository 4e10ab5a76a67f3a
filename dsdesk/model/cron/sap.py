"""SAP's seven fields, year first, as HANA XS jobs and the Job Scheduling service write them."""

import calendar
import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from dsdesk.model.cron import words
from dsdesk.model.cron.pattern import MONTHS, YEARS, Pattern, step_remedy, wrong_field
from dsdesk.model.deadline import DAY_NAMES

FIELDS = ("year", "month", "day", "dayOfWeek", "hour", "minute", "second")

_WEEKDAYS = [name[:3].lower() for name in DAY_NAMES]
_NUMBER = r"-?[0-9]{1,9}"
_FORMS = "*, a rising range a:b, a step */a or a:b/c, or a list a,b"


class _Span(NamedTuple):
    first: int
    last: int
    step: int

    def values(self, month_length: int = 0) -> range:
        first, last = (end if end >= 0 else month_length + 1 + end for end in (self.first, self.last))
        return range(first, last + 1, self.step)


def parse(texts: Sequence[str]) -> Pattern:
    fields = dict(zip(FIELDS, texts, strict=True))

    def numbers(name: str, allowed: range) -> set[int]:
        return {value for span in _spans(name, fields[name], allowed) for value in span.values()}

    years, months = numbers("year", YEARS), numbers("month", MONTHS)
    days, weekdays = _spans("day", fields["day"], range(1, 32)), _weekdays(fields["dayOfWeek"])
    clock = numbers("hour", range(24)), numbers("minute", range(60)), numbers("second", range(60))

    def matches(day: date) -> bool:
        length = calendar.monthrange(day.year, day.month)[1]
        places = (0, (day.day + 6) // 7, -((length - day.day) // 7 + 1))
        return any(day.day in span.values(length) for span in days) and any(
            (place, day.weekday()) in weekdays for place in places
        )

    told = words.of_clock(*clock) + words.of_calendar(years, months, days, weekdays)
    return Pattern(fields, told, years, months, matches, clock)


def _spans(name: str, text: str, allowed: range) -> list[_Span]:
    remedy = f"It takes {allowed[0]} to {allowed[-1]}, {_FORMS}."
    if re.search(r"[0-9]-[0-9]", text):
        remedy = "In seven fields, a range is written with a colon, as in 10:12."
    elif name == "year":
        remedy = f"In seven fields the year comes first, not the seconds as in Quartz. {remedy}"
    elif name == "day":
        remedy += " -1 is the month's last day."
    spans = []
    for term in text.split(","):
        found = re.fullmatch(rf"({_NUMBER})|(?:\*|({_NUMBER}):({_NUMBER}))(?:/([0-9]{{1,9}}))?", term)
        if not found:
            raise wrong_field(name, term or text, remedy)
        step, ends = int(found[4] or 1), [int(end) for end in found.groups()[:3] if end]
        if not 1 <= step <= len(allowed):
            raise wrong_field(name, term, step_remedy(len(allowed)))
        # A step over every value takes the step's multiples: */3 is March, June, and so on.
        ends = ends or [allowed[0] + -allowed[0] % step, allowed[-1]]
        span = _Span(ends[0], ends[-1], step)
        in_range = all((abs(end) if name == "day" else end) in allowed for end in ends)
        if not in_range or not (span.values(28) or span.values(31)):
            raise wrong_field(name, term, remedy)
        spans.append(span)
    return spans


def _weekdays(text: str) -> set[tuple[int, int]]:
    """Each with its place in the month, or 0 for any."""
    day, chosen = f"({'|'.join(_WEEKDAYS)})", set[tuple[int, int]]()
    for term in ("mon:sun" if each == "*" else each for each in text.split(",")):
        named = set()
        if found := re.fullmatch(rf"(?:(-?[1-5])\.)?{day}", term):
            named = {(int(found[1] or 0), _WEEKDAYS.index(found[2]))}
        elif found := re.fullmatch(rf"{day}:{day}(?:/([1-7]))?", term):
            first, last = _WEEKDAYS.index(found[1]), _WEEKDAYS.index(found[2])
            named = {(0, weekday) for weekday in range(first, last + 1, int(found[3] or 1))}
        if not named:
            raise wrong_field(
                "dayOfWeek",
                term or text,
                "It takes mon to sun, *, a range such as mon:fri, a list, "
                "or 2.tue and -1.sun for a month's second Tuesday and last Sunday.",
            )
        chosen |= named
    return chosen
