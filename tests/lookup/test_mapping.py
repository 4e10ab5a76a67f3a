import itertools
import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.connectors.lookup import spool
from dsdesk.model import sql_url
from dsdesk.model.composite import parts_of
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.field_mapping import PARTS, fields_in
from dsdesk.model.records import encoded
from dsdesk.processes.lookup.plan import layout_for

LOCALIZED = {
    "fields": "id\nlang\ntext\nunit",
    "groupByField": "id",
    "languageField": "lang",
    "valueField": "text",
}
COLUMNS = ["id", "lang", "text", "unit"]


def records_of(names, rows, size=2, **values):
    batches = (list(zip(*rows[start : start + size], strict=True)) for start in range(0, len(rows), size))
    return [record for chunk in layout_for(values).chunks(names, batches) for record in chunk.records]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (" a ,, c ,", ("a", "", "c")),
        ("macro: c, Name: a", ("a", "", "c")),
        ("Macro: c, b", ("", "b", "c")),
        ("a, b, Name: z", ("z", "b", "")),
        ("O'Brien, x:y, F('a,)', [1, 2], {3})", ("O'Brien", "x:y", "F('a,)', [1, 2], {3})")),
        ("Macro: @Value ~ /a,'/, JsonProp: b", ("", "b", "@Value ~ /a,'/")),
    ],
)
def test_composite_values(text, parts):
    assert tuple(parts_of(text, PARTS, {"Macro"}).values()) == parts


@given(
    st.lists(st.sampled_from(["a", ",", " ", ".", "Name:", "Macro:", "(", "'", "@Value", "~/"]), max_size=12)
)
def test_any_field_is_read_or_refused(pieces):
    try:
        (field,) = fields_in(["".join(pieces)])
    except InvalidInput:
        return
    assert all(field.path)
    assert field.name or field.macro


def test_fields_nest_keep_their_types_and_can_be_made_up():
    fields = "ID, Id\nprice, A.Price\nColumn 3, A.B.Day\nflag\n, Label, @id + '/' + @Flag\nkind, , 'v'"
    row = (7, Decimal("0.10000000000000000001"), date(2024, 1, 2), True, "dropped")
    records = records_of(["id", "price", "", "flag", "other"], [row], fields=fields, keyField="id")
    assert encoded(records) == (
        b'[{"Key":7,"Id":7,"A":{"Price":0.10000000000000000001,"B":{"Day":"2024-01-02"}},'
        b'"flag":true,"Label":"7/true","kind":"v"}]'
    )


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"fields": "a, X\nb, X.Y"}, "X.Y collides"),
        ({"fields": "a, X\nb, Key", "keyField": "a"}, "Key collides"),
        ({"fields": "a", "keyField": "z"}, "no field 'z'"),
        ({"fields": ", X, Trim(@Value)"}, "field X, at position 6: a field without a name has no @Value"),
        ({"fields": "z"}, "no column 'z'. Its columns are a, b, c, c."),
        ({"fields": "c"}, "Write Column 3 or Column 4"),
        ({"fields": "a, X, 1 + @Valeu"}, "field a, at position 5: @valeu is neither"),
        (
            {"fields": "a, X, 6 / @Value"},
            "Row 3, the macro of the field a, at position 3: this divides by zero.",
        ),
        ({"fields": "b"}, "Row 2, field b: JSON has no way to write NaN"),
        ({"fields": "a\nb", "groupByField": "a"}, "language is required"),
    ],
)
def test_errors_name_the_field_and_the_row(values, said):
    with pytest.raises(DeskError) as error:
        records_of("abcc", [(1, 1.5, 0, 0), (2, Decimal("NaN"), 0, 0), (0, 1, 0, 0)], **values)
    assert said in str(error.value)


@given(st.lists(st.lists(st.sampled_from("EDF"), unique=True), max_size=6), st.integers(1, 5))
def test_a_group_becomes_one_record_wherever_batches_end(groups, size):
    rows = [
        (number, language, language and f"{language}{number}", "PC")
        for number, languages in enumerate(groups)
        for language in languages or [None]
    ]
    assert records_of(COLUMNS, rows, size, keyMapping="E, en-US", **LOCALIZED) == [
        {
            "id": number,
            "unit": "PC",
            "Localization": [
                {"Key": each.replace("E", "en-US"), "Value": f"{each}{number}"} for each in languages
            ],
        }
        for number, languages in enumerate(groups)
    ]


@pytest.mark.parametrize(
    ("second", "said"), [((1, "D", "b", "KG"), "differ in unit"), ((1, "E", "b", "PC"), "second")]
)
def test_a_group_loses_no_value_in_silence(second, said):
    with pytest.raises(DeskError, match=said):
        records_of(COLUMNS, [(1, "E", "a", "PC"), second], **LOCALIZED)


@given(keys=st.lists(st.lists(st.integers(-2, 30), max_size=9), max_size=9), size=st.integers(1, 5))
def test_a_spool_keeps_order_and_finds_every_repeated_key(tmp_path, monkeypatch, keys, size):
    monkeypatch.setattr(spool, "_HELD", 7)
    flat = list(itertools.chain(*keys))
    batches = [flat[start : start + size] for start in range(0, len(flat), size)]
    with spool.spool_in(tmp_path, size) as spooled:
        for chunk in keys:
            spooled.add(chunk, chunk)
        spooled.finish()
        assert [*map(json.loads, spooled.batches())] == batches
    assert list(spooled.must_follow) == [
        not set(batch).isdisjoint(flat[: number * size]) for number, batch in enumerate(batches)
    ]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("postgresql://me:%Password%@db/erp", "postgresql://me@db/erp"),
        ("postgresql://me@db/erp?password=%password%", "postgresql://me@db/erp"),
        (
            "Provider=SqlServer; Server=tcp:db,1433; Initial Catalog=ERP;"
            "User ID=me@x;Password=%Password%;Encrypt=True;",
            "mssql://me%40x@db:1433/ERP?Encrypt=yes",
        ),
        (
            r"provider=System.Data.SqlClient;Data Source=.\EXPRESS;Database=ERP;"
            "Integrated Security=SSPI;Pooling=false",
            r"mssql://localhost\EXPRESS/ERP?Trusted_Connection=yes",
        ),
    ],
)
def test_a_connection_string_becomes_a_url_without_its_password(typed, url):
    assert sql_url.cleaned(typed) == url
    assert sql_url.names_a_user(typed) == ("@" in url)


@given(
    st.text(min_size=1).filter(str.isprintable), st.sampled_from(["PostgreSQL", "OLEDB", "SAPWMDQUERY", ""])
)
def test_a_password_in_a_connection_string_is_neither_stored_nor_quoted(password, provider):
    quoted = password.replace('"', '""')
    typed = f'Provider={provider};Host=db;PWD="hunter2{quoted}";Username=me'
    with pytest.raises(
        ValueError, match=r"must not hold a password|cannot read from|must have a Provider"
    ) as error:
        sql_url.cleaned(typed)
    assert "hunter2" not in str(error.value)
    if provider == "PostgreSQL":
        assert sql_url.split_password(typed) == ("postgresql://me@db/", f"hunter2{password}")
