"""Both syntaxes and the intervals, against an oracle that watches the clock minute by minute."""

import calendar
import itertools
import json
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.desk import schedule_input
from dsdesk.model.cron.reading import pattern_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.timetable import Cron, Discrete, Timetable, Unit

at = datetime.fromisoformat
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# A zone, and a day on which its clock changes.
CHANGES = [
    ("Europe/Berlin", "2027-03-28"),
    ("Europe/Berlin", "2027-10-31"),
    ("Australia/Lord_Howe", "2027-04-04"),
    ("Australia/Lord_Howe", "2027-10-03"),
    ("America/Santiago", "2024-04-07"),
    ("America/Santiago", "2024-09-08"),
    ("America/Havana", "2024-11-03"),
    ("America/Nuuk", "2025-03-30"),
    ("Antarctica/Troll", "2025-10-26"),
    ("Pacific/Chatham", "2025-09-28"),
]


def shown(rule, since, count, zone="UTC"):
    timetable = Timetable(Cron(rule) if isinstance(rule, str) else rule, zone)
    times = timetable.upcoming(schedule_input.instant_in(since, "", ZoneInfo(zone)), count)
    return [time.astimezone(ZoneInfo(zone)).isoformat() for time in times]


def test_saps_published_examples(samples):
    examples = json.loads((samples / "scheduler" / "xscron-examples.json").read_text())
    assert examples
    for each in examples:
        expected = [at(time).isoformat() for time in each["first_fires"]]
        assert shown(each["expression"], each["from"], len(expected)) == expected


