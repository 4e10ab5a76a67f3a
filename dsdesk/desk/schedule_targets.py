"""What a schedule runs. A workflow is treated as a template that names it and lists its parameters."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.templates import outward
from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW, parameters_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.schedule import Schedule, Target
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template, clean_default, expanded
from dsdesk.store import drawings
from dsdesk.store.names import Names, naming_inputs

DELETED = "(deleted)"


def name_of(names: Names, target: Target) -> str:
    return names.listed(target.kind).get(str(target.id), DELETED)


def template_of(names: Names, target: Target) -> Template:
    if str(target.id) not in names.listed(target.kind):
        raise InvalidInput(f"The {target.kind} has been deleted.", "Choose another one.", field="target")
    if target.kind != WORKFLOW:
        return outward(names.templates[str(target.id)], names)
    drawing = drawings.get(names.db, target.id)
    defaults = {WORKFLOW: drawing.name, PARAMETERS.name: parameters_of(drawing.diagram)}
    return Template(kind=WORKFLOW, name=drawing.name, defaults=defaults)


def stored_values(names: Names, schedule: Schedule, today: date) -> dict[str, Any]:
    """What is left empty is the target's to fill."""
    definition = DEFINITIONS[template_of(names, schedule.target).kind]
    definition.check_known(schedule.values)
    values = {}
    for parameter in definition.inputs:
        value = clean_default(parameter, schedule.values.get(parameter.name), today)
        if value := {key: text for key, text in value.items() if text} if isinstance(value, dict) else value:
            values[parameter.name] = value
    return names.inward(definition.inputs, values)


def with_names(names: Names, stored: Schedule) -> Schedule:
    """What has been deleted keeps its place, so that the template's own value does not stand in for it."""
    template = names.templates.get(str(stored.target.id)) if stored.target.kind != WORKFLOW else None
    inputs = DEFINITIONS[template.kind].inputs if template else ()
    return structs.replace(
        stored, values=dict.fromkeys(stored.values, DELETED) | names.outward(inputs, stored.values)
    )


def submission_of(names: Names, stored: Schedule, day: date) -> Submission:
    template, values = template_of(names, stored.target), with_names(names, stored).values
    definition = DEFINITIONS[template.kind]
    definition.check_known(stored.values)
    given: Mapping[str, Any] = {
        each.name: expanded(each, values[each.name], day) for each in definition.inputs if each.name in values
    }
    for parameter in naming_inputs(definition.inputs):
        if values.get(parameter.name) == DELETED:
            raise InvalidInput(
                f"{parameter.label} names something that has been deleted.", field=parameter.name
            )
    label = "" if stored.target.kind == WORKFLOW else template.label
    completed = template.completed(definition, day, given, shared=False)
    return Submission(template.kind, completed, label, template.policy, day=day)
