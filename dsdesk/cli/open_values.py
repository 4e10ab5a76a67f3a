"""Asks for what templates leave open, or names the options that would supply it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from dsdesk.cli.options import given_values
from dsdesk.cli.shell import ask_text, is_interactive
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.templates import for_kind
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template


def template_submissions(
    desk: Desk, chosen: Sequence[Template], options: Mapping[str, Any]
) -> list[Submission]:
    """An option may override a default. An answer only fills the templates that leave it open."""
    given = given_values([DEFINITIONS[template.kind] for template in chosen], options)
    answers: dict[Hashable, str] = {}
    filled = [_filled(template, for_kind(given, template.kind), answers) for template in chosen]
    return desk.templates.submissions(filled, given)


def _filled(template: Template, given: Mapping[str, Any], answers: dict[Hashable, str]) -> Template:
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
        question = key or parameter.meaning
        if question not in answers:
            answers[question] = ask_text(key or parameter.label)
        template = template.with_value(parameter, key, answers[question])
    return template
