"""A workflow as it stood at submission: its diagram, its parameters' values, and each task's job."""

import contextlib
from collections.abc import Mapping
from datetime import date
from typing import Any

import msgspec
from msgspec import Struct, structs

from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.workflow import kinds, values
from dsdesk.diagram.workflow.dialect import WorkflowDialect
from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW, is_task, label_of
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.model import date_expression
from dsdesk.model.definition import Kind
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import BoundJob, Submission
from dsdesk.model.wording import counted, some_of
from dsdesk.processes.workflow.catalogue import Catalogue
from dsdesk.store.database import encode


class Plan(Struct, frozen=True):
    diagram: Diagram
    today: date
    # The parameters' defaults, with their dates filled in.
    defaults: dict[str, str]
    max_parallel: int
    jobs: dict[str, BoundJob]

    def parameters(self, params: Mapping[str, Any]) -> dict[str, str]:
        return self.defaults | {name: text for name, text in params.get(PARAMETERS.name, {}).items() if text}


def decoded(document: str) -> Plan:
    return msgspec.json.decode(document, type=Plan)


def freeze(binder: Binder, job: BoundJob) -> Frozen:
    catalogue = Catalogue(binder.names, {key: each.definition for key, each in binder.processes.items()})
    drawing = catalogue.with_id(job.bound[WORKFLOW])
    if len(binder.within) >= kinds.MAX_NESTING:
        raise InvalidInput(f"Workflows can be nested at most {kinds.MAX_NESTING} deep.")
    dialect = WorkflowDialect(catalogue, binder.today, drawing.id)
    if problems := [each for each in dialect.problems(drawing.diagram) if not each.is_warning]:
        more = f"It has {counted(len(problems) - 1, 'more problem')}." if problems[1:] else ""
        raise InvalidInput(f"The workflow {drawing.name} cannot run. {problems[0].text}", more)
    defaults = values.filled_in(
        PARAMETERS, kinds.parameters_of(drawing.diagram), binder.today, {}, values.no_outputs
    )
    given = job.values.get(PARAMETERS.name, {})
    _check_given(drawing, defaults, given)
    known = defaults | {name: text for name, text in given.items() if text}
    if binder.within:
        known = {name: text for name, text in known.items() if not _is_open(given.get(name, ""))} | {
            name: date_expression.expand(text, binder.today)
            for name, text in given.items()
            if text and not _is_open(text)
        }
    jobs = {}
    binder.within.append(job.bound[WORKFLOW])
    for node in filter(is_task, drawing.diagram.nodes):
        if len(binder.jobs) >= kinds.MAX_TASKS:
            raise InvalidInput(f"A workflow can run at most {kinds.MAX_TASKS:,} tasks, nested ones included.")
        try:
            jobs[node.id] = binder.bind(_as_far_as_known(binder, dialect.job_of(node, defaults), known))
        except InvalidInput as error:
            raise InvalidInput(f"{label_of(node)}: {error.failure.cause}", error.failure.remedy) from None
    binder.within.pop()
    limit = kinds.MAX_PARALLEL.clean(kinds.trigger_config(drawing.diagram).get(kinds.MAX_PARALLEL.name))
    plan = Plan(drawing.diagram, binder.today, defaults, int(limit), jobs)
    used = (key for each in jobs.values() for key in (each.connection_id, *each.also_uses) if key)
    return Frozen(encode(plan), tuple(dict.fromkeys(used)))


def _check_given(drawing: Drawing, defaults: Mapping[str, str], given: Mapping[str, str]) -> None:
    if unknown := [name for name in given if name not in defaults]:
        has = f"It has {some_of(list(defaults), 20)}." if defaults else "It has none."
        raise InvalidInput(f"{drawing.name} has no parameter {unknown[0]}.", has, field=PARAMETERS.name)
    if missing := [name for name, default in defaults.items() if not default and not given.get(name)]:
        raise InvalidInput(f"{drawing.name} needs a value for {some_of(missing)}.", field=PARAMETERS.name)


def _is_open(text: str) -> bool:
    return "${" in text.replace("$${", "")


def _as_far_as_known(binder: Binder, job: Submission, known: Mapping[str, str]) -> Submission:
    """Check now what needs no task's output, so that a bad value does not fail the workflow halfway."""
    given = dict(job.values)
    for parameter in binder.processes[job.kind].definition.inputs:
        value = given.get(parameter.name)
        is_name = parameter.kind in (Kind.CONNECTION, Kind.STORED)
        if isinstance(value, dict):
            given[parameter.name] = value = dict(value)
            for key, text in value.items():
                with contextlib.suppress(InvalidInput):
                    filled = values.filled_in(parameter, text, binder.today, known, values.no_outputs)
                    value[key] = date_expression.literal(filled)
            continue
        try:
            filled = values.filled_in(parameter, value, binder.today, known, values.no_outputs)
        except InvalidInput:
            if is_name:
                raise
            continue
        cleaned = parameter.clean(filled)
        given[parameter.name] = cleaned if is_name else date_expression.literal(cleaned)
    return structs.replace(job, values=given)
