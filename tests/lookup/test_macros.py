from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.model.macros.compiler import Macro
from dsdesk.model.macros.functions import FUNCTIONS
from dsdesk.model.macros.values import MacroError
from dsdesk.model.records import NotJson, check_column, encoded
from tests.support import ROOT


def value_of(source, value=None):
    return Macro(source)({"value": value})


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("1 + 2 * 3 - 8 / 4 \\ 2", None, 6),
        ("7 mod 4 + -7 % 4", None, 0),
        ("TRUE or TRUE and FALSE", None, False),
        ("false & true | true", None, True),
        ("not true = false", None, True),
        ("!(1 < 2) || 2 <> 2 || 3 >= 3 && 1 != 2", None, True),
        ("false and 1 / 0 = 1", None, False),
        ("1 + 2 + 'a' + 1 + 2", None, "3a12"),
        ('\'it\'\'s \' + """so"""', None, 'it\'s "so"'),
        ("@Value + 0.2", 0.1, Decimal("0.3")),
        (
            "@value * 100",
            Decimal("12345678901234567890123456789.01"),
            Decimal("1234567890123456789012345678901.00"),
        ),
        ("100 / 0.1", None, 1000),
        ("@Value + 1", None, None),
        ("@Value = 'TRUE' and 10 > 9 and '10' < 9", True, True),
        (
            "@Value ~ 'a?#*' and not (@Value ~ 'a') and @Value ~ /\\d\\.X$/ and @Value ~ '/^AB/'",
            "ab1.x",
            True,
        ),
        ("{@a = 2; @A = @a * @Value; @a == 6;}", 3, True),
        ("@Value = 3", 3, True),
        ("If(@Value > 5, 'large')", 3, 3),
        ("{If(IsNull(@Value), 'none')}", None, "none"),
        ("IfElse(@Value, 'yes', 1 / 0)", "X", "yes"),
        ("Join(ForEach(Split(@Value, ';'), @Index + Trim(@Value)), '') + @Value", "a; b", "1a2ba; b"),
        ("GetItem(['a', 'b'], 2) + GetItem([], 1) + Count([1, 2])", None, "b2"),
        ("ToUpper(Trim(@Value))", None, None),
        (
            "PadLeft(TrimStart(@Value, '0'), 4, '*') + Right(@Value, 0) + Substring(@Value, 3, 1)",
            "0012",
            "**121",
        ),
        (
            "RegexReplace(@Value, '(\\d+)-(\\d+)', '$2$$$1') + RegexExtract(@Value, 'ä(\\d)')",
            "ä1-22",
            "ä22$11",
        ),
        ("ToNumber(@Value, ',')", "1.234,50-", Decimal("-1234.50")),
        ("Round(@Value, 2)", 2.675, Decimal("2.68")),
        ("[Round(-2.5), Floor(-0.1), Ceiling(-0.1), Abs(-3), Max(1, '2')]", None, [-3, -1, 0, 3, 2]),
        ("ToText(@Value, '#,##0.00') + ToText(7, '000')", Decimal("-1234.5"), "-1,234.50007"),
        ("AddMonths(ToDate(@Value), 1)", "20240131", date(2024, 2, 29)),
        ("Year(@Value)", "00000000", None),
        ("ToDate(@Value, 'M/d/yyyy HH:mm')", "1/2/2024 13:05", datetime.fromisoformat("2024-01-02T13:05")),
        ("ToText(AddDays(@Value, -1), 'dd.MM.yy')", "2024-03-01 10:00:00", "29.02.24"),
        (
            "DaysBetween('31.12.2023', @Value) = 1 and @Value > ToDate('2023-12-31T10:00Z')",
            date(2024, 1, 1),
            True,
        ),
        ("IfEmpty(@Value, NULL)", "  ", None),
        (
            "AddJsonProperty(AddJsonProperty('', 'a.b', 1.10), 'a.c', @Value)",
            '"',
            '{"a":{"b":1.10,"c":"\\""}}',
        ),
        (
            "Right(AddXmlNode(AddXmlNode('', '/r/i', @Value), '/r/i/@n', 1), 24)",
            "<",
            '<r><i n="1">&lt;</i></r>',
        ),
    ],
)
def test_what_a_macro_gives(source, value, expected):
    assert repr(value_of(source, value)) == repr(expected)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("Trim(@Value", "position 12: it ends too early"),
        ("1 + 'a", "position 5: this quote is never closed"),
        ("-@Value", "position 2: only a written number"),
        ("1 + Trimm(1)", "position 5: there is no function Trimm; is Trim meant?"),
        ("__import__('os')", "no function __import__"),
        ("@Value.real", "position 7"),
        ("Left('a')", "Left takes 2 arguments"),
        ("@Value ~ '/(a)\\1/'", "position 10: the regular expression cannot be used"),
        ("Trim(" * 100 + "1" + ")" * 100, "nested more than"),
        ("1+" * 3000, "longer than 5,000"),
    ],
)
def test_a_wrong_macro_is_refused_when_it_is_compiled(source, said):
    with pytest.raises(MacroError) as error:
        Macro(source)
    assert said in str(error.value)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("2 * (1 / 0)", "position 8: this divides by zero"),
        ("1 + ToNumber('1,234')", "position 5: in ToNumber, '1,234' has a comma"),
        ("ToDate('01/02/2024')", "give ToDate a pattern"),
        ("{@a = 'ab';" + "@a = @a + @a;" * 60 + "}", "longer than 1,000,000"),
        ("{@a = 99;" + "@a = @a * @a;" * 60 + "}", "more than 100 digits"),
        ("Replace(PadLeft('', 99999), ' ', PadLeft('', 99999))", "longer than 1,000,000"),
        (
            "{@a = Split(PadLeft('', 999), ' '); ForEach(@a, Count(ForEach(@a, Count(ForEach(@a, 1)))))}",
            "too much",
        ),
        ("AddDays(Today(), 99999999999)", "out of range"),
        ("[[1]]", "cannot hold another"),
    ],
)
def test_what_cannot_be_worked_out_is_named(source, said):
    macro = Macro(source)
    with pytest.raises(MacroError) as error:
        macro({})
    assert said in str(error.value)


