"""Small widgets and layouts. Every text that they show is plain text."""

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from dsdesk.model.wording import plain
from dsdesk.ui import marks
from dsdesk.ui.theme import GAP, MARGIN, Look, Tone, icon

# A number is that much space, and None takes up whatever is left.
Part = QWidget | QLayout | int | None
Margins = tuple[int, int, int, int]


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the stylesheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so ours always are, with the text escaped."""
    return f"<qt style='white-space:pre-wrap'>{html.escape(plain(text[:2000]))}</qt>" if text else ""


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def copy(text: str) -> None:
    QGuiApplication.clipboard().setText(text)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("role", role)
    if wrap:
        made.setWordWrap(True)
        # A long word must not widen the window.
        made.setMinimumWidth(1)
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses the button that has the focus, and not the dialog's default one."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.click()


def button(
    text: str, action: Callable[[], object] | None = None, role: str = "", glyph: str = ""
) -> QPushButton:
    made = _Button(text)
    made.setProperty("role", role)
    made.setAutoDefault(False)
    if glyph:
        made.setIcon(icon(glyph, {"primary": "accent_text", "danger": "danger"}.get(role, "muted")))
    if action:
        made.clicked.connect(lambda: action())
    return made


def menu_button(text: str, menu: QMenu, role: str = "") -> QPushButton:
    """QPushButton's own menu runs a nested event loop, so this one pops up instead."""
    made = button(
        text, lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())), role, "mdi6.chevron-down"
    )
    made.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
    return made


def search_box(placeholder: str, width: int = 240) -> QLineEdit:
    made = QLineEdit(placeholderText=placeholder, clearButtonEnabled=True, maxLength=200)
    made.setAccessibleName(placeholder)
    made.setMinimumWidth(width // 2)
    made.setMaximumWidth(width)
    return made


def rule() -> QFrame:
    made = QFrame()
    made.setProperty("role", "rule")
    return made


def scrolled(content: QWidget, area: QScrollArea | None = None) -> QScrollArea:
    area = area or QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def row(*parts: Part, margins: Margins = (0, 0, 0, 0), spacing: int = GAP) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margins, spacing)


def column(*parts: Part, margins: Margins = (0, 0, 0, 0), spacing: int = GAP) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margins, spacing)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margins: Margins, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def page_header(title: str, *parts: Part) -> QBoxLayout:
    heading = label(title, "title")
    heading.setMinimumHeight(32)
    return row(heading, GAP, *parts, margins=(MARGIN, 12, MARGIN, 10))


class Elided(QLabel):
    """One line that shortens itself instead of widening the window."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(min(40, self.sizeHint().width()), super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class Aside(Elided):
    """A remark beside a field, which takes no room while it is empty."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "muted")
        self.setMaximumWidth(160)

    def setText(self, text: str) -> None:
        super().setText(text)
        if not text or self.parentWidget():
            self.setVisible(bool(text))


class Pill(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.look = Look(Tone.NEUTRAL, "fa6s.question", "")
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_look(self, look: Look) -> None:
        if look != self.look:
            self.look = look
            self.setAccessibleName(look.word)
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(marks.pill_width(self.look, self.font()), self.fontMetrics().height() + 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            marks.paint_pill(painter, self.rect(), self.look, self.font())


class ProductionMark(QWidget):
    def __init__(self, shown: bool = False) -> None:
        super().__init__()
        self.setAccessibleName("Production")
        self.setFixedSize(marks.production_mark_width(self.font()) + 1, 18)
        if not shown:
            self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            marks.paint_production_mark(painter, 0, self.rect(), self.font())
