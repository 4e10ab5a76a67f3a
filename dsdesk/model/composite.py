"""Composite values: several parts in one text, such as "a, , c" or "Third: c, First: a"."""

import re
from collections.abc import Collection, Sequence

_LABEL = re.compile(r"\s*(\w+)\s*:")
_IN_A_MACRO = re.compile(r"""[()\[\]{},]|"[^"]*"?|'[^']*'?|~\s*/(?:[^/\\]|\\.)*/?""")


def parts_of(text: str, names: Sequence[str], macros: Collection[str] = ()) -> dict[str, str]:
    """Every name with its part, which may be empty. In `macros`, quotes and brackets protect commas."""
    spellings = {name.casefold(): name for name in names}
    by_position, by_name = dict.fromkeys(names, ""), dict[str, str]()
    closed, start, position = f"{text},", 0, 0
    while start < len(text):
        label = _LABEL.match(text, start)
        named = spellings.get(label[1].casefold()) if label else None
        name = named or (names[position] if position < len(names) else "")
        start = label.end() if label and named else start
        end = _end_of_macro(text, start) if name in macros else closed.index(",", start)
        part = text[start:end].strip()
        if named in by_name:
            raise ValueError(f"gives {named} twice")
        if part and not name:
            raise ValueError(f"has more parts than {', '.join(names)}")
        if name:
            (by_name if named else by_position)[name] = part
        start, position = end + 1, position + 1
    return by_position | by_name


def _end_of_macro(text: str, start: int) -> int:
    depth = 0
    for found in _IN_A_MACRO.finditer(text, start):
        if found[0] == "," and depth <= 0:
            return found.start()
        depth += (found[0] in "([{") - (found[0] in ")]}")
    return len(text)
