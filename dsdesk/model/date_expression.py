"""Dates in a template's defaults, such as `${yesterday:YYYYMMDD}`. They are looked up, never evaluated."""

import re
from collections.abc import Callable
from datetime import date, timedelta

_DAY = "YYYY-MM-DD"
_MONTH = "YYYY-MM"
EXAMPLES = (
    "${today}",
    "${yesterday:YYYYMMDD}",
    "${today-7}",
    "${previous month:YYYY}",
    "${previous month:0MM}",
)


def _previous_month_end(today: date) -> date:
    return today.replace(day=1) - timedelta(days=1)


_ANCHORS: dict[str, tuple[Callable[[date], date], str]] = {
    "today": (lambda today: today, _DAY),
    "yesterday": (lambda today: today - timedelta(days=1), _DAY),
    "tomorrow": (lambda today: today + timedelta(days=1), _DAY),
    "this month": (lambda today: today.replace(day=1), _MONTH),
    "previous month": (lambda today: _previous_month_end(today).replace(day=1), _MONTH),
    "previous month end": (_previous_month_end, _DAY),
    "previous year": (lambda today: date(today.year - 1, 1, 1), "YYYY"),
}
_FIELDS: dict[str, Callable[[date], str]] = {
    "YYYY": lambda day: f"{day.year:04}",
    "YY": lambda day: f"{day.year % 100:02}",
    "MM": lambda day: f"{day.month:02}",
    "M": lambda day: str(day.month),
    "DD": lambda day: f"{day.day:02}",
    "D": lambda day: str(day.day),
    "Q": lambda day: str((day.month + 2) // 3),
}
_STRFTIME = {"%Y": "YYYY", "%y": "YY", "%m": "MM", "%d": "DD"}


def expand(text: str, today: date, other: Callable[[str], str | None] = lambda _name: None) -> str:
    """The text with its dates filled in, or a ValueError that completes "<the field> …".

    `other` is asked first, and gives None for what it takes to be a date.
    """

    def fill(found: re.Match[str]) -> str:
        if found[1] is None:
            return "${"
        if not found[2]:
            raise ValueError("opens a date with ${ and does not close it with }.")
        value = other(found[1])
        return _date(found[1], today) if value is None else value

    return re.sub(r"\$\$\{|\$\{([^}]*)(\}?)", fill, text)


def literal(text: str) -> str:
    """What expands to exactly this text."""
    return text.replace("${", "$${")


def is_date(expression: str) -> bool:
    return _anchored(expression.partition(":")[0]) is not None


def _anchored(when: str) -> re.Match[str] | None:
    found = re.fullmatch(
        r"([a-z ]+?) ?(?:([+-]) ?(\d{1,4}))?", " ".join(when.lower().replace("_", " ").split())
    )
    return found if found and found[1] in _ANCHORS else None


def _date(expression: str, today: date) -> str:
    when, _, pattern = expression.partition(":")
    if not (found := _anchored(when)):
        raise ValueError(f"names the unknown date {when[:40]!r}. Use {', '.join(_ANCHORS)}.")
    anchor, usual_pattern = _ANCHORS[found[1]]
    if found[2] and usual_pattern != _DAY:
        raise ValueError(f"adds days to {found[1]!r}, which is not a day.")
    day = anchor(today) + timedelta(days=int(found[2] + found[3]) if found[2] else 0)

    def field(token: re.Match[str]) -> str:
        name = _STRFTIME.get(token[0], token[0].upper())
        if name not in _FIELDS:
            raise ValueError(f"has the unknown date format {token[0][:20]!r}. Use {', '.join(_FIELDS)}.")
        return _FIELDS[name](day)

    return re.sub(r"%.?|([^\W\d_])\1*", field, pattern.strip() or usual_pattern, flags=re.IGNORECASE)
