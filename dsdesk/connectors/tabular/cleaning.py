"""Makes batches fit their columns. A column that is in order already is recognised as a whole."""

import contextlib
import re
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from types import NoneType
from typing import Any

from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.columns import Column, Type
from dsdesk.connectors.tabular.spelling import COMMA, POINT, Ambiguous, Spelling, Unreadable
from dsdesk.connectors.tabular.values import SQLITE_DIGITS, Form, fitted
from dsdesk.model.errors import DeskError

Values = Sequence[Any]

_MOST_REMEMBERED = 20_000
_TIMESTAMP = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
_NATIVE: dict[Type, set[type]] = {
    Type.INTEGER: {int},
    Type.FLOAT: {int, float},
    Type.BOOLEAN: {bool},
}
# SQLite has no objects for these, and would not round or refuse a number by itself.
_NATIVE_ON_SERVERS: dict[Type, set[type]] = _NATIVE | {
    Type.DECIMAL: {int, float, Decimal},
    Type.DATE: {date},
    Type.ZONED_TIMESTAMP: {datetime},
}


class Cleaner:
    def __init__(self, columns: Mapping[int, Column], spelling: Spelling, form: Form) -> None:
        """`columns` is by place in the batches."""
        self._spelling = spelling
        self._columns = {place: _ColumnCleaner(column, spelling, form) for place, column in columns.items()}

    def cleaned(self, batch: Batch) -> list[Values]:
        """Or an error that names the place, the column and the value."""
        with contextlib.suppress(Unreadable):
            return [each.cleaned(batch.columns[place]) for place, each in self._columns.items()]
        # A later value may show how an earlier one is spelt.
        self._first_fault(batch)
        fault = self._first_fault(batch)
        if fault and isinstance(fault[3], Ambiguous) and self._may_assume(fault[1], fault[2]):
            self._spelling.mark = self._spelling.usual_mark
            fault = self._first_fault(batch)
        if fault:
            index, column, value, problem = fault
            shown = "the value" if value in (None, "") else repr(str(value)[:60])
            raise DeskError(f"{batch.place(index)}, column {column.name}: {shown} {problem}.", problem.remedy)
        return [each.cleaned(batch.columns[place]) for place, each in self._columns.items()]

    def _may_assume(self, column: Column, value: str) -> bool:
        return column.type in (Type.DECIMAL, Type.FLOAT) and COMMA not in value

    def _first_fault(self, batch: Batch) -> tuple[int, Column, Any, Unreadable] | None:
        first = None
        for place, each in self._columns.items():
            for index, value in enumerate(batch.columns[place]):
                try:
                    each.fitted(value)
                except Unreadable as problem:
                    if first is None or index < first[0]:
                        first = index, each.column, value, problem
        return first


