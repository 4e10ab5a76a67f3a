"""The values that an export leaves open, because they hold a secret."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.diagram.workflow.kinds import inputs_of
from dsdesk.model.definition import SECRET_NAME, Kind
from dsdesk.model.wording import some_of

Values = Mapping[str, Any]


def without_secrets(kind: str, values: Values) -> dict[str, Any]:
    signed = _signed_addresses(kind, values)
    return {
        name: {key: "" if _is_secret(key) else text for key, text in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in values.items()
        if name not in signed
    }


def notice(jobs: Iterable[tuple[str, str, Values]]) -> str:
    """What `without_secrets` leaves out of these jobs, each given by its name, kind and values."""
    left_out: set[str] = set()
    for name, kind, values in jobs:
        pairs = (pair for value in values.values() if isinstance(value, dict) for pair in value.items())
        left_out.update(key for key, text in pairs if text and _is_secret(key))
        left_out.update(f"the address in {name}" for _each in _signed_addresses(kind, values))
    return f"The file leaves {some_of(sorted(left_out))} open, since it holds no secrets." if left_out else ""


def _is_secret(key: str) -> bool:
    return bool(re.search(f"{SECRET_NAME}$", key, re.IGNORECASE))


def _signed_addresses(kind: str, values: Values) -> set[str]:
    signed = rf"(?:{SECRET_NAME}|[?&]sig|signature)="
    addresses = (each.name for each in inputs_of(kind, DEFINITIONS) if each.kind is Kind.URL)
    return {name for name in addresses if re.search(signed, str(values.get(name)), re.IGNORECASE)}
