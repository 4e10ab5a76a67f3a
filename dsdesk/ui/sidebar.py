"""The list of pages at the left."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QPushButton

from dsdesk.ui.theme import colours, icon, scaled_font
from dsdesk.ui.widgets import column, label


class Entry(QPushButton):
    def __init__(self, title: str, glyph: str) -> None:
        super().__init__(f" {title}")
        self.count = 0
        self.setAccessibleName(title)
        self.setProperty("role", "nav")
        self.setCheckable(True)
        self.setIcon(icon(glyph))
        self.toggled.connect(lambda checked: self.setIcon(icon(glyph, "accent" if checked else "muted")))

    def show_count(self, count: int) -> None:
        self.count = count
        self.setAccessibleDescription(f"{count} waiting" if count else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.count:
            with QPainter(self) as painter:
                area = QRect(0, self.height() // 2 - 9, self.width() - 10, 18)
                paint_badge(painter, area, self.count, scaled_font(self.font(), 11 / 13, QFont.Weight.Bold))


def paint_badge(painter: QPainter, area: QRect, count: int, font: QFont) -> None:
    """At the right of `area`, and as tall as it."""
    text = str(count) if count < 100 else "99+"
    painter.setFont(font)
    badge = QRect(area)
    badge.setLeft(area.right() - max(area.height(), painter.fontMetrics().horizontalAdvance(text) + 10))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours().danger))
    painter.drawRoundedRect(badge, badge.height() / 2, badge.height() / 2)
    painter.setPen(QColor(colours().accent_text))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)


class Sidebar(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self._group = QButtonGroup(self)
        self._section = ""
        title = label(name, "heading")
        title.setContentsMargins(8, 6, 0, 12)
        self._list = column(spacing=1)
        self.setProperty("role", "sidebar")
        self.setFixedWidth(176)
        self.foot = column()
        self.setLayout(column(title, self._list, None, self.foot, margins=(10, 12, 10, 12), spacing=0))

    def add(self, section: str, title: str, glyph: str) -> Entry:
        if section != self._section:
            self._section = section
            self._list.addWidget(label(section, "section"))
        entry = self.entries[title] = Entry(title, glyph)
        self._group.addButton(entry)
        self._list.addWidget(entry)
        return entry
