"""Turns the names in a job's values into IDs and back, so that renaming something breaks nothing."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from dsdesk.model import naming
from dsdesk.model.connection import Connection
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.store import connections, drawings, templates
from dsdesk.store.database import Transaction

# The `listed_in` of a parameter that names a template. Any other is a dialect's key.
TEMPLATES = "template"


def naming_inputs(inputs: Iterable[Parameter]) -> list[Parameter]:
    return [parameter for parameter in inputs if parameter.kind in (Kind.CONNECTION, Kind.STORED)]


class Names:
    """For the length of one transaction."""

    def __init__(self, db: Transaction) -> None:
        self.db = db
        self._listings: dict[str, dict[str, str]] = {}
        self._found: dict[tuple[str, str, str], str] = {}

    @cached_property
    def connections(self) -> dict[str, Connection]:
        return {each.id: each for each in connections.listed(self.db)}

    @cached_property
    def templates(self) -> dict[str, Template]:
        return {str(each.id): each for each in templates.listed(self.db)}

    def listed(self, listing: str) -> dict[str, str]:
        """The names, by ID."""
        if listing not in self._listings:
            self._listings[listing] = (
                {key: each.label for key, each in self.templates.items()}
                if listing == TEMPLATES
                else {str(key): name for key, name in drawings.names(self.db, listing).items()}
            )
        return self._listings[listing]

    def id_of(self, parameter: Parameter, typed: str) -> str:
        key = parameter.connects_to, parameter.listed_in, typed
        if key not in self._found:
            try:
                self._found[key] = self._find(parameter, typed)
            except InvalidInput as error:
                raise InvalidInput(error.failure.cause, error.failure.remedy, field=parameter.name) from None
        return self._found[key]

    def name_of(self, parameter: Parameter, key: str) -> str:
        """Nothing, if it has been deleted."""
        if parameter.kind is Kind.STORED:
            return self.listed(parameter.listed_in).get(key, "")
        return self.connections[key].reference if key in self.connections else ""

    def inward(self, inputs: Iterable[Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
        named = [each for each in naming_inputs(inputs) if values.get(each.name)]
        return {**values, **{each.name: self.id_of(each, values[each.name]) for each in named}}

    def outward(self, inputs: Iterable[Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
        """What has been deleted is left out."""
        names = {each.name: self.name_of(each, values.get(each.name, "")) for each in naming_inputs(inputs)}
        return {name: names.get(name, value) for name, value in values.items() if names.get(name, True)}

    def _find(self, parameter: Parameter, typed: str) -> str:
        if parameter.kind is Kind.CONNECTION:
            found = naming.find_connection(list(self.connections.values()), typed)
            if found.kind != parameter.connects_to:
                raise InvalidInput(
                    f"{parameter.label} must be a {parameter.connects_to} connection, "
                    f"and {found.label} is a {found.kind} one."
                )
            return found.id
        if parameter.listed_in == TEMPLATES:
            return str(naming.find(list(self.templates.values()), typed, "template").id)
        return naming.find_key(self.listed(parameter.listed_in), typed, parameter.listed_in)
