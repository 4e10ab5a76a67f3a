"""What a timeline says about a task."""

import html
from datetime import datetime, tzinfo

from dsdesk.model.run import State, Task
from dsdesk.model.timings import Explanation, times_usual
from dsdesk.model.wording import duration, full_time, one_line

_NOTE_LIMIT = 600
_REASON_LIMIT = 70
_UNTOLD = Explanation()


def status_text(task: Task) -> str:
    """A status that we do not know is shown as it was sent."""
    return (one_line(task.status, 40) if task.state is State.UNKNOWN else "") or task.state.value


def caption(task: Task, running_until: datetime) -> str:
    """The words after a bar, or in its place."""
    seconds = task.seconds(running_until)
    if seconds is None:
        return status_text(task)
    if task.state in (State.COMPLETED, State.RUNNING):
        return duration(seconds)
    has_reason = task.state is State.FAILED and not (task.is_group or task.superseded) and task.note
    reason = f": {one_line(task.note, _REASON_LIMIT)}" if has_reason else ""
    return f"{duration(seconds)} · {status_text(task)}{reason}"


def spoken(task: Task, running_until: datetime, zone: tzinfo, told: Explanation) -> str:
    facts = (f"{name}: {value}" for name, value in _facts(task, running_until, zone, told))
    return ", ".join((one_line(task.label), *facts))


def tooltip(task: Task, running_until: datetime, zone: tzinfo, told: Explanation = _UNTOLD) -> str:
    """Qt guesses whether a tooltip is HTML, so this one always is, with every remote word escaped."""
    rows = "".join(
        f"<tr><td style='white-space:pre'>{name}   </td><td{_wrapping(value)}>{html.escape(value)}</td></tr>"
        for name, value in _facts(task, running_until, zone, told)
    )
    return f"<qt><b>{html.escape(one_line(task.label))}</b><table>{rows}</table></qt>"


def _wrapping(value: str) -> str:
    return " style='white-space:pre'" if len(value) < 60 else ""


def _facts(task: Task, running_until: datetime, zone: tzinfo, told: Explanation) -> list[tuple[str, str]]:
    usual, seconds = told.usual_for(task), task.seconds(running_until)
    times = [("Start", full_time(task.start, zone)), ("End", full_time(task.end, zone))]
    times.append(("Duration", " · ".join(filter(None, (duration(seconds), times_usual(seconds, usual))))))
    if span := told.expected.get(task.key):
        start, end = (full_time(datetime.fromtimestamp(edge, zone), zone) for edge in span)
        times = [("Expected start", start), ("Expected end", end)]
    facts = (
        ("Kind", one_line(task.kind)),
        ("Status", one_line(task.status) or task.state.value),
        *times,
        ("Usual", duration(usual.seconds) if usual else ""),
        ("Path", "On the path that decides the total time" if task.key in told.path else ""),
        ("Log ID", one_line(task.log_id or "")),
        ("Note", one_line(task.note, _NOTE_LIMIT)),
    )
    return [(name, value) for name, value in facts if value]
