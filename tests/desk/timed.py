"""Schedules for tests."""

from datetime import datetime

from dsdesk.model.run import Policy
from dsdesk.model.schedule import Schedule, Target
from dsdesk.model.template import Template
from dsdesk.model.timetable import Cron, Timetable
from tests.support import chain_job

NIGHTLY, EVERY_SECOND = "30 2 * * *", "* * * * * * *"


def set_clock(desk, moment):
    desk.clock.shift += datetime.fromisoformat(moment) - desk.clock.now()


async def chain_template(desk, name="TC", policy=None, **values):
    defaults = chain_job(name, **values).values
    return await desk.templates.save(
        Template(kind="task-chain", name=name, defaults=defaults, policy=policy or Policy())
    )


async def scheduled(desk, rule=NIGHTLY, template=None, zone="UTC", **fields):
    usual = {
        "name": "Nightly",
        "target": fields.get("target") or Target("template", (template or await chain_template(desk)).id),
        "timetable": Timetable(Cron(rule) if isinstance(rule, str) else rule, zone),
    }
    return (await desk.schedules.save(Schedule(**usual | fields)))[0]


async def outcomes(desk, schedule):
    """The oldest first."""
    return [(each.firing.outcome, each.firing.times) for each in await desk.schedules.history(schedule)][::-1]
