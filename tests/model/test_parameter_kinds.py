from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.model import sql_url
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput


def parameter(kind):
    return Parameter(name="it", label="It", help="", kind=kind, limits=(0, 100))


@pytest.mark.parametrize(
    ("kind", "typed", "stored"),
    [
        (Kind.CODE, "\nselect 1\n\n  from t\n", "select 1\n\n  from t"),
        (Kind.LINES, " a \r\n\r\nb", "a\nb"),
        (Kind.LINES, ["a", "", "b\nc"], "a\nb\nc"),
        (Kind.URL, " https://example.com/a.csv?to=x@y ", "https://example.com/a.csv?to=x@y"),
        (Kind.NUMBER, 0, "0"),
        (Kind.NUMBER, "007", "7"),
        (Kind.DURATION, "1h 30m", "1h 30m"),
        (Kind.STORED, " Night  load ", "Night load"),
    ],
)
def test_values_are_stored_as_text(kind, typed, stored):
    assert parameter(kind).clean(typed) == parameter(kind).clean(stored) == stored


@pytest.mark.parametrize(
    ("kind", "typed", "cause"),
    [
        pytest.param(Kind.CODE, "x" * 200_001, "200,000", id="long code"),
        (Kind.LINES, ["a", 1], "must be text"),
        (Kind.LINES, ["", " "], "required"),
        (Kind.URL, "https://me:hunter2@example.com/", "user name or password"),
        (Kind.URL, "https://me:hunter2/x@example.com/", "not a web address"),
        (Kind.URL, "file:///data.csv", "not a web address"),
        (Kind.FILE, "out.csv", "full path"),
        (Kind.NUMBER, "101", "from 0 to 100"),
        (Kind.NUMBER, "1.000", "whole number"),
        (Kind.NUMBER, True, "must be text"),
        (Kind.DURATION, "30", "with a unit"),
    ],
)
def test_a_bad_value_is_refused_by_its_field(kind, typed, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        parameter(kind).clean(typed)
    assert (refusal.value.field, "hunter2" in str(refusal.value)) == ("it", False)


def test_a_path_is_completed_where_it_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    typed = ("a.csv", '"~/a b.csv"', "out/${DAY}.csv", "${today}", "${Extract.file}", " ")
    full = (str(tmp_path / name) for name in ("a.csv", "home/a b.csv", "out/${DAY}.csv", "${today}"))
    assert [*map(parameter(Kind.FILE).as_typed, typed)] == [*full, "${Extract.file}", ""]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(min_codepoint=33, max_codepoint=300), min_size=1, max_size=12))
def test_a_password_is_found_wherever_a_url_holds_it(password):
    odbc = "DSN=x;Pwd={" + password.replace("}", "}}") + "};UID=me"
    for url, rest in (
        (f"postgresql://me:{quote(password, safe='')}@db:5432/dwh", "postgresql://me@db:5432/dwh"),
        (f"hana://me@db/?PASSWORD={quote_plus(password)}&encrypt=true", "hana://me@db/?encrypt=true"),
        (
            f"mssql+pyodbc:///?odbc_connect={quote_plus(odbc)}",
            "mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BUID%3Dme",
        ),
    ):
        assert sql_url.split_password(url) == (rest, password)
        assert sql_url.cleaned(rest) == rest
        with pytest.raises(ValueError, match="must not hold a password"):
            sql_url.cleaned(url)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hun@ter2@db/dwh",
        "postgresql://me:hun/ter2@db/dwh",
        "postgresql://me@db/dwh?sslpassword=hunter2",
        "mssql+pyodbc:///?odbc_connect=DSN=x;PWD=hunter2",
        "DSN=x;PWD=hunter2",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite://two-slashes.db",
    ],
)
def test_a_refused_url_is_not_quoted(url):
    with pytest.raises(ValueError, match=r"^(must|is not)") as refusal:
        sql_url.cleaned(url)
    assert "ter2" not in str(refusal.value)
