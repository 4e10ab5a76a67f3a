"""Shorthands for drawing a graph and running it."""

import textwrap

from dsdesk.diagram.document import Diagram, Drawing, Group, Link, Node, Port
from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.run import RunStatus
from dsdesk.model.submission import Submission
from tests.support import ended, submit, until

NAME = "com.acme.test"


def node(key, operator, **config):
    return Node(id=key, kind=operator.component, config=config)


def script(key, code, inputs="", outputs="", **config):
    def ports(names):
        return tuple(Port(*f"{each}:any.*".split(":")[:2]) for each in names.split())

    return Node(
        id=key,
        kind=sap.PYTHON.component,
        config={"script": textwrap.dedent(code).lstrip("\n"), **config},
        added_inputs=ports(inputs),
        added_outputs=ports(outputs),
    )


def drawn(nodes, links="", **groups):
    """Links are written as `a.out b.in, ...`, and a group as its node IDs and its configuration."""
    ends = [pair.replace(".", " ").split() for pair in links.split(",") if pair.strip()]
    return Diagram(
        nodes=tuple(nodes),
        links=tuple(Link(source=a, source_port=p, target=b, target_port=q) for a, p, b, q in ends),
        groups=tuple(
            Group(id=key, nodes=tuple(ids.split()), config={"description": key} | config)
            for key, (ids, config) in groups.items()
        ),
    )


def tap(key="tap"):
    return node(key, sap.WIRETAP, layout="%b")


def reader(path, key="read", **config):
    return node(key, sap.READ_FILE, mode=sap.READ_ONCE, path=str(path), **config)


def writer(path, key="write", mode=sap.OVERWRITE, **config):
    return node(key, sap.WRITE_FILE, **{"pathMode": sap.STATIC, "path": str(path), "mode": mode} | config)


def loader(key="load", table="orders", **config):
    return node(key, own.SQL_WRITER, connection="DWH", table=table, **config)


class Graphs:
    def __init__(self, desk):
        self.desk = desk

    async def save(self, diagram, *, allow=True):
        draft = await self.desk.graphs.in_place_of_its_namesake(
            Drawing(dialect="graph", name=NAME, diagram=diagram)
        )
        saved = await self.desk.graphs.save(draft)
        if allow:
            await self.desk.approvals.allow(await self.desk.approvals.pending(saved.diagram))
        return saved

    async def start(self, diagram, *, allow=True, **values):
        await self.save(diagram, allow=allow)
        self.id = await submit(self.desk, Submission("graph", {"graph": NAME, "substitutions": values}))
        return self.id

    async def end(self):
        self.run = await ended(self.desk, self.id)
        self.detail = await self.desk.runs.detail(self.id)
        self.log = (await self.desk.runs.log(self.id)).content.decode()
        return self.run

    async def completes(self, diagram, **more):
        await self.start(diagram, **more)
        assert (await self.end()).status is RunStatus.COMPLETED, self.log
        return self.detail

    async def fails(self, diagram, **more):
        await self.start(diagram, **more)
        assert (await self.end()).status is RunStatus.ERROR, self.log
        return str(self.run.failure)

    def shown(self, key="tap"):
        return list(self.detail.taps[key].entries)

    async def live(self, look):
        """Waits until there is something to see in the running graph."""

        async def found():
            return look(await self.desk.runs.detail(self.id))

        return await until(found)

    async def kill(self):
        await self.desk.runs.command(self.id, "kill", confirmed=True)
        assert (await self.end()).status is RunStatus.KILLED
