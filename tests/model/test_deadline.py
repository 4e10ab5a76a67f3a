from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.model.deadline import EVERY_DAY, WINDOW, Deadline, days_in, suggested, time_in
from dsdesk.model.errors import InvalidInput

BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = datetime(2027, 1, 4, tzinfo=UTC)


@pytest.mark.parametrize("typed", ["18:30", " 1830 ", "18.30", "18h30", "6:30 PM", "6:30p.m.", "18:30:00"])
def test_a_time_is_read_as_people_type_it(typed):
    assert time_in(typed) == time(18, 30)


@pytest.mark.parametrize(
    ("typed", "days"), [("Mon-Fri", (0, 1, 2, 3, 4)), ("sat - mon", (0, 5, 6)), ("tuesday; thu,", (1, 3))]
)
def test_days_are_read_as_people_type_them(typed, days):
    assert days_in(typed) == days


@given(st.text("0123456789:.-, apmonfrisu", max_size=12))
def test_any_text_gives_a_value_or_a_clear_error(text):
    for read, kind in ((time_in, time), (days_in, tuple)):
        try:
            value = read(text)
        except InvalidInput as error:
            value = error
        assert isinstance(value, kind) or value.field in ("deadline", "days")


@given(st.times(), st.sets(st.integers(0, 6), min_size=1), st.integers(0, 400 * 24))
def test_the_latest_deadline_is_past_within_a_week_and_on_one_of_its_days(at, days, hours):
    until = MONDAY + timedelta(hours=hours)
    due = Deadline(at, tuple(days)).latest(until, BERLIN)
    assert timedelta() <= until - due <= timedelta(days=7, hours=1)
    assert due.astimezone(BERLIN).weekday() in days


def test_a_deadline_in_the_repeated_hour_falls_due_once_at_its_second_passing():
    first = datetime(2027, 10, 31, 0, 45, tzinfo=UTC)
    assert Deadline(time(2, 30)).latest(first, BERLIN).day == 30
    assert Deadline(time(2, 30)).latest(first + timedelta(hours=1), BERLIN) == first + timedelta(minutes=45)


@given(st.integers(0, 1439), st.lists(st.integers(-10, 10), min_size=14, max_size=14))
def test_the_suggestion_would_have_missed_none_of_a_regular_history(minute, jitter):
    starts = [MONDAY + timedelta(days=day, minutes=minute + late) for day, late in enumerate(jitter)]
    deadline = suggested(starts, UTC)
    assert deadline.days == EVERY_DAY
    assert all(start <= deadline.latest(start + timedelta(hours=2), UTC) < start + WINDOW for start in starts)


def test_weekdays_are_suggested_and_an_irregular_history_gives_nothing():
    weekdays = [MONDAY + timedelta(days=day, hours=3) for day in range(21) if day % 7 < 5]
    assert suggested(weekdays, UTC) == Deadline(time(3, 30), (0, 1, 2, 3, 4))
    assert suggested([MONDAY + timedelta(days=30 * month) for month in range(12)], UTC) is None
    assert suggested([MONDAY + timedelta(hours=hour) for hour in range(40)], UTC) is None
    assert suggested([], UTC) is None
