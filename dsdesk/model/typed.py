"""Reads names, paths, days and durations as people type them."""

import os
import re
import unicodedata
from datetime import date, timedelta
from pathlib import Path

from dsdesk.model.errors import InvalidInput

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}
_AMOUNT = r"(\d{1,9}(?:[.,]\d{1,2})?) ?([a-z]+) ?"


def tidy(text: str) -> str:
    """One spelling for names that look the same, whichever system they were typed or pasted on."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def full_path(text: str) -> str:
    """A path that means the same file to a process that was started in another folder."""
    # Windows puts quotes around a copied path.
    path = text.strip().strip('"')
    # Path.expanduser raises for a name such as ~$book.csv.
    return str(Path(os.path.expanduser(path)).absolute()) if path else ""  # noqa: PTH111


def seconds_in(text: str, label: str, field: str = "") -> float:
    """A bare number is refused, since one person means seconds by it and the next minutes."""
    folded = " ".join(text.lower().split())
    if folded in ("", "0"):
        return 0
    amounts = re.findall(_AMOUNT, folded) if re.fullmatch(f"(?:{_AMOUNT}){{1,4}}", folded) else []
    if not amounts or any(unit not in _UNITS for _number, unit in amounts):
        raise InvalidInput(
            f"{label} cannot be {text[:40]!r}.",
            "Give it with a unit, such as 90s, 15m or 1h 30m.",
            field=field,
        )
    return sum(float(number.replace(",", ".")) * _UNITS[unit] for number, unit in amounts)


def typed_seconds(seconds: float) -> str:
    """What `seconds_in` reads back as the same duration."""
    hours, rest = divmod(seconds, 3600)
    parts = zip((hours, *divmod(rest, 60)), "hms", strict=True)
    return " ".join(f"{round(amount, 2):g}{unit}" for amount, unit in parts if round(amount, 2))


def day_in(text: str, label: str, *, today: date | None = None, field: str = "") -> date:
    folded = text.strip().lower()
    if today and folded in ("today", "yesterday"):
        return today - timedelta(days=folded == "yesterday")
    try:
        if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", folded):
            return _within_reason(date(*(int(part) for part in found.groups() if part)))
        # With dots the day comes first everywhere; with slashes, that depends on the country.
        if found := re.fullmatch(r"(\d\d?)\.(\d\d?)\.(\d{4})", folded):
            return _within_reason(date(int(found[3]), int(found[2]), int(found[1])))
    except ValueError:
        pass
    raise InvalidInput(f"{label} cannot be {text[:40]!r}.", "Write the day as YYYY-MM-DD.", field=field)


def _within_reason(day: date) -> date:
    if not 1971 <= day.year <= 2999:
        raise ValueError(day)
    return day
