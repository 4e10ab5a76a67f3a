"""The operators that need both of their operands."""

import decimal
import operator
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from dsdesk.model.macros import patterns
from dsdesk.model.macros.values import (
    EXACT,
    NUMBERS,
    Number,
    as_moment,
    as_number,
    as_text,
    check_length,
    is_null,
    tidy,
)

Operator = Callable[[Any, Any], Any]

_QUOTIENT = decimal.Context(prec=34, Emin=EXACT.Emin, Emax=EXACT.Emax)


def _arithmetic(work: Callable[[Number, Number], Decimal]) -> Operator:
    def apply(left: Any, right: Any) -> Number | None:
        return None if is_null(left) or is_null(right) else tidy(work(as_number(left), as_number(right)))

    return apply


def _dividing(work: Callable[[Number, Number], Decimal]) -> Operator:
    def divide(left: Number, right: Number) -> Decimal:
        if not right:
            raise ValueError("this divides by zero")
        return work(left, right)

    return _arithmetic(divide)


_sum = _arithmetic(EXACT.add)


def _plus(left: Any, right: Any) -> Any:
    if (type(left) in NUMBERS or is_null(left)) and (type(right) in NUMBERS or is_null(right)):
        return _sum(left, right)
    text = as_text(left) + as_text(right)
    check_length(len(text))
    return text


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    if type(left) in NUMBERS and type(right) in NUMBERS:
        return as_number(left), as_number(right)
    if isinstance(left, date) and isinstance(right, date):
        left, right = as_moment(left), as_moment(right)
        # A time without an offset is this computer's.
        return (left.astimezone(), right.astimezone()) if left.tzinfo or right.tzinfo else (left, right)
    return as_text(left).casefold(), as_text(right).casefold()


def _comparing(test: Operator) -> Operator:
    return lambda left, right: test(*_comparable(left, right))


OPERATORS: dict[str, Operator] = {
    "+": _plus,
    "-": _arithmetic(EXACT.subtract),
    "*": _arithmetic(EXACT.multiply),
    **dict.fromkeys(("/", "\\"), _dividing(_QUOTIENT.divide)),
    **dict.fromkeys(("%", "mod"), _dividing(EXACT.remainder)),
    **dict.fromkeys(("==", "="), _comparing(operator.eq)),
    **dict.fromkeys(("!=", "<>"), _comparing(operator.ne)),
    "<": _comparing(operator.lt),
    ">": _comparing(operator.gt),
    "<=": _comparing(operator.le),
    ">=": _comparing(operator.ge),
    "~": lambda text, pattern: patterns.matches(as_text(text), as_text(pattern)),
}
