"""The file in which templates travel between profiles. docs/templates.md describes it."""

import re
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
from dsdesk.model.definition import SECRET_NAME, Kind
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import Policy
from dsdesk.model.template import Template
from dsdesk.model.wording import one_line, some_of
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
    entries = [
        _Entry(
            name=each.name,
            kind=DEFINITIONS[each.kind].name,
            partition=each.partition,
            application=each.application,
            description=each.description,
            defaults=_without_secrets(each),
            policy=each.policy,
        )
        for each in templates
    ]
    document = {"format": FORMAT, "version": VERSION, "templates": entries}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def export_warning(templates: Sequence[Template]) -> str:
    """What `written` leaves out, if anything."""
    signed = some_of([each.label for each in templates if _secret_addresses(each)])
    addresses = f"The address in {signed} is left open, since it holds a secret." if signed else ""
    return f"{withheld.notice(each.defaults for each in templates)} {addresses}".strip()


def _secret_addresses(template: Template) -> set[str]:
    signed = rf"(?:{SECRET_NAME}|[?&]sig|signature)="
    addresses = template.named(DEFINITIONS[template.kind], Kind.URL)
    return {parameter.name for parameter, url in addresses if re.search(signed, url, re.IGNORECASE)}


def _without_secrets(template: Template) -> dict[str, Any]:
    left_out = _secret_addresses(template)
    return withheld.without_secrets(
        {name: value for name, value in template.defaults.items() if name not in left_out}
    )


def read(path: Path, today: date) -> list[Template]:
    """Every template in the file, checked, or an error that names the first fault."""
    found: dict[str, Template] = {}
    for number, entry in enumerate(_entries(path), 1):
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


def _entries(path: Path) -> list[Any]:
    document = read_json(path)
    check_format(document, path, FORMAT, VERSION)
    entries = document.get("templates")
    if not isinstance(entries, list) or len(entries) > MAX_TEMPLATES:
        raise InvalidInput(f'In {path.name}, "templates" must be a list of at most {MAX_TEMPLATES:,}.')
    return entries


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
