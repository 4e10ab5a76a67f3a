"""An operator's configuration as a run sees it: with defaults, and with each ${name} filled in."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from dsdesk.diagram.document import Diagram, Node
from dsdesk.diagram.graph.operators import config_of
from dsdesk.diagram.graph.operators_base import as_text
from dsdesk.model.definition import Kind

_SUBSTITUTION = re.compile(r"\$\{(\w{1,100})\}")


def substitutions_in(diagram: Diagram) -> list[str]:
    """The names for which a run needs values."""
    found: dict[str, None] = {}

    def note(name: str) -> str:
        found[name] = None
        return ""

    for node in diagram.nodes:
        filled(node, note)
    return list(found)


def filled(node: Node, supply: Callable[[str], str]) -> dict[str, Any]:
    """A name stands for the operator's own value of that name, or else for what is supplied.

    Code is left alone, so that a value can never become a part of it.
    """
    fixed = {each.name for each in config_of(node.kind) if each.kind in (Kind.CODE, Kind.CONNECTION)}

    def fill(value: Any, own: Mapping[str, Any]) -> Any:
        if isinstance(value, dict):
            return {key: fill(each, own) for key, each in value.items()}
        if isinstance(value, list):
            return [fill(each, own) for each in value]
        if not isinstance(value, str):
            return value
        return _SUBSTITUTION.sub(
            lambda found: fill(str(own[found[1]]), {}) if found[1] in own else supply(found[1]), value
        )

    def others(name: str) -> dict[str, Any]:
        return {key: value for key, value in node.config.items() if key != name and key not in fixed}

    return {
        name: value if name in fixed else fill(value, others(name)) for name, value in node.config.items()
    }


def settings_of(node: Node, values: Mapping[str, str]) -> dict[str, Any]:
    """Declared parameters are text. Raises InvalidInput."""
    config = filled(node, values.__getitem__)
    for parameter in config_of(node.kind):
        text = as_text(parameter, config.get(parameter.name))
        cleaned = parameter.clean(text) if parameter.name != "content" else text
        # Stripping a script would move its lines.
        config[parameter.name] = text if parameter.kind is Kind.CODE else cleaned
    return config
