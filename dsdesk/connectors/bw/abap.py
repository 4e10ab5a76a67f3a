"""Cuts records into fields, and turns ABAP's values into standard text without losing a digit."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from dsdesk.connectors.bw.envelope import Malformed
from dsdesk.connectors.bw.scanning import Array
from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.columns import MAX_PRECISION, Column, Type, folded
from dsdesk.model.bw import Fields, whole_number
from dsdesk.model.errors import DeskError

MAX_RECORD_LENGTH = 64_000

# By ABAP's letter and by the dictionary's name. Every other type, such as NUMC, is text as it stands.
_INTEGERS = ("I", "b", "s", "8", "INT1", "INT2", "INT4", "INT8")
_DECIMALS = ("P", "DEC", "CURR", "QUAN")
_FLOATS, _DATES, _TIMES = ("F", "FLTP"), ("D", "DATS"), ("T", "TIMS")
_SIGNED = re.compile(r"([+-]?) ?([0-9]*)(?:\.([0-9]*))? ?([+-]?)")
_FLOAT = re.compile(r"[+-]?[0-9]++(?:\.[0-9]*+)?+(?:E[+-]?[0-9]++)?+")
_MOST_REMEMBERED = 50_000
_LARGEST_DIGITS = np.array([2, 9, 5, 9, 5, 9])
_FIRST_SURROGATE = 0xD800

Cell = str | None


class Field(NamedTuple):
    name: str
    type: str
    offset: int
    length: int
    decimals: int | None


class Layout:
    def __init__(self, rows: Sequence[Fields]) -> None:
        self.fields = [_field(row) for row in rows]
        if len({folded(field.name) for field in self.fields}) != len(rows) or not rows:
            raise Malformed("Its layout has no fields, or has one twice.")
        self.width = 0
        for field in sorted(self.fields, key=lambda field: field.offset):
            if field.offset < self.width:
                raise Malformed(f"In its layout, {field.name} overlaps another field.")
            self.width = field.offset + field.length
        if self.width > MAX_RECORD_LENGTH:
            raise Malformed(f"Its records are longer than {MAX_RECORD_LENGTH:,} characters.")
        self._converters = [_Converter(field) for field in self.fields]
        self.columns = [converter.column for converter in self._converters]

    def cut(self, grid: Array, place: Callable[[int], str]) -> Batch:
        """The grid has a row of UTF-16 units for each record."""
        # For each place, every bit that any record has there.
        bits = np.bitwise_or.reduce(grid, axis=0)
        # Blanks and zero bytes fill a field and the last line up.
        is_used = bits | 0x20 != 0x20
        if is_used[self.width :].any():
            index = int((grid[:, self.width :] | 0x20).max(axis=1).argmax())
            raise DeskError(f"{place(index)} is longer than its layout.", "Check the code page.")
        columns: list[Sequence[Any]] = []
        for field, converter in zip(self.fields, self._converters, strict=True):
            span = slice(field.offset, field.offset + field.length)
            codes = _trimmed(grid[:, span], is_used[span], keeps_indent=converter.is_text)
            columns.append(converter.converted(codes, place))
        return Batch(columns, place)


def _trimmed(units: Array, is_used: Array, *, keeps_indent: bool) -> Array:
    """Without the places that are blank in every record, and as wide as numpy's characters."""
    if not (used := is_used.nonzero()[0]).size:
        return np.zeros((len(units), 1), np.uint32)
    return units[:, 0 if keeps_indent else used[0] : used[-1] + 1].astype(np.uint32)


def _texts(codes: Array, *, keeps_indent: bool) -> list[str]:
    cells = codes.view(f"U{codes.shape[1]}")[:, 0]
    if codes[:, -1].min() <= 0x20:
        cells = np.char.rstrip(cells, " ")
    if not keeps_indent and codes[:, 0].min() <= 0x20:
        cells = np.char.lstrip(cells, " ")
    texts: list[str] = cells.tolist()
    return texts


def _usual_times(codes: Array) -> list[str] | None:
    """If all are six digits. A day has too many seconds for remembering them to help."""
    # What is below the digits wraps round to a large number.
    if codes.shape[1] != len(_LARGEST_DIGITS) or ((digits := codes - ord("0")) > _LARGEST_DIGITS).any():
        return None
    if (10 * digits[:, 0] + digits[:, 1]).max() > 23:
        return None
    return _texts(np.insert(codes, [2, 4], ord(":"), axis=1), keeps_indent=True)


def _field(row: Fields) -> Field:
    name = (row.get("FIELDNAME") or row.get("INFOOBJECT") or "").strip()
    offset, length, decimals = (whole_number(row.get(each, "")) for each in ("OFFSET", "LENGTH", "DECIMALS"))
    if not name or not name.isprintable() or offset is None or not length:
        raise Malformed(f"Its layout has a row without a name, an offset or a length: {list(row)}.")
    return Field(name, row.get("TYPE", "").strip(), offset, length, decimals)