class _ColumnCleaner(dict[Any, Any]):
    """As a dictionary, it remembers what became of each value."""

    def __init__(self, column: Column, spelling: Spelling, form: Form) -> None:
        self.column, self._spelling, self._form = column, spelling, form
        self._native = (_NATIVE if form is Form.SQLITE else _NATIVE_ON_SERVERS).get(column.type, set())
        self._scale = column.scale or 0
        digits = min(column.size or 99, SQLITE_DIGITS) if form is Form.SQLITE else column.size or 60
        self._whole_digits = digits - self._scale
        self._standard = {
            mark: re.compile(rf"(?:(?:{pattern})?+\n)*+", re.ASCII)
            for mark in ("", POINT, COMMA)
            if form is not Form.OBJECTS and (pattern := self._pattern(mark))
        }

    def __missing__(self, value: Any) -> Any:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        result = self[value] = self.fitted(value)
        return result

    def fitted(self, value: Any) -> Any:
        return fitted(value, self.column, self._spelling, self._form)

    def cleaned(self, values: Values) -> Values:
        kinds: set[type] = {str} if self._spelling.is_text else set(map(type, values))
        has_gaps = not all(values) if self._spelling.is_text else NoneType in kinds
        kinds.discard(NoneType)
        if self.column.allows_empty or not has_gaps:
            whole = self._as_text(values, has_gaps) if kinds == {str} else self._as_objects(values, kinds)
            if whole is not None:
                return whole
        if self.column.type in (Type.DATE, Type.BOOLEAN) and kinds <= {str, date, int, bool}:
            return list(map(self.__getitem__, values))
        return list(map(self.fitted, values))

    def _pattern(self, mark: str) -> str:
        match self.column.type:
            case Type.INTEGER:
                return r"-?\d{1,18}+"
            case Type.FLOAT:
                return r"-?\d{1,30}+" + (mark and rf"(?:[{mark}]\d{{1,30}}+)?+")
            case Type.DECIMAL if not self.column.size:
                return r"-?\d{1,9}+" + (mark and rf"(?:[{mark}]\d{{1,6}}+)?+")
            case Type.DECIMAL if self._whole_digits > 0:
                part = rf"(?:[{mark}]\d{{1,{self._scale}}}+)?+" if mark and self._scale else ""
                return rf"-?\d{{1,{self._whole_digits}}}+{part}"
            case Type.TIMESTAMP:
                return _TIMESTAMP
        return ""

    def _as_text(self, values: Values, has_gaps: bool) -> Values | None:
        type_, size, is_text = self.column.type, self.column.size, self._spelling.is_text
        if type_ in (Type.TEXT, Type.OTHER):
            if size and max(map(len, filter(None, values)), default=0) > size:
                return None
            return [value or None for value in values] if has_gaps and is_text else values
        if not (standard := self._standard.get(self._spelling.mark)):
            return None
        joined = "\n".join([value or "" for value in values] if has_gaps and not is_text else values)
        other, usual = ("T", " ") if type_ is Type.TIMESTAMP else (COMMA, POINT)
        checked = joined.replace(other, usual) if type_ is Type.TIMESTAMP else joined
        if checked.count("\n") != len(values) - 1 or not standard.fullmatch(checked + "\n"):
            return None
        if other in joined:
            values = joined.replace(other, usual).split("\n")
        if not all(values):
            if not self.column.allows_empty:
                return None
            values = [value or None for value in values]
        if type_ is Type.TIMESTAMP:
            try:
                deque(map(datetime.fromisoformat, filter(None, values)), 0)
            except ValueError:
                return None
        # SQLite's own reading of a long number can be off in the last digit.
        if type_ is Type.FLOAT and self._form is Form.SQLITE:
            return [value and float(value) for value in values]
        return values

    def _as_objects(self, values: Values, kinds: set[type]) -> Values | None:
        type_, is_sqlite = self.column.type, self._form is Form.SQLITE
        if kinds <= self._native or (type_ is Type.OTHER and not is_sqlite):
            return values
        if (
            kinds == {datetime}
            and type_ is Type.TIMESTAMP
            and not any(each and each.tzinfo for each in values)
        ):
            return [each and str(each) for each in values] if is_sqlite else values
        if is_sqlite and type_ is Type.DECIMAL:
            return self._for_sqlite(values, kinds)
        return None

    def _for_sqlite(self, values: Values, kinds: set[type]) -> Values | None:
        """Decimals that need no rounding."""
        if kinds == {Decimal} and (standard := self._standard.get(POINT)):
            texts = [each if each is None else str(each) for each in values]
            return texts if standard.fullmatch("\n".join([*filter(None, texts), ""])) else None
        if not kinds <= {int, float}:
            return None
        if not self.column.size:
            return values
        numbers, unit = list(filter(None, values)), 10.0**self._scale
        is_small = max(map(abs, numbers), default=0) < 10**self._whole_digits
        return (
            values if is_small and [(each * unit + 0.5) // 1 / unit for each in numbers] == numbers else None
        )
