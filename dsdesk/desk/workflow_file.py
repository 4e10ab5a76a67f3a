"""The file in which workflows travel, with the templates that they run. docs/workflows.md describes it."""

from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from dsdesk.desk import template_file
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.json_file import check_format, read_json
from dsdesk.desk.withheld import without_secrets
from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.workflow import dwf, kinds, structure
from dsdesk.diagram.workflow.places import arranged
from dsdesk.model.definition import Kind
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template, clean_description, clean_name
from dsdesk.model.wording import one_line

FORMAT = "dsdesk-workflows"
VERSION = 1
MAX_WORKFLOWS = 1000
_FARTHEST = 10**7


class Contents(Struct, frozen=True):
    # The first is the one that was exported; the others are nested in it.
    drawings: list[Drawing]
    templates: list[Template] = []
    unmapped: list[str] = []


class _Node(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    id: str
    kind: str
    label: str = ""
    x: float = 0
    y: float = 0
    values: dict[str, str | dict[str, str]] = {}


class _Link(Struct, forbid_unknown_fields=True):
    source: str = msgspec.field(name="from")
    target: str = msgspec.field(name="to")
    when: str = kinds.SUCCESS


class _Workflow(Struct, kw_only=True, forbid_unknown_fields=True):
    name: str
    description: str = ""
    nodes: list[_Node]
    links: list[_Link] = []


class _File(Struct, forbid_unknown_fields=True):
    format: str
    version: float
    workflows: list[_Workflow]
    templates: list[Any] = []


def written(contents: Contents) -> bytes:
    workflows = [
        _Workflow(
            name=each.name,
            description=each.description,
            nodes=[*map(_written_node, each.diagram.nodes)],
            links=[_Link(link.source, link.target, kinds.when_of(link)) for link in each.diagram.links],
        )
        for each in contents.drawings
    ]
    document = _File(
        FORMAT,
        VERSION,
        workflows,
        template_file.entries_of(contents.templates),
    )
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _written_node(node: Node) -> _Node:
    values = without_secrets(node.config)
    return _Node(id=node.id, kind=node.kind, label=node.label, x=node.x, y=node.y, values=values)


def read(path: Path, today: date) -> Contents:
    document = read_json(path)
    is_sap = path.suffix.lower() == ".dwftaskchain" or (isinstance(document, dict) and "taskList" in document)
    if not is_sap:
        check_format(document, path, FORMAT, VERSION)
    try:
        if is_sap:
            drawing, unmapped = dwf.drawing_of(document, path.stem)
            return Contents([_checked(drawing)], [], unmapped)
        file = msgspec.convert(document, _File, strict=False)
        if not 0 < len(file.workflows) <= MAX_WORKFLOWS:
            raise InvalidInput(f"It must hold between 1 and {MAX_WORKFLOWS:,} workflows.")
        drawings = [_checked(_drawing(each)) for each in file.workflows]
        if len({each.name.casefold() for each in drawings}) < len(drawings):
            raise InvalidInput("Two of its workflows have the same name.")
    except InvalidInput as error:
        raise error.about(path.name) from None
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(f"{path.name}: {error}.") from None
    return Contents(
        drawings,
        template_file.templates_in(file.templates, path, today),
    )


def _drawing(entry: _Workflow) -> Drawing:
    nodes = (
        Node(
            id=each.id,
            kind=each.kind.strip().lower(),
            label=one_line(each.label, 200) or one_line(each.id, 200),
            x=each.x,
            y=each.y,
            config=_values(each),
        )
        for each in entry.nodes
    )
    links = (
        Link(source=each.source, target=each.target, config={kinds.WHEN.name: each.when.strip().lower()})
        for each in entry.links
    )
    diagram = Diagram(nodes=tuple(nodes), links=tuple(links))
    return Drawing(dialect=kinds.WORKFLOW, name=entry.name, description=entry.description, diagram=diagram)


def _values(node: _Node) -> dict[str, Any]:
    inputs = {each.name: each for each in kinds.inputs_of(node.kind.strip().lower(), DEFINITIONS)}
    for name, value in node.values.items() if inputs else ():
        place = f"The node {node.id[:60]!r}"
        if name not in inputs:
            raise InvalidInput(f"{place} has no value {name[:60]!r}.", f"It has {', '.join(inputs)}.")
        if isinstance(value, dict) != (is_pairs := inputs[name].kind is Kind.PAIRS):
            raise InvalidInput(f"{place} must give {name} as {'names with values' if is_pairs else 'text'}.")
    return dict(node.values)


def _checked(drawing: Drawing) -> Drawing:
    name, diagram = clean_name(drawing.name), drawing.diagram
    # This fails for half a surrogate pair, which JSON can spell and the profile cannot hold.
    msgspec.json.encode(drawing)
    if fault := structure.damage_in(diagram) or next((each.text for each in structure.cycles(diagram)), ""):
        raise InvalidInput(fault)
    places = [(node.x, node.y) for node in diagram.nodes]
    if len(set(places)) < len(places) or not all(abs(each) < _FARTHEST for place in places for each in place):
        diagram = arranged(
            structs.replace(diagram, nodes=tuple(structs.replace(node, x=0, y=0) for node in diagram.nodes))
        )
    return structs.replace(
        drawing, name=name, description=clean_description(drawing.description), diagram=diagram
    )
