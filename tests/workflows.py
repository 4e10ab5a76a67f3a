"""Builds workflows in tests: `flow("start > A > B", "A !> C", "A *> D")`, with !> on error and *> always."""

import re

from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.model.submission import Submission
from tests.support import chain_job, submit

_WHEN = {">": "success", "!>": "error", "*>": "always"}


def task(job):
    return job.kind, job.values


def flow(*lines, parameters=None, cap="4", **tasks):
    """A node is the trigger, a collector such as first or last2, or else the chain of that name."""
    nodes, links = {}, []
    for line in lines:
        names, arrows = re.split(r" [!*]?> ", line), re.findall(r"[!*]?>", line)
        for name in names:
            if name == "start":
                kind, config = "trigger", {"parameters": parameters or {}, "maxParallel": cap}
            elif name.startswith(("first", "last")):
                kind, config = name.rstrip("0123456789"), {}
            else:
                kind, config = tasks.get(name) or task(chain_job(name))
            nodes.setdefault(name, Node(id=name, kind=kind, label=name, y=len(nodes), config=config))
        links += [
            Link(source=source, target=target, config={"when": _WHEN[arrow]})
            for source, arrow, target in zip(names, arrows, names[1:], strict=False)
        ]
    return Diagram(nodes=tuple(nodes.values()), links=tuple(links))


async def save(desk, diagram, name="W"):
    return await desk.workflows.save(Drawing(dialect="workflow", name=name, diagram=diagram))


def workflow_job(name="W", **parameters):
    return Submission("workflow", {"workflow": name, "parameters": parameters})


async def start(desk, diagram, **parameters):
    await save(desk, diagram)
    return await submit(desk, workflow_job(**parameters))


async def rows(desk, run_id):
    """The last attempt at each of the workflow's own tasks, by name."""
    tasks = (await desk.runs.detail(run_id)).tasks
    return {each.name: each for each in tasks if not each.depth and not each.superseded}
