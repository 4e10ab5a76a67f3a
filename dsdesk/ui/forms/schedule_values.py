"""The form for what a schedule's target leaves open."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.schedule_targets import DELETED
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.template import Template
from dsdesk.ui.forms.form import reveal
from dsdesk.ui.forms.parameters import ParameterForm, Purpose
from dsdesk.ui.scope import Scope
from dsdesk.ui.shell import Shell


class ValuesForm(ParameterForm):
    """Each pair is a field of its own. It also shows a workflow's parameters, and what `values` overrides."""

    def __init__(self, shell: Shell, scope: Scope, template: Template, values: Mapping[str, Any]) -> None:
        definition = DEFINITIONS[template.kind]
        self._needed = [f"{each.name}.{key}".rstrip(".") for each, key in template.open_places(definition)]
        self._needed += [name for name, value in values.items() if value == DELETED]
        shown, texts = [], {}
        for each in definition.inputs:
            own, given = template.defaults.get(each.name), values.get(each.name)
            if each.kind is not Kind.PAIRS:
                if given or each.name in self._needed:
                    shown.append(structs.replace(each, required=False))
                    texts[each.name] = given
                continue
            own, given = own or {}, given or {}
            for key in own | given:
                if key in given or not own[key] or template.kind == WORKFLOW:
                    name = f"{each.name}.{key}"
                    shown.append(
                        Parameter(name=name, label=key, help="", required=False, default=own.get(key, ""))
                    )
                    texts[name] = given.get(key)
        super().__init__(shell, scope, [(template.kind, each) for each in shown], texts, Purpose.TEMPLATE)

    @property
    def given(self) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for field, text in self.values.items():
            name, _, key = field.partition(".")
            given[name] = given.get(name, {}) | {key: text} if key else text
        return given

    def validate(self) -> bool:
        if not super().validate():
            return False
        empty = [self.fields[name] for name in self._needed if not self.values[name].strip()]
        for field in reversed(empty):
            field.refuse(
                f"{field.title.text()} is required, since nobody can be asked when the schedule fires."
            )
            reveal(field.editor)
        return not empty
