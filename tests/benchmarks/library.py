"""Fills a profile with what an operator keeps, in any amount."""

from dsdesk.diagram.document import Drawing
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.message import Choice, Question
from dsdesk.model.run import Item
from dsdesk.model.schedule import Schedule, Target
from dsdesk.model.template import Template
from dsdesk.model.timetable import Cron, Timetable
from dsdesk.simulator.datasphere import Task
from dsdesk.store import messages
from tests.dataflow.graphs import drawn, node, tap
from tests.support import chain_job
from tests.workflows import flow, save


async def add_templates(desk, count):
    return [
        await desk.templates.save(
            Template(
                kind="task-chain",
                name=f"Load {number}",
                application=f"Area{number % 10}.Team{number % 30}",
                defaults=chain_job(f"TC_{number}", inputParameters={"DAY": "${yesterday:YYYYMMDD}"}).values,
            )
        )
        for number in range(count)
    ]


async def add_schedules(desk, templates):
    """Daily, and none due within hours."""
    hour = (desk.clock.now().hour + 12) % 24
    for number, template in enumerate(templates):
        timetable = Timetable(Cron(f"* * * * {hour} {number % 60} 0"), "UTC")
        target = Target("template", template.id)
        await desk.schedules.save(Schedule(name=f"Nightly {number}", target=target, timetable=timetable))


async def add_workflows(desk, count):
    diagram = flow(" > ".join(("start", *(f"TC_{number}" for number in range(20)))))
    for number in range(count):
        await save(desk, diagram, f"Workflow {number}")


async def add_graphs(desk, count):
    nodes = [node("tap0", sap.CONSTANT), *(tap(f"tap{number}") for number in range(1, 15))]
    diagram = drawn(nodes, ",".join(f"tap{number}.out tap{number + 1}.in" for number in range(14)))
    for number in range(count):
        await desk.graphs.save(Drawing(dialect="graph", name=f"com.example.graph{number}", diagram=diagram))


async def add_messages(desk, run_ids):
    """Each run has had ten, and its last is put off until later, so that no dialog comes up."""
    items = tuple(Item(f"TABLE_{number}", cause="The source has gone away") for number in range(10))
    replies = (Choice("complete", "Complete", "The run ends."),)

    def write(db):
        for run_id in run_ids:
            for key in range(10):
                question = Question(str(key), "Objects have failed", "Ten of them.", replies, items)
                messages.ask(db, run_id, question, desk.clock.now())
        return messages.open_ones(db)

    for message in await desk.parts.database.write(write):
        await desk.messages.defer(message.id, minutes=60)


async def watch_chains(desk, tenant, connection, count):
    """Their histories are read already, and none of them runs."""
    tenant.quirks.rate_limit = None
    for number in range(count):
        tenant.add_chain("S", f"TC_{number}", [Task("V", seconds=0)])
        for _ in range(10):
            tenant.start_chain("S", f"TC_{number}")
    await desk.watches.add(connection, "S", [])
    await desk.fresh.overview(120)
