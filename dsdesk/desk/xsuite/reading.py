"""Reads a file's `Schedule[].Task[]` as templates, with a workflow and its rules for each schedule."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from dsdesk.desk.json_file import read_json
from dsdesk.desk.workflow_file import Contents
from dsdesk.desk.xsuite.connections import Connections, NewConnection
from dsdesk.desk.xsuite.names import unique_name
from dsdesk.desk.xsuite.section import Section
from dsdesk.desk.xsuite.tasks import values_of
from dsdesk.desk.xsuite.timer import rules_of
from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.workflow import kinds
from dsdesk.diagram.workflow.places import arranged
from dsdesk.model.connection import Connection
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template, defaults_from
from dsdesk.model.timetable import Rule
from dsdesk.model.wording import one_line
from dsdesk.processes.lookup.definition import LOOKUP_TRANSFER

TASK_TYPE = "XSuiteHelixLookupImport"
MAX_TASKS = 1000


class Worker(NamedTuple):
    """One of the file's schedules."""

    contents: Contents
    rules: list[Rule]


class Configuration(NamedTuple):
    workers: list[Worker]
    connections: list[NewConnection]
    unmapped: list[str]


def is_one(path: Path) -> bool:
    document = read_json(path)
    return isinstance(document, dict) and "schedule" in map(str.casefold, document)


def read(path: Path, present: list[Connection], now: datetime) -> Configuration:
    """`now` is in the zone that the schedules will have."""
    document, reader = read_json(path), _Reader(present, now)
    try:
        schedules = [(each, each.sections("Task")) for each in Section("", document).sections("Schedule")]
        if sum(max(1, len(tasks)) for _schedule, tasks in schedules) > MAX_TASKS:
            raise InvalidInput(f"It has more than {MAX_TASKS:,} tasks.")
        workers = [worker for each in schedules if (worker := reader.worker(*each, path.stem))]
        if not workers:
            raise InvalidInput(f"It has no Schedule[].Task[] of the type {TASK_TYPE}.")
    except InvalidInput as error:
        raise error.about(path.name) from None
    return Configuration(workers, reader.connections.new, list(dict.fromkeys(reader.unmapped)))


class _Reader:
    def __init__(self, present: list[Connection], now: datetime) -> None:
        self.unmapped: list[str] = []
        self.connections = Connections(present, self.unmapped)
        self._now = now
        self._workflow_names: set[str] = set()
        self._template_names: set[str] = set()

    def worker(self, schedule: Section, tasks: list[Section], otherwise: str) -> Worker | None:
        name = unique_name(schedule.text("Name") or otherwise, self._workflow_names)
        templates, diagram = list[Template](), kinds.new_diagram()
        nodes, links, when = list(diagram.nodes), list[Link](), kinds.SUCCESS
        for task in tasks:
            if not (template := self._template(task, name)):
                continue
            config = {kinds.TEMPLATE_NAME.name: template.label}
            node = Node(id=f"task{len(nodes)}", kind=kinds.TEMPLATE, label=template.name, config=config)
            links.append(Link(source=nodes[-1].id, target=node.id, config={kinds.WHEN.name: when}))
            nodes.append(node)
            templates.append(template)
            # Going on after an error could signal a data source that is incomplete.
            when = kinds.SUCCESS if task.truth("BreakOnError", default=True) else kinds.ALWAYS
        if not templates:
            return None
        tenant = one_line(schedule.text("Tenant"), 80)
        drawing = Drawing(
            dialect=kinds.WORKFLOW,
            name=name,
            description=f"Imported from xSuite{f', tenant {tenant}' if tenant else ''}.",
            diagram=arranged(Diagram(nodes=tuple(nodes), links=tuple(links))),
        )
        rules = self._rules(schedule, name)
        self.unmapped += [f"{name}: dsdesk does not know {path}." for path in schedule.unread()]
        return Worker(Contents([drawing], templates), rules)

    def _template(self, task: Section, workflow: str) -> Template | None:
        typed, kind = task.text("Name"), task.text("Type")
        if kind.casefold() != TASK_TYPE.casefold():
            what = f"of the type {one_line(kind, 60)}" if kind else "without a Type"
            self.unmapped.append(
                f"{workflow}: the task {one_line(typed, 80) or task.path}, {what}, is left out."
            )
            return None
        # The workflow uses it, so it must not be listed as unknown.
        task.get("BreakOnError")
        name = unique_name(typed or workflow, self._template_names)
        defaults = defaults_from(LOOKUP_TRANSFER, values_of(task, name, self.connections, self.unmapped))
        template = Template(kind=LOOKUP_TRANSFER.key, name=name, application="xSuite", defaults=defaults)
        return template.cleaned(LOOKUP_TRANSFER, self._now.date())

    def _rules(self, schedule: Section, name: str) -> list[Rule]:
        timer, start = schedule.text("Timer"), self._now.replace(tzinfo=None, second=0, microsecond=0)
        try:
            if schedule.truth("RunOnce", default=False):
                raise ValueError("is for one run at each start of xSuite (RunOnce)")
            rules, counts_from_the_end = rules_of(timer, start)
        except ValueError as error:
            self.unmapped.append(f"{name} gets no schedule: its timer {timer[:60]!r} {error}.")
            return []
        if counts_from_the_end:
            self.unmapped.append(
                f"{name}: the interval counts from each start instead of each end. "
                "A time is skipped while the run before it lasts."
            )
        return rules
