"""Periods as SAP writes them, such as 1m30s. A script's process imports this too."""

import re

_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_AMOUNT = r"(\d{1,12}(?:\.\d{1,9})?) ?(h|ms|m|s|us|ns) ?"


def period_in(text: object) -> float:
    """In seconds. Raises ValueError."""
    folded = str(text).strip().lower()
    if folded != "0" and not re.fullmatch(f"(?:{_AMOUNT}){{1,6}}", folded):
        raise ValueError(f"{folded[:40]!r} is not a period with a unit, such as 500ms or 1m30s.")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_AMOUNT, folded))
