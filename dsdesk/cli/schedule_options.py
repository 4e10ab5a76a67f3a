"""The options that `schedule add` and `schedule edit` share, and the schedule that they describe."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import ZoneInfo

import click
from msgspec import structs

from dsdesk.cli.options import given_values, input_options, together
from dsdesk.desk import schedule_input
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW
from dsdesk.model.errors import InvalidInput
from dsdesk.model.schedule import OnMissed, OnOverlap, Schedule, Target
from dsdesk.model.timetable import Cron, Discrete, Immediate, Rule, Timetable

# Here --workflow names the target, and so is not offered as an input.
_KINDS = [
    structs.replace(
        each, inputs=tuple(p for p in each.inputs if key != WORKFLOW or p.name == PARAMETERS.name)
    )
    for key, each in DEFINITIONS.items()
]

zone_option = click.option("--zone", help="A time zone such as Europe/Berlin. [default: the settings' zone]")
schedule_options = together(
    [
        click.option("--template", metavar="NAME", help="The template to run."),
        click.option("--workflow", metavar="NAME", help="Or else the workflow to run."),
        click.option("--cron", metavar="EXPRESSION", help="SAP's seven fields or Unix's five, in quotes."),
        click.option(
            "--every", metavar="INTERVAL", help="Or else an interval: 30s, 15min, 2h, 1d, 2w, 1month."
        ),
        click.option(
            "--start", metavar="TIME", help="With --every, the first time. [default: the next minute]"
        ),
        click.option("--end", metavar="TIME", help="With --every, the last time or day. Empty for none."),
        click.option("--immediate", is_flag=True, help="Or else run it once, now."),
        zone_option,
        click.option(
            "--missed",
            type=click.Choice([each.value for each in OnMissed], case_sensitive=False),
            help="What to do about times that passed while nothing was running. [default: skip]",
        ),
        click.option(
            "--overlap",
            type=click.Choice([each.value for each in OnOverlap], case_sensitive=False),
            help="What to do when its earlier run is still under way. [default: skip]",
        ),
        input_options(_KINDS, required=False),
    ]
)


async def given_schedule(
    desk: Desk, name: str, options: Mapping[str, Any], earlier: Schedule | None
) -> Schedule:
    """What the options do not mention stays as it was."""
    target, timetable = await _target(desk, options, earlier), _timetable(desk, options, earlier)
    base = earlier or Schedule(name=name, target=target, timetable=timetable)
    values = dict(base.values) if base.target == target else {}
    definition = DEFINITIONS[(await desk.schedules.template_of(target)).kind]
    for key, value in given_values([definition], options).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return structs.replace(
        base,
        name=name,
        target=target,
        values=values,
        timetable=timetable,
        on_missed=OnMissed(options["missed"] or base.on_missed),
        on_overlap=OnOverlap(options["overlap"] or base.on_overlap),
    )


async def _target(desk: Desk, options: Mapping[str, Any], earlier: Schedule | None) -> Target:
    match options["template"], options["workflow"]:
        case str(name), None:
            return Target("template", (await desk.templates.find(name))[0].id)
        case None, str(name):
            return Target("workflow", (await desk.workflows.find(name)).id)
        case None, None if earlier:
            return earlier.target
    raise InvalidInput("Give either --template or --workflow.")


def _timetable(desk: Desk, options: Mapping[str, Any], earlier: Schedule | None) -> Timetable:
    usual = earlier.timetable.tzinfo if earlier else desk.settings.zone
    zone = schedule_input.zone_in(options["zone"] or "", usual)
    return Timetable(_rule(desk, options, ZoneInfo(zone), earlier.timetable.rule if earlier else None), zone)


def _rule(desk: Desk, options: Mapping[str, Any], zone: ZoneInfo, rule: Rule | None) -> Rule:
    cron, every, start, end = (options[name] for name in ("cron", "every", "start", "end"))
    if (cron is not None) + (every is not None) + options["immediate"] > 1:
        rule = None
    elif cron is not None:
        rule = Cron(" ".join(cron.split()))
    elif options["immediate"]:
        rule = Immediate()
    elif every is not None:
        interval, unit = schedule_input.interval_in(every)
        soon = schedule_input.start_in(schedule_input.next_minute(desk.clock.now(), zone), zone)
        rule = Discrete(
            interval, unit, *((rule.start, rule.end) if isinstance(rule, Discrete) else (soon, None))
        )
    if rule is None:
        raise InvalidInput("Give one of --cron, --every and --immediate.")
    if not isinstance(rule, Discrete):
        if start is not None or end is not None:
            raise InvalidInput("--start and --end apply only to a schedule with --every.")
        return rule
    return structs.replace(
        rule,
        start=rule.start if start is None else schedule_input.start_in(start, zone),
        end=rule.end if end is None else schedule_input.end_in(end, zone),
    )
