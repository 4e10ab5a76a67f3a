"""Unix's five fields, as Debian's cron reads them. cronsim parses; clock changes are handled by us."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from dsdesk.model.cron.pattern import YEARS, Pattern, never_fires, step_remedy, wrong_field

FIELDS = ("minute", "hour", "day-of-month", "month", "day-of-week")
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_VALUES = ("0 to 59", "0 to 23", "1 to 31 or L", "1 to 12 or jan to dec", "0 to 7 or sun to sat")
_SIZES = (60, 24, 31, 12, 7)


def parse(texts: Sequence[str]) -> Pattern:
    from cronsim.cronsim import CronSim, CronSimError, Field

    for name, text, field, values, size in zip(FIELDS, texts, list(Field)[1:], _VALUES, _SIZES, strict=True):
        # Cron would quietly read */90 as "at minute 0".
        if any(not 1 <= int(step) <= size for step in re.findall(r"/([0-9]+)", text)):
            raise wrong_field(name, text, step_remedy(size))
        try:
            field.parse(text.upper())
        except CronSimError:
            raise wrong_field(
                name, text, f"It takes {values}, *, a rising range a-b, a step */a, or a list a,b."
            ) from None
    try:
        parsed = CronSim(" ".join(texts), datetime.fromtimestamp(0, UTC))
    except CronSimError:
        raise never_fires() from None
    return Pattern(
        dict(zip(FIELDS, texts, strict=True)),
        parsed.explain(),
        YEARS,
        parsed.months,
        parsed.match_day,
        (parsed.hours, parsed.minutes, parsed.seconds),
    )