def watching_the_clock(hours, minutes, zone, since, until):
    fires, moment, minute = [], since - timedelta(hours=3), timedelta(minutes=1)
    latest = moment.astimezone(zone).replace(tzinfo=None)
    while (moment := moment + minute) <= until:
        now = moment.astimezone(zone).replace(tzinfo=None)
        reached = [latest + minute * step for step in range(1, (now - latest) // minute + 1)]
        latest = max(latest, now)
        if moment >= since and any(
            each.hour in hours and each.minute in minutes for each in ([now] if len(hours) == 24 else reached)
        ):
            fires.append(moment)
    return fires


@settings(max_examples=60)
@given(
    st.sampled_from(CHANGES),
    st.just(set(range(24))) | st.sets(st.sampled_from([0, 1, 2, 3, 4, 22, 23]), min_size=1),
    st.sets(st.sampled_from([0, 15, 29, 30, 45, 59]), min_size=1),
    st.integers(0, 1800),
)
def test_both_syntaxes_agree_with_the_clock_when_it_changes(change, hours, minutes, offset):
    zone, day = change
    since = at(f"{day}T00:00Z") + timedelta(minutes=offset - 1440)
    until = since + timedelta(hours=36)
    expected = watching_the_clock(hours, minutes, ZoneInfo(zone), since, until)
    hour, minute = (",".join(map(str, each)) for each in (hours, minutes))
    for expression in (f"* * * * {hour} {minute} 0", f"{minute} {hour} * * *"):
        timetable = Timetable(Cron(expression), zone)
        assert timetable.upcoming(since, len(expected)) == expected
        assert timetable.between(since, until) == (expected[0], expected[-1], len(expected))
        assert [*map(timetable.after, expected[:-1])] == expected[1:]


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_daily_run_is_neither_doubled_nor_dropped(zone, day):
    first = date.fromisoformat(day) - timedelta(days=3)
    for hour, minute in itertools.product((23, 0, 1, 2, 3), (0, 15, 45)):
        start = at(f"{first}T{hour:02}:{minute:02}")
        last = (start + timedelta(days=6)).replace(tzinfo=ZoneInfo(zone))
        for rule in (f"{minute} {hour} * * *", f"* * * * {hour} {minute} 0", Discrete(1, Unit.DAYS, start)):
            assert shown(rule, str(start), 7, zone)[-1] == last.isoformat()


def test_what_is_skipped_fires_when_the_clock_jumps_and_hourly_follows_real_time():
    assert shown("30 2 * * *", "2027-03-28", 1, "Europe/Berlin") == ["2027-03-28T03:00:00+02:00"]
    assert [time[11:] for time in shown("0 * * * *", "2027-10-31 02:00", 3, "Europe/Berlin")] == [
        "02:00:00+02:00",
        "02:00:00+01:00",
        "03:00:00+01:00",
    ]


@st.composite
def day_terms(draw):
    """A term, and whether it takes a day of a month of some length."""
    a, b, back, step = (draw(st.integers(*ends)) for ends in ((1, 14), (15, 31), (1, 10), (1, 5)))
    return draw(
        st.sampled_from(
            [
                ("*", lambda day, length: True),
                (f"{b}", lambda day, length: day == b),
                (f"-{back}", lambda day, length: length - day == back - 1),
                (f"*/{step}", lambda day, length: day % step == 0),
                (f"{a}:{b}/{step}", lambda day, length: a <= day <= b and (day - a) % step == 0),
                (f"{a}:-{back}", lambda day, length: a <= day <= length + 1 - back),
                (f"-{back}:-1", lambda day, length: day > length - back),
            ]
        )
    )


@settings(max_examples=60)
@given(
    st.lists(day_terms(), min_size=1, max_size=2), st.integers(-5, 5), st.integers(0, 6), st.integers(1, 4)
)
def test_saps_days_agree_with_the_calendar(terms, place, weekday, months):
    expected = []
    for month in range(months, 13, months):
        length = calendar.monthrange(2028, month)[1]
        alike = [day for day in range(1, length + 1) if date(2028, month, day).weekday() == weekday]
        placed = alike if not place else (alike if place > 0 else alike[::-1])[abs(place) - 1 : abs(place)]
        expected += [
            date(2028, month, day) for day in placed if any(takes(day, length) for _, takes in terms)
        ]
    days, in_week = ",".join(text for text, _ in terms), f"{place}.{WEEKDAYS[weekday]}".removeprefix("0.")
    expression = f"2028 */{months} {days} {in_week} 0 0 0"
    if expected:
        assert [at(time).date() for time in shown(expression, "2020-01-01", 400)] == expected
    else:
        with pytest.raises(InvalidInput, match="never fires"):
            pattern_of(expression)


def test_unix_takes_either_day_field_and_counts_steps_from_the_first():
    assert [time[:10] for time in shown("0 0 13 */6 fri", "2027-01-07", 3)] == [
        "2027-01-08",
        "2027-01-13",
        "2027-01-15",
    ]
    assert shown("@Daily", "2027-01-07T00:00:00.5Z", 1) == ["2027-01-08T00:00:00+00:00"]


def test_months_do_not_drift_and_hours_are_elapsed_time():
    monthly = Discrete(1, Unit.MONTHS, at("2027-12-31T06:00"), at("2028-04-30T06:00"))
    assert [time[:16] for time in shown(monthly, "2028-01-01", 9, "Europe/Berlin")] == [
        "2028-01-31T06:00",
        "2028-02-29T06:00",
        "2028-03-31T06:00",
        "2028-04-30T06:00",
    ]
    daily = Discrete(24, Unit.HOURS, at("2027-03-27T06:00"))
    assert shown(daily, "2027-03-28", 1, "Europe/Berlin") == ["2027-03-28T07:00:00+02:00"]


@given(
    st.sampled_from(Unit),
    st.integers(1, 40),
    st.integers(0, 400),
    st.integers(0, 20),
    st.sampled_from(CHANGES),
)
def test_an_interval_is_the_same_from_wherever_it_is_counted(unit, interval, day, place, change):
    start = at("2024-01-01T02:15") + timedelta(days=day)
    timetable = Timetable(Discrete(interval, unit, start), change[0])
    times = timetable.upcoming(at("2020-01-01T00:00Z"), 25)
    assert timetable.upcoming(times[place], 3) == times[place : place + 3]
    assert timetable.between(times[place], times[-1]) == (times[place], times[-1], 25 - place)


def test_a_year_of_seconds_is_counted():
    since = at("2027-01-01T00:00Z")
    for rule in (Cron("* * * * * * *"), Discrete(1, Unit.SECONDS, at("2020-01-01"))):
        assert (
            Timetable(rule, "Europe/Berlin").between(since, since + timedelta(days=365)).times
            == 365 * 86_400 + 1
        )


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("15 * * * 0 0 0", "year field"),
        ("* 13 * * 0 0 0", "month field"),
        ("* * 0 * 0 0 0", "day field"),
        ("* * -2:-5 * 0 0 0", "day field"),
        ("* * * 0.mon 0 0 0", "dayOfWeek field"),
        ("* * * fri:mon 0 0 0", "dayOfWeek field"),
        ("* * * * 10-12 0 0", "hour field.*colon"),
        ("* * * * -1 0 0", "hour field"),
        ("* * * * 0 */0 0", "minute field"),
        ("* * * * 0 0 60", "second field"),
        ("*/90 * * * *", "minute field.*interval"),
        ("0 24 * * *", "hour field"),
        ("0 0 32 * *", "day-of-month field"),
        ("0 0 * foo *", "month field"),
        ("0 0 * * mon:fri", "day-of-week field"),
        ("0 0 12 * * *", "6 fields.*seven"),
        ("0 0 12 ? * MON *", "Quartz"),
        ("0 0 12 1 1 * 2030", "year comes first"),
        ("", "0 fields"),
        ("0 0 30 2 *", "never fires"),
        ("* 2 30 * 0 0 0", "never fires"),
        ("* * 1 2.mon 0 0 0", "never fires"),
        ("1," * 600 + "1 * * * *", "longer than"),
    ],
)
def test_a_wrong_expression_says_why(expression, words):
    with pytest.raises(InvalidInput, match=words):
        pattern_of(expression)


