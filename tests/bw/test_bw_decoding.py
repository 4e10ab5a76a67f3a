"""From BW's answer to values. The simulator packs the records, and shares no code with the decoder."""

import base64
from datetime import date, time
from decimal import Decimal

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.connectors.bw.packets import Decoder
from dsdesk.connectors.transport import Answer
from dsdesk.model.errors import DeskError, Refused, Uncertain
from dsdesk.simulator.bw import Field, records, soap


def answer_with(fields, rows, page="4110", **changed):
    lines = [line for row in rows for line in records.packed(fields, row, None if page == "plain" else page)]
    values = {
        "NUMROWS": len(rows),
        "NUMB_OF_PACKETS": 1,
        "DATALAYOUT": records.layout(fields),
        "RESULTDATA": lines,
    }
    return soap.message(f"{Decoder(page).module}.Response", values | changed)


def rows_in(body, page="4110"):
    packet = Decoder(page).decoded(Answer("POST", "http://bw/", 200, httpx.Headers(), body), 1)
    return [row for batch in packet.batches for row in zip(*batch.columns, strict=True)]


def value_of(field, text):
    return rows_in(answer_with([field], [[text]]))[0][0]


FIELDS = [
    *(Field("A", "C", 245), Field("P", "P", 33, 3), Field("B", "C", 24), Field("N", "N", 10)),
    *(Field("D", "D", 8), Field("T", "T", 6), Field("I", "I", 11), Field("F", "F", 24), Field("Z", "C", 24)),
]
TEXT = st.text(" aZ&<>\"'\n\r\t=é€日😀\xa0", max_size=12)
ROW = st.tuples(
    TEXT,
    st.integers(-(10**31) + 1, 10**31 - 1).map(lambda digits: Decimal(f"{digits}e-3")),
    TEXT,
    st.integers(0, 10**10 - 1),
    st.none() | st.dates(),
    st.times().map(lambda each: time(each.hour, each.minute, each.second)),
    st.integers(-(2**31), 2**31 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    TEXT,
)
# Other ways to write the same XML.
STYLES = [
    (b"", b""),
    (b"<CONTINUATION></CONTINUATION>", b"<CONTINUATION/>"),
    (b"<DATA></DATA>", b"<DATA/>"),
    (b"<item>", b"\n  <item>\n "),
    (b"</item>", b"</item><!-- <DATA>x</DATA> -->"),
    (b"&amp;", b"<![CDATA[&]]>"),
    (b"<CONTINUATION>X<", b"<CONTINUATION>WA==<"),
]


@settings(max_examples=80)
@given(
    st.lists(ROW, min_size=1, max_size=4),
    st.sampled_from(["4110", "4103", "4102", "plain"]),
    st.sampled_from(STYLES),
)
def test_every_value_arrives_exactly(rows, page, style):
    wanted = [
        (
            a.rstrip(" "),
            f"{p:f}",
            b.rstrip(" "),
            f"{n:010}",
            d and d.isoformat(),
            str(t),
            str(i),
            repr(f),
            z.rstrip(" "),
        )
        for a, p, b, n, d, t, i, f, z in rows
    ]
    assert rows_in(answer_with(FIELDS, rows, page).replace(*style), page) == wanted


@pytest.mark.parametrize("page", ["4110", "1160", "plain"])
def test_a_line_may_end_within_a_character_or_be_blank(page):
    fields = [Field("A", "C", 260), Field("GAP", "C", 500), Field("D", "D", 8)]
    rows = [("x" * 249 + "€ü", "", date(2024, 2, 29))] * 1500
    assert rows_in(answer_with(fields, rows, page), page) == [("x" * 249 + "€ü", "", "2024-02-29")] * 1500


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        (Field("X", "P", 9, 2), "0012.5-", "-12.50"),
        (Field("X", "P", 9, 2), "0.00-", "0.00"),
        (Field("X", "P", 9, 2), "0.01-", "-0.01"),
        (Field("X", "CURR", 9, 2), "-.5", "-0.50"),
        (Field("X", "P", 9, 2), "", None),
        (Field("X", "INT4", 9), "00042 -", "-42"),
        (Field("X", "NUMC", 6), "000000", "000000"),
        (Field("X", "C", 6), "  007", "  007"),
        (Field("X", "DATS", 8), "00000000", None),
        (Field("X", "D", 8), "", None),
        (Field("X", "D", 8), "99991231", "9999-12-31"),
        (Field("X", "T", 6), "240000", "24:00:00"),
    ],
)
def test_abap_spellings(field, text, value):
    assert value_of(field, text) == value


