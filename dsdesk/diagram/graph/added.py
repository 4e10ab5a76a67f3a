"""Typed values for an operator or a group, above all for parameters besides the declared ones."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from dsdesk.diagram import edits
from dsdesk.diagram.graph import spelling
from dsdesk.diagram.graph.operators_base import as_json
from dsdesk.model.definition import Parameter
from dsdesk.model.errors import InvalidInput

TEXT, JSON, BOOLEAN = TYPES = ("Text", "JSON", "Boolean")


def type_of(value: Any) -> str:
    return TEXT if isinstance(value, str) else BOOLEAN if isinstance(value, bool) else JSON


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1)


def value_of(kind: str, text: str) -> Any:
    if kind == TEXT:
        return text
    if kind == BOOLEAN:
        return text == "true"
    try:
        return spelling.plain(json.loads(text), {})
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"It is not valid JSON: {error}.", field="value") from None


def with_typed(
    config: dict[str, Any], declared: Iterable[Parameter], texts: dict[str, Any]
) -> dict[str, Any]:
    """With what a form holds for some declared parameters. An empty one goes back to its default."""
    changed = ((each, texts[each.name]) for each in declared if each.name in texts)
    return edits.merged(config, {each.name: as_json(each, text) if text else None for each, text in changed})


def clean_name(typed: str, taken: Collection[str]) -> str:
    name = typed.strip()
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise InvalidInput("A name has 1 to 100 characters.", field="name")
    if name in taken:
        raise InvalidInput(f"The name {name} is taken.", field="name")
    return name
