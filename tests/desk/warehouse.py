"""SQL connections, jobs and workflows for the tests of forms and templates."""

import contextlib
import socket

from msgspec import structs

from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.model.connection import Connection
from dsdesk.model.template import Template


@contextlib.contextmanager
def refusing_address():
    """A host and port of the test's own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


async def database(desk, name, **fields):
    url = f"sqlite:///{desk.profile.folder.parent / name}.db"
    return await desk.connections.save(Connection(kind="sql", name=name, **{"url": url} | fields), {})


def load_values(**values):
    return {"connection": "DWH", "dataStoreName": "orders", "sql": "select 1 as id"} | values


async def load_template(desk, name, **values):
    return await desk.templates.save(Template(kind="load-sql", name=name, defaults=load_values(**values)))


async def workflow(desk, name, kind, config, **parameters):
    nodes = (
        Node(id="start", kind="trigger", config={"parameters": parameters}),
        Node(id="task", kind=kind, label="Task", config=config),
    )
    diagram = Diagram(nodes=nodes, links=(Link(source="start", target="task"),))
    return await desk.workflows.save(structs.replace(desk.workflows.new(), name=name, diagram=diagram))
