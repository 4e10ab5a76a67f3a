"""How times, durations and counts are put into words, alike in the window and the terminal."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo

from dsdesk.model.run import Policy, Run, RunStatus
from dsdesk.model.typed import typed_seconds

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Remote text without the control characters that could steer a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(plain(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def sentence(text: str) -> str:
    return text if not text or text[-1] in ".!?…" else f"{text}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], limit: int = 5) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "\u2013"
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, secs = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {secs:02}s" if minutes else f"{secs}s"


def age(then: datetime, now: datetime) -> str:
    seconds = max(0, int((now - then).total_seconds()))
    for size, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds // size} {unit} ago"
    return f"{seconds} s ago"


def short_time(moment: datetime | None, zone: tzinfo, now: datetime) -> str:
    """The time of day, with the date only when it is not today."""
    if moment is None:
        return "\u2013"
    local, today = moment.astimezone(zone), now.astimezone(zone)
    if local.date() == today.date():
        return f"{local:%H:%M}"
    return f"{local:%d %b %H:%M}" if local.year == today.year else f"{local:%Y-%m-%d %H:%M}"


def full_time(moment: datetime | None, zone: tzinfo) -> str:
    """The zone's abbreviation tells the two 02:30s apart when clocks go back."""
    return "\u2013" if moment is None else f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def status_word(run: Run) -> str:
    if run.needs_reply:
        return "Needs reply"
    return "Overdue" if run.overdue and run.status is RunStatus.RUNNING else run.status.capitalize()


def progress_text(run: Run) -> str:
    """The most telling short phrase about a run."""
    if run.trouble:
        return run.trouble.cause
    return run.progress.text or (run.failure.cause if run.failure else "")


def policy_text(policy: Policy) -> str:
    rules = []
    if policy.restarts:
        rules.append(
            f"Restarts {counted(policy.restarts, 'time')} on error, "
            f"after {typed_seconds(policy.restart_delay_seconds) or '0s'}."
        )
    if policy.overdue_seconds:
        rules.append(f"Overdue after {typed_seconds(policy.overdue_seconds)}.")
    return " ".join(rules)
