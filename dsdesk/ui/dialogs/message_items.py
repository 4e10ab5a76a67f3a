"""What an operator message is about, as a list to tick. A long one is grouped by cause."""

from datetime import datetime, tzinfo

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from dsdesk.model.message import Question, by_cause
from dsdesk.model.run import Item
from dsdesk.model.wording import counted, one_line, short_time
from dsdesk.ui.widgets import copy, tooltip

_LONGEST_FLAT_LIST = 5
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class MessageItems(QTreeWidget):
    ticks_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._question: Question | None = None
        self._rows: dict[str, QTreeWidgetItem] = {}
        self._just_one = False
        self._rows_high = 0
        self.setAccessibleName("What the message is about")
        self.setUniformRowHeights(True)
        self.setColumnCount(4)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        for number, width in ((0, 84), (1, 160), (3, 100)):
            self.setColumnWidth(number, width)
        self.itemChanged.connect(self._on_tick)

    @property
    def ticked(self) -> list[str]:
        return [name for name, row in self._rows.items() if row.checkState(0) is _TICKED]

    def show_question(self, question: Question, zone: tzinfo, now: datetime) -> None:
        """Ticks, open groups and the scroll position outlast a change."""
        was = {name: row.checkState(0) for name, row in self._rows.items()}
        opened = {name for name, row in self._rows.items() if (group := row.parent()) and group.isExpanded()}
        place, self._question, self._rows = self.verticalScrollBar().value(), question, {}
        self._just_one = any(choice.picks == "one" for choice in question.replies)
        grouped = len(question.items) > _LONGEST_FLAT_LIST and not self._just_one

        def add(parent: QTreeWidgetItem, name: str, cause: str, items: list[Item]) -> QTreeWidgetItem:
            since = min((item.since for item in items if item.since), default=None)
            made = QTreeWidgetItem(parent, ["", name, one_line(cause), short_time(since, zone, now)])
            made.setToolTip(1, tooltip(name))
            made.setToolTip(2, tooltip(cause))
            made.setData(0, Qt.ItemDataRole.AccessibleTextRole, f"{question.headings[0]} {name}")
            return made

        self.blockSignals(True)
        self.clear()
        self.setHeaderLabels(list(question.headings))
        self.setRootIsDecorated(grouped)
        for cause, items in by_cause(question.items).items():
            parent = self.invisibleRootItem()
            if grouped:
                parent = add(parent, counted(len(items), question.headings[1].lower()), cause, items)
                parent.setFlags(parent.flags() | Qt.ItemFlag.ItemIsAutoTristate)
                parent.setExpanded(any(item.name in opened for item in items))
            for item in items:
                self._rows[item.name] = add(parent, item.name, item.cause, [item])
                self._rows[item.name].setCheckState(
                    0, was.get(item.name, _UNTICKED if self._just_one else _TICKED)
                )
        self.blockSignals(False)
        # Set once: a list that grew would move the replies under the pointer.
        self._rows_high = self._rows_high or max(3, min(len(self._rows), _LONGEST_FLAT_LIST))
        self.setHidden(not question.items)
        self.updateGeometries()
        self.verticalScrollBar().setValue(place)
        self.updateGeometry()
        self.ticks_changed.emit()

    def sizeHint(self) -> QSize:
        return QSize(
            400, self.header().sizeHint().height() + self._rows_high * max(self.sizeHintForRow(0), 30) + 2
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(400, min(self.sizeHint().height(), 132))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and self._question:
            copy(self._question.text)
        elif event.key() == Qt.Key.Key_Space and (current := self.currentItem()):
            current.setCheckState(0, _UNTICKED if current.checkState(0) is _TICKED else _TICKED)
        else:
            super().keyPressEvent(event)

    def _on_tick(self, changed: QTreeWidgetItem) -> None:
        if self._just_one and changed.checkState(0) is _TICKED:
            for other in self._rows.values():
                if other is not changed:
                    other.setCheckState(0, _UNTICKED)
        self.ticks_changed.emit()
