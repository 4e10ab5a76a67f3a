"""Small Modeler files."""

import json

CONSTANT, WIRETAP = "com.sap.util.constantGenerator", "com.sap.util.wiretap"
PYTHON, TERMINAL = "com.sap.system.python3Operator", "com.sap.util.terminal"
TERMINATOR, TO_MESSAGE = "com.sap.util.graphTerminator", "com.sap.util.toMessageConverter"


def graph_file(operators, links="", **more):
    """`operators` gives by ID a component, or one with its metadata. `links` such as "a.out>b.in"."""
    processes = {}
    for place, (key, given) in enumerate(operators.items()):
        component, metadata = (given, {}) if isinstance(given, str) else given
        box = {"label": key, "x": 12 + 185 * place, "y": 12, "height": 80, "width": 120, "config": {}}
        processes[key] = {"component": component, "metadata": box | metadata}
    connections = [
        {
            side: dict(zip(("process", "port"), end.split("."), strict=True))
            for side, end in zip(("src", "tgt"), link.split(">"), strict=True)
        }
        for link in links.split()
    ]
    return {"description": "", "processes": processes, "groups": [], "connections": connections} | more


def tapped(content="hello", **more):
    operators = {"say": (CONSTANT, {"config": {"content": content}}), "tap": WIRETAP, "end": TERMINATOR}
    return graph_file(operators, "say.out>tap.in tap.out>end.stop", **more)


async def imported(desk, folder, document, name="com.acme.orders"):
    path = folder / f"{name}.json"
    path.write_text(json.dumps(document))
    return await desk.graphs.save(await desk.graphs.read(path))


def exported(desk, drawing):
    return json.loads(desk.graphs.written(drawing)[0])