class _Converter(dict[str, Cell]):
    """As a dictionary, it remembers the dates and times that it has met."""

    def __init__(self, field: Field) -> None:
        name, self._scale = field.name, field.decimals
        self.is_text = False
        self._one: Callable[[str], Cell] = self._number
        # Matches a whole column of numbers that need no more than their minus moved to the front.
        self._usual: re.Pattern[str] | None = None
        if field.type in _INTEGERS:
            self.column, self._scale = Column(name, Type.INTEGER), 0
        elif field.type in _DECIMALS and field.decimals is not None and field.length <= MAX_PRECISION:
            self.column = Column(name, Type.DECIMAL, max(field.length, field.decimals), field.decimals)
        elif field.type in _DECIMALS:
            self.column = Column(name, Type.TEXT)
        elif field.type in _FLOATS:
            self.column, self._one = Column(name, Type.FLOAT), _float
        elif field.type in _DATES:
            self.column, self._one = Column(name, Type.DATE), _date
        elif field.type in _TIMES:
            self.column, self._one = Column(name, Type.TEXT, 8), _time
        else:
            self.column, self._one, self.is_text = (
                Column(name, Type.TEXT, field.length),
                _whole_characters,
                True,
            )
        if field.type in (*_INTEGERS, *_DECIMALS) and self._scale is not None:
            part = rf"\.[0-9]{{{self._scale}}}" if self._scale else ""
            self._usual = re.compile(rf"(?:(?:[1-9][0-9]*+{part}-?|0{part}|0(?=\.0*[1-9]){part}-)\n)*+")

    def __missing__(self, text: str) -> Cell:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        cell = self[text] = self._one(text)
        return cell

    def converted(self, codes: Array, place: Callable[[int], str]) -> Sequence[Cell]:
        if self._one is _time and (times := _usual_times(codes)):
            return times
        texts = _texts(codes, keeps_indent=self.is_text)
        if self.is_text and codes.max() < _FIRST_SURROGATE:
            return texts
        if self._usual:
            joined = "\n".join(texts) + "\n"
            if joined.count("\n") == len(texts) and self._usual.fullmatch(joined):
                return (
                    [f"-{text[:-1]}" if text[-1] == "-" else text for text in texts]
                    if "-" in joined
                    else texts
                )
        try:
            return list(map(self.__getitem__ if self._one in (_date, _time) else self._one, texts))
        except ValueError:
            raise self._first_fault(texts, place) from None

    def _first_fault(self, texts: list[str], place: Callable[[int], str]) -> DeskError:
        for index, text in enumerate(texts):
            try:
                self._one(text)
            except ValueError as problem:
                return DeskError(f"{place(index)}, field {self.column.name}: {text[:60]!r} {problem}.")
        raise AssertionError(texts)

    def _number(self, text: str) -> Cell:
        if not text:
            return None
        found = _SIGNED.fullmatch(text)
        if not found or not (found[2] or found[3]) or (found[1] and found[4]):
            raise ValueError("is not a number")
        whole, part = found[2].lstrip("0") or "0", found[3] or ""
        if self._scale is not None:
            if part[self._scale :].strip("0"):
                raise ValueError(f"has more than the {self._scale} decimals of its field")
            # 12345 might as well stand for 123.45.
            if self._scale and found[3] is None and whole != "0":
                raise ValueError(f"has no decimal point, although its field has {self._scale} decimals")
            part = part[: self._scale].ljust(self._scale, "0")
        sign = "-" if "-" in (found[1], found[4]) and (whole + part).strip("0") else ""
        return f"{sign}{whole}.{part}" if part else sign + whole


def _whole_characters(text: str) -> str:
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise ValueError("begins or ends within a character") from None


def _float(text: str) -> Cell:
    if not text:
        return None
    signed = f"-{text[:-1].rstrip()}" if text.endswith("-") else text
    if not _FLOAT.fullmatch(signed) or math.isinf(number := float(signed)):
        raise ValueError("is not a number")
    return repr(number)


def _date(text: str) -> Cell:
    if text in ("", "00000000", "0000-00-00"):
        return None
    try:
        if re.fullmatch(r"[0-9]{8}|[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            return date.fromisoformat(text).isoformat()
    except ValueError:
        pass
    raise ValueError("is not a date")


def _time(text: str) -> Cell:
    if not text:
        return None
    digits = text.replace(":", "")
    if not re.fullmatch(r"(?:[01][0-9]|2[0-3])[0-5][0-9][0-5][0-9]|240000", digits):
        raise ValueError("is not a time of day")
    return f"{digits[:2]}:{digits[2:4]}:{digits[4:]}"
