"""The rules of a workflow, and the job that each of its tasks comes to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, Protocol

from msgspec import structs

from dsdesk.diagram import paths
from dsdesk.diagram.dialect import Dialect, NodeKind, PaletteEntry, Problem
from dsdesk.diagram.document import Diagram, Drawing, Link, Node, Port
from dsdesk.diagram.workflow import kinds, structure, values
from dsdesk.diagram.workflow.kinds import OWN_KINDS, TEMPLATE, TRIGGER, WORKFLOW, is_task, label_of
from dsdesk.model import date_expression
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template
from dsdesk.model.typed import tidy
from dsdesk.model.wording import some_of


class Catalogue(Protocol):
    """What the profile holds. Each lookup raises an InvalidInput for a name that it does not know."""

    definitions: Mapping[str, ProcessDefinition]

    def check(self, parameter: Parameter, name: str) -> None: ...

    def names(self, listing: str) -> list[str]: ...

    def template(self, name: str) -> Template: ...

    def workflow(self, name: str) -> Drawing: ...


class WorkflowDialect(Dialect):
    key = WORKFLOW
    link_inputs = (kinds.WHEN,)

    def __init__(self, catalogue: Catalogue, today: date, drawing_id: int = 0) -> None:
        """`drawing_id` is that of the workflow being edited, which must not come to run itself."""
        self._catalogue = catalogue
        self._today = today
        self._drawing_id = drawing_id
        self._kinds = OWN_KINDS | {key: kinds.kind_for(each) for key, each in catalogue.definitions.items()}

    def palette(self) -> list[PaletteEntry]:
        entries = [
            PaletteEntry(kind.category, kind.description, Node(id="", kind=kind.key, label=kind.label))
            for kind in self._kinds.values()
            if kind.key not in (TRIGGER, TEMPLATE)
        ]
        for name in self._catalogue.names(WORKFLOW):
            if (drawing := self._catalogue.workflow(name)).id != self._drawing_id:
                node = Node(id="", kind=WORKFLOW, label=name, config={WORKFLOW: name})
                entries.append(PaletteEntry("Workflows", drawing.description, node))
        for name in self._catalogue.names(TEMPLATE):
            template = self._catalogue.template(name)
            node = Node(id="", kind=TEMPLATE, label=template.name, config={TEMPLATE: name})
            entries.append(PaletteEntry(OWN_KINDS[TEMPLATE].category, template.description, node))
        return entries

    def kind_of(self, node: Node) -> NodeKind:
        kind = self._kinds.get(node.kind)
        if kind is None:
            about = "dsdesk has no such kind of task. Replace it with one from the palette."
            return NodeKind(key=node.kind, label=node.kind, category="", description=about, icon="mdi6.help")
        if node.kind == TEMPLATE:
            try:
                return structs.replace(kind, outputs=self._kinds[self._template(node).kind].outputs)
            except InvalidInput:
                pass
        return kind

    def caption(self, node: Node) -> str:
        definition = self._catalogue.definitions.get(node.kind)
        name = node.config.get(definition.named_by if definition else TEMPLATE)
        # The icon tells the kind, and a card has no room for both.
        return str(name) if name and name != node.label else self.kind_of(node).label

    def ports(self, node: Node) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
        return () if node.kind == TRIGGER else (Port(),), (Port(),)

    def refusal(self, diagram: Diagram, link: Link) -> str:
        return structure.refusal(diagram, link)

    def problems(self, diagram: Diagram) -> list[Problem]:
        return [*structure.problems(diagram), *self.nesting_problems(diagram), *self._value_problems(diagram)]

    def job_of(self, node: Node, parameters: Mapping[str, str]) -> Submission:
        """With its references and dates still open."""
        if node.kind == TEMPLATE:
            template = self._template(node)
            definition = self._catalogue.definitions[template.kind]
            given = values.from_template(node, template, definition)
            job = Submission(template.kind, given, template.label, template.policy)
        elif node.kind in self._catalogue.definitions:
            definition = self._catalogue.definitions[node.kind]
            definition.check_known(node.config)
            job = Submission(node.kind, dict(node.config))
        else:
            raise InvalidInput(f"dsdesk has no task of the kind {node.kind[:80]!r}.", "Replace it.")
        inputs = self._kinds[node.kind].inputs
        own = {
            key
            for each in inputs
            if each.kind is Kind.PAIRS
            for key in each.clean(node.config.get(each.name))
        }
        given = job.values
        if job.kind == WORKFLOW and given.get(WORKFLOW):
            given = given | {kinds.PARAMETERS.name: self._for_nested(given, parameters)}
        return structs.replace(job, values=values.with_parameters(definition, given, own, parameters))

    def _for_nested(self, given: Mapping[str, Any], parameters: Mapping[str, str]) -> dict[str, str]:
        nested = self._workflow(given[WORKFLOW])
        declared = kinds.parameters_of(nested.diagram)
        passed: dict[str, str] = kinds.PARAMETERS.clean(given.get(kinds.PARAMETERS.name))
        if unknown := [name for name in passed if name not in declared]:
            raise InvalidInput(f"{nested.name} has no parameter {unknown[0]}.", field=kinds.PARAMETERS.name)
        return {name: "" for name, default in declared.items() if name in parameters or not default} | passed

    def _template(self, node: Node) -> Template:
        return self._catalogue.template(kinds.TEMPLATE_NAME.clean(node.config.get(TEMPLATE)))

    def _workflow(self, name: object) -> Drawing:
        try:
            return self._catalogue.workflow(str(name))
        except InvalidInput as error:
            raise InvalidInput(error.failure.cause, error.failure.remedy, field=WORKFLOW) from None

    def nested(self, diagram: Diagram) -> Iterator[tuple[Node, Drawing]]:
        """The tasks that run a workflow, directly or through a template."""
        for node in diagram.nodes:
            try:
                template = self._template(node) if node.kind == TEMPLATE else None
                if template and template.kind == WORKFLOW:
                    given = values.from_template(node, template, self._catalogue.definitions[WORKFLOW])
                    yield node, self._workflow(given.get(WORKFLOW))
                elif node.kind == WORKFLOW:
                    yield node, self._workflow(node.config.get(WORKFLOW))
            except InvalidInput:
                continue

    def nesting_problems(self, diagram: Diagram) -> Iterator[Problem]:
        seen: set[int] = set()
        for node, first in self.nested(diagram) if self._drawing_id else ():
            trails = [[first]]
            for trail in trails:
                if trail[-1].id == self._drawing_id:
                    way = " → ".join(each.name for each in (trail[-1], *trail))
                    yield Problem(f"{label_of(node)} would make the workflow run itself: {way}.", (node.id,))
                    return
                if trail[-1].id not in seen:
                    seen.add(trail[-1].id)
                    trails += [[*trail, inner] for _node, inner in self.nested(trail[-1].diagram)]

    def _value_problems(self, diagram: Diagram) -> Iterator[Problem]:
        parameters, before = kinds.parameters_of(diagram), paths.predecessors(diagram)
        labelled = defaultdict(list)
        for node in filter(is_task, diagram.nodes):
            labelled[tidy(node.label).casefold()].append(node)
        for node in diagram.nodes:
            try:
                if node.kind == TRIGGER:
                    self._check_trigger(node)
                elif is_task(node):
                    self._check_task(node, parameters, self._checker(node, labelled, before))
            except InvalidInput as error:
                fields = [each.name for each in self.kind_of(node).inputs]
                field = error.field if error.field in fields else ""
                yield Problem(f"{label_of(node)}: {error}", (node.id,), field)

    def _check_trigger(self, node: Node) -> None:
        kinds.MAX_PARALLEL.clean(node.config.get(kinds.MAX_PARALLEL.name))
        defaults = kinds.PARAMETERS.clean(node.config.get(kinds.PARAMETERS.name))
        if dates := list(filter(date_expression.is_date, defaults)):
            raise InvalidInput(f"{dates[0]} names a date, so it cannot name a parameter.", field="parameters")
        values.filled_in(kinds.PARAMETERS, defaults, self._today, {}, values.no_outputs)

    def _check_task(self, node: Node, parameters: Mapping[str, str], outputs: values.Outputs) -> None:
        job = self.job_of(node, parameters)
        for parameter in self._catalogue.definitions[job.kind].inputs:
            value = job.values.get(parameter.name)
            is_name = parameter.kind in (Kind.CONNECTION, Kind.STORED)
            # A value that differs with the stand-in depends on something that is not known yet.
            filled, other = (
                values.filled_in(
                    parameter,
                    value,
                    self._today,
                    dict.fromkeys(parameters, stand_in),
                    values.no_outputs if is_name else lambda *named: outputs(*named) + stand_in,  # noqa: B023
                )
                for stand_in in "12"
            )
            if isinstance(value, dict) and (blank := [key for key, text in value.items() if not text]):
                raise InvalidInput(
                    f"{some_of(blank)} has no value.",
                    "Give one, or add a workflow parameter of that name.",
                    field=parameter.name,
                )
            if filled == other and (cleaned := parameter.clean(filled)) and is_name:
                self._catalogue.check(parameter, cleaned)

    def _checker(
        self, node: Node, labelled: Mapping[str, list[Node]], before: Mapping[str, list[str]]
    ) -> values.Outputs:
        def check(label: str, output: str) -> str:
            sources = labelled.get(label.casefold(), [])
            if len(sources) != 1:
                count = "several tasks are" if sources else "no task is"
                raise ValueError(f"uses an output of {label[:80]!r}, and {count} called that.")
            if sources[0].id not in paths.reached(before.get(node.id, ()), before):
                raise ValueError(f"uses an output of {label}, which does not come before it.")
            if output not in (names := [each.name for each in self.kind_of(sources[0]).outputs]):
                raise ValueError(f"uses the output {output[:60]!r}, and {label} has {', '.join(names)}.")
            return ""

        return check
