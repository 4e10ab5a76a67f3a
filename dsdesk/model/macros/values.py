"""How a macro sees values: as text, numbers, dates, truth values, arrays, or NULL."""

import decimal
import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from dsdesk.model.wording import one_line

Number = int | Decimal

MAX_TEXT = 1_000_000
MAX_ITEMS = 10_000
MAX_DIGITS = 100
NUMBERS = (int, Decimal, float)

_TRAPS = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow]
EXACT = decimal.Context(prec=MAX_DIGITS, Emin=-400, Emax=400, traps=[*_TRAPS, decimal.Inexact])
ROUNDING = decimal.Context(prec=MAX_DIGITS, Emin=-400, Emax=400, traps=_TRAPS)

_TRUTHS = dict.fromkeys(("true", "yes", "x", "1"), True) | dict.fromkeys(("false", "no", "", "0"), False)
_NUMBER = re.compile(r"([+-]?)([0-9]{1,100}(?:\.[0-9]{1,100})?|\.[0-9]{1,100})(-?)")


class MacroError(Exception):
    """`place` counts the characters before the cause."""

    def __init__(self, problem: str, place: int) -> None:
        super().__init__(f"at position {place + 1}: {problem}")
        self.place = place


class Nothing:
    """What `If` gives when its condition is false. The field then keeps its value."""


NOTHING = Nothing()


def is_null(value: Any) -> bool:
    return value is None or value is NOTHING


def shown(value: Any) -> str:
    return "an array" if type(value) is list else repr(one_line(as_text(value), 40))


def as_text(value: Any) -> str:
    if type(value) is str:
        return value
    if is_null(value):
        return ""
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) in (Decimal, float):
        return format(Decimal(str(value)), "f")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex().upper()
    if type(value) is list:
        raise ValueError("an array cannot stand for text; use Join or GetItem")
    return str(value)


def as_number(value: Any) -> Number:
    """Text may have a trailing minus, as SAP writes it."""
    if type(value) is int:
        return value
    if type(value) in (Decimal, float) and (number := Decimal(str(value))).is_finite():
        return number
    if type(value) is bool:
        return int(value)
    if type(value) is str and (found := _NUMBER.fullmatch(value.strip())) and not (found[1] and found[3]):
        return tidy(Decimal(found[1] + found[3] + found[2]))
    raise ValueError(f"{shown(value)} is not a number")


def as_whole(value: Any) -> int:
    number = as_number(value)
    if number != int(number):
        raise ValueError(f"{shown(value)} is not a whole number")
    return int(number)


def as_count(value: Any) -> int:
    if not 0 <= (count := as_whole(value)) <= MAX_TEXT:
        raise ValueError(f"{shown(value)} is not a count from 0 to {MAX_TEXT:,}")
    return count


def as_truth(value: Any) -> bool:
    if type(value) is bool:
        return value
    if type(value) in NUMBERS:
        return bool(value)
    if (truth := _TRUTHS.get(as_text(value).strip().casefold())) is None:
        raise ValueError(f"{shown(value)} is neither true nor false")
    return truth


def as_array(value: Any) -> list[Any]:
    if type(value) is not list:
        raise ValueError(f"{shown(value)} is not an array")
    return value


def as_moment(day: date) -> datetime:
    return day if isinstance(day, datetime) else datetime.combine(day, time())


def tidy(number: Decimal) -> Number:
    """Without decimal places it is an integer, so that JSON shows neither an exponent nor -0."""
    if number.adjusted() >= MAX_DIGITS:
        raise ValueError(f"the number has more than {MAX_DIGITS} digits")
    if int(number.as_tuple().exponent) >= 0:
        return int(number)
    return number if number else number.copy_abs()


def check_length(length: int) -> None:
    if length > MAX_TEXT:
        raise ValueError(f"the text would be longer than {MAX_TEXT:,} characters")


def array_of(items: list[Any]) -> list[Any]:
    if len(items) > MAX_ITEMS:
        raise ValueError(f"an array can hold at most {MAX_ITEMS:,} items")
    if list in map(type, items):
        raise ValueError("an array cannot hold another")
    return [None if item is NOTHING else item for item in items]
