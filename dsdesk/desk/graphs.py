"""Keeps data graphs, and exchanges them with the Modeler. Their passwords are kept in the keyring."""

import asyncio
import re
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from dsdesk.connectors import inline_secrets
from dsdesk.desk.drawings import Drawings
from dsdesk.desk.json_file import read_json
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.graph import kept, modeler, modeler_export, passwords
from dsdesk.diagram.graph.dialect import GraphDialect
from dsdesk.diagram.graph.kept import GRAPH
from dsdesk.diagram.graph.spelling import Spelled
from dsdesk.model.errors import DeskError, InvalidInput, KeyringUnavailable
from dsdesk.model.template import clean_name
from dsdesk.model.wording import some_of
from dsdesk.processes.graph.frozen import drawing_in
from dsdesk.processes.graph_catalogue import GraphCatalogue
from dsdesk.store import drawings, runs
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names


class Saved(NamedTuple):
    drawing: Drawing
    # What became of its passwords.
    notice: str


class Graphs(Drawings):
    key = GRAPH

    def new(self) -> Drawing:
        return Drawing(dialect=GRAPH)

    async def listed(self) -> list[Drawing]:
        return await self._database.read(lambda db: _catalogue(db).listed())

    async def get(self, drawing_id: int) -> Drawing:
        return await self._database.read(lambda db: _catalogue(db).with_id(str(drawing_id)))

    async def find(self, name: str) -> Drawing:
        return await self._database.read(lambda db: _catalogue(db).graph(name))

    async def dialect(self, drawing_id: int = 0) -> GraphDialect:
        return await self._database.read(lambda db: _catalogue(db).dialect())

    async def save(self, draft: Drawing) -> Drawing:
        return (await self.save_with_notice(draft)).drawing

    async def save_with_notice(self, draft: Drawing) -> Saved:
        """An unfinished graph can be saved, though not run."""
        drawing = structs.replace(draft, name=_clean_name(draft.name))
        kept.check_size(len(drawing.diagram.nodes), len(drawing.diagram.links))
        found = await asyncio.to_thread(passwords.found_in, drawing.diagram)
        held = await self._database.read(_keys_in_use) if found else set()
        keys: dict[str, str] = {}
        try:
            notices = await self._keep(found, held, keys)
            marks = {value: passwords.MARK + key for value, key in keys.items()}
            diagram = drawing.diagram
            if found:
                diagram = passwords.replaced(diagram, lambda each: marks.get(each.value, ""))
            saved, dropped = await self._database.write(_save, structs.replace(drawing, diagram=diagram))
        except DeskError:
            await inline_secrets.forget(self._parts.secrets, set(keys.values()) - held)
            raise
        await inline_secrets.forget(self._parts.secrets, dropped)
        return Saved(saved, " ".join(notices))

    async def remove(self, drawing: Drawing) -> None:
        await super().remove(drawing)
        if keys := _keys_in(drawing.diagram):
            await inline_secrets.forget(self._parts.secrets, keys - await self._database.read(_keys_in_use))

    async def as_submitted(self, run_id: int) -> Diagram:
        return await self._database.read(lambda db: drawing_in(runs.document(db, run_id)).diagram)

    async def read(self, path: Path) -> Drawing:
        """A draft, named as the Modeler names a file that lies there."""

        def work() -> Drawing:
            document = read_json(path, whole=int, fraction=Spelled)
            try:
                return structs.replace(modeler.read(document), name=_name_from(path))
            except InvalidInput as error:
                raise error.about(path.name) from None

        return await asyncio.to_thread(work)

    async def in_place_of_its_namesake(self, draft: Drawing) -> Drawing:
        """Saved, it replaces the graph of that name, and what ran that graph runs it."""
        key = await self._database.read(drawings.holder_of_name, GRAPH, _clean_name(draft.name))
        return structs.replace(draft, id=key, revision=(await self.get(key)).revision) if key else draft

    def written(self, drawing: Drawing) -> tuple[bytes, str]:
        """Its Modeler JSON, and a notice of what that leaves out."""
        found = passwords.found_in(drawing.diagram)
        bare = structs.replace(drawing, diagram=passwords.replaced(drawing.diagram, lambda _each: ""))
        notice = f"The file leaves {_places(found)} empty, since it holds no secrets." if found else ""
        return modeler_export.written(bare), notice

    async def _keep(self, found: list[passwords.Password], held: set[str], keys: dict[str, str]) -> list[str]:
        """Notes each one's key in `keys`. A marker counts only if a stored graph has it too."""
        keys |= {each.value: each.key for each in found if each.key and each.key in held}
        lost = [each for each in found if each.key and each.key not in held]
        notices = [f"Left {_places(lost)} empty: the keyring no longer holds it."] if lost else []
        if fresh := [each for each in found if not each.key]:
            try:
                for value in dict.fromkeys(each.value for each in fresh):
                    keys[value] = await inline_secrets.kept(self._parts.secrets, value)
                notices.append(f"Moved {_places(fresh)} to the keyring.")
            except KeyringUnavailable as error:
                dropped = [each for each in fresh if each.value not in keys]
                notices.append(f"Dropped {_places(dropped)}: no secret is stored. {error.failure.cause}")
        return notices


def _catalogue(db: Transaction) -> GraphCatalogue:
    return GraphCatalogue(Names(db))


def _save(db: Transaction, drawing: Drawing) -> tuple[Drawing, set[str]]:
    """The saved graph, and the keys of passwords that no graph has any more."""
    before = _keys_in(drawings.get(db, drawing.id).diagram) if drawing.id else set()
    saved = drawings.save(db, structs.replace(drawing, diagram=_catalogue(db).inward(drawing.diagram)))
    return _catalogue(db).with_id(str(saved.id)), before and before - _keys_in_use(db)


def _keys_in(diagram: Diagram) -> set[str]:
    return {each.key for each in passwords.found_in(diagram) if each.key}


def _keys_in_use(db: Transaction) -> set[str]:
    return {key for each in drawings.names(db, GRAPH) for key in _keys_in(drawings.get(db, each).diagram)}


def _places(found: list[passwords.Password]) -> str:
    return some_of(list(dict.fromkeys(each.place for each in found)))


def _clean_name(typed: str) -> str:
    name = clean_name(typed)
    if not all(re.fullmatch(r"[\w-]+(?: [\w-]+)*", part) for part in name.split(".")):
        raise InvalidInput(
            f"The name cannot be {name!r}.",
            "Use letters, digits, _ and -, with dots between folders, as in com.acme.loads.orders.",
            field="name",
        )
    return name


def _name_from(path: Path) -> str:
    if path.name != "graph.json":
        return path.stem.removesuffix(".graph")
    folders = path.absolute().parent.parts
    return ".".join(folders[-folders[::-1].index("graphs") :] if "graphs" in folders[:-1] else folders[-1:])
