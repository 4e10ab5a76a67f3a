"""The decoder beside a plain one, on answers that are written in many ways."""

import base64
import random
import re
from datetime import date, time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from dsdesk.connectors.bw import packets, scanning
from dsdesk.model.errors import DeskError
from dsdesk.simulator.bw import Field, records
from tests.bw.test_bw_decoding import answer_with, rows_in

PAGES = [*records.ENCODINGS, "plain"]
VALUES = {
    "C": lambda dice: "".join(dice.choices(" aDZ&<>]\"'\n\r\t=éЖ€日😀\xa0", k=dice.choice([0, 1, 12]))),
    "N": lambda dice: dice.randrange(1000),
    "D": lambda dice: dice.choice([None, "", date(2023, 1, 1) + timedelta(dice.randrange(800))]),
    "T": lambda dice: time(*map(dice.randrange, (24, 60, 60))) if dice.random() < 0.9 else "240000",
    "P": lambda dice: dice.choice(["0.00-", "", "007.5", *[Decimal(dice.randint(-9999, 9999)) / 100] * 20]),
    "I": lambda dice: dice.randint(-50, 50),
    "F": lambda dice: dice.choice([0.0, dice.uniform(-1, 1) * 10 ** dice.randint(-20, 20)]),
}
LENGTHS = {"C": [24, 60, 249, 251, 520], "N": [3, 10], "D": [8], "T": [6], "P": [9], "I": [11], "F": [24]}
# Each leaves the meaning as it is.
SPELLINGS = [
    (rb"<CONTINUATION></CONTINUATION>", rb"<CONTINUATION/>"),
    (rb"<CONTINUATION></CONTINUATION>", rb""),
    (rb"<CONTINUATION><", rb"<CONTINUATION>IA==<"),
    (rb">X</CONT", rb">WA==</CONT"),
    (rb">X</CONT", rb"> X </CONT"),
    (rb"<DATA></DATA>", rb"<DATA/>"),
    (rb"<DATA>", rb'<DATA kind="x">'),
    (rb"<DATA>", rb"<DATE>1</DATE><DATA>"),
    (rb"<item>|</DATA>|</item>", rb"\g<0>\r\n\t "),
    (rb"</item>", rb"</item><!-- <item><DATA>x</DATA><CONTINUATION/></item> -->"),
    (rb"<DATA>([^<&]*)</DATA>", rb"<DATA><![CDATA[\1]]></DATA>"),
    (rb"(<DATA>[^<]*?)A", rb"\1&#x41;"),
    (rb"&amp;", rb"<![CDATA[&]]>"),
    (rb"&gt;(?<!\]\]&gt;)", rb">"),
    (rb"\n", rb"\r\n"),
]
FAULTS = [
    (rb"</DATA>", rb""),
    (rb"</DATA>", rb"</DATE>"),
    (rb"<DATA>", rb"<DATA/>"),
    (rb"<DATA>", rb"<DATA><DATA>"),
    (rb"<DATA>", rb"<DATA>&other;"),
    (rb"<DATA>", rb"<DATA>" + b"A" * 400),
    (rb"</item><item><DATA>", rb"<item></item><DATA>"),
    (rb"<CONTINUATION>X?<", rb"<CONTINUATION>Y<"),
]


def reference(body, fields, page):
    rows, record = [], b""
    for line in ElementTree.fromstring(body).iterfind(".//RESULTDATA/item"):
        text = line.findtext("DATA")
        if page == "plain":
            record += (text.encode("utf-16-le") + b" \0" * 250)[:500]
        else:
            record += base64.b64decode(text)
        if line.findtext("CONTINUATION", "").strip() not in ("X", "WA=="):
            units = record.decode(records.ENCODINGS.get(page, "utf-16-le")).encode("utf-16-le")
            row, record = [], b""
            for field in fields:
                row.append(value_of(field.type, units[: 2 * field.length].decode("utf-16-le").rstrip(" ")))
                units = units[2 * field.length :]
            rows.append(tuple(row))
    return rows


def value_of(kind, text):
    if kind in "CN":
        return text
    if not text or text == "00000000":
        return None
    if kind in "DT":
        return "-".join((text[:4], text[4:6], text[6:])) if kind == "D" else ":".join(re.findall("..", text))
    number = -Decimal(text[:-1]) if text.endswith("-") else Decimal(text)
    return repr(float(number)) if kind == "F" else f"{number:.{2 if kind == 'P' else 0}f}"


def some_answer(dice, page):
    kinds = dice.choices([*VALUES, "C", "C"], k=dice.randint(1, 6))
    fields = [
        Field(f"F{place}", kind, dice.choice(LENGTHS[kind]), 2 * (kind == "P"))
        for place, kind in enumerate(kinds)
    ]
    rows = [[VALUES[kind](dice) for kind in kinds] for _ in range(dice.randint(2, 9))]
    if page.startswith("1") or (page == "plain" and sum(field.length for field in fields) > 250):
        # A character that takes two places needs Unicode, and a line of text cannot end within it.
        rows = [[each.replace("😀", "") if isinstance(each, str) else each for each in row] for row in rows]
    return fields, answer_with(fields, rows, page)


def rewritten(body, pattern, replacement, *, only):
    return re.sub(pattern, lambda found: found.expand(replacement) if only(found) else found[0], body)


@pytest.fixture(autouse=True)
def _small_portions(monkeypatch):
    monkeypatch.setattr(packets, "_LINES_PER_BATCH", 5)
    monkeypatch.setattr(scanning, "_SEARCH_BYTES", 97)


@pytest.mark.parametrize("page", PAGES)
def test_any_spelling_gives_what_a_plain_decoder_reads(page):
    dice, scanned = random.Random(page), 0
    for _ in range(50):
        fields, body = some_answer(dice, page)
        for spelling in dice.sample(SPELLINGS, dice.randrange(3)):
            share = dice.choice([0.3, 1])
            body = rewritten(body, *spelling, only=lambda _, share=share: dice.random() < share)
        wanted = reference(body, fields, page)
        if dice.random() < 0.3:
            body = (
                body.replace(b"SOAP-ENV", b"s")
                .replace(b"urn:RSB", b"n0:RSB")
                .replace(b"xmlns:urn", b"xmlns:n0")
            )
        if dice.random() < 0.1:
            body = body.decode().replace("UTF-8", "UTF-16").encode("utf-16")
        assert rows_in(body, page) == wanted, body
        scanned += len(scanning.scanned(body).starts) > 0
    assert 10 < scanned < 45, "both ways of reading the lines are tried"


@pytest.mark.parametrize("page", ["4110", "plain"])
@pytest.mark.parametrize("fault", FAULTS, ids=range(len(FAULTS)))
def test_a_fault_in_any_one_line_is_refused(page, fault):
    body = answer_with([Field("A", "C", 300)], [["a" * 300]] * 3, page)
    for place in [found.start() for found in re.finditer(fault[0], body)]:
        with pytest.raises(DeskError):
            rows_in(rewritten(body, *fault, only=lambda found, place=place: found.start() == place), page)


@pytest.mark.parametrize("text", ["240001", "006000", "000060", "300000", "12:000", "1200/0", "12000"])
def test_one_wrong_time_among_right_ones_is_named(text):
    with pytest.raises(DeskError, match=r"record 2, field T: .* is not a time"):
        rows_in(answer_with([Field("T", "T", 6)], [["235959"], [text], ["000000"]]))
