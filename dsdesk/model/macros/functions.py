"""The functions that take their arguments as values."""

import decimal
import re
import uuid
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from dsdesk.model.macros import dates, documents, patterns
from dsdesk.model.macros.dates import as_date
from dsdesk.model.macros.values import (
    MAX_ITEMS,
    ROUNDING,
    Number,
    array_of,
    as_array,
    as_count,
    as_number,
    as_text,
    as_truth,
    as_whole,
    check_length,
    is_null,
    shown,
    tidy,
)

Reader = Callable[[Any], Any]


class Function(NamedTuple):
    work: Callable[..., Any]
    # Each turns an argument into what `work` takes.
    readers: tuple[Reader, ...]
    optional: int = 0
    # Otherwise the result is NULL when the first argument is.
    takes_null: bool = False


def _any(value: Any) -> Any:
    return value


def as_pattern(value: Any) -> Any:
    return patterns.expression(as_text(value))


def _substring(text: str, start: int, length: int | None = None) -> str:
    if not start:
        raise ValueError("positions count from 1")
    return text[start - 1 :][:length]


def _replace(text: str, old: str, new: str) -> str:
    check_length(len(text) + (text.count(old) if old else 0) * (len(new) - len(old)))
    return text.replace(old, new) if old else text


def _padding(pad: Callable[[str, int, str], str]) -> Function:
    def padded(text: str, width: int, filler: str = " ") -> str:
        if len(filler) != 1:
            raise ValueError("it pads with one character")
        return pad(text, width, filler)

    return Function(padded, (as_text, as_count, as_text), 1)


def _test(test: Callable[[str, str], Any]) -> Function:
    return Function(lambda text, part: test(text.casefold(), part.casefold()), (as_text, as_text), 0, True)


def _join(items: list[Any], separator: str = ", ") -> str:
    texts = [as_text(item) for item in items if item is not None]
    check_length(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def _item(items: list[Any], position: int) -> Any:
    return items[position - 1] if 1 <= position <= len(items) else None


def _rounded(number: Number, places: int = 0, rounding: str = decimal.ROUND_HALF_UP) -> Number:
    return tidy(Decimal(number).quantize(ROUNDING.scaleb(1, -places), rounding, ROUNDING))


def _to_number(value: Any, mark: str = ".") -> Number | None:
    if mark not in (".", ","):
        raise ValueError("the decimal mark is a point or a comma")
    if type(value) is not str:
        return as_number(value)
    text, other = value.strip(), "," if mark == "." else "."
    # Only a stated mark tells whether 1,234 has a thousands separator.
    if re.fullmatch(rf"[+-]?[0-9]{{1,3}}(?:[{other}][0-9]{{3}})+(?:[{mark}][0-9]+)?-?", text):
        text = text.replace(other, "")
    if other in text:
        raise ValueError(f"{shown(value)} is not a number with the decimal mark {mark!r}")
    return as_number(text.replace(",", ".")) if text else None


def _number_in(value: Any, mark: str = "") -> Number | None:
    if not mark and type(value) is str and "," in value:
        raise ValueError(f"{shown(value)} has a comma, so name the decimal mark as the second argument")
    return _to_number(value, mark or ".")


def _to_text(value: Any, pattern: str = "") -> str | None:
    if not pattern:
        return as_text(value)
    if not (found := re.fullmatch(r"(#,##)?(0{1,100})(?:\.(0{1,100}))?", pattern)):
        day = as_date(value)
        return dates.written(day, pattern) if day else None
    number = Decimal(_rounded(as_number(value), len(found[3] or "")))
    whole, point, places = format(number.copy_abs(), ",f" if found[1] else "f").partition(".")
    return f"{'-' if number < 0 else ''}{whole.rjust(len(found[2]), '0')}{point}{places}"


def _from_dates(work: Callable[..., Any], *readers: Reader) -> Function:
    return Function(lambda *values: None if None in values else work(*values), (as_date, *readers))


def _is_empty(value: Any) -> bool:
    return not (value if type(value) is list else as_text(value).strip())


_TEXT, _TWO_TEXTS, _NUMBER = (as_text,), (as_text, as_text), (as_number,)

FUNCTIONS = {
    "Trim": Function(str.strip, _TWO_TEXTS, 1),
    "TrimStart": Function(str.lstrip, _TWO_TEXTS, 1),
    "TrimEnd": Function(str.rstrip, _TWO_TEXTS, 1),
    "ToUpper": Function(str.upper, _TEXT),
    "ToLower": Function(str.lower, _TEXT),
    "Length": Function(len, _TEXT),
    "Left": Function(lambda text, count: text[:count], (as_text, as_count)),
    "Right": Function(lambda text, count: text[max(0, len(text) - count) :], (as_text, as_count)),
    "Substring": Function(_substring, (as_text, as_count, as_count), 1),
    "Replace": Function(_replace, (as_text, as_text, as_text)),
    "PadLeft": _padding(str.rjust),
    "PadRight": _padding(str.ljust),
    "Contains": _test(str.__contains__),
    "StartsWith": _test(str.startswith),
    "EndsWith": _test(str.endswith),
    "IndexOf": Function(lambda text, part: text.find(part) + 1, _TWO_TEXTS),
    "RegexExtract": Function(patterns.extracted, (as_text, as_pattern)),
    "RegexReplace": Function(patterns.replaced, (as_text, as_pattern, as_text)),
    "Split": Function(lambda text, mark: array_of(text.split(mark, MAX_ITEMS) if text else []), _TWO_TEXTS),
    "Join": Function(_join, (as_array, as_text), 1),
    "GetItem": Function(_item, (as_array, as_whole)),
    "Count": Function(len, (as_array,)),
    "Round": Function(_rounded, (as_number, as_whole), 1),
    "Floor": Function(lambda number: _rounded(number, 0, decimal.ROUND_FLOOR), _NUMBER),
    "Ceiling": Function(lambda number: _rounded(number, 0, decimal.ROUND_CEILING), _NUMBER),
    "Abs": Function(lambda number: tidy(Decimal(number).copy_abs()), _NUMBER),
    "Min": Function(min, (as_number, as_number)),
    "Max": Function(max, (as_number, as_number)),
    "Today": Function(date.today, ()),
    "Now": Function(lambda: datetime.now().astimezone().replace(microsecond=0), ()),
    "Year": _from_dates(lambda day: day.year),
    "Month": _from_dates(lambda day: day.month),
    "Day": _from_dates(lambda day: day.day),
    "AddDays": _from_dates(lambda day, days: day + timedelta(days), as_whole),
    "AddMonths": _from_dates(dates.plus_months, as_whole),
    "DaysBetween": _from_dates(dates.days_between, as_date),
    "ToText": Function(_to_text, (_any, as_text), 1),
    "ToNumber": Function(_number_in, (_any, as_text), 1),
    "ToDate": Function(as_date, (_any, as_text), 1),
    "ToBool": Function(as_truth, (_any,)),
    "IsNull": Function(is_null, (_any,), 0, True),
    "IsEmpty": Function(_is_empty, (_any,), 0, True),
    "IfEmpty": Function(lambda value, other: other if _is_empty(value) else value, (_any, _any), 0, True),
    "NewGuid": Function(lambda: str(uuid.uuid4()), ()),
    "AddJsonProperty": Function(documents.with_json_property, (_any, as_text, _any), 1, True),
    "AddXmlNode": Function(documents.with_xml_node, (_any, as_text, _any, as_text), 2, True),
}
