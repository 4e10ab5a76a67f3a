from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.model.errors import InvalidInput
from dsdesk.model.typed import day_in, seconds_in, typed_seconds
from dsdesk.model.wording import duration, one_line

pieces = ["1", "30", "2027", "0", "h", "m", "days", " ", ".", ",", "-", "/", "²", "٣", "e9", "nan"]
near_misses = st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=8).map("".join)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("1h30m", 5400),
        (" 1 Hour\xa030 min", 5400),
        ("1,5h", 5400),
        ("2 days", 172_800),
        ("0", 0),
        ("", 0),
    ],
)
def test_durations_are_read_as_people_type_them(text, seconds):
    assert seconds_in(text, "Limit") == seconds


@pytest.mark.parametrize("text", ["15", "1h30", "1:30", "-5m", "1,500s", "1 month", "5ms", "m"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(InvalidInput, match=r"Limit cannot be .* with a unit"):
        seconds_in(text, "Limit")


@given(st.integers(0, 30 * 86_400 * 100))
def test_a_shown_duration_reads_back(hundredths):
    assert seconds_in(typed_seconds(hundredths / 100), "Limit") == pytest.approx(hundredths / 100, abs=0.001)


@given(
    st.dates(date(1971, 1, 1), date(2999, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y"]),
)
def test_days_are_read_in_every_clear_spelling(day, spelling):
    assert day_in(day.strftime(spelling), "Since") == day


@pytest.mark.parametrize("text", ["01/02/2027", "1.2.27", "2027-02-30", "9999-12-31", "0001-01-01", ""])
def test_an_unclear_or_impossible_day_is_refused(text):
    with pytest.raises(InvalidInput, match=r"Since cannot be .* YYYY-MM-DD"):
        day_in(text, "Since")


@pytest.mark.parametrize(("read", "least"), [(seconds_in, 0), (day_in, date(1971, 1, 1))])
@given(text=near_misses)
def test_any_text_is_read_or_refused_by_its_field(read, least, text):
    try:
        outcome = read(text, "Label", field="field")
    except InvalidInput as error:
        outcome = error.field
    assert outcome == "field" or outcome >= least


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.04, "0.0s"), (9.96, "10s"), (59.6, "1m 00s"), (3599.7, "1h 00m"), (90_000, "1d 1h")],
)
def test_a_rounded_duration_carries_over(seconds, text):
    assert duration(seconds) == text


@given(st.text(st.sampled_from("a \n\r\x1b\x07\x9b\u202e\u2028\ud800")))
def test_one_line_is_short_and_printable(text):
    line = one_line(text, 10)
    assert line.isprintable()
    assert len(line) <= 10