PIECES = [*"*/:-,.#?LW0157", "31", "60", "2027", "mon", "SUN", "feb", "²", "\u0663", "9" * 30, "\0"]
ODD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)


@settings(max_examples=400)
@given(st.sampled_from([5, 7]), st.dictionaries(st.integers(0, 6), ODD, min_size=1, max_size=2))
def test_anything_is_either_understood_or_refused(size, odd):
    expression = " ".join(odd.get(place, "1" if place > 3 else "*") for place in range(size))
    try:
        pattern = pattern_of(expression)
    except InvalidInput as error:
        refusal = str(error)
    else:
        refusal = ""
        assert pattern.words
        assert Timetable(Cron(expression), "UTC").after(datetime(1970, 1, 1, tzinfo=UTC))
    assert not refusal or "field" in refusal


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("* * * mon:fri 6 30 0", "At 06:30, on Monday to Friday"),
        ("* * * * 10:12 */30 0", "Every 30 minutes of hours 10 to 12, every day"),
        ("* * * * * 5 0", "At minute 5 of every hour, every day"),
        ("* * * * * * */10", "Every 10 seconds, every day"),
        ("2030 1 -1 * 0 0 30", "At 00:00:30, on the last day of the month, in January, in 2030"),
        ("* * * -1.sun 9 0 0", "At 09:00, on the month's last Sunday"),
    ],
)
def test_an_expression_in_words(expression, words):
    assert pattern_of(expression).words == words


def test_times_and_intervals_as_people_type_them():
    berlin = ZoneInfo("Europe/Berlin")
    for text in ("2027-01-05 06:30", " 5.1.2027, 6:30 ", "2027-01-05T05:30:00Z", "2027/01/05 6:30 am"):
        assert schedule_input.start_in(text, berlin) == at("2027-01-05T06:30")
    assert schedule_input.end_in("2027-01-05", berlin) == at("2027-01-05T23:59:59")
    assert [*map(schedule_input.interval_in, ("30s", "15m", "2 Weeks", "1mo", "day"))] == [
        (30, Unit.SECONDS),
        (15, Unit.MINUTES),
        (2, Unit.WEEKS),
        (1, Unit.MONTHS),
        (1, Unit.DAYS),
    ]
    for text in ("5", "1M", "1.5h", "1 year"):
        with pytest.raises(InvalidInput, match="whole number"):
            schedule_input.interval_in(text)
    for text in ("01/05/2027", "2027-01-05 25:00", "0001-01-01", ""):
        with pytest.raises(InvalidInput, match="YYYY-MM-DD"):
            schedule_input.start_in(text, berlin)
