"""Wildcards and regular expressions. RE2 never backtracks, so no pattern can stall a transfer."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from dsdesk.model.macros.values import check_length

MAX_LENGTH = 1000
# Each search may read to the end of the text.
_MOST_SEARCHED = 10**8
_WILDCARDS = {"*": ".*", "?": ".", "#": "[0-9]"}
_GROUP = re.compile(r"\$([0-9$])")


@functools.lru_cache(maxsize=64)
def expression(pattern: str) -> Any:
    """The slashes around it may be left out."""
    if len(pattern) > MAX_LENGTH:
        raise ValueError(f"a pattern can have at most {MAX_LENGTH:,} characters")
    return _compiled(pattern[1:-1] if _has_slashes(pattern) else pattern)


@functools.lru_cache(maxsize=64)
def wildcards_or_expression(pattern: str) -> Any:
    if _has_slashes(pattern) or len(pattern) > MAX_LENGTH:
        return expression(pattern)
    return _compiled(rf"(?s)\A{''.join(_WILDCARDS.get(each) or _literal(each) for each in pattern)}\z")


def _has_slashes(pattern: str) -> bool:
    return len(pattern) > 2 and pattern[0] == pattern[-1] == "/"


def _literal(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"


def _compiled(pattern: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        said = error.args[0].decode(errors="replace")
        raise ValueError(f"the regular expression cannot be used ({said[:80]})") from None


def matches(text: str, pattern: str) -> bool:
    return wildcards_or_expression(pattern).search(text) is not None


def extracted(text: str, pattern: Any) -> str | None:
    found = pattern.search(text)
    return found and found.group(min(pattern.groups, 1))  # type: ignore[no-any-return]


def replaced(text: str, pattern: Any, replacement: str) -> str:
    pieces, length = [], 0
    for piece in _pieces(text, pattern, _GROUP.split(replacement)):
        check_length(length := length + max(1, len(piece)))
        pieces.append(piece)
    return "".join(pieces)


def _pieces(text: str, pattern: Any, parts: list[str]) -> Iterator[str]:
    """`parts` are literal text and the names of groups, in turn."""
    if missing := [name for name in parts[1::2] if name != "$" and int(name) > pattern.groups]:
        raise ValueError(f"the regular expression has no group {missing[0]}")
    done = 0
    for count, found in enumerate(pattern.finditer(text)):
        if count * len(text) > _MOST_SEARCHED:
            raise ValueError("there are too many matches in so long a text")
        yield text[done : found.start()]
        for place, part in enumerate(parts):
            yield part if place % 2 == 0 or part == "$" else found.group(int(part)) or ""
        done = found.end()
    yield text[done:]
