"""The editor under its heading: saving, and the guard for unsaved work."""

from msgspec import structs
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.document import Drawing
from dsdesk.model.errors import Failure
from dsdesk.ui.canvas.actions import action, button_for
from dsdesk.ui.canvas.editor import Editor
from dsdesk.ui.canvas.inspector import OwnSheet
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.dialogs.drawing_name import NameDialog, Save
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.panels import Banner
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, MARGIN
from dsdesk.ui.widgets import Elided, button, column, label, menu_button, row, rule

_DISCARD = "Discard changes"


class Workbench(QWidget):
    closed = Signal()

    def __init__(
        self,
        shell: Shell,
        drawing: Drawing,
        conventions: Conventions,
        save: Save,
        *tools: QWidget,
        own_sheet: OwnSheet | None = None,
    ) -> None:
        super().__init__()
        self._shell, self._save, self._noun = shell, save, conventions.noun
        self.session = session = Session(shell.scope, drawing, conventions)
        session.setParent(self)
        self.editor, self.banner, self.menu = Editor(shell, session, own_sheet), Banner(), QMenu(self)
        self._title, self._unsaved = Elided(role="title"), label("Unsaved changes", "muted")
        self._is_saving = False
        back = action(
            self, f"All {self._noun}s", "mdi6.arrow-left", "Ctrl+W", lambda: shell.do(self._close())
        )
        saving = action(self, "Save", "", "Ctrl+S", lambda: shell.do(self.save()))
        self.menu.addAction(action(self, "Save as…", "", "Ctrl+Shift+S", lambda: shell.do(self.save_as())))
        self._renaming = self.menu.addAction("Rename…", lambda: shell.do(self._rename()))
        buttons = (
            menu_button("More", self.menu),
            button("Save", saving.trigger, glyph="mdi6.content-save-outline"),
        )
        header = row(
            button_for(back),
            self._title,
            self._unsaved,
            None,
            *buttons,
            *tools,
            margins=(GAP, 10, MARGIN, 10),
        )
        self.setLayout(
            column(header, row(self.banner, margins=(GAP, 0, GAP, 0)), rule(), self.editor, spacing=0)
        )
        for signal in (session.opened, session.changed, session.saved):
            signal.connect(self._show_heading)

    def keep_up(self, stored: Drawing | None, conventions: Conventions) -> None:
        """With the profile as it is now. Unsaved work is never replaced."""
        session = self.session
        if stored and stored != session.stored and not session.is_unsaved and not self._is_saving:
            self.banner.say(None)
            session.open(stored, conventions)
            return
        session.use(conventions)
        if stored is None or (stored.revision != session.stored.revision and not self._is_saving):
            cause = f"{self._name} has been {'changed' if stored else 'deleted'} elsewhere."
            self.banner.say(Failure(cause, "To keep what you see here, choose Save as."), "warning")

    async def save(self) -> bool:
        draft = self.session.draft
        if not draft.id:
            return await self.save_as()
        # A second save under way would look like someone else's.
        if self._is_saving:
            return False
        self._is_saving = True
        try:
            self.session.mark_saved(await self._save(draft), draft)
        finally:
            self._is_saving = False
        return True

    async def save_as(self) -> bool:
        draft = structs.replace(self.session.draft, id=0, revision=0)
        saved = await NameDialog(self, f"Save the {self._noun} as", "Save", draft, self._save).ask()
        if saved:
            self.session.describe(saved.description)
            self.session.mark_saved(saved, self.session.draft)
        return saved is not None

    async def saved_for(self, purpose: str) -> Drawing | None:
        """What is on the canvas, once the operator has let it be saved."""
        session = self.session
        if not session.stored.id:
            return session.stored if await self.save_as() else None
        if session.is_unsaved:
            why = f"Only a saved {self._noun} can be used. Whatever else runs it gets the changes too."
            title, verb = f"Save the changes to {self._name} first?", f"Save and {purpose}"
            if not (await confirm(self, title, why, verb, destructive=False) and await self.save()):
                return None
        return session.stored

    async def may_leave(self) -> bool:
        """Asks about unsaved changes, if there are any."""
        if not self.session.is_unsaved:
            return True
        title, why = f"Save the changes to {self._name}?", "Changes that are not saved are lost."
        decision = await confirm(self, title, why, "Save", destructive=False, instead=_DISCARD)
        return decision is not None and (decision.verb == _DISCARD or await self.save())

    @property
    def _name(self) -> str:
        return self.session.stored.name or f"the new {self._noun}"

    async def _close(self) -> None:
        if await self.may_leave():
            self.session.open(self.session.stored, self.session.conventions)
            self.closed.emit()

    async def _rename(self) -> None:
        stored = self.session.stored
        if saved := await NameDialog(self, f"Rename {stored.name}", "Rename", stored, self._save).ask():
            self.session.mark_saved(saved)

    def _show_heading(self) -> None:
        stored = self.session.stored
        self._title.setText(stored.name or f"New {self._noun}")
        self._unsaved.setVisible(self.session.is_unsaved)
        self._renaming.setEnabled(bool(stored.id))
