"""Asks for the name under which a drawing is saved."""

from collections.abc import Awaitable, Callable

from msgspec import structs
from PySide6.QtWidgets import QWidget

from dsdesk.diagram.document import Drawing
from dsdesk.model.template import clean_name
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.editors import LinesEdit
from dsdesk.ui.forms.form import Form, line
from dsdesk.ui.widgets import button

Save = Callable[[Drawing], Awaitable[Drawing]]


class NameDialog(FormDialog[Drawing]):
    def __init__(self, parent: QWidget, title: str, verb: str, draft: Drawing, save: Save) -> None:
        """One that is not stored yet gets its description here too."""
        super().__init__(parent, title)
        self._draft, self._save = draft, save
        self._name, self._about = line(draft.name), LinesEdit(draft.description, "", is_code=False)
        self._about.setFixedHeight(72)
        form = Form(label_width=90)
        form.add("name", "Name", self._name, "", lambda: clean_name(self._name.text()))
        about = form.add("description", "Description", self._about)
        if draft.id:
            about.set_shown(False)
        accept = button(verb, lambda: self.work(self._accept()), "primary")
        accept.setDefault(True)
        self.arrange(self.growing(form), right=(button("Cancel", self.reject), accept))
        self._name.setFocus()
        self._name.selectAll()

    async def _accept(self) -> None:
        if self.is_valid():
            named = structs.replace(self._draft, name=self._name.text(), description=self._about.text())
            self.finish(await self._save(named))
