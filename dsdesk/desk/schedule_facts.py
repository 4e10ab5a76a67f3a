"""A schedule and its history in words and as JSON, alike in the window and the terminal."""

from datetime import datetime, timedelta, tzinfo

from dsdesk.desk.facts import Facts
from dsdesk.desk.firing import NOT_RUNNING
from dsdesk.desk.scheduler import clock_warning
from dsdesk.desk.schedules import Entry, Prospect, Standing
from dsdesk.desk.views import View
from dsdesk.model.run import iso_time
from dsdesk.model.schedule import GRACE, MISSED_LABELS, OVERLAP_LABELS, Firing, Outcome, Schedule
from dsdesk.model.timetable import Cron, Discrete, Immediate, Timetable
from dsdesk.model.wording import counted, duration, full_time, short_time, status_word

_NOTICEABLY_LATE = timedelta(seconds=30)


def rule_text(timetable: Timetable, shown_in: tzinfo) -> str:
    """It names the zone unless that goes without saying."""
    is_plain = isinstance(timetable.rule, Immediate) or timetable.zone == str(shown_in)
    return str(timetable.rule) + ("" if is_plain else f" ({timetable.zone})")


def next_text(schedule: Schedule, zone: tzinfo, now: datetime) -> str:
    if not schedule.next_due:
        return "Paused" if schedule.paused else "No more times"
    when = short_time(schedule.next_due, zone, now)
    return f"Due since {when}" if now - schedule.next_due > _NOTICEABLY_LATE else when


def next_times(schedule: Schedule, now: datetime, count: int) -> list[datetime]:
    return schedule.timetable.upcoming(max(now, schedule.next_due), count) if schedule.next_due else []


def with_weekday(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%a} {full_time(moment, zone)}"


def result_word(entry: Entry) -> str:
    if entry.firing.outcome is Outcome.STARTED and entry.run:
        return status_word(entry.run)
    return "Not started" if entry.firing.outcome is Outcome.REFUSED else entry.firing.outcome.capitalize()


def result_text(entry: Entry, zone: tzinfo) -> str:
    firing, run = entry
    if firing.outcome is not Outcome.STARTED:
        span = f"{counted(firing.times, 'time')}, up to {full_time(firing.last_due, zone)}. "
        return (span if firing.times > 1 else "") + firing.reason
    late = firing.at - firing.due
    remarks = (
        f"Asked for by {firing.by}." if firing.by else "",
        f"Started {duration(late.total_seconds())} late." if late > _NOTICEABLY_LATE else "",
        f"Restart {run.restart} after an error." if run and run.restart else "",
        (run.failure.cause if run.failure else "") if run else "The run has been deleted.",
    )
    return " ".join(filter(None, remarks))


def unrecorded(schedule: Schedule, now: datetime) -> list[Entry]:
    """Times that have gone by with nothing running yet that could record them."""
    if not schedule.next_due or not (due := schedule.timetable.between(schedule.next_due, now - GRACE)):
        return []
    firing = Firing(
        due=due.first, last_due=due.last, times=due.times, outcome=Outcome.MISSED, at=now, reason=NOT_RUNNING
    )
    return [Entry(firing, None)]


def warning_of(schedule: Schedule, prospect: Prospect, now: datetime) -> str:
    return (
        f"It cannot start as it stands. {prospect.problem}"
        if prospect.problem
        else clock_warning(schedule, now)
    )


def facts_of(standing: Standing) -> Facts:
    schedule, rule = standing.schedule, standing.schedule.timetable.rule
    values = [
        f"{key} = {text}"
        for name, value in schedule.values.items()
        for key, text in (value if isinstance(value, dict) else {name: value}).items()
    ]
    facts = [
        (schedule.target.kind.capitalize(), standing.target_name),
        ("Values", "\n".join(values)),
        ("When", str(rule)),
        ("Expression", rule.expression if isinstance(rule, Cron) else ""),
        ("Time zone", schedule.timetable.zone),
        ("If missed", "" if isinstance(rule, Immediate) else MISSED_LABELS[schedule.on_missed]),
        ("On overlap", OVERLAP_LABELS[schedule.on_overlap]),
    ]
    return [(label, text) for label, text in facts if text]


def schedule_view(standing: Standing, prospect: Prospect, now: datetime) -> View:
    schedule, rule = standing.schedule, standing.schedule.timetable.rule
    view: View = {
        "name": schedule.name,
        schedule.target.kind: standing.target_name,
        "values": schedule.values,
        "kind": rule.__struct_config__.tag,
    }
    if isinstance(rule, Cron):
        view["expression"] = rule.expression
    elif isinstance(rule, Discrete):
        view |= {"interval": rule.interval, "unit": rule.unit, "start": rule.start, "end": rule.end}
    return view | {
        "when": str(rule),
        "zone": schedule.timetable.zone,
        "missed": schedule.on_missed,
        "overlap": schedule.on_overlap,
        "paused": schedule.paused,
        "production": prospect.production,
        "warning": warning_of(schedule, prospect, now) or None,
        "next": iso_time(schedule.next_due),
        "last": entry_view(standing.last) if standing.last else None,
    }


def entry_view(entry: Entry) -> View:
    firing, run = entry.firing, entry.run if entry.firing.outcome is Outcome.STARTED else None
    return {
        "due": iso_time(firing.due),
        "lastDue": iso_time(firing.last_due),
        "times": firing.times,
        "outcome": firing.outcome,
        "reason": firing.reason or None,
        "by": firing.by or None,
        "run": run and run.id,
        "status": run and run.status,
    }
