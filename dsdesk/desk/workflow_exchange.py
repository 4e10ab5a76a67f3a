"""Exports a workflow with all that it runs, and fits imported ones into the profile."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from dsdesk.desk import withheld, workflow_file
from dsdesk.desk.files import write_file
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.desk.templates import OnClash, settled
from dsdesk.desk.workflow_file import Contents
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.workflow.kinds import TEMPLATE, WORKFLOW, inputs_of
from dsdesk.model import naming
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template, clean_name
from dsdesk.processes.workflow.catalogue import Catalogue
from dsdesk.store import drawings, templates
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names, naming_inputs

if TYPE_CHECKING:
    from dsdesk.desk.workflows import Workflows


class WorkflowImport(Struct, frozen=True):
    """What a file holds, and what must be decided before it can be imported."""

    drawings: list[Drawing]
    templates: list[Template]
    unmapped: list[str]
    # With the kind of connection that each must be.
    unknown_connections: dict[str, str]
    clashes: list[str]

    @property
    def named_connections(self) -> set[str]:
        named = (each for job in _jobs(Contents(self.drawings, self.templates)) for each in _named(*job))
        return {name for parameter, name in named if parameter.kind is Kind.CONNECTION}


class Exchange:
    def __init__(self, parts: Parts, settings: Preferences, workflows: "Workflows") -> None:
        self._database = parts.database
        self._settings = settings
        self._workflows = workflows

    async def written(self, drawing: Drawing) -> tuple[bytes, str]:
        """The file, and a notice of what it leaves out."""
        contents = await self._database.read(_with_what_it_runs, drawing)
        nodes = ((node.label, node.config) for each in contents.drawings for node in each.diagram.nodes)
        notice = withheld.notice((*nodes, *((each.label, each.defaults) for each in contents.templates)))
        return await asyncio.to_thread(workflow_file.written, contents), notice

    async def export(self, drawing: Drawing, path: Path) -> str:
        content, notice = await self.written(drawing)
        await write_file(path, content)
        return notice

    async def read(self, path: Path, name: str | None = None) -> WorkflowImport:
        """`name` replaces that of the file's first workflow."""
        contents = await asyncio.to_thread(workflow_file.read, path, self._settings.today)
        if name:
            contents.drawings[0] = structs.replace(contents.drawings[0], name=clean_name(name))
        return await self.plan(contents)

    async def plan(self, contents: Contents) -> WorkflowImport:
        return await self._database.read(_plan, contents)

    async def do_import(
        self, found: WorkflowImport, mapping: Mapping[str, str], on_clash: OnClash
    ) -> list[Drawing]:
        """All or none. `mapping` gives a connection, or "" to leave it open. Returns what was stored."""
        return await self._database.write(self.import_within, found, mapping, on_clash)

    def import_within(
        self, db: Transaction, found: WorkflowImport, mapping: Mapping[str, str], on_clash: OnClash
    ) -> list[Drawing]:
        # They may name one another in any order, so each is first stored empty.
        renamed: dict[tuple[str, str], str] = {}
        kept_drawings = [*_reserve_drawings(db, found.drawings, on_clash, renamed)]
        kept_templates = [*_reserve_templates(db, found.templates, on_clash, renamed)]
        names = Names(db)

        def fitted(parameter: Parameter, name: str) -> str:
            if parameter.kind is Kind.CONNECTION:
                return mapping.get(name, name)
            name = renamed.get((parameter.listed_in, name.casefold()), name)
            return name if _is_known(names, parameter, name) else ""

        for each in kept_templates:
            inputs = DEFINITIONS[each.kind].inputs
            templates.save(
                db,
                structs.replace(
                    each, defaults=names.inward(inputs, _renamed(each.kind, each.defaults, fitted))
                ),
            )
        saved = []
        for drawing in kept_drawings:
            nodes = (
                structs.replace(node, config=_renamed(node.kind, node.config, fitted))
                for node in drawing.diagram.nodes
            )
            diagram = structs.replace(drawing.diagram, nodes=tuple(nodes))
            saved.append(self._workflows.save_within(db, structs.replace(drawing, diagram=diagram)).id)
        catalogue = Catalogue(names, DEFINITIONS)
        return [catalogue.with_id(str(key)) for key in saved]


def _jobs(contents: Contents) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield from ((node.kind, node.config) for each in contents.drawings for node in each.diagram.nodes)
    yield from ((each.kind, each.defaults) for each in contents.templates)


