"""How an operator is declared. Its palette entry, form, documentation and run all come from that."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from dsdesk.diagram.document import Port
from dsdesk.model.definition import Kind, Parameter

GRAPH = "graph"
ANY, STRING, BLOB, MESSAGE = "any.*", "string", "blob", "message"
FILE, TABLE, ERROR = "message.file", "message.table", "message.error"
TRUE, FALSE = "true", "false"

_FLAG = {FALSE: "No", TRUE: "Yes"}


class Operator(Struct, frozen=True, kw_only=True):
    component: str
    label: str
    category: str
    # Its name in qtawesome.
    icon: str
    documentation: str
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    config: tuple[Parameter, ...] = ()
    # It takes added ports.
    is_extensible: bool = False
    generation: Literal[1, 2] = 1
    # Why it does not run locally. It completes "<label> …".
    not_local: str = ""
    # It changes something that outlasts the run.
    writes: bool = False
    # Several instances would read the data twice, or each see only a part of it.
    is_single: bool = False
    # It puts together a file that arrives in batches.
    joins_batches: bool = False

    @property
    def runs_locally(self) -> bool:
        return not self.not_local

    def texts(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Each declared parameter as a form holds it, with the default for an absent one."""
        return {each.name: as_text(each, config.get(each.name)) for each in self.config}


def as_text(parameter: Parameter, value: Any) -> Any:
    """Text, or for PAIRS a dictionary."""
    if parameter.kind is Kind.PAIRS:
        return value or {}
    if value is None:
        return parameter.default
    if parameter.kind is Kind.LINES and isinstance(value, list):
        return "\n".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_json(parameter: Parameter, text: Any) -> Any:
    """What a form holds, with the type that it has in the Modeler's file."""
    if parameter.choices == _FLAG and text in _FLAG:
        return text == TRUE
    return int(text) if parameter.kind is Kind.NUMBER and text.isdecimal() and len(text) < 20 else text


def ports(**types: str) -> tuple[Port, ...]:
    """A name may end in an underscore, so that it can be `in`."""
    return tuple(Port(name.rstrip("_"), type_) for name, type_ in types.items())


def setting(name: str, label: str, text: str, default: str = "", **more: Any) -> Parameter:
    more.setdefault("required", False)
    return Parameter(name=name, label=label, help=text, default=default, **more)


def choice(name: str, label: str, text: str, choices: Mapping[str, str] | tuple[str, ...]) -> Parameter:
    """The first choice is the default."""
    labels = dict(choices) if isinstance(choices, Mapping) else {each: each for each in choices}
    return setting(name, label, text, next(iter(labels)), kind=Kind.CHOICE, choices=labels)


def flag(name: str, label: str, text: str, default: str = FALSE) -> Parameter:
    return setting(name, label, text, default, kind=Kind.CHOICE, choices=_FLAG)


def number(name: str, label: str, text: str, default: int, least: int, most: int) -> Parameter:
    return setting(name, label, text, str(default), kind=Kind.NUMBER, limits=(least, most))
