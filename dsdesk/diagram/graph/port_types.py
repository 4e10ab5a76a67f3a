"""SAP's port types, and which output may feed which input."""

import re
from typing import NamedTuple

from dsdesk.model.errors import InvalidInput

BASES = ("any", "string", "blob", "int64", "uint64", "float64", "byte", "message", "stream", "python36")
_WITHOUT_ARRAYS = ("any", "message", "stream")
_BEYOND_ANY = ("message", "stream")


class _Type(NamedTuple):
    # With [] in front, for an array.
    base: str
    meaning: tuple[str, ...]
    is_open: bool

    def covers(self, other: "_Type") -> bool:
        if self.is_open:
            return other.meaning[: len(self.meaning)] == self.meaning
        return other.meaning == self.meaning and not other.is_open


def _parsed(text: str) -> _Type:
    base, *meaning = text.strip().split(".")
    is_open = meaning[-1:] == ["*"]
    # One of SAP's own files spells a type String.
    return _Type(base.lower(), tuple(meaning[:-1] if is_open else meaning), is_open)


def base_of(port_type: str) -> str:
    return _parsed(port_type).base


def fit(output_type: str, input_type: str) -> bool:
    """An empty type is one that is not known, and fits every other."""
    if not (output_type and input_type):
        return True
    sent, taken = _parsed(output_type), _parsed(input_type)
    if taken.base == "message" and not taken.meaning and sent.base != "stream":
        return True
    return (_takes(sent, taken) or _takes(taken, sent)) and (sent.covers(taken) or taken.covers(sent))


def _takes(one: _Type, other: _Type) -> bool:
    if one.base != "any":
        return one.base == other.base
    # SAP's rules keep messages from any.*, but its own graphs pass them through wiretaps and multiplexers.
    return other.base not in _BEYOND_ANY or (other.base == "message" and one.is_open and not one.meaning)


def remedy(output_type: str, input_type: str) -> str:
    """For two types that do not fit."""
    converters = {
        "string": "ToString Converter",
        "blob": "ToBlob Converter",
        "message.file": "To File operator",
    }
    converter = converters.get(input_type) or converters.get(base_of(input_type))
    return f"Put a {converter} between them." if converter and base_of(output_type) != "stream" else ""


def clean(typed: str) -> str:
    text = typed.strip()
    found = re.fullmatch(r"(\[\])?([A-Za-z0-9]+)((?:\.\w+)*(?:\.\*)?)", text)
    if not found or found[2].lower() not in BASES:
        raise InvalidInput(
            f"The type cannot be {text[:60]!r}.",
            f"Start with one of {', '.join(BASES)}, as in string, []int64 or message.file.",
            field="type",
        )
    if found[1] and found[2].lower() in _WITHOUT_ARRAYS:
        raise InvalidInput(f"There are no arrays of {found[2].lower()}.", field="type")
    return f"{found[1] or ''}{found[2].lower()}{found[3]}"