@pytest.mark.parametrize(
    ("field", "text", "problem"),
    [
        (Field("X", "P", 9, 2), "12345", "no decimal point"),
        (Field("X", "P", 9, 2), "1.234", "more than the 2 decimals"),
        (Field("X", "P", 9, 2), "1,23", "not a number"),
        (Field("X", "P", 9, 2), "*2.00", "not a number"),
        (Field("X", "I", 9), "1\n2", "not a number"),
        (Field("X", "F", 9), "nan", "not a number"),
        (Field("X", "D", 8), "20230229", "not a date"),
        (Field("X", "T", 6), "256100", "not a time"),
    ],
)
def test_a_doubtful_value_is_named_and_not_guessed_at(field, text, problem):
    with pytest.raises(DeskError, match=f"Packet 1, record 1, field X: .*{problem}"):
        value_of(field, text)


WIDE = [Field("A", "C", 200), Field("B", "C", 100)]


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (answer_with(WIDE, [("a", "b")] * 3, NUMROWS=4), "counts 4 rows in it, and has sent 3"),
        (
            answer_with(WIDE, [("a", "b")] * 3, NUMROWS=6).replace(b">X<", b"><"),
            "has 1 lines, and should have 2",
        ),
        (answer_with(WIDE, [("a", "b")]).replace(b"<CONTINUATION><", b"<CONTINUATION>X<"), "breaks off"),
        (
            answer_with(WIDE, [("a", "b")], DATALAYOUT=records.layout([Field("A", "C", 200)])),
            "longer than its layout",
        ),
        (answer_with(WIDE, [("a", "b")], DATALAYOUT=[]), "no fields"),
        (answer_with(WIDE, [("ü", "b")], "1100"), "not in the code page 4110"),
    ],
    ids=range(6),
)
def test_a_packet_that_contradicts_itself_is_refused(body, problem):
    with pytest.raises(DeskError, match=problem):
        rows_in(body)


def test_places_counted_in_bytes_are_not_cut_wrongly():
    line = base64.b64encode("Süd CDEF".encode().ljust(250, b"\0")).decode()
    fields = [Field("A", "C", 5), Field("B", "C", 4)]
    with pytest.raises(DeskError, match="in bytes"):
        rows_in(answer_with(fields, [("", "")], RESULTDATA=[{"DATA": line, "CONTINUATION": ""}]))


@pytest.mark.parametrize("kind", ["E", "A"])
def test_a_return_of_type_e_or_a_is_a_failure(kind):
    with pytest.raises(Refused, match="Table is locked"):
        rows_in(answer_with(WIDE, [("a", "b")] * 2, RETURN={"TYPE": kind, "MESSAGE": "Table is locked"}))


@pytest.mark.parametrize("external", [False, True])
def test_entities_are_never_expanded(tmp_path, external):
    (tmp_path / "secret").write_text("hidden")
    entity = f'SYSTEM "{(tmp_path / "secret").as_uri()}"' if external else '"hidden"'
    body = answer_with([Field("A", "C", 20)], [["MARK"]] * 3, "plain").replace(b"MARK", b"&x;")
    with pytest.raises(Uncertain) as raised:
        rows_in(body.replace(b"?>", f"?><!DOCTYPE a [<!ENTITY x {entity}>]>".encode(), 1), "plain")
    assert "document type" in raised.value.failure.details
    assert "hidden" not in repr(raised.value.failure)
