"""Reads a JSON file that a user has brought."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import one_line

MAX_BYTES = 20 * 2**20


def read_json(path: Path, *, whole: Callable[[str], Any] = str, fraction: Callable[[str], Any] = str) -> Any:
    """By default numbers stay as they were typed, since a job's values are text."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InvalidInput(f"{path.name} is larger than {MAX_BYTES // 2**20} MB.")
    if not content.strip():
        raise InvalidInput(f"{path.name} is empty.")
    try:
        return json.loads(content, parse_int=whole, parse_float=fraction, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path.name} is not valid JSON: {error}.") from None


def check_format(document: Any, path: Path, name: str, version: int) -> None:
    """For dsdesk's own files, whose `name` is such as dsdesk-templates."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise InvalidInput(
            f"{path.name} is not a file of {name.replace('-', ' ')}.", f'It lacks "format": "{name}".'
        )
    if "version" not in document:
        raise InvalidInput(f'{path.name} lacks "version": {version}.')
    if document["version"] not in (str(version), f"{version}.0"):
        raise InvalidInput(
            f"{path.name} has version {one_line(str(document['version']), 20)}, "
            f"and this dsdesk reads version {version}.",
            "Upgrade dsdesk if the file comes from a newer one.",
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key[:60]!r} stands twice in one object")
        fields[key] = value
    return fields
