"""Asks for what templates leave open, or names the options that would supply it."""

from collections.abc import Mapping, Sequence
from typing import Any

from dsdesk.cli.options import given_values
from dsdesk.cli.shell import ask_text, is_interactive
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template


def template_submissions(
    desk: Desk, chosen: Sequence[Template], options: Mapping[str, Any]
) -> list[Submission]:
    """An option may override a default. An answer only fills the templates that leave it open."""
    given = given_values([DEFINITIONS[template.kind] for template in chosen], options)
    answers: dict[str, str] = {}
    filled = [_filled(template, given, answers) for template in chosen]
    return desk.templates.submissions(filled, given)


def _filled(template: Template, given: Mapping[str, Any], answers: dict[str, str]) -> Template:
    missing = [
        (parameter, key)
        for parameter, key in template.open_places(DEFINITIONS[template.kind])
        if not (given.get(parameter.name, {}).get(key) if key else given.get(parameter.name))
    ]
    if missing and not is_interactive():
        labels = ", ".join(key or parameter.label for parameter, key in missing)
        options = " ".join(f"--{parameter.option} {key and f'{key}='}…" for parameter, key in missing)
        raise InvalidInput(f"{template.label} needs a value for {labels}.", f"Add {options}")
    for parameter, key in missing:
        label = key or parameter.label
        if label not in answers:
            answers[label] = ask_text(label)
        template = template.with_value(parameter, key, answers[label])
    return template
