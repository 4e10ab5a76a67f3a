"""What a task's values come to: from its template, the workflow's parameters and earlier tasks."""

from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import Any
from urllib.parse import quote

from dsdesk.diagram.document import Node
from dsdesk.diagram.workflow.kinds import TEMPLATE_VALUES
from dsdesk.model import date_expression
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.model.typed import tidy
from dsdesk.model.wording import some_of

# Gives the output of the task with that label, or raises a ValueError that completes "<the field> …".
Outputs = Callable[[str, str], str]


def no_outputs(label: str, output: str) -> str:
    raise ValueError("must be known at submission, so it cannot use a task's output.")


def from_template(node: Node, template: Template, definition: ProcessDefinition) -> dict[str, Any]:
    """The template's defaults under the node's values, each of which names an input or one of its pairs."""
    values = dict(template.defaults)
    single = {
        name: each.name
        for each in definition.inputs
        if each.kind is not Kind.PAIRS
        for name in (each.name, each.option)
    }
    paired = [each.name for each in definition.inputs if each.kind is Kind.PAIRS]
    for key, text in TEMPLATE_VALUES.clean(node.config.get(TEMPLATE_VALUES.name)).items():
        holders = [name for name in paired if key in values.get(name, {})]
        if key in single and not holders:
            values[single[key]] = text
        elif paired:
            holder = (holders or paired)[0]
            values[holder] = values.get(holder, {}) | {key: text}
        else:
            raise InvalidInput(
                f"The template {template.label} takes no {key}.",
                f"It takes {some_of(list(dict.fromkeys(single.values())), 20)}.",
                field=TEMPLATE_VALUES.name,
            )
    return values


def with_parameters(
    definition: ProcessDefinition,
    values: Mapping[str, Any],
    own: Collection[str],
    parameters: Collection[str],
) -> dict[str, Any]:
    """A workflow's parameter fills what is open under its name, and overrides a pair that is not in `own`."""
    filled = dict(values)
    for each in definition.inputs:
        if each.kind is Kind.PAIRS:
            filled[each.name] = {
                key: _reference(key) if key in parameters and not (text and key in own) else text
                for key, text in each.clean(values.get(each.name)).items()
            }
        elif not values.get(each.name) and each.required and not each.default and each.name in parameters:
            filled[each.name] = _reference(each.name)
    return filled


def _reference(name: str) -> str:
    return f"${{{name}}}"


def filled_in(
    parameter: Parameter, value: Any, today: date, parameters: Mapping[str, str], outputs: Outputs
) -> Any:
    def look_up(expression: str) -> str | None:
        name = tidy(expression)
        label, dot, output = name.rpartition(".")
        if name in parameters:
            text = parameters[name]
        elif date_expression.is_date(name):
            return None
        elif dot:
            text = outputs(label, output)
        else:
            known = f"The parameters are {some_of(list(parameters), 20)}" if parameters else "There are none"
            raise ValueError(f"uses {name[:60]!r}, which is neither a parameter nor a date. {known}.")
        return _fitted(parameter, text, is_whole=value == _reference(expression))

    def fill(text: Any) -> Any:
        return date_expression.expand(text, today, look_up) if isinstance(text, str) else text

    try:
        return {key: fill(text) for key, text in value.items()} if isinstance(value, dict) else fill(value)
    except ValueError as error:
        raise InvalidInput(f"{parameter.label} {error}", field=parameter.name) from None


def _fitted(parameter: Parameter, text: str, *, is_whole: bool) -> str:
    """A value must stay a value: it may not become SQL, another part of an address, or another folder."""
    if is_whole:
        return text
    if parameter.kind in (Kind.CODE, Kind.LINES):
        raise ValueError(
            "cannot have values put into its text. In SQL, write :NAME and give NAME as a parameter."
        )
    if parameter.kind is Kind.FILE and (text.strip(". ") != text or {*text} & {*"/\\:"}):
        raise ValueError(f"would get {text[:60]!r}, which is not part of a file's name.")
    return quote(text, safe="") if parameter.kind is Kind.URL else text
