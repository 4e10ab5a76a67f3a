"""Keeps a spreadsheet from running a text as a formula."""

import re

# Where semicolons separate, a spreadsheet begins a cell after each one.
FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+@\uff1d\uff0b\uff0d\uff20-])")


def defused(text: str) -> str:
    return FORMULA.sub(r"\1'", text)
