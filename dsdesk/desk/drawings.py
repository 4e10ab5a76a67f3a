"""What keeping workflows and keeping graphs have in common."""

from abc import ABC, abstractmethod

from msgspec import structs

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.parts import Parts
from dsdesk.diagram.dialect import Dialect
from dsdesk.diagram.document import Drawing
from dsdesk.model import naming
from dsdesk.model.errors import Conflict
from dsdesk.model.wording import some_of
from dsdesk.store import drawings, uses
from dsdesk.store.database import Transaction


class Drawings(ABC):
    # The dialect's key, which is also what one of them is called.
    key: str

    def __init__(self, parts: Parts) -> None:
        self._database = parts.database
        self._parts = parts

    @abstractmethod
    def new(self) -> Drawing: ...

    @abstractmethod
    async def listed(self) -> list[Drawing]: ...

    @abstractmethod
    async def get(self, drawing_id: int) -> Drawing: ...

    @abstractmethod
    async def dialect(self, drawing_id: int = 0) -> Dialect:
        """It knows the profile as it is now, and reads nothing more."""

    @abstractmethod
    async def save(self, draft: Drawing) -> Drawing: ...

    async def copy_of(self, original: Drawing) -> Drawing:
        """A draft with a free name."""
        taken = {name.casefold() for name in (await self._database.read(drawings.names, self.key)).values()}
        name = naming.name_for_copy(original.name, lambda name: name.casefold() in taken)
        return structs.replace(original, id=0, revision=0, name=name)

    async def users(self, drawing: Drawing) -> list[str]:
        """What runs it, such as "the schedule Nightly"."""
        return await self._database.read(uses.of_stored, DEFINITIONS, self.key, str(drawing.id))

    async def remove(self, drawing: Drawing) -> None:
        def write(db: Transaction) -> None:
            if users := uses.of_stored(db, DEFINITIONS, self.key, str(drawing.id)):
                raise Conflict(f"{drawing.name} cannot be deleted while it is run by {some_of(users, 10)}.")
            drawings.remove(db, drawing.id)

        await self._database.write(write)
