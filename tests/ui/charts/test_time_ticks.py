from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from dsdesk.ui.charts.ticks import time_ticks


def labels(start, end, zone="Europe/Berlin", most=5):
    span = (datetime.fromisoformat(start).timestamp(), datetime.fromisoformat(end).timestamp())
    return [tick.label for tick in time_ticks(span, span, ZoneInfo(zone), most)]


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("2027-01-04T05:19Z", "2027-01-04T05:36Z", ["06:20", "06:25", "06:30", "06:35"]),
        ("2027-01-04T05:19:01Z", "2027-01-04T05:19:19Z", ["06:19:05", "06:19:10", "06:19:15"]),
        ("2027-01-04T21:30Z", "2027-01-05T00:30Z", ["04 Jan 23:00", "05 Jan 00:00", "01:00"]),
        ("2027-10-29T12:00Z", "2027-11-02T12:00Z", ["30 Oct", "31 Oct", "01 Nov", "02 Nov"]),
        ("2027-03-27T23:30Z", "2027-03-28T02:30Z", ["01:00 CET", "03:00 CEST", "04:00 CEST"]),
    ],
    ids=["minutes", "seconds", "midnight", "days", "clocks go forward"],
)
def test_ticks_fall_on_round_local_times(start, end, expected):
    assert labels(start, end) == expected


def test_the_repeated_hour_is_told_apart():
    assert labels("2027-10-31T00:30Z", "2027-10-31T01:30Z", most=2) == [
        "02:30 CEST",
        "02:00 CET",
        "02:30 CET",
    ]


def test_a_zone_off_the_hour_gets_its_own_round_hours():
    assert labels("2027-01-04T00:00Z", "2027-01-04T03:00Z", "Asia/Kathmandu") == ["06:00", "07:00", "08:00"]


def test_decades_still_get_few_ticks():
    assert 2 <= len(labels("1971-01-01T00:00Z", "2027-01-01T00:00Z")) <= 6
