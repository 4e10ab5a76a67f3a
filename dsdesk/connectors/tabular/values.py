"""Makes one value fit its column, or says why it does not."""

import json
import math
from datetime import UTC, date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from enum import Enum, auto
from typing import Any

from dsdesk.connectors.tabular.columns import Column, Type
from dsdesk.connectors.tabular.spelling import Spelling, Unreadable
from dsdesk.model.wording import counted

# SQLite keeps a decimal as a floating-point number.
SQLITE_DIGITS = 15

_DATES = (Type.DATE, Type.TIMESTAMP, Type.ZONED_TIMESTAMP)
_NOTHING = ("", "null", "\\n")
# SAP's initial dates.
_NO_DATES = ("00000000", "0000-00-00", "00.00.0000")
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "x", "wahr", "ja"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "falsch", "nein"), False),
}
_EXACT = Context(prec=2000, rounding=ROUND_HALF_UP)


class Form(Enum):
    """What the receiver takes for a number or a date."""

    OBJECTS = auto()
    # Objects, or text in the standard form, which spares making them.
    TEXT = auto()
    # Plain numbers and text only.
    SQLITE = auto()


def fitted(value: Any, column: Column, spelling: Spelling, form: Form) -> Any:
    if isinstance(value, str):
        if column.type in (Type.TEXT, Type.OTHER):
            value = (value or None) if spelling.is_text else value
        elif (value := value.strip()).lower() in _NOTHING or (value in _NO_DATES and column.type in _DATES):
            value = None
    if value is None:
        if not column.allows_empty:
            raise Unreadable("is empty, which this column does not allow")
        return None
    match column.type:
        case Type.TEXT:
            return _text(value, column)
        case Type.INTEGER | Type.DECIMAL | Type.FLOAT:
            return _number(value, column, spelling, form)
        case Type.BOOLEAN:
            if (truth := _TRUTHS.get(str(value).lower())) is None:
                raise Unreadable("is neither true nor false")
            return truth
        case Type.OTHER:
            is_plain = form is not Form.SQLITE or isinstance(value, str | int | float | bytes)
            return value if is_plain else _text(value, column)
    moment = _moment(value, column, spelling)
    return moment if form is Form.OBJECTS else str(moment)


def _text(value: Any, column: Column) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        raise Unreadable("is binary, not text")
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    if column.size and len(text) > column.size:
        raise Unreadable(f"is longer than {counted(column.size, 'character')}")
    return text


def _number(value: Any, column: Column, spelling: Spelling, form: Form) -> Any:
    if not isinstance(value, str | int | float | Decimal):
        raise Unreadable("is not a number")
    number = Decimal(
        spelling.number(value)
        if isinstance(value, str)
        else repr(value)
        if isinstance(value, float)
        else value
    )
    if not number.is_finite() or math.isinf(number):
        raise Unreadable("is not a finite number")
    if column.type is Type.FLOAT:
        return float(number)
    if column.type is Type.INTEGER:
        if number != int(number):
            raise Unreadable("is not a whole number")
        if not -(2**63) <= number < 2**63:
            raise Unreadable("is too large for an integer")
        if isinstance(value, str) and "e" in value.lower() and int(number.as_tuple().exponent) > 0:
            raise Unreadable("has been shortened by a spreadsheet, and may have lost digits")
        return int(number)
    if column.size:
        scale = column.scale or 0
        rounded = number.quantize(Decimal(1).scaleb(-scale), context=_EXACT)
        # A computed number is rounded, as SQL does. A written one is meant as it stands.
        if isinstance(value, str) and rounded != number:
            raise Unreadable(f"has more than {counted(scale, 'decimal')}")
        if rounded.adjusted() >= column.size - scale and rounded:
            raise Unreadable(f"is too large for {column.declaration.removeprefix(column.name).strip()}")
        number = rounded
    if form is not Form.SQLITE:
        return number
    if number == int(number) and abs(number) < 2**63:
        return int(number)
    if Decimal(repr(float(number))) != number:
        raise Unreadable(
            f"has more than the {SQLITE_DIGITS} digits that SQLite keeps", "Make the column text."
        )
    return float(number)


def _moment(value: Any, column: Column, spelling: Spelling) -> date:
    if isinstance(value, str | int):
        value = spelling.moment(str(value))
    if not isinstance(value, date):
        raise Unreadable("is not a date")
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if column.type is Type.DATE:
        if moment.time() != time():
            raise Unreadable("has a time of day, which a date would lose")
        return moment.date()
    if column.type is Type.TIMESTAMP and moment.tzinfo:
        try:
            return moment.astimezone(UTC).replace(tzinfo=None)
        except OverflowError:
            raise Unreadable("is no date or time that exists") from None
    return moment
