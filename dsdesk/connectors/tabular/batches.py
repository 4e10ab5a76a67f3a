"""Rows in portions, so that memory does not grow with their number."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

Row = Sequence[Any]
Columns = list[Sequence[Any]]

_CELLS_PER_BATCH = 20_000


class Batch(NamedTuple):
    """Held by column, since a whole column can be checked much faster than its values one by one."""

    columns: Columns
    # Where the row with an index came from, such as "Line 12".
    place: Callable[[int], str]


def rows_per_batch(width: int) -> int:
    return min(4000, max(200, _CELLS_PER_BATCH // max(1, width)))


def cells_of(rows: Iterable[Row]) -> list[Any]:
    return list(itertools.chain.from_iterable(rows))


def by_column(cells: list[Any], width: int) -> Columns:
    """Unlike `zip(*rows)`, this makes no object for each row, which would keep the garbage collector busy."""
    return [cells[place::width] for place in range(width)]