def test_patterns_that_make_a_backtracking_engine_hang_are_answered():
    assert value_of("@Value ~ '/^(a+)+$/' or @Value ~ '*a*a*a*a*a*a*a*a*c'", "a" * 50_000 + "b") is False


def test_an_xml_entity_is_not_expanded():
    assert "secret" not in value_of(
        "AddXmlNode(@Value, '/r/i')", '<!DOCTYPE r [<!ENTITY e "secret">]><r>&e;</r>'
    )


def test_every_function_is_in_the_manual():
    manual = (ROOT / "docs" / "lookup-macros.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if f"`{name}(" not in manual] == []


_ATOMS = st.sampled_from(
    [
        "@Value",
        "NULL",
        "TRUE",
        "0",
        "-1",
        "2.50",
        "99999999999",
        "''",
        "'a.b'",
        "'/(/'",
        "'0001-01-01'",
        "'yyyy'",
        "[1]",
    ]
)
_SIGNS = st.sampled_from(["+", "-", "*", "/", "mod", "=", "<", "~", "and", "or"])
_EXPRESSIONS = st.recursive(
    _ATOMS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, _SIGNS, inner)
        | st.builds(
            lambda name, arguments: f"{name}({', '.join(arguments[: len(FUNCTIONS[name].readers)])})",
            st.sampled_from(list(FUNCTIONS)),
            st.lists(inner, min_size=4, max_size=4),
        )
        | st.builds("{}({}, {})".format, st.sampled_from(["If", "ForEach"]), inner, inner)
    ),
    max_leaves=8,
)
_VALUES = (
    st.none() | st.text(max_size=8) | st.floats() | st.decimals() | st.datetimes() | st.times() | st.binary()
)


@given(_EXPRESSIONS, _VALUES, st.integers(0, 150), st.text("(),;'\"@=~/{}[]-x", max_size=2))
def test_any_macro_gives_json_or_a_macro_error(source, value, place, damage):
    for text in (source, source[:place] + damage + source[place + 1 :]):
        try:
            result = value_of(text, value)
            check_column([result])
            assert encoded(result)
        except NotJson:
            assert result is value
        except MacroError as error:
            assert 0 <= error.place <= len(text)  # noqa: PT017


@given(st.lists(st.tuples(st.sampled_from("+-*"), st.decimals(-999, 999, places=3)), max_size=8))
def test_arithmetic_is_exact(terms):
    total, product, source = Fraction(), Fraction(1), "1"
    for sign, number in terms:
        source += f" {sign} {number}"
        if sign == "*":
            product *= Fraction(number)
        else:
            total, product = total + product, Fraction(number) * (1 if sign == "+" else -1)
    assert Fraction(value_of(source)) == total + product
