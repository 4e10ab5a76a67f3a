"""What an operator can do with a stored workflow or graph."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable

from dsdesk.desk.drawings import Drawings
from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.document import Drawing
from dsdesk.model.errors import Failure
from dsdesk.model.wording import counted, some_of
from dsdesk.ui.dialogs.drawing_name import NameDialog
from dsdesk.ui.dialogs.prompts import confirm, tell
from dsdesk.ui.shell import Shell

# It may give a drawing for the list to select.
Act = Callable[[Drawing], Awaitable[Drawing | None]]


class Actions(ABC):
    def __init__(self, shell: Shell, keeper: Drawings) -> None:
        self.shell, self.keeper = shell, keeper
        # What the last save did that the operator must know.
        self.notice = ""

    @abstractmethod
    async def conventions(self, drawing_id: int = 0) -> Conventions: ...

    @abstractmethod
    async def run(self, drawing: Drawing) -> None: ...

    @abstractmethod
    async def schedule(self, drawing: Drawing) -> None: ...

    @abstractmethod
    async def export(self, drawing: Drawing) -> None: ...

    @abstractmethod
    async def import_file(self) -> Drawing | None: ...

    def further(self) -> dict[str, Act]:
        return {
            "Schedule…": self.schedule,
            "Rename…": self.rename,
            "Duplicate…": self.duplicate,
            "Export…": self.export,
            "Delete…": self.delete,
        }

    async def save(self, draft: Drawing) -> Drawing:
        return await self.keeper.save(draft)

    async def hindrance(self, drawing: Drawing) -> Failure | None:
        """Why it cannot run, and what fails with it."""
        found = await asyncio.to_thread((await self.keeper.dialect(drawing.id)).problems_of, drawing)
        if not (problems := [each for each in found if not each.is_warning]):
            return None
        users = await self.keeper.users(drawing)
        return Failure(
            f"{drawing.name} cannot run: it has {counted(len(problems), 'problem')}.",
            f"Until it is mended, it fails for {some_of(users)}." if users else problems[0].text,
        )

    async def is_ready(self, drawing: Drawing) -> bool:
        """If it is not, the operator has been told why."""
        if failure := await self.hindrance(drawing):
            await tell(self.shell.window, failure, "It is not ready to run")
        return failure is None

    async def rename(self, drawing: Drawing) -> Drawing | None:
        return await NameDialog(
            self.shell.window, f"Rename {drawing.name}", "Rename", drawing, self.save
        ).ask()

    async def duplicate(self, drawing: Drawing) -> Drawing | None:
        draft = await self.keeper.copy_of(drawing)
        title = f"Duplicate {drawing.name}"
        return await NameDialog(self.shell.window, title, "Duplicate", draft, self.save).ask()

    async def delete(self, drawing: Drawing) -> None:
        consequence = f"This deletes {drawing.name} for good. Past runs stay."
        if await confirm(self.shell.window, f"Delete {drawing.name}?", consequence, "Delete"):
            await self.keeper.remove(drawing)
