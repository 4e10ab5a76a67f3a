"""Rows in portions, so that memory does not grow with their number."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Row = Sequence[Any]

_CELLS_PER_BATCH = 20_000


class Batch(NamedTuple):
    """Held by column, since a whole column can be checked much faster than its values one by one."""

    columns: list[Sequence[Any]]
    # Where the row with an index came from, such as "Line 12".
    place: Callable[[int], str]


def rows_per_batch(width: int) -> int:
    return min(4000, max(200, _CELLS_PER_BATCH // max(1, width)))
