"""The lines of a log, and what was found in them, as a Qt model."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from dsdesk.ui.logview.search import Matches
from dsdesk.ui.logview.text import LogText

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()


class LogModel(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.text = LogText()
        self.matches = Matches()
        # The byte offset of the match that the search is on.
        self.current_match: int | None = None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.text.line_count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self.excerpt(index.row())[0] if role == Qt.ItemDataRole.DisplayRole else None

    def excerpt(self, row: int) -> tuple[str, int | None]:
        return self.text.excerpt(row, self.current_match)

    def set_text(self, text: LogText) -> None:
        """Add or remove rows at the end, because a reset would drop the selection."""
        before, after = self.text.line_count, text.line_count
        if after > before:
            self.beginInsertRows(_ROOT, before, after - 1)
            self.text = text
            self.endInsertRows()
        elif after < before:
            self.beginRemoveRows(_ROOT, after, before - 1)
            self.text = text
            self.endRemoveRows()
        else:
            self.text = text
