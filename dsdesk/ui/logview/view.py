"""A run's log under a toolbar for searching it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QVBoxLayout, QWidget

from dsdesk.model.run import RunLog
from dsdesk.ui.logview.search import Matches
from dsdesk.ui.logview.table import LogTable
from dsdesk.ui.logview.text import LogText
from dsdesk.ui.theme import GAP, MARGIN, icon, tool_button

_SEARCH_WIDTH = 260
_LONGEST_PHRASE = 200


class LogView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._run_id: int | None = None
        self._has_seen_failure = False

        self.search_box = QLineEdit()
        self.search_box.setPlaceholderText("Search the log")
        self.search_box.setAccessibleName("Search the log")
        self.search_box.addAction(icon("mdi6.magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.search_box.setClearButtonEnabled(True)
        self.search_box.setMaxLength(_LONGEST_PHRASE)
        self.search_box.setFixedWidth(_SEARCH_WIDTH)
        self.search_box.textChanged.connect(self._search)
        self._steppers = (
            tool_button("mdi6.chevron-up", "Previous match", "Shift+F3", lambda: self._step(backwards=True)),
            tool_button("mdi6.chevron-down", "Next match", "F3", lambda: self._step(backwards=False)),
        )
        self.match_count = QLabel()
        self.match_count.setProperty("role", "muted")
        rule = QFrame()
        rule.setProperty("role", "rule")
        self.table = LogTable(self)
        self._log = self.table.log

        self._toolbar = QHBoxLayout()
        self._toolbar.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
        self._toolbar.setSpacing(GAP)
        for widget in (self.search_box, *self._steppers, self.match_count):
            self._toolbar.addWidget(widget)
        self._toolbar.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self._toolbar)
        layout.addWidget(rule)
        layout.addWidget(self.table)
        self._last_tool: QWidget = self._steppers[-1]
        self.setTabOrder(self._last_tool, self.table)
        self._show_count()

    def show_log(self, log: RunLog, *, run_id: int) -> None:
        """A new `run_id` opens at the failure. The same one keeps the reader's place and search."""
        if run_id != self._run_id:
            self._run_id, self._has_seen_failure = run_id, False
            self.search_box.clear()
            self.table.open_text(LogText(log.content))
        elif log.content != self._log.text.content:
            self._update(LogText(log.content))
        if log.failure_offset is not None and not self._has_seen_failure:
            self._has_seen_failure = True
            if not self.table.has_moved:
                self.table.reveal(self._log.text.failure_row(log.failure_offset))

    def go_to_offset(self, offset: int) -> None:
        self.table.has_moved = True
        self.table.reveal(self._log.text.row_at(offset))

    def focus_search(self) -> None:
        self.search_box.setFocus()
        self.search_box.selectAll()

    def add_tool(self, widget: QWidget) -> None:
        self._toolbar.addWidget(widget)
        self.setTabOrder(self._last_tool, widget)
        self._last_tool = widget

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F3):
            self._step(backwards=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif event.key() == Qt.Key.Key_Escape and self.search_box.text():
            self.search_box.clear()
        else:
            event.ignore()

    def _update(self, text: LogText) -> None:
        current = self._log.current_match
        if current is not None:
            current = text.offset_from(self._log.text, current)
        self.table.update_text(text)
        matches = self._log.matches = Matches(text.content, self.search_box.text())
        still_matches = current is not None and matches.count_before(current + 1) > matches.count_before(
            current
        )
        self._log.current_match = current if still_matches else None
        self._show_count()

    def _search(self, phrase: str) -> None:
        start = self._match_being_read()
        self._log.matches = Matches(self._log.text.content, phrase)
        self._go_to_match(
            self._log.matches.count_before(self.table.reading_offset() if start is None else start)
        )

    def _step(self, *, backwards: bool) -> None:
        current = self._match_being_read()
        if current is None:
            index = self._log.matches.count_before(self.table.reading_offset()) - backwards
        else:
            index = self._log.matches.count_before(current) + (-1 if backwards else 1)
        self._go_to_match(index)

    def _match_being_read(self) -> int | None:
        """The current match, unless the reader has since picked another line."""
        current = self._log.current_match
        is_read = current is not None and self._log.text.row_at(current) == self.table.currentIndex().row()
        return current if is_read else None

    def _go_to_match(self, index: int) -> None:
        matches = self._log.matches
        self._log.current_match = matches.offset(index % matches.count) if matches.count else None
        if self._log.current_match is not None:
            self.go_to_offset(self._log.current_match)
        self._show_count()
        self.table.viewport().update()

    def _show_count(self) -> None:
        matches, current = self._log.matches, self._log.current_match
        if current is not None:
            self.match_count.setText(f"{matches.count_before(current) + 1:,} of {matches.count:,}")
        elif matches.count:
            self.match_count.setText(f"{matches.count:,} found")
        else:
            self.match_count.setText("No matches" if matches.phrase else "")
        for button in self._steppers:
            button.setEnabled(matches.count > 0)
