"""What in a graph needs the operator's consent: code, and whatever changes or queries something."""

import contextlib
from pathlib import Path
from typing import Any

from msgspec import structs

from dsdesk.dataflow.checks import label_of
from dsdesk.dataflow.settings import filled
from dsdesk.diagram.document import Diagram, Node
from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph.operators import OPERATORS
from dsdesk.diagram.graph.operators_base import as_text
from dsdesk.diagram.graph.operators_sap import PYTHON, SCRIPT, WRITE_FILE
from dsdesk.model.approval import Request, digest_of
from dsdesk.model.definition import MAX_CODE_LENGTH, Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import plain
from dsdesk.store import approvals
from dsdesk.store.names import Names

_SCHEME = "file://"
_DEEDS = {
    PYTHON.component: "runs a script with your rights",
    WRITE_FILE.component: "writes a file",
    own.SQL_READER.component: "runs a query",
    own.SQL_WRITER.component: "changes a table",
    own.OPEN_HUB_READER.component: "reads a request in BW",
    own.LOOKUP_WRITER.component: "changes a data source",
}


def script_file(node: Node) -> str:
    script = as_text(SCRIPT, node.config.get(SCRIPT.name)).strip() if node.kind == PYTHON.component else ""
    return script.removeprefix(_SCHEME) if script.startswith(_SCHEME) else ""


def with_scripts(diagram: Diagram) -> Diagram:
    """Each script's file is read once, so that what is checked is what runs."""

    def inlined(node: Node) -> Node:
        if not (name := script_file(node)):
            return node
        path = Path(name)
        try:
            if not path.is_absolute():
                raise ValueError("it needs the file's full path")
            if not path.is_file() or path.stat().st_size > MAX_CODE_LENGTH:
                raise ValueError(f"there is no such file of up to {MAX_CODE_LENGTH:,} bytes")
            return structs.replace(node, config=node.config | {SCRIPT.name: path.read_text("utf-8-sig")})
        except (OSError, ValueError) as error:
            raise InvalidInput(f"{label_of(node)} cannot read its script {path}: {error}.") from None

    return structs.replace(diagram, nodes=tuple(map(inlined, diagram.nodes)))


def pending(names: Names, diagram: Diagram) -> list[Request]:
    allowed = approvals.digests(names.db)
    requests = (request_for(names, node) for node in diagram.nodes)
    return [each for each in requests if each and each.digest not in allowed]


def request_for(names: Names, node: Node) -> Request | None:
    if node.kind not in _DEEDS:
        return None
    operator = OPERATORS[node.kind]
    # What the operator's own values fill in is shown, so that a file cannot hide a path behind a name.
    config = filled(node, "${{{}}}".format)
    values = operator.texts(config)
    if operator is PYTHON:
        text = content = values[SCRIPT.name]
    else:
        kept = {each.name: _by_id(names, each, values[each.name]) for each in operator.config}
        content = kept | {"store": config.get("connection") if operator is WRITE_FILE else None}
        shown = (
            (each, names.name_of(each, kept[each.name]) if each.connects_to else "")
            for each in operator.config
        )
        text = "\n".join(f"{each.label}: {name or _whole(each, values[each.name])}" for each, name in shown)
    return Request(
        node=node.id,
        label=plain(label_of(node)),
        title=plain(f"{label_of(node)} {_DEEDS[node.kind]}"),
        # Python ends a line at a lone carriage return too, so what follows one must not pass for a comment.
        text=plain(text.replace("\r\n", "\n").replace("\r", "\n")),
        digest=digest_of(node.kind, content),
        is_required=operator is not WRITE_FILE,
    )


def own_file_digest(graph: str, path: Path) -> str:
    return digest_of("file", graph, str(path))


def _whole(parameter: Parameter, value: Any) -> str:
    return str(value) if parameter.kind in (Kind.CODE, Kind.LINES) else parameter.shown(value)


def _by_id(names: Names, parameter: Parameter, value: Any) -> Any:
    """So that renaming a connection takes no consent back."""
    if parameter.kind is Kind.CONNECTION and value not in names.connections:
        with contextlib.suppress(InvalidInput):
            return names.id_of(parameter, value)
    return value
