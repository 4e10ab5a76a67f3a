"""Reads a task chain of SAP's Data Warehouse Scheduler. docs/compatibility.md lists what is assumed."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.workflow import kinds
from dsdesk.model import date_expression
from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import one_line

# The file names no database, so its tasks get this connection, which the import asks about.
CONNECTION = "HANA database of the chain"

_STORE = ("dataStoreName", "inboundTable")
# By SAP's type in lower case: our kind, and the parameters that have the same name here.
_TYPES: dict[str, tuple[str, tuple[str, ...]]] = {
    "start": (kinds.TRIGGER, ()),
    "first": (kinds.FIRST, ()),
    "last": (kinds.LAST, ()),
    "activate": ("activate", ("dataStoreName",)),
    "loadsql": ("load-sql", (*_STORE, "sql")),
    "loadhttp": ("load-url", (*_STORE, "url", "withHeaderLine", "proxy", "timeout")),
    "executeflowgraph": ("flowgraph", ("flowGraphName",)),
    "executeprocedure": ("procedure", ("procName", "msgParam")),
}
_ARGUMENT = "procForm."
_STATUSES = {"ok": kinds.SUCCESS, "error": kinds.ERROR, "neutral": kinds.ALWAYS}


class _Value(Struct):
    id: str
    value: str | bool | None = None


class _Inline(Struct, rename="camel"):
    type: str
    task_group: str = ""
    description: str | None = None
    parameter_values: list[_Value] = []


class _Precondition(Struct):
    source: str = msgspec.field(name="from")
    status: str = ""


class _Task(Struct):
    inline: _Inline | None = None
    preconditions: list[_Precondition] = []


class _Chain(Struct, rename="camel"):
    task_list: dict[str, _Task]
    description: str | None = None


def drawing_of(document: Any, name: str) -> tuple[Drawing, list[str]]:
    """The workflow, not yet laid out, and a sentence for each thing that could not be mapped."""
    try:
        chain = msgspec.convert(document, _Chain)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"This is not a task chain: {error}.") from None
    unmapped = list(_unknown_keys(document))
    nodes = {key: _node(key, task, unmapped) for key, task in chain.task_list.items()}
    links = []
    for key, task in chain.task_list.items():
        for each in task.preconditions:
            source, when = nodes.get(each.source), _STATUSES.get(each.status.strip().lower())
            if source is None or when is None:
                fault = f"has the status {each.status[:40]!r}" if source else "names no task of the file"
                unmapped.append(
                    f"{nodes[key].label}: its precondition {each.source[:40]} {fault}, so it is not linked."
                )
                continue
            when = kinds.SUCCESS if when == kinds.ALWAYS and not kinds.is_task(source) else when
            links.append(Link(source=source.id, target=key, config={kinds.WHEN.name: when}))
    diagram = Diagram(nodes=tuple(nodes.values()), links=tuple(links))
    return Drawing(
        dialect=kinds.WORKFLOW, name=name, description=chain.description or "", diagram=diagram
    ), unmapped


def _node(key: str, task: _Task, unmapped: list[str]) -> Node:
    inline = task.inline or _Inline("reference")
    label = one_line(inline.description or "", 80)
    given = {each.id: _text(each.value) for each in inline.parameter_values}
    if inline.type.strip().lower() not in _TYPES:
        label, kind = label or f"Task {key[:40]}", one_line(f"{inline.task_group}/{inline.type}", 80)
        what = f"the type {kind}" if task.inline else "a task given by reference"
        unmapped.append(f"{label}: {what} is not known. The workflow cannot run until that task is replaced.")
        return Node(id=key, kind=kind, label=label, config=given)
    kind, known = _TYPES[inline.type.strip().lower()]
    node = Node(id=key, kind=kind)
    label = label or (f"{inline.type} {key[:40]}" if kinds.is_task(node) else inline.type.capitalize())
    config: dict[str, Any] = {"connection": CONNECTION} if kinds.is_task(node) else {}
    for name, text in given.items():
        if kind == "procedure" and name.startswith(_ARGUMENT):
            config.setdefault("parameters", {})[name.removeprefix(_ARGUMENT)] = _value(name, text)
        elif name in known and text:
            config[name] = _value(name, text)
        elif text:
            unmapped.append(f"{label}: the parameter {name[:60]} has no counterpart, and is left out.")
    if kind == "activate":
        unmapped.append(f"{label}: for a native datastore in HANA, name the procedure that activates it.")
    return Node(id=key, kind=kind, label=label, config=config)


def _text(value: str | bool | None) -> str:
    return str(value).lower() if isinstance(value, bool) else value or ""


def _value(name: str, text: str) -> str:
    if name == "withHeaderLine":
        return {"true": "yes", "false": "no"}.get(text.strip().lower(), text)
    if name == "timeout" and text.isascii() and text.isdigit() and len(text) < 12:
        return f"{-(-int(text) // 1000)}s"
    return date_expression.literal(text)


def _unknown_keys(document: dict[str, Any]) -> Iterator[str]:
    places: list[tuple[str, Any, type[Struct]]] = [("The file", document, _Chain)]
    for key, task in document["taskList"].items():
        places += [(f"Task {key[:40]}", task, _Task), (f"Task {key[:40]}", task.get("inline") or {}, _Inline)]
    for place, fields, shape in places:
        for name in sorted(fields.keys() - set(shape.__struct_encode_fields__)):
            yield f"{place}: the key {name[:60]!r} is not known, and is left out."
