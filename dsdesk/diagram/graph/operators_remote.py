"""Common operators that only SAP's engine runs. A port whose type is not published takes any."""

from typing import Any

from dsdesk.diagram.document import Port
from dsdesk.diagram.graph.operators_base import ANY, STRING, Operator, setting
from dsdesk.model.definition import Kind

_CODE = (setting("script", "Script", "The code.", kind=Kind.CODE),)
_SAP_ONLY = {"category": "SAP only", "icon": "mdi6.cloud-outline", "not_local": "runs only in SAP's engine"}
_JAVASCRIPT = {
    "category": "JavaScript",
    "icon": "mdi6.language-javascript",
    "not_local": "is a JavaScript operator",
    "config": _CODE,
    "is_extensible": True,
}
_SECOND = {
    "category": "Generation 2",
    "icon": "mdi6.numeric-2-box-outline",
    "not_local": "is a Generation 2 operator",
    "generation": 2,
}
_SECOND_SCRIPT = _SECOND | {"config": _CODE, "is_extensible": True}
_EXTENSIBLE = _SAP_ONLY | {"is_extensible": True}


def _ports(names: str) -> tuple[Port, ...]:
    """Each is a name, or name:type."""
    return tuple(Port(*f"{each}:{ANY}".split(":")[:2]) for each in names.split())


def _remote(name: str, label: str, inputs: str, outputs: str, text: str, family: dict[str, Any]) -> Operator:
    return Operator(
        component=f"com.sap.{name}",
        label=label,
        documentation=text,
        inputs=_ports(inputs),
        outputs=_ports(outputs),
        **family,
    )


_GRAPH_NAME = {"config": (setting("graphName", "Graph", "The graph to run."),)}
_TABLE = (
    ("system.jsengine", "JavaScript Operator", "", "", "Runs a script.", _JAVASCRIPT),
    ("system.jsmengine", "Message Operator", "input", "output", "Runs a script on messages.", _JAVASCRIPT),
    ("util.dataGenerator", "Data Generator", "", f"output:{STRING}", "Makes up readings.", _JAVASCRIPT),
    ("util.dataMessageGenerator", "Message Generator", "", "output", "Makes up messages.", _JAVASCRIPT),
    ("system.python3Operator.v2", "Python3 Operator V2", "", "", "Runs a script.", _SECOND_SCRIPT),
    ("util.datageneratorpy3.v2", "Python Data Generator V2", "", "", "Makes up data.", _SECOND_SCRIPT),
    ("util.wiretap.v2", "Wiretap V2", "in", "", "Shows what arrives.", _SECOND),
    ("util.terminal.v2", "Terminal V2", "in", "", "Shows what arrives.", _SECOND),
    ("util.graphTerminator.v2", "Graph Terminator V2", "in", "", "Ends the graph.", _SECOND),
    ("restapi.client", "REST API Client", "request", "response", "Calls a web service.", _SECOND),
    ("hana.client2", "SAP HANA Client", "sql data", "result", "Runs statements in SAP HANA.", _SAP_ONLY),
    ("hana.runSQL", "Run HANA SQL", "input", "success error", "Runs a statement in SAP HANA.", _SAP_ONLY),
    ("hana.writeTable", "Write HANA Table", "input", "success error", "Writes rows to a table.", _SAP_ONLY),
    ("storage.write", "Write File (deprecated)", "inFile", "outFilename", "Writes to a store.", _SAP_ONLY),
    ("util.formatConverter", "Format Converter", "input", "output", "Converts CSV and JSON.", _SAP_ONLY),
    ("openapi.server", "OpenAPI Servlow", "ret", "out", "Answers web requests.", _SAP_ONLY),
    ("dh.sdi.odata.query.consumer", "OData Query Consumer", "", "outConfig", "Reads OData.", _SAP_ONLY),
    ("dh.ds.database.producer", "Table Producer", "inConfig", "outMessage", "Loads a table.", _SAP_ONLY),
    ("dh.ds.storage.producer", "File Producer", "inConfig", "outMessage", "Writes a file.", _SAP_ONLY),
    ("dh.trigger", "Workflow Trigger", "", "output", "Begins a data workflow.", _SAP_ONLY),
    ("dh.terminator", "Workflow Terminator", "stop", "", "Ends a data workflow.", _SAP_ONLY),
    ("dh.vflowpipeline", "Pipeline", "input", "output error", "Runs a graph.", _SAP_ONLY | _GRAPH_NAME),
    ("dh.split", "Workflow Split", "in", "out1 out2", "Begins several branches.", _EXTENSIBLE),
    ("dh.logical.AND", "Workflow Merge (and)", "input input2", "output", "Awaits all branches.", _EXTENSIBLE),
)

REMOTE_OPERATORS = tuple(_remote(*row) for row in _TABLE)
