"""Keeps workflows. Outside the store, they name connections, templates and each other by name."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import structs

from dsdesk.desk.drawings import Drawings
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.workflow import kinds, structure, values
from dsdesk.diagram.workflow.dialect import WorkflowDialect
from dsdesk.diagram.workflow.kinds import PARAMETERS, WORKFLOW
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import Submission
from dsdesk.model.template import clean_description, clean_name
from dsdesk.processes.workflow import plan
from dsdesk.processes.workflow.catalogue import Catalogue
from dsdesk.store import drawings, runs
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names

if TYPE_CHECKING:
    from dsdesk.desk.workflow_exchange import Exchange


def catalogue_of(db: Transaction) -> Catalogue:
    return Catalogue(Names(db), DEFINITIONS)


class Workflows(Drawings):
    key = WORKFLOW

    def __init__(self, parts: Parts, settings: Preferences) -> None:
        super().__init__(parts)
        self._settings = settings

    @cached_property
    def exchange(self) -> "Exchange":
        from dsdesk.desk.workflow_exchange import Exchange

        return Exchange(self._parts, self._settings, self)

    def new(self) -> Drawing:
        return Drawing(dialect=WORKFLOW, diagram=kinds.new_diagram())

    async def listed(self) -> list[Drawing]:
        def read(db: Transaction) -> list[Drawing]:
            catalogue = catalogue_of(db)
            return [catalogue.with_id(str(key)) for key in drawings.names(db, WORKFLOW)]

        return await self._database.read(read)

    async def get(self, drawing_id: int) -> Drawing:
        return await self._database.read(lambda db: catalogue_of(db).with_id(str(drawing_id)))

    async def find(self, name: str) -> Drawing:
        return await self._database.read(lambda db: catalogue_of(db).workflow(name))

    async def dialect(self, drawing_id: int = 0) -> WorkflowDialect:
        catalogue = await self._database.read(lambda db: catalogue_of(db).read_all())
        return WorkflowDialect(catalogue, self._settings.today, drawing_id)

    async def save(self, draft: Drawing) -> Drawing:
        """An unfinished workflow can be saved, though not run. One with a cycle cannot."""
        return await self._database.write(self.save_within, draft)

    def save_within(self, db: Transaction, draft: Drawing) -> Drawing:
        drawing = structs.replace(
            draft, name=clean_name(draft.name), description=clean_description(draft.description)
        )
        if damage := structure.damage_in(drawing.diagram):
            raise InvalidInput(damage)
        catalogue = catalogue_of(db)
        dialect = WorkflowDialect(catalogue, self._settings.today, drawing.id)
        for problem in (*structure.cycles(drawing.diagram), *dialect.nesting_problems(drawing.diagram)):
            raise InvalidInput(problem.text)
        saved = drawings.save(db, structs.replace(drawing, diagram=catalogue.inward(drawing.diagram)))
        return catalogue_of(db).with_id(str(saved.id))

    def submission(self, drawing: Drawing, given: Mapping[str, Any] = {}) -> Submission:
        """With every parameter listed, so that a form can show the defaults and ask for the rest."""
        declared = kinds.parameters_of(drawing.diagram)
        defaults = values.filled_in(PARAMETERS, declared, self._settings.today, {}, values.no_outputs)
        return Submission(WORKFLOW, {WORKFLOW: drawing.name, PARAMETERS.name: defaults | dict(given)})

    async def as_submitted(self, run_id: int) -> Diagram:
        """The diagram that a run follows. Its detail has the `node_states`, and each task's `run_id`."""
        return await self._database.read(lambda db: plan.decoded(runs.document(db, run_id)).diagram)
