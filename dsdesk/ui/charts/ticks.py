"""Where a time axis has ticks, and what they say."""

import math
from dataclasses import dataclass
from datetime import datetime, tzinfo

from dsdesk.model.timings import Span

_MINUTE, _HOUR, _DAY, _YEAR = 60, 3600, 86400, 365 * 86400
_STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(count * _DAY for count in (1, 2, 7, 14, 30, 90)),
)


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


def time_ticks(view: Span, whole: Span, zone: tzinfo, most: float) -> list[Tick]:
    """About `most` ticks or fewer, on round times of the zone's clock.

    Labels gain the date or the zone's abbreviation where it changes within the view or the whole chart.
    """
    step = round_step((view[1] - view[0]) / max(most, 1))
    edges = [datetime.fromtimestamp(edge, zone) for edge in (*view, *whole)]
    spans_days = len({edge.date() for edge in edges}) > 1
    clock = "%H:%M:%S" if step < _MINUTE else "%H:%M"
    if len({edge.utcoffset() for edge in edges}) > 1:
        clock += " %Z"

    ticks = []
    day_before = None
    for at in _round_moments(view, step, zone):
        local = datetime.fromtimestamp(at, zone)
        if step >= _DAY:
            pattern = "%d %b %Y" if edges[0].year != edges[1].year else "%d %b"
        else:
            pattern = f"%d %b {clock}" if spans_days and local.date() != day_before else clock
        ticks.append(Tick(at, local.strftime(pattern)))
        day_before = local.date()
    return ticks


def round_step(least: float) -> int:
    return next((step for step in _STEPS if step >= least), math.ceil(least / _YEAR) * _YEAR)


def _round_moments(view: Span, step: int, zone: tzinfo) -> list[int]:
    start, end = math.ceil(view[0]), math.floor(view[1])
    offsets = {_offset(at, zone) for at in (*range(start, end, step), end)}
    candidates = sorted(
        at
        for offset in offsets
        for at in range(start + -(start + offset) % step, end + 1, step)
        if _offset(at, zone) == offset
    )
    moments: list[int] = []
    for at in candidates:
        # A repeated hour can put two round times too close for their labels.
        if not moments or at - moments[-1] > step / 2:
            moments.append(at)
    return moments


def _offset(at: int, zone: tzinfo) -> int:
    offset = datetime.fromtimestamp(at, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0
