"""Lets a table do without its least important columns in a narrow window, instead of scrolling sideways."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker

from dsdesk.ui.cells import Column
from dsdesk.ui.table import Table

_SCROLL_BAR = 12


class Narrowing(QObject):
    def __init__(self, table: Table[Any], columns: tuple[Column, ...], *spare: str, least: int = 120) -> None:
        """The `spare` columns go one by one, until the column that stretches has `least` pixels."""
        super().__init__(table)
        titles = [each.title for each in columns]
        needed = least + sum(each.width for each in columns)
        self._shown_from: dict[int, int] = {}
        for number in map(titles.index, spare):
            self._shown_from[number] = needed
            needed -= columns[number].width
        table.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize and isinstance(watched, Table):
            # Without signals, so that the width to remember does not become zero.
            with QSignalBlocker(watched.horizontalHeader()):
                for number, width in self._shown_from.items():
                    watched.setColumnHidden(number, watched.width() < width + _SCROLL_BAR)
        return False
