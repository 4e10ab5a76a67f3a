"""CSV as people save it gives the clean file's rows, or a message that names the place."""

import csv
import io
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.cleaning import Cleaner
from dsdesk.connectors.tabular.columns import declared_columns, matched
from dsdesk.connectors.tabular.csv_reader import SEPARATORS, CsvReader
from dsdesk.connectors.tabular.spelling import Spelling, Unreadable
from dsdesk.connectors.tabular.values import Form, fitted
from dsdesk.model.errors import DeskError
from tests.sql.rig import ORDERS

COLUMNS = declared_columns(ORDERS, "id")
CLEAN = [(1, "Zoë, Ltd", Decimal("1234.5"), date(2027, 2, 1)), (2, None, Decimal(-3), date(2027, 12, 31))]
HEADER = "id;name;amount;day\n"


def typed(text, spelling=None, **options):
    reader = CsvReader(
        [text.encode() if isinstance(text, str) else text],
        expected=[each.name for each in COLUMNS],
        **options,
    )
    columns = matched(reader.names, COLUMNS, "The file", "orders", ignore_others=False)
    cleaner = Cleaner(columns, spelling or Spelling(is_text=True), Form.OBJECTS)
    return [row for batch in reader.batches() for row in zip(*cleaner.cleaned(batch), strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        'id,name,amount,day\n1,"Zoë, Ltd",1234.50,2027-02-01\n2,,-3,2027-12-31',
        "\ufeffOrders;;;\r\n;;;\r\nID;Name ;AMOUNT;Day\r\n"
        "1;Zoë, Ltd;1.234,5;1.2.2027\r\n\r\n2;;3-;31.12.2027\r\n;;;\r\n",
        "id\tname\tamount\tday\t\r1\tZoë, Ltd\t1,234.5\t02/01/2027\t\r2\t\t(3)\t12/31/2027 12:00 AM\t\r",
        "sep=|\n|id|name|amount|day\n|1|Zoë, Ltd|1 234,5|01/02/2027\n"
        "|id|name|amount|day\n|2||-3,000|31/12/2027\n",
        'id, name, amount, day\n1.0, "Zoë, Ltd", 1.2345E3, 1 Feb 2027\n2, , -3, "December 31, 2027"\n',
    ],
)
def test_other_spellings_give_the_same_rows(text):
    assert typed(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (HEADER + '1;"a\nb";1;20270101\n\n2;b;x;20270101', "Line 5, column amount: 'x' is not a number"),
        (HEADER + "1;a;1.230;20270101", "Line 2, column amount: '1.230' could be 1.230 or 1230"),
        (HEADER + "1;a;1,5;20270101\n2;a;1.5;20270101", "Line 3, column amount: '1.5' does not have the"),
        (HEADER + "1;a;0,125;20270101", "has more than 2 decimals"),
        (HEADER + "1;a;12345678;20270101", r"too large for decimal\(9,2\)"),
        (HEADER + "1.2E+15;a;1;20270101", "shortened by a spreadsheet"),
        (
            HEADER + "1;a;1;01/02/2027",
            "Line 2, column day: '01/02/2027' could have the day or the month first",
        ),
        (HEADER + "1;a;1;13/02/2027\n2;a;1;02/13/2027", "Line 3.*does not have the day first"),
        (HEADER + "1;a;1;30.02.2027", "no date or time that exists"),
        (HEADER + "1;a;1;01.02.27", "with the whole year"),
        (HEADER + "1;a;1;2027-01-01 10:00", "has a time of day"),
        (HEADER + ";a;1;20270101", "Line 2, column id: the value is empty"),
        (HEADER + "1;a;1", "Line 2 has 3 fields instead of 4"),
        (HEADER + "1;a;b;1;20270101", "Line 2 has 5 fields instead of 4"),
        (HEADER + '1;a;1;20270101\n2;"b;1;20270101\n3;c;1;20270101', "Line 3: a quote is not closed"),
        (HEADER.encode() + "1;Zoë;1;".encode("cp1252"), "Line 2 is not utf-8 text"),
        ("id;id;name;amount;day\n", "has the column id twice"),
        ("\n\n", "The file is empty"),
    ],
)
def test_what_is_wrong_or_open_to_doubt_is_named(text, why):
    with pytest.raises(DeskError, match=why):
        typed(text)


def test_options_settle_doubts_and_stand_in_for_a_header():
    (row,) = typed("1;a;1.230;01/02/2027", Spelling(",", "mdy", is_text=True), has_header=False)
    assert row == (1, "a", 1230, date(2027, 1, 2))
    with pytest.raises(DeskError, match="begins with the names"):
        typed(HEADER, has_header=False)


def test_a_header_is_found_without_knowing_the_names():
    reader = CsvReader([b"Stock, as of today;;\n\nplant;item;count\n1;a,b;2\n"])
    assert (reader.names, next(reader.batches()).columns) == (
        ["plant", "item", "count"],
        [["1"], ["a,b"], ["2"]],
    )


@given(
    st.lists(st.tuples(st.integers().map(str), st.text(st.sampled_from('aé\u2028,;"\t|\r\n ')))),
    st.sampled_from(list(SEPARATORS.values())),
    st.integers(1, 9),
)
def test_what_was_written_is_read_however_it_arrives(rows, separator, size):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("n", "note"), *rows])
    data = text.getvalue().encode()
    reader = CsvReader((data[at : at + size] for at in range(0, len(data), size)), expected=["n", "note"])
    assert [row for batch in reader.batches() for row in zip(*batch.columns, strict=True)] == rows


@given(
    st.sampled_from(["integer", "decimal(5,2)", "float", "timestamp", "text(3)"]),
    st.one_of(
        st.lists(st.from_regex(r"-?[0-9]{0,4}([.,\n][0-9]{0,3})?", fullmatch=True), min_size=1, max_size=3),
        st.lists(st.from_regex(r"2027-0[12]-[0-3]0[ T][0-2]4:00:00", fullmatch=True), min_size=1, max_size=3),
        st.lists(st.none() | st.integers(-(10**6), 10**6).map(lambda n: n / 1000), min_size=1, max_size=3),
    ),
    st.sampled_from(".,"),
)
def test_a_column_checked_as_a_whole_agrees_with_its_values_checked_singly(type_, values, mark):
    column = declared_columns(f"k int, v {type_}", "k")[1]
    spelling = Spelling(mark, is_text=isinstance(values[0], str))
    cleaner, batch = Cleaner({0: column}, spelling, Form.SQLITE), Batch([values], str)
    try:
        singly = [fitted(value, column, spelling, Form.SQLITE) for value in values]
    except Unreadable:
        with pytest.raises(DeskError):
            cleaner.cleaned(batch)
    else:
        read = {"timestamp": datetime.fromisoformat, "text(3)": str}.get(type_, float)
        assert [each if each is None else read(each) for each in cleaner.cleaned(batch)[0]] == [
            each if each is None else read(each) for each in singly
        ]
