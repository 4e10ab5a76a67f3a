"""Reads a schedule's zone, times and interval as people type them."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from dsdesk.desk.preferences import zone_named
from dsdesk.model.deadline import time_in
from dsdesk.model.errors import InvalidInput
from dsdesk.model.timetable import Unit, first_showing, typed_time
from dsdesk.model.typed import day_in

_SHORT_UNITS = {
    "m": Unit.MINUTES,
    "mins": Unit.MINUTES,
    "secs": Unit.SECONDS,
    "hr": Unit.HOURS,
    "hrs": Unit.HOURS,
}


def zone_in(text: str, usual: tzinfo) -> str:
    """Its IANA name. A schedule keeps that, so a change of the settings does not move its runs."""
    return zone_named(text.strip() or str(usual), "zone")


def instant_in(text: str, label: str, zone: tzinfo) -> datetime:
    """Without an offset, it is a time in the zone."""
    moment = _moment_in(text, label, "", time())
    return moment.astimezone(UTC) if moment.tzinfo else first_showing(moment, zone)


def start_in(text: str, zone: tzinfo) -> datetime:
    return _shown(_moment_in(text, "The start", "start", time()), zone, "start")


def end_in(text: str, zone: tzinfo) -> datetime | None:
    """A day alone means the whole of that day."""
    return _shown(_moment_in(text, "The end", "end", time(23, 59, 59)), zone, "end") if text.strip() else None


def next_minute(now: datetime, zone: tzinfo) -> str:
    return typed_time((now + timedelta(minutes=1)).astimezone(zone).replace(second=0))


def interval_in(text: str) -> tuple[int, Unit]:
    # A capital M means months to some and minutes to others.
    if (found := re.fullmatch(r"([0-9]{0,9}) *([A-Za-z]+)", text.strip())) and found[2] != "M":
        word = found[2].lower()
        if unit := _SHORT_UNITS.get(word) or next((each for each in Unit if each.startswith(word)), None):
            return int(found[1] or 1), unit
    raise InvalidInput(
        f"The interval cannot be {text[:40]!r}.",
        f"Write a whole number and one of {', '.join(Unit)}, such as 90min or '2 weeks'.",
        field="interval",
    )


def _moment_in(text: str, label: str, field: str, otherwise: time) -> datetime:
    day, clock, *_ = [*re.split(r"[Tt]|,? +", text.strip(), maxsplit=1), ""]
    try:
        return datetime.combine(day_in(day, label), _clock_in(clock) if clock else otherwise)
    except InvalidInput:
        raise InvalidInput(
            f"{label} cannot be {text[:40]!r}.", "Write it as YYYY-MM-DD HH:MM.", field=field
        ) from None


def _clock_in(text: str) -> time:
    try:
        return time_in(text)
    except InvalidInput:
        try:
            return time.fromisoformat(re.sub(r"^(?=\d:)", "0", text.upper()))
        except ValueError:
            raise InvalidInput(text) from None


def _shown(moment: datetime, zone: tzinfo, field: str) -> datetime:
    local = moment.astimezone(zone) if moment.tzinfo else moment
    if local.fold:
        raise InvalidInput(
            f"The {field} falls in the second passing of a repeated hour.",
            "Choose another time.",
            field=field,
        )
    return local.replace(tzinfo=None, microsecond=0)
