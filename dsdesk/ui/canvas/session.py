"""The drawing that is being edited: its history, whether it is saved, and its problems."""

import asyncio

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from dsdesk.diagram import edits
from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Problem
from dsdesk.diagram.document import Diagram, Drawing
from dsdesk.diagram.history import History
from dsdesk.ui.scope import Scope

_CHECKING_PAUSE_SECONDS = 0.15


class Session(QObject):
    changed = Signal()
    # Another drawing has taken this one's place.
    opened = Signal()
    # The dialect has learnt what the profile holds now.
    refreshed = Signal()
    checked = Signal()
    saved = Signal()

    def __init__(self, scope: Scope, drawing: Drawing, conventions: Conventions) -> None:
        super().__init__()
        self.conventions = conventions
        self.problems: list[Problem] = []
        # As it was last read or written. Its name and revision are beyond undo.
        self.stored = drawing
        self.history = History(drawing)
        # Who made the last edit, and so need not show it.
        self.author: object = None
        self._clean = drawing
        self._checked: tuple[Diagram, str, Conventions] | None = None
        self._check_soon = scope.refresher(self._check, _CHECKING_PAUSE_SECONDS)
        for signal in (self.changed, self.opened, self.refreshed):
            signal.connect(self._check_soon)

    @property
    def diagram(self) -> Diagram:
        return self.history.now.diagram

    @property
    def draft(self) -> Drawing:
        return structs.replace(self.stored, diagram=self.diagram, description=self.history.now.description)

    @property
    def is_unsaved(self) -> bool:
        return (self.diagram, self.history.now.description) != (self._clean.diagram, self._clean.description)

    @property
    def is_checked(self) -> bool:
        return self._checked is not None

    def open(self, drawing: Drawing, conventions: Conventions) -> None:
        self.stored = self._clean = drawing
        self.history, self.conventions, self.problems, self._checked = History(drawing), conventions, [], None
        self.opened.emit()
        self.checked.emit()

    def use(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self.refreshed.emit()

    def mark_saved(self, stored: Drawing, draft: Drawing | None = None) -> None:
        """What was edited since `draft` was taken stays unsaved. Without one, only the name has changed."""
        self.stored, self._clean = stored, draft or self._clean
        self.history.end_streak()
        self.saved.emit()

    def edit(self, name: str, diagram: Diagram, author: object = None, field: object = None) -> None:
        """Edits in a row by one author to one field are undone as one."""
        self._record(name, structs.replace(self.history.now, diagram=diagram), author, field)

    def describe(self, description: str, author: object = None) -> None:
        self._record("describing", structs.replace(self.history.now, description=description), author, "")

    def step(self, *, back: bool) -> None:
        self.author = None
        (self.history.undo if back else self.history.redo)()
        self.changed.emit()

    def _record(self, name: str, drawing: Drawing, author: object, field: object) -> None:
        if self.history.record(name, drawing, None if author is None else (name, author, field)):
            self.author = author
            self.changed.emit()

    async def _check(self) -> None:
        history, draft, conventions = self.history, self.draft, self.conventions
        if (
            subject := (edits.without_places(draft.diagram), draft.description, conventions)
        ) != self._checked:
            problems = await asyncio.to_thread(conventions.dialect.problems_of, draft)
            if history is self.history:
                self.problems, self._checked = problems, subject
                self.checked.emit()
