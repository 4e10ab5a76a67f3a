"""Finds the passwords that stand in a graph, and puts something else in their place."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import structs

from dsdesk.diagram.document import Diagram
from dsdesk.model.definition import SECRET_NAME

# With a key behind it, this stands for a password that is in the keyring.
MARK = "keyring:"
_MARKER = re.compile(rf"{MARK}([0-9a-f]{{32}})")
_NAME = rf"(?:{SECRET_NAME}|passphrase|(?:secret|access|private|account)_?key)"
_IS_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
# A number under another name, such as maxTokens, is no secret.
_IS_PIN = re.compile(r"(?:password|pwd)$", re.IGNORECASE)
# An address with a password, a connection string, or JSON that was saved as text.
_HOLDS_ONE = re.compile(
    rf"""://[^/\s:@]*:(?!\$\{{)[^/\s@]+@|(?:^|[;?&])\w{{0,40}}{_NAME}=(?!\$\{{)[^;&\s]|"""
    rf"""\A\s*\{{(?s:.*){_NAME}"\s*:\s*"(?!\$\{{)[^"]""",
    re.IGNORECASE,
)
_SCRIPT = "script"


class Password(NamedTuple):
    owner: str
    name: str
    value: str

    @property
    def place(self) -> str:
        return f"{self.name} of {self.owner}"

    @property
    def key(self) -> str | None:
        """Its key in the keyring, if it is there and not here."""
        return found[1] if (found := _MARKER.fullmatch(self.value)) else None


def replaced(diagram: Diagram, instead: Callable[[Password], str]) -> Diagram:
    def within(owner: str, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            # The other way to write a setting: {"name": "password", "value": "…"}
            called = value.get("name") or value.get("key")
            names: dict[str, str] = {"value": called} if isinstance(called, str) else {}
            return {key: within(owner, names.get(key, str(key)), each) for key, each in value.items()}
        if isinstance(value, list):
            return [within(owner, name, each) for each in value]
        return instead(Password(owner, name, str(value))) if _is_password(name, value) else value

    def cleared(part: Any, owner: str) -> Any:
        return structs.replace(
            part, config=within(owner, "", part.config), extra=within(owner, "", part.extra)
        )

    return Diagram(
        nodes=tuple(cleared(node, node.label or node.id) for node in diagram.nodes),
        links=tuple(cleared(link, f"the link from {link.source}") for link in diagram.links),
        groups=tuple(cleared(group, group.id) for group in diagram.groups),
        extra=within("the graph", "", diagram.extra),
    )


def found_in(diagram: Diagram) -> list[Password]:
    found: list[Password] = []

    def note(password: Password) -> str:
        found.append(password)
        return ""

    replaced(diagram, note)
    return found


def is_secret_name(name: str) -> bool:
    return bool(_IS_NAME.search(name))


def _is_password(name: str, value: Any) -> bool:
    if not isinstance(value, str):
        return type(value) is int and bool(_IS_PIN.search(name))
    if _MARKER.fullmatch(value):
        return True
    if not value or name == _SCRIPT or re.fullmatch(r"\$\{[^}]*\}", value):
        return False
    return bool(is_secret_name(name) or _HOLDS_ONE.search(value))
