"""Shows messages as short, plain text."""

import re
import reprlib
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from dsdesk.dataflow.table import Table
from dsdesk.dataflow.values import attributes_of, body_of
from dsdesk.model.run import Tap, iso_time
from dsdesk.model.wording import counted, plain

MOST_ENTRIES, LONGEST_ENTRY = 100, 8000
# Shared among a graph's wiretaps and terminals.
MOST_CHARACTERS = 200_000

_SAMPLED_ROWS = 3
_SPECIFIER = re.compile(r"%([a-zA-Z])(?:\{([^}]*)\})?")
_BRIEF = reprlib.Repr()
_BRIEF.maxdict = _BRIEF.maxlist = _BRIEF.maxtuple = 20
_BRIEF.maxstring = _BRIEF.maxother = 200
_BRIEF.maxlevel = 3


def preview(value: Any, longest: int) -> str:
    body = body_of(value)
    if isinstance(body, Table):
        rows = (" | ".join(preview(cell, 100) for cell in row) for row in body.as_message(_SAMPLED_ROWS).body)
        body = "\n".join((f"{counted(body.rows, 'row')}: {' | '.join(body.names)}", *rows))
    elif isinstance(body, bytes | bytearray):
        body = body[: 4 * longest + 4].decode(errors="replace")
    elif not isinstance(body, str):
        body = _BRIEF.repr(body) if isinstance(body, dict | list | tuple | set | int) else str(body)
    return plain(body[:longest]) + ("…" if len(body) > longest else "")


class Display:
    """One wiretap's or terminal's entries, from all its instances."""

    def __init__(self) -> None:
        self._entries: deque[str] = deque(maxlen=MOST_ENTRIES)
        self._count = 0

    def show(self, value: Any, layout: str, longest: int, scrubbed: Callable[[str], str]) -> str:
        self._count += 1
        attributes, longest = attributes_of(value), min(longest or LONGEST_ENTRY, LONGEST_ENTRY)

        def part(found: re.Match[str]) -> str:
            match found[1]:
                case "m":
                    return (preview(attributes, longest) if attributes else "") + preview(value, longest)
                case "b":
                    return preview(value, longest)
                case "A" | "a":
                    named = (found[2] or "").split(",")
                    chosen = {
                        key: each for key, each in attributes.items() if (key in named) == (found[1] == "a")
                    }
                    return preview(chosen, longest)
                case "h":
                    return preview(attributes.get(found[2], ""), longest)
            fixed = {"i": str(self._count), "d": iso_time(datetime.now(UTC)) or "", "n": "\n"}
            return fixed.get(found[1], "")

        self._entries.append(
            entry := plain(scrubbed(_SPECIFIER.sub(part, layout))[:LONGEST_ENTRY]).rstrip("\n")
        )
        return entry

    def latest(self, characters: int) -> Tap:
        entries = []
        for entry in reversed(tuple(self._entries)):
            entries.append(entry[:characters])
            if (characters := characters - len(entry)) <= 0:
                break
        return Tap(tuple(reversed(entries)), self._count)
