"""Names for what a file leaves unnamed, or names alike."""

import itertools

from dsdesk.model.template import clean_name
from dsdesk.model.wording import one_line

# Leaves room for a number.
_LONGEST_NAME = 70


def unique_name(typed: str, taken: set[str]) -> str:
    """It is added to `taken`, which holds folded names."""
    stem = clean_name(one_line(typed, _LONGEST_NAME))
    names = (f"{stem} {number}" if number > 1 else stem for number in itertools.count(1))
    name = next(each for each in names if each.casefold() not in taken)
    taken.add(name.casefold())
    return name
