"""SQL connections, jobs and workflows for the tests of forms and templates."""

from msgspec import structs

from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.model.connection import Connection
from dsdesk.model.template import Template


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
