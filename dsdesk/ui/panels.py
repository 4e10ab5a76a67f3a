"""Banners, empty pages and lists of facts."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy, QWidget

from dsdesk.desk.facts import Facts
from dsdesk.model.errors import Failure
from dsdesk.model.wording import one_line, plain
from dsdesk.ui.theme import GAP, MARGIN, icon
from dsdesk.ui.widgets import button, clear, column, copy, label, restyle, row

_LONGEST = 700
_GLYPHS = {
    "info": ("mdi6.information-outline", "accent"),
    "warning": ("mdi6.alert-outline", "warning"),
    "danger": ("mdi6.alert-circle-outline", "danger"),
}


class Glyph(QWidget):
    def __init__(self, size: int, name: str = "", role: str = "muted") -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._icon = icon(name, role) if name else QIcon()

    def show_icon(self, name: str, role: str) -> None:
        self._icon = icon(name, role)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Banner(QFrame):
    """What happened and what to do next. It is hidden while it has nothing to say."""

    def __init__(self, *extras: QWidget) -> None:
        super().__init__()
        self.failure: Failure | None = None
        self._glyph = Glyph(18)
        self._cause = label(role="strong", wrap=True)
        self._remedy = label(wrap=True)
        self._copy = button("Copy details", lambda: copy(self.text), "link")
        texts = column(self._cause, self._remedy, spacing=2)
        layout = row(column(self._glyph, None), margins=(12, GAP, 12, GAP), spacing=10)
        layout.addLayout(texts, 1)
        self._row = layout
        self.setLayout(layout)
        self.add(self._copy, *extras)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self._row.addWidget(widget)

    @property
    def text(self) -> str:
        failure = self.failure
        return "\n".join(filter(None, (failure.cause, failure.remedy, failure.details))) if failure else ""

    def say(self, failure: Failure | None, level: str = "danger") -> None:
        if failure and (failure != self.failure or self.property("role") != f"banner-{level}"):
            restyle(self, "role", f"banner-{level}")
            self._glyph.show_icon(*_GLYPHS[level])
            self._cause.setText(one_line(failure.cause, _LONGEST))
            self._remedy.setText(one_line(failure.remedy, _LONGEST))
            self._remedy.setHidden(not failure.remedy)
            self._copy.setHidden(not failure.details and len(failure.cause) <= _LONGEST)
            self.setAccessibleName(str(failure))
        self.failure = failure
        self.setHidden(failure is None)


class EmptyState(QWidget):
    """Says what a page is for, and offers the first step."""

    def __init__(
        self, glyph: str, title: str, text: str, steps: Sequence[tuple[str, Callable[[], object]]] = ()
    ) -> None:
        super().__init__()
        self.title, self.text = label(title, "heading"), label(text, "muted", wrap=True)
        self.text.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.text.setFixedWidth(440)
        self.buttons: list[QPushButton] = [
            button(name, action, "" if number else "primary") for number, (name, action) in enumerate(steps)
        ]
        parts = ([Glyph(40, glyph, "disabled")], [self.title], [self.text], self.buttons)
        self.setLayout(column(None, *(row(None, *each, None) for each in parts), None, spacing=10))


class FactList(QWidget):
    def __init__(self, label_width: int = 0) -> None:
        super().__init__()
        self.facts: Facts = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(MARGIN)
        self._grid.setVerticalSpacing(GAP)
        self._grid.setColumnMinimumWidth(0, label_width)
        self._grid.setColumnStretch(1, 1)

    def show_facts(self, facts: Facts) -> None:
        if facts == self.facts:
            return
        self.facts = facts
        clear(self._grid)
        for number, (name, text) in enumerate(facts):
            self._grid.addWidget(label(name, "muted"), number, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(label(plain(text), wrap=True), number, 1)
