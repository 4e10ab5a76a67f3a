"""Finds what names a connection, a template, a workflow or a graph, before that is deleted."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.diagram.workflow.kinds import OWN_KINDS, WORKFLOW
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.store import drawings, templates
from dsdesk.store.database import Transaction

Definitions = Mapping[str, ProcessDefinition]


def of_stored(db: Transaction, definitions: Definitions, listing: str, key: str) -> list[str]:
    return _users(db, definitions, key, lambda each: each.kind is Kind.STORED and each.listed_in == listing)


def of_connection(db: Transaction, definitions: Definitions, connection_id: str) -> list[str]:
    return _users(db, definitions, connection_id, lambda each: each.kind is Kind.CONNECTION)


def _users(
    db: Transaction, definitions: Definitions, key: str, fits: Callable[[Parameter], bool]
) -> list[str]:
    from dsdesk.diagram.graph.operators import config_of

    def names_it(kind: str, values: Mapping[str, Any]) -> bool:
        known = OWN_KINDS.get(kind) or definitions.get(kind)
        inputs = known.inputs if known else config_of(kind)
        return any(fits(each) and values.get(each.name) == key for each in inputs)

    return list(dict.fromkeys(holder for holder, kind, values in _stored_jobs(db) if names_it(kind, values)))


def _stored_jobs(db: Transaction) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Each one's holder, its kind and its values."""
    # Not at the top, where it would slow the start of every command.
    from dsdesk.store import schedules

    by_id = {template.id: template for template in templates.listed(db)}
    for template in by_id.values():
        yield f"the template {template.label}", template.kind, template.defaults
    for dialect in (WORKFLOW, GRAPH):
        for key, name in drawings.names(db, dialect).items():
            for node in drawings.get(db, key).diagram.nodes:
                yield f"the {dialect} {name}", node.kind, node.config
    for schedule in schedules.listed(db):
        holder, target = f"the schedule {schedule.name}", schedule.target
        # It names its target as a workflow's task of that kind does.
        yield holder, target.kind, {target.kind: str(target.id)}
        if target.kind != WORKFLOW and target.id in by_id:
            yield holder, by_id[target.id].kind, schedule.values
