"""Finds a connection, a template or a workflow by what an operator typed."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from dsdesk.model.connection import REFERENCE_PREFIX, Connection
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import MAX_NAME_LENGTH, Template
from dsdesk.model.typed import tidy
from dsdesk.model.wording import some_of

N = TypeVar("N", Connection, Template)


def find(candidates: Sequence[N], typed: str, noun: str, field: str = "") -> N:
    """By `partition.name`, or by the name alone where that is clear. Letter case does not matter."""
    wanted = _folded(typed)
    is_reference = wanted.startswith(REFERENCE_PREFIX.casefold())
    wanted = wanted.removeprefix(REFERENCE_PREFIX.casefold()).strip()
    found = [each for each in candidates if _folded(f"{each.partition}.{each.name}") == wanted]
    if not found and not is_reference:
        found = [each for each in candidates if _folded(each.name) == wanted]
    if len(found) == 1:
        return found[0]
    if found:
        names = " or ".join(f"{each.partition}.{each.name}" for each in found)
        raise InvalidInput(f"Several partitions have a {noun} named {typed}.", f"Write {names}.", field=field)
    raise _unknown([each.label for each in candidates], typed, noun, field)


def find_key(names: Mapping[str, str], typed: str, noun: str) -> str:
    """For things that have no partition."""
    wanted = _folded(typed)
    for key, name in names.items():
        if name.casefold() == wanted:
            return key
    raise _unknown(list(names.values()), typed, noun, "")


def _unknown(known: Sequence[str], typed: str, noun: str, field: str) -> InvalidInput:
    remedy = f"There are: {some_of(known, 10)}." if known else "None has been added yet."
    return InvalidInput(f"There is no {noun} named {typed[:100]!r}.", remedy, field=field)


def find_connection(candidates: Sequence[Connection], typed: str) -> Connection:
    return find(candidates, typed, "connection", "connection")


def free_name(original: N, others: Sequence[N]) -> str:
    """A name for a copy."""
    taken = {each.name.casefold() for each in others if each.partition == original.partition}
    return name_for_copy(original.name, lambda name: name.casefold() in taken)


def name_for_copy(original: str, is_taken: Callable[[str], bool]) -> str:
    stem = original[: MAX_NAME_LENGTH - 12].rstrip()
    names = (f"{stem} copy{f' {number}' if number > 1 else ''}" for number in itertools.count(1))
    return next(name for name in names if not is_taken(name))


def _folded(text: str) -> str:
    return tidy(text).casefold()
