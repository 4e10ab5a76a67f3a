"""What must be decided before a file's templates can join this profile."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct, structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.store import templates
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names, naming_inputs


class ImportPlan(Struct, frozen=True):
    """What a file holds, and what must be decided before it can be imported."""

    templates: list[Template]
    # By name, the connections and workflows that this profile lacks, with a parameter that names each.
    unknown: dict[str, Parameter]
    clashes: list[str]

    @property
    def connections(self) -> list[str]:
        return [
            name for each in self.templates for _, name in each.named(DEFINITIONS[each.kind], Kind.CONNECTION)
        ]

    @property
    def unknown_connections(self) -> dict[str, str]:
        """With the kind that each must be."""
        return {name: each.connects_to for name, each in self.unknown.items() if each.kind is Kind.CONNECTION}

    @property
    def unknown_stored(self) -> dict[str, str]:
        """With what each is, such as "workflow"."""
        return {name: each.listed_in for name, each in self.unknown.items() if each.kind is Kind.STORED}


def plan_for(db: Transaction, found: list[Template]) -> ImportPlan:
    names, unknown = Names(db), {}
    for kind in (Kind.CONNECTION, Kind.STORED):
        for parameter, name in (
            named for each in found for named in each.named(DEFINITIONS[each.kind], kind)
        ):
            if name not in unknown:
                try:
                    names.id_of(parameter, name)
                except InvalidInput:
                    unknown[name] = parameter
    return ImportPlan(found, unknown, [each.label for each in found if templates.holder_of_name(db, each)])


def mapped(template: Template, mapping: Mapping[str, str]) -> Template:
    defaults = dict(template.defaults)
    for parameter in naming_inputs(DEFINITIONS[template.kind].inputs):
        if defaults.get(parameter.name) in mapping:
            defaults[parameter.name] = mapping[defaults[parameter.name]]
    return structs.replace(template, defaults={name: value for name, value in defaults.items() if value})


def import_summary(done: Counter[str]) -> str:
    return (
        "Templates: "
        f"{', '.join(f'{count:,} {outcome}' for outcome, count in done.items()) or 'none in the file'}."
    )
