"""Pickers for a connection, and for a name from a list."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QListView

from dsdesk.model.connection import Connection, Listed
from dsdesk.model.connection_kinds import KINDS
from dsdesk.model.definition import Kind, ProcessDefinition
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import one_line
from dsdesk.ui.forms.form import Field, searchable
from dsdesk.ui.scope import Scope
from dsdesk.ui.widgets import ProductionMark

Load = Callable[[], Awaitable[list[Listed]]]

# Long enough not to ask SAP about every half-typed space.
_TYPING_PAUSE_SECONDS = 0.3


def connections_cell(
    definition: ProcessDefinition, values: Mapping[str, Any], connections: Sequence[Connection], gap: str
) -> tuple[str, bool]:
    """The connections that these values name, with `gap` for one left open, and whether any is production."""
    known = {connection.reference: connection for connection in connections}
    used = [
        known.get(values.get(each.name, ""))
        for each in definition.inputs
        if each.kind is Kind.CONNECTION and (each.required or values.get(each.name))
    ]
    labels = dict.fromkeys(each.label if each else gap for each in used)
    return ", ".join(labels), any(each and each.production for each in used)


class ConnectionPicker(QComboBox):
    def __init__(
        self, connections: Sequence[Connection], kind: str, current: str = "", blank: str = ""
    ) -> None:
        """With `blank`, choosing none is offered under that text."""
        super().__init__()
        self.mark = ProductionMark()
        connections = [each for each in connections if each.kind == kind]
        missing = f"There is no connection to {KINDS[kind].leads_to} yet. Add one on the Connections page."
        self.lack = "" if connections else missing
        self._connections = {connection.reference: connection for connection in connections}
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setPlaceholderText("Choose a connection")
        if blank:
            self.addItem(blank, "")
        for each in connections:
            self.addItem(each.label + ("  (production)" if each.production else ""), each.reference)
        # Where there is a choice it is the operator's, so that nothing goes to the wrong tenant by default.
        self.setCurrentIndex(self.findData(current) if current or blank or len(connections) != 1 else 0)
        self.currentTextChanged.connect(self._update_mark)

    @property
    def connection(self) -> Connection | None:
        return self._connections.get(self.itemData(self.findText(self.currentText())))

    def showEvent(self, event: QShowEvent) -> None:
        self._update_mark()
        super().showEvent(event)

    def _update_mark(self) -> None:
        if self.mark.parentWidget():
            self.mark.setVisible(bool(self.connection and self.connection.production))


class NamePicker(QComboBox):
    left = Signal()

    def __init__(self, scope: Scope, text: str, placeholder: str) -> None:
        super().__init__()
        self._scope = scope
        self._names = QStringListModel(self)
        self._remarks: dict[str, str] = {}
        self._about = ""
        self._source: object = None
        self._loading: asyncio.Task[object] | None = None
        self._field: Field | None = None
        self.setModel(self._names)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        searchable(self)
        for view in (self.view(), (completer := self.completer()) and completer.popup()):
            if isinstance(view, QListView):
                view.setUniformItemSizes(True)
        self.setEditText(text)
        if box := self.lineEdit():
            box.setPlaceholderText(placeholder)
        self.editTextChanged.connect(self._update_hint)

    def offer(self, field: Field, source: object, load: Load, when_empty: str) -> None:
        """List what `load` gives. `source` is what the list depends on."""
        if source != self._source:
            self.offer_nothing()
            self._source, self._field = source, field
            self._loading = self._scope.start(self._load(load, when_empty))

    def offer_nothing(self) -> None:
        if self._source is not None:
            self._source = None
            self.stop_loading()
            self._fill([], "")

    @property
    def is_being_searched(self) -> bool:
        """What is typed is no name in the list, but part of one."""
        typed = self.currentText().strip().casefold()
        names = [name.casefold() for name in self._remarks]
        return self.hasFocus() and typed not in names and any(typed in name for name in names)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() is not Qt.FocusReason.PopupFocusReason:
            self.left.emit()

    def stop_loading(self) -> None:
        if self._loading:
            self._loading.cancel()

    async def _load(self, load: Load, when_empty: str) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS if self.isVisible() else 0)
        self._fill([], "Loading the list… You can type the name meanwhile.")
        try:
            listed = await load()
        except DeskError as error:
            self._fill([], f"Type the name; there is no list. {one_line(error.failure.cause, 140)}")
        else:
            self._fill(listed, "" if listed else when_empty)

    def _fill(self, listed: list[Listed], about: str) -> None:
        self._remarks, self._about = {entry.name: entry.remark for entry in listed}, about
        text, box = self.currentText(), self.lineEdit()
        cursor = box.cursorPosition() if box else 0
        with QSignalBlocker(self):
            self._names.setStringList(list(self._remarks))
            self.setCurrentIndex(
                self.findText(text, Qt.MatchFlag.MatchCaseSensitive | Qt.MatchFlag.MatchFixedString)
            )
            self.setEditText(text)
        if box:
            box.setCursorPosition(cursor)
        self._update_hint()

    def _update_hint(self) -> None:
        if self._field:
            remark = self._remarks.get(self.currentText().strip(), "")
            self._field.hint(self._about or remark[:1].upper() + remark[1:])
