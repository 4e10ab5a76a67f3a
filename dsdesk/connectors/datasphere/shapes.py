"""The shape of an answer, with its values removed, so that it can go into a bug report."""

import re
from typing import Any

from dsdesk.connectors.datasphere.flow_status import is_known_word
from dsdesk.connectors.datasphere.logs import moment

_DEEPEST = 12
_MOST_SHAPES = 8
_LOOKED_AT = 200
# SAP's own keys. Any other may be the name of a customer's table.
_FIELD = re.compile(r"[@$]?[a-z][a-z.]{0,30}(?:[A-Z][a-z]{1,20}){0,6}")


def shape_of(value: Any, depth: int = 0) -> Any:
    """Of the texts, only states that dsdesk knows are kept. A list becomes the shapes that occur in it."""
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        fields = {key: each for key, each in value.items() if _FIELD.fullmatch(key)}
        shape = {key: shape_of(each, depth + 1) for key, each in list(fields.items())[:_LOOKED_AT]}
        others = [each for key, each in value.items() if key not in fields]
        return shape | ({"<other keys>": shape_of(others, depth + 1)} if others else {})
    if isinstance(value, list):
        shapes = {repr(shape): shape for shape in (shape_of(each, depth + 1) for each in value[:_LOOKED_AT])}
        return list(shapes.values())[:_MOST_SHAPES]
    if isinstance(value, str):
        if moment(value):
            return f"<time {re.sub(r'[0-9]', '0', value)}>"
        return value if is_known_word(value) else "<text>"
    return None if value is None else "<boolean>" if isinstance(value, bool) else "<number>"
