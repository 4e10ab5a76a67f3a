"""Reads, writes and shifts dates, with patterns such as dd.MM.yyyy."""

import calendar
import contextlib
import functools
import re
from datetime import date, datetime, timedelta
from typing import Any

from dsdesk.model.macros.values import as_moment, as_text, shown

_PARTS = {"y": "year", "M": "month", "d": "day", "H": "hour", "m": "minute", "s": "second"}
_TOKEN = re.compile(r"yyyy|yy|fff|([MdHms])\1*|(?P<stray>[A-SU-Za-z])|'(?P<quoted>[^']*)'|.", re.DOTALL)
# SAP's way of saying that there is no date.
_ZERO = re.compile(r"[0\s./:-]*")
_LONGEST_PATTERN = 100


@functools.lru_cache(maxsize=64)
def _tokens(pattern: str) -> list[tuple[str, int]]:
    """Each part with its width, or literal text with 0."""
    tokens = []
    for found in _TOKEN.finditer(pattern):
        if found["stray"] or len(pattern) > _LONGEST_PATTERN or (found[1] and len(found[0]) > 2):
            raise ValueError(f"{shown(pattern)} is not a date pattern made of yyyy, MM, dd, HH, mm and ss")
        is_part = found[0][0] in (*_PARTS, "f")
        tokens.append((found[0][0], len(found[0])) if is_part else (found["quoted"] or found[0], 0))
    return tokens


def written(day: date, pattern: str) -> str:
    moment = as_moment(day)

    def part(letter: str, width: int) -> str:
        number = moment.microsecond // 1000 if letter == "f" else getattr(moment, _PARTS[letter])
        return f"{number % 100 if width == 2 else number:0{width}}"

    return "".join(part(text, width) if width else text for text, width in _tokens(pattern))


@functools.lru_cache(maxsize=64)
def _reader(pattern: str) -> re.Pattern[str]:
    tokens = _tokens(pattern)
    parts = [text for text, width in tokens if width]
    if len({*parts}) < len(parts) or ("y", 4) not in tokens or not {*"Md"} <= {*parts}:
        raise ValueError(f"{shown(pattern)} must have yyyy, MM and dd, each once")
    return re.compile(
        "".join(
            f"(?P<{text}>[0-9]{{{width},{max(width, 2)}}})" if width else re.escape(text)
            for text, width in tokens
        )
    )


def as_date(value: Any, pattern: str = "") -> date | None:
    """Without a pattern, only spellings are read that cannot mean two different days."""
    if isinstance(value, date):
        return value
    text, reader = as_text(value).strip(), _reader(pattern or "d.M.yyyy")
    if _ZERO.fullmatch(text):
        return None
    with contextlib.suppress(ValueError):
        if found := reader.fullmatch(text):
            numbers = {letter: int(digits) for letter, digits in found.groupdict().items()}
            moment = datetime(*(numbers.get(letter, 0) for letter in _PARTS))  # type: ignore[arg-type]  # noqa: DTZ001
            return moment + timedelta(milliseconds=numbers.get("f", 0)) if "H" in numbers else moment.date()
        if not pattern and len(text) <= len("yyyy-mm-dd"):
            return date.fromisoformat(text)
        if not pattern:
            return datetime.fromisoformat(f"{text[:8]}T{text[8:]}" if text.isdigit() else text)
    raise ValueError(f"{shown(value)} is not a date such as {pattern or '2026-12-31; give ToDate a pattern'}")


def plus_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    first = day.replace(year=year, month=month + 1, day=1)
    return first.replace(day=min(day.day, calendar.monthrange(year, month + 1)[1]))


def days_between(first: date, last: date) -> int:
    return last.toordinal() - first.toordinal()
