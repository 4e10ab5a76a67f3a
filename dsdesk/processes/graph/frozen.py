"""A graph as it stood at submission, with its scripts and the IDs of its connections."""

import msgspec
from msgspec import structs

from dsdesk.dataflow.checks import obstacles
from dsdesk.dataflow.plan import Plan, check_values
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.graph.operators import config_of
from dsdesk.diagram.graph.operators_base import GRAPH
from dsdesk.engine.binding import Frozen
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import BoundJob
from dsdesk.model.wording import some_of
from dsdesk.processes.graph import approval
from dsdesk.processes.graph.definition import SUBSTITUTIONS
from dsdesk.processes.graph_catalogue import GraphCatalogue
from dsdesk.store.database import encode
from dsdesk.store.names import Names, naming_inputs

_MOST_NAMED = 12


def drawing_in(document: str) -> Drawing:
    return msgspec.json.decode(document, type=Drawing)


def connections_in(diagram: Diagram) -> tuple[str, ...]:
    named = (node.config[each.name] for node in diagram.nodes for each in naming_inputs(config_of(node.kind)))
    return tuple(dict.fromkeys(named))


def freeze(names: Names, job: BoundJob) -> Frozen:
    catalogue = GraphCatalogue(names)
    drawing = catalogue.with_id(job.bound[GRAPH])
    name, diagram = drawing.name, drawing.diagram
    if faults := [each.text for each in catalogue.dialect().problems(diagram) if not each.is_warning]:
        raise InvalidInput(f"{name} has errors. {_listed(faults)}", field=GRAPH)
    if found := [sentence for _node, sentence in obstacles(diagram)]:
        raise InvalidInput(f"{name} cannot run on this computer. {_listed(found)}", field=GRAPH)
    diagram = approval.with_scripts(catalogue.inward(diagram))
    if waiting := [each.title for each in approval.pending(names, diagram) if each.is_required]:
        raise InvalidInput(
            f"{name} has not been allowed to run: {some_of(waiting, _MOST_NAMED)}.",
            f"Look at it and allow it, on the Graphs page or with: dsdesk graph allow {name}",
            field=GRAPH,
        )
    values = job.values.get(SUBSTITUTIONS.name) or {}
    # What a workflow has yet to fill in is checked when the task starts.
    (check_values if any("${" in each for each in values.values()) else Plan)(name, diagram, values)
    return Frozen(encode(structs.replace(drawing, diagram=diagram)), connections_in(diagram))


def _listed(sentences: list[str]) -> str:
    rest = len(sentences) - _MOST_NAMED
    return " ".join(sentences[:_MOST_NAMED]) + (f" And {rest:,} more." if rest > 0 else "")
