"""The values that an export leaves open, because they hold a secret."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dsdesk.model.definition import SECRET_NAME, is_signed
from dsdesk.model.wording import some_of

Values = Mapping[str, Any]


def without_secrets(values: Values) -> dict[str, Any]:
    return {
        name: {key: "" if _is_secret(key, text) else text for key, text in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in values.items()
        if not _is_signed_address(value)
    }


def notice(jobs: Iterable[tuple[str, Values]]) -> str:
    """What `without_secrets` leaves out of these jobs, each given by its name and values."""
    left_out: set[str] = set()
    for name, values in jobs:
        pairs = (pair for value in values.values() if isinstance(value, dict) for pair in value.items())
        left_out.update(key for key, text in pairs if text and _is_secret(key, text))
        left_out.update(f"the address in {name}" for value in values.values() if _is_signed_address(value))
    return f"To keep secrets out, the file leaves open: {some_of(sorted(left_out))}." if left_out else ""


def _is_secret(key: str, text: str) -> bool:
    return bool(re.search(f"{SECRET_NAME}$", key, re.IGNORECASE)) or _is_signed_address(text)


def _is_signed_address(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().lower().startswith("http") and is_signed(value)
