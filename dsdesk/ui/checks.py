"""Shows a connection test, step by step, as it runs."""

from collections.abc import AsyncIterator, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from dsdesk.model.connection import Check, CheckResult
from dsdesk.ui.panels import Glyph
from dsdesk.ui.theme import GAP
from dsdesk.ui.widgets import button, clear, column, copy, label, restyle, row

_LOOKS = {
    CheckResult.PASSED: ("mdi6.check-circle", "success"),
    CheckResult.WARNING: ("mdi6.alert", "warning"),
    CheckResult.FAILED: ("mdi6.close-circle", "danger"),
    CheckResult.SKIPPED: ("mdi6.minus-circle-outline", "disabled"),
}


class CheckList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.checks: list[Check] = []
        self._titles: Mapping[str, str] = {}
        self._steps: dict[str, tuple[Glyph, QLabel]] = {}
        self._copy = button("Copy results", lambda: copy(self.text), "link")
        self._grid = QGridLayout()
        self._grid.setSpacing(GAP)
        self._grid.setColumnStretch(2, 1)
        self.setLayout(column(self._grid, row(self._copy, None)))
        self.reset()

    def show_steps(self, titles: Mapping[str, str]) -> None:
        if titles == self._titles:
            return
        clear(self._grid)
        self._titles = titles
        self._steps = {step: (Glyph(18), label(wrap=True)) for step in titles}
        for place, (step, (glyph, text)) in enumerate(self._steps.items()):
            self._grid.addWidget(glyph, place, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(label(titles[step], "strong"), place, 1, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(text, place, 2)
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.reset()

    @property
    def text(self) -> str:
        return "\n".join(
            f"{self._titles[check.step]} {check.result}: {check.text} {check.remedy}\n{check.details}".strip()
            for check in self.checks
        )

    def reset(self) -> None:
        self.checks = []
        self._copy.hide()
        for step in self._titles:
            self._show(step, "mdi6.circle-outline", "disabled", "Not tested yet.")

    async def follow(self, checks: AsyncIterator[Check]) -> None:
        self.reset()
        waiting = list(self._titles)
        try:
            self._show(waiting[0], "mdi6.progress-clock", "accent", "Testing…")
            async for check in checks:
                self.checks.append(check)
                self._show(waiting.pop(0), *_LOOKS[check.result], f"{check.text}\n{check.remedy}".strip())
                if waiting:
                    self._show(waiting[0], "mdi6.progress-clock", "accent", "Testing…")
            self._copy.show()
        finally:
            # Another kind's steps may be shown by now.
            for step in self._steps.keys() & waiting[:1]:
                self._show(step, "mdi6.circle-outline", "disabled", "Not tested yet.")

    def _show(self, step: str, name: str, colour: str, words: str) -> None:
        glyph, text = self._steps[step]
        glyph.show_icon(name, colour)
        text.setText(words)
        restyle(text, "role", {"danger": "error", "disabled": "muted"}.get(colour, ""))
