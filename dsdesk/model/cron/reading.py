"""Tells the two syntaxes apart by their number of fields."""

from datetime import date
from functools import lru_cache

from dsdesk.model.cron import sap, unix
from dsdesk.model.cron.pattern import YEARS, Pattern, never_fires, wrong
from dsdesk.model.wording import counted

MAX_LENGTH = 1000
SYNTAXES = f"SAP's seven fields ({' '.join(sap.FIELDS)}) or Unix's five ({' '.join(unix.FIELDS)})"


@lru_cache(maxsize=256)
def pattern_of(expression: str) -> Pattern:
    if len(expression) > MAX_LENGTH:
        raise wrong(f"The expression is longer than {MAX_LENGTH:,} characters.", "Use ranges and steps.")
    texts = unix.SHORTHANDS.get(expression.strip().lower(), expression).lower().split()
    if len(texts) in (6, 7) and "?" in texts:
        raise wrong(
            "This looks like a Quartz expression, which has the seconds first and a '?' in a day field.",
            f"Write {SYNTAXES}.",
        )
    if len(texts) == 6:
        raise wrong(
            "The expression has 6 fields, as in Quartz or Spring, where the seconds come first.",
            f"Write {SYNTAXES}.",
        )
    if len(texts) not in (5, 7):
        raise wrong(f"The expression has {counted(len(texts), 'field')}.", f"Write {SYNTAXES}.")
    pattern = sap.parse(texts) if len(texts) == 7 else unix.parse(texts)
    if not any(pattern.days(date(YEARS[0], 1, 1))):
        raise never_fires()
    return pattern
