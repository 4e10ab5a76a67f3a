"""Reads numbers and dates as people write them. A source keeps to one spelling, and none is guessed."""

import re
from datetime import datetime, time

POINT, COMMA = ".", ","
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"

_MARK_NAMES = {POINT: "point", COMMA: "comma"}
_NUMBERS = {
    mark: re.compile(
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<gap>[{gap} '\u2019\u00a0\u202f])\d{{3}}(?:(?P=gap)\d{{3}})*|\d*)"
        rf"(?:[{mark}](?P<part>\d*))?(?P<power>[eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, gap in ((POINT, COMMA), (COMMA, POINT))
}
_SIGNED = re.compile(r"[-\u2212] ?(.+)|(.+)-|\((.+)\)|\+?(.+)", re.DOTALL)
_MONTHS = {
    name[:length]: number
    for names in (
        "january february march april may june july august september october november december",
        "januar februar märz april mai juni juli august september oktober november dezember",
    )
    for number, name in enumerate(names.split(), 1)
    for length in (3, 4, None)
}
_DAYS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<one>\d\d?)(?P<gap>[-/.]) ?(?P<other>\d\d?)(?P=gap) ?(?P<year>\d{4})",
        r"(?P<day>\d\d?)\.?[ -]?(?P<month>[^\W\d]+)\.?[ -]?(?P<year>\d{4})",
        r"(?P<month>[^\W\d]+)\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
)
_TIME = re.compile(
    r"(?:t|,? )(\d\d?)(:\d\d(?::\d\d(?:[.,]\d{1,9})?)?) ?([ap]m)? ?(z|utc|[+-]\d\d(?::?\d\d)?)?$"
)


class Unreadable(ValueError):
    """Its text completes "<the value> …"."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem)
        self.remedy = remedy


class Ambiguous(Unreadable):
    """Another value of the source may yet settle it."""


class Spelling:
    def __init__(
        self, mark: str = "", order: str = "", *, usual_mark: str = "", is_text: bool = False
    ) -> None:
        """What is not given is learnt from the first value that can be read in only one way."""
        self.mark, self.order = mark, order
        # What 1.234 is taken to have when nothing speaks against it.
        self.usual_mark = usual_mark
        # The source has only text, so that an empty value stands for NULL.
        self.is_text = is_text

    def number(self, text: str) -> str:
        """In the form that databases and `Decimal` read."""
        signed = _SIGNED.fullmatch(text) if len(text) < 200 else None
        readings = {}
        for mark, pattern in _NUMBERS.items():
            found = signed and pattern.fullmatch(signed[signed.lastindex or 0])
            if signed and found and (found["whole"] or found["part"]):
                whole = found["whole"].replace(found["gap"] or " ", "") or "0"
                part = f".{found['part']}" if found["part"] else ""
                readings[mark] = f"{'' if signed[4] else '-'}{whole}{part}{found['power'] or ''}"
        if not readings:
            raise Unreadable("is not a number")
        if len(readings) == 1:
            self.mark = self.mark or next(iter(readings))
        elif readings[POINT] == readings[COMMA]:
            return readings[POINT]
        if not self.mark:
            raise Ambiguous(f"could be {' or '.join(sorted(readings.values()))}", "Choose the decimal mark.")
        if self.mark not in readings:
            raise Unreadable(
                f"does not have the decimal {_MARK_NAMES[self.mark]} that the other numbers go by"
            )
        return readings[self.mark]

    def moment(self, text: str) -> datetime:
        text = " ".join(text[:100].lower().split())
        clock = _TIME.search(text)
        day = text[: clock.start()] if clock else text
        found = next(filter(None, (pattern.fullmatch(day) for pattern in _DAYS)), None)
        if not found:
            raise Unreadable("is not a date", "Write it as 2027-12-31 or 31.12.2027, with the whole year.")
        parts = found.groupdict()
        if "one" in parts:
            parts["day"], parts["month"] = self._day_and_month(found["one"], found["gap"], found["other"])
        try:
            month = _MONTHS.get(parts["month"]) or int(parts["month"])
            # Whether it has a zone is for the source to say.
            midnight = datetime(int(parts["year"]), month, int(parts["day"]))  # noqa: DTZ001
            return datetime.combine(midnight, _time_of(clock)) if clock else midnight
        except ValueError:
            raise Unreadable("is no date or time that exists") from None

    def _day_and_month(self, one: str, gap: str, other: str) -> tuple[str, str]:
        # With dots the day comes first everywhere; with slashes, that depends on the country.
        if int(one) == int(other) or (gap == "." and self.order != MONTH_FIRST):
            return one, other
        if max(int(one), int(other)) > 12:
            shown = DAY_FIRST if int(one) > 12 else MONTH_FIRST
            self.order = self.order or shown
            if shown != self.order and min(int(one), int(other)) <= 12:
                first = "day" if self.order == DAY_FIRST else "month"
                raise Unreadable(f"does not have the {first} first, as the other dates do")
        if not self.order:
            raise Ambiguous("could have the day or the month first", "Choose the date order.")
        return (one, other) if self.order == DAY_FIRST else (other, one)


def _time_of(clock: re.Match[str]) -> time:
    hour, rest, half, zone = int(clock[1]), clock[2], clock[3], clock[4] or ""
    if half:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (half == "pm")
    return time.fromisoformat(f"{hour:02}{rest}{'Z' if zone.isalpha() else zone}")
