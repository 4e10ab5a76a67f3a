"""Records as JSON, in which decimals stay exact and every value keeps its type."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec

MAX_DEPTH = 20

# A value that JSON has no type for, such as a network address, goes as text.
encoded = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


class NotJson(ValueError):
    def __init__(self, index: int, value: object) -> None:
        super().__init__(f"JSON has no way to write {value}")
        self.index = index


def path_of(dotted: str) -> tuple[str, ...]:
    path = tuple(step.strip() for step in dotted.split("."))
    if not all(path) or len(path) > MAX_DEPTH:
        raise ValueError(f"{dotted[:60]!r} is not a property, or up to {MAX_DEPTH} with a point between each")
    return path


def check_column(values: Sequence[Any]) -> None:
    """NaN and infinity would otherwise become null, or spoil the whole batch."""
    if {float, Decimal, list}.isdisjoint(map(type, values)):
        return
    for index, value in enumerate(values):
        if not _is_finite(value):
            raise NotJson(index, value)


def _is_finite(value: Any) -> bool:
    if type(value) is float:
        return math.isfinite(value)
    if type(value) is list:
        return all(map(_is_finite, value))
    return type(value) is not Decimal or value.is_finite()
