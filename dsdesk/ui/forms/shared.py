"""The fields that several templates share when they are submitted together, whatever their kinds."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection_kinds import KINDS
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.template import OVERRIDDEN_WHEN_SHARED, Template


class SharedInputs:
    """Whatever one of them leaves open, and besides that the connections and the pairs."""

    def __init__(self, templates: Sequence[Template]) -> None:
        self._fields: dict[Hashable, tuple[str, Parameter]] = {}
        # The field that stands for each kind's parameter.
        self._names: dict[tuple[str, str], str] = {}
        self.asked: dict[str, str] = {}
        for template in templates:
            places = template.open_places(DEFINITIONS[template.kind])
            self.asked |= {key: "" for _parameter, key in places if key}
            for parameter in DEFINITIONS[template.kind].inputs:
                is_open, default = (parameter, "") in places, template.defaults.get(parameter.name)
                if is_open or isinstance(default, dict) or (default and parameter.kind is Kind.CONNECTION):
                    self._add(template.kind, parameter, is_open=is_open)

    @property
    def inputs(self) -> list[tuple[str, Parameter]]:
        """The connections first, and the pairs last."""
        fields = sorted(
            self._fields.values(),
            key=lambda each: (each[1].kind is not Kind.CONNECTION, each[1].kind is Kind.PAIRS),
        )
        return [(kind, self._shown(kind, parameter)) for kind, parameter in fields]

    @property
    def blanks(self) -> dict[str, Any]:
        return {each.name: self.asked for _kind, each in self._fields.values() if each.kind is Kind.PAIRS}

    def given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The form's values, as `Templates.submissions` takes them."""
        return {f"{kind}.{name}": values[field] for (kind, name), field in self._names.items()}

    def _add(self, kind: str, parameter: Parameter, *, is_open: bool) -> None:
        # A pair goes wherever its name is known, so one editor serves all.
        meaning = Kind.PAIRS if parameter.kind is Kind.PAIRS else (parameter.meaning, parameter.label)
        is_taken = any(each.name == parameter.name for _kind, each in self._fields.values())
        name = f"{kind}.{parameter.name}" if is_taken else parameter.name
        first, field = self._fields.get(meaning) or (
            kind,
            structs.replace(parameter, name=name, required=False),
        )
        self._fields[meaning] = first, structs.replace(field, required=field.required or is_open)
        self._names[kind, parameter.name] = field.name

    def _shown(self, kind: str, parameter: Parameter) -> Parameter:
        label, about = parameter.label, "For the templates that leave it open."
        if parameter.kind is Kind.PAIRS:
            about = "Each goes to the templates that have a parameter of that name."
        elif parameter.kind is Kind.CONNECTION:
            about = "A connection chosen here replaces each template's own."
        elif parameter.kind in OVERRIDDEN_WHEN_SHARED:
            about = "It is used for all templates of that kind."
        if sum(each.label == label for _kind, each in self._fields.values()) > 1:
            owner = KINDS.get(parameter.connects_to) or DEFINITIONS[kind]
            label += f" ({owner.label})"
        # A list comes from the connection of its own kind, which may have another name here.
        above = self._names.get((kind, parameter.listed_by or "connection"), parameter.listed_by)
        return structs.replace(
            parameter, label=label, help=about, listed_by=above if parameter.listed_in else ""
        )
