from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.model.date_expression import EXAMPLES, expand, literal

days = st.dates(date(1971, 1, 1), date(2999, 12, 31))
pieces = [
    "$",
    "${",
    "}",
    "{",
    ":",
    "today",
    "previous month",
    "-",
    "+",
    "9999",
    "YYYY",
    "%",
    "M",
    " ",
    "\n",
    "٣",
]
near_misses = st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=10).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${today}", "2028-03-01"),
        ("${yesterday:YYYYMMDD}", "20280229"),
        ("${ Tomorrow : d.m.yy }", "2.3.28"),
        ("${today:Dd.Mm.Yyyy}", "01.03.2028"),
        ("${today - 7:%d/%m/%Y}", "23/02/2028"),
        ("${this month}", "2028-03"),
        ("${previous_month:YYYY0MM}", "2028002"),
        ("${previous month end}", "2028-02-29"),
        ("${previous year}", "2027"),
        ("Q${today:Q} from ${yesterday}T00:00", "Q1 from 2028-02-29T00:00"),
        ("$5 {today} $${today}", "$5 {today} ${today}"),
    ],
)
def test_dates_are_filled_in(text, expected):
    assert expand(text, date(2028, 3, 1)) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("${today", "does not close"),
        ("${}", "unknown date"),
        ("${last week}", "unknown date 'last week'"),
        ("${1+1}", "unknown date"),
        ("${today.year}", "unknown date"),
        ("${today+99999}", "unknown date"),
        ("${previous month-1}", "not a day"),
        ("${today:MMM}", "format 'MMM'"),
        ("${today:HH}", "format 'HH'"),
        ("${today:%M}", "format '%M'"),
    ],
)
def test_what_is_not_a_date_is_named_and_never_evaluated(text, said):
    with pytest.raises(ValueError, match=said):
        expand(text, date(2027, 1, 4))


@given(days, st.integers(-9999, 9999))
def test_offsets_and_formats_agree_with_the_calendar(today, offset):
    day = today + timedelta(days=offset)
    assert expand(f"${{today{offset:+}}} ${{today{offset:+}:DD.MM.YY}}", today) == f"{day} {day:%d.%m.%y}"


@given(days)
def test_the_previous_month_ends_the_day_before_this_one_begins(today):
    first, last = map(
        date.fromisoformat, expand("${previous month:YYYYMMDD} ${previous month end}", today).split()
    )
    assert last + timedelta(days=1) == today.replace(day=1)
    assert first == last.replace(day=1)


@given(near_misses, days)
def test_a_literal_expands_to_itself(text, today):
    assert expand(literal(text), today) == text


@given(near_misses, days)
def test_any_text_expands_or_is_refused_in_our_own_words(text, today):
    try:
        expanded = expand(text, today)
    except ValueError as error:
        expanded, said = None, str(error)
    if expanded is None:
        assert said.startswith(("opens a date", "names the unknown", "adds days", "has the unknown"))
    else:
        assert "${" in text or expanded == text


def test_the_examples_that_forms_offer_work():
    assert [expand(each, date(2027, 1, 4)) for each in EXAMPLES] == [
        "2027-01-04",
        "20270103",
        "2026-12-28",
        "2026",
        "012",
    ]
