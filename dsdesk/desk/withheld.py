"""The values that an export leaves open, because their names speak of a secret."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dsdesk.model.definition import SECRET_NAME
from dsdesk.model.wording import some_of


def without_secrets(values: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: {key: "" if _is_secret(key) else text for key, text in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in values.items()
    }


def notice(jobs: Iterable[Mapping[str, Any]]) -> str:
    """What `without_secrets` leaves out of these jobs' values, if anything."""
    pairs = (value for values in jobs for value in values.values() if isinstance(value, dict))
    names = some_of(sorted({key for each in pairs for key, text in each.items() if text and _is_secret(key)}))
    return f"The file leaves {names} open, since it holds no secrets." if names else ""


def _is_secret(key: str) -> bool:
    return bool(re.search(f"{SECRET_NAME}$", key, re.IGNORECASE))
