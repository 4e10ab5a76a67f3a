"""Keeps a file's fractions as they were spelled, since a float would turn 1.50 into 1.5 and lose digits."""

import math
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from dsdesk.model.errors import InvalidInput

MAX_NESTING = 60


class Spelled(float):
    """For `parse_float`."""

    def __init__(self, text: str) -> None:
        self.text = text


def plain(value: Any, spellings: dict[str, str], path: str = "", depth: int = 0) -> Any:
    """The value as it can be stored. Unusual spellings are noted by their path."""
    if depth > MAX_NESTING:
        raise InvalidInput(f"It is nested more than {MAX_NESTING} deep.")
    if isinstance(value, dict):
        return {
            plain(key, spellings, path): plain(each, spellings, f"{path}/{key}", depth + 1)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [plain(each, spellings, f"{path}/{place}", depth + 1) for place, each in enumerate(value)]
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise InvalidInput(f"{path[:100] or 'It'} holds half of a Unicode character.")
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        raise InvalidInput(f"{path[:100] or 'It'} is not a finite number.")
    if isinstance(value, Spelled) and value.text.encode() != msgspec.json.encode(float(value)):
        spellings[path] = value.text
    return float(value)


def respelled(value: Any, spellings: Mapping[str, str], path: str = "") -> Any:
    """For msgspec to write. A number that has been edited has lost its spelling."""
    if isinstance(value, dict):
        return {key: respelled(each, spellings, f"{path}/{key}") for key, each in value.items()}
    if isinstance(value, list):
        return [respelled(each, spellings, f"{path}/{place}") for place, each in enumerate(value)]
    if isinstance(value, float) and path in spellings and float(spellings[path]) == value:
        return msgspec.Raw(spellings[path].encode())
    return value
