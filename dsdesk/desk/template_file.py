"""The file in which templates travel between profiles. docs/templates.md describes it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from dsdesk.desk import withheld
from dsdesk.desk.jobs import DEFINITIONS, definition_of
from dsdesk.desk.json_file import check_format, read_json
from dsdesk.model.connection import DEFAULT_PARTITION
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import Policy
from dsdesk.model.template import Template
from dsdesk.model.wording import one_line
from dsdesk.store.templates import folded_name

FORMAT = "dsdesk-templates"
VERSION = 1
MAX_TEMPLATES = 10_000


class _Entry(Struct, kw_only=True, forbid_unknown_fields=True):
    name: str
    kind: str
    partition: str | None = None
    application: str | None = None
    description: str | None = None
    defaults: dict[str, Any] | None = None
    policy: Policy | None = None


def written(templates: Sequence[Template]) -> bytes:
    document = {"format": FORMAT, "version": VERSION, "templates": entries_of(templates)}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def entries_of(templates: Sequence[Template]) -> list[Any]:
    return [
        _Entry(
            name=each.name,
            kind=DEFINITIONS[each.kind].name,
            partition=each.partition,
            application=each.application,
            description=each.description,
            defaults=withheld.without_secrets(each.defaults),
            policy=each.policy,
        )
        for each in templates
    ]


def export_warning(templates: Sequence[Template]) -> str:
    """What `written` leaves out, if anything."""
    return withheld.notice((each.label, each.defaults) for each in templates)


def read(path: Path, today: date) -> list[Template]:
    document = read_json(path)
    check_format(document, path, FORMAT, VERSION)
    return templates_in(document.get("templates"), path, today)


def templates_in(entries: object, path: Path, today: date) -> list[Template]:
    """Every template, checked, or an error that names the first fault."""
    if not isinstance(entries, list) or len(entries) > MAX_TEMPLATES:
        raise InvalidInput(f'In {path.name}, "templates" must be a list of at most {MAX_TEMPLATES:,}.')
    found: dict[str, Template] = {}
    for number, entry in enumerate(entries, 1):
        try:
            template = _template(msgspec.convert(entry, _Entry, strict=False), today)
            if found.setdefault(folded_name(template), template) is not template:
                raise InvalidInput("An earlier template has the same partition and name.")
        except (InvalidInput, msgspec.ValidationError, UnicodeError) as error:
            problem = error if isinstance(error, InvalidInput) else InvalidInput(f"{error}.")
            name = entry.get("name") if isinstance(entry, dict) else None
            named = f" ({one_line(name, 80)})" if name and isinstance(name, str) else ""
            raise problem.about(f"Template {number}{named} in {path.name}") from None
    return list(found.values())


def _template(entry: _Entry, today: date) -> Template:
    definition = definition_of(entry.kind)
    template = Template(
        kind=definition.key,
        partition=entry.partition or DEFAULT_PARTITION,
        name=entry.name,
        application=entry.application or "",
        description=entry.description or "",
        defaults=entry.defaults or {},
        policy=entry.policy or Policy(),
    )
    return template.cleaned(definition, today)