def _named(kind: str, values: Mapping[str, Any]) -> Iterator[tuple[Parameter, str]]:
    for parameter in naming_inputs(inputs_of(kind, DEFINITIONS)):
        if values.get(parameter.name):
            yield parameter, parameter.clean(values[parameter.name])


def _renamed(kind: str, values: Mapping[str, Any], fitted: Callable[[Parameter, str], str]) -> dict[str, Any]:
    return {**values, **{parameter.name: fitted(parameter, name) for parameter, name in _named(kind, values)}}


def _is_known(names: Names, parameter: Parameter, name: str) -> bool:
    try:
        return bool(names.id_of(parameter, name))
    except InvalidInput:
        return False


def _with_what_it_runs(db: Transaction, drawing: Drawing) -> Contents:
    catalogue, contents = Catalogue(Names(db), DEFINITIONS), Contents([drawing])
    seen, jobs = {(WORKFLOW, drawing.name)}, list(_jobs(contents))
    for job in jobs:
        for parameter, name in _named(*job):
            if (parameter.listed_in, name) in seen:
                continue
            seen.add((parameter.listed_in, name))
            if parameter.listed_in == WORKFLOW:
                contents.drawings.append(catalogue.workflow(name))
                jobs += _jobs(Contents(contents.drawings[-1:]))
            elif parameter.listed_in == TEMPLATE:
                contents.templates.append(catalogue.template(name))
                jobs += _jobs(Contents([], contents.templates[-1:]))
    return contents


def _plan(db: Transaction, contents: Contents) -> WorkflowImport:
    names, unknown, unmapped = Names(db), {}, list(contents.unmapped)
    inside = {(WORKFLOW, each.name.casefold()) for each in contents.drawings}
    inside |= {(TEMPLATE, each.label.casefold()) for each in contents.templates}
    for parameter, name in (named for job in _jobs(contents) for named in _named(*job)):
        if (parameter.listed_in, name.casefold()) in inside or _is_known(names, parameter, name):
            continue
        if parameter.kind is Kind.CONNECTION:
            unknown[name] = parameter.connects_to
        else:
            unmapped.append(
                f"There is no {parameter.listed_in} {name}, so the tasks that run it are left open."
            )
    clashes = [each.name for each in contents.drawings if drawings.holder_of_name(db, WORKFLOW, each.name)]
    clashes += [
        f"{each.label} (template)" for each in contents.templates if templates.holder_of_name(db, each)
    ]
    return WorkflowImport(
        contents.drawings, contents.templates, list(dict.fromkeys(unmapped)), unknown, clashes
    )


def _reserve_drawings(
    db: Transaction, incoming: list[Drawing], on_clash: OnClash, renamed: dict[tuple[str, str], str]
) -> Iterator[Drawing]:
    taken = {
        name.casefold()
        for name in (*drawings.names(db, WORKFLOW).values(), *(each.name for each in incoming))
    }
    for drawing in incoming:
        holder = drawings.holder_of_name(db, WORKFLOW, drawing.name)
        if holder and on_clash is OnClash.SKIP:
            continue
        if holder and on_clash is OnClash.REPLACE:
            drawing = structs.replace(drawing, id=holder, revision=drawings.get(db, holder).revision)
        elif holder:
            name = naming.name_for_copy(drawing.name, lambda name: name.casefold() in taken)
            taken.add(name.casefold())
            renamed[WORKFLOW, drawing.name.casefold()] = name
            drawing = structs.replace(drawing, name=name)
        yield structs.replace(
            drawings.save(db, structs.replace(drawing, diagram=Diagram())), diagram=drawing.diagram
        )


def _reserve_templates(
    db: Transaction, incoming: list[Template], on_clash: OnClash, renamed: dict[tuple[str, str], str]
) -> Iterator[Template]:
    present = {each.id: each for each in templates.listed(db)}
    taken = {*map(templates.folded_name, (*present.values(), *incoming))}
    for original in incoming:
        template, outcome = original, ""
        if holder := templates.holder_of_name(db, original):
            template, outcome = settled(original, present[holder], {original.label: on_clash}, taken)
        if outcome != "skipped":
            taken.add(templates.folded_name(template))
            renamed[TEMPLATE, original.label.casefold()] = template.label
            yield structs.replace(
                templates.save(db, structs.replace(template, defaults={})), defaults=template.defaults
            )
