"""Shows a connection test, step by step, as it runs."""

from collections.abc import AsyncIterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from dsdesk.model.connection import CHECK_STEPS, Check, CheckResult
from dsdesk.ui.panels import Glyph
from dsdesk.ui.theme import GAP
from dsdesk.ui.widgets import button, column, copy, label, restyle, row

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
        self._steps = {step: (Glyph(18), label(wrap=True)) for step in CHECK_STEPS}
        self._copy = button("Copy results", lambda: copy(self.text), "link")
        grid = QGridLayout()
        grid.setSpacing(GAP)
        grid.setColumnStretch(2, 1)
        for place, (step, (glyph, text)) in enumerate(self._steps.items()):
            grid.addWidget(glyph, place, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(label(CHECK_STEPS[step], "strong"), place, 1, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(text, place, 2)
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(grid, row(self._copy, None)))
        self.reset()

    @property
    def text(self) -> str:
        return "\n".join(
            f"{CHECK_STEPS[check.step]} {check.result}: {check.text} {check.remedy}\n{check.details}".strip()
            for check in self.checks
        )

    def reset(self) -> None:
        self.checks = []
        self._copy.hide()
        for step in CHECK_STEPS:
            self._show(step, "mdi6.circle-outline", "disabled", "Not tested yet.")

    async def follow(self, checks: AsyncIterator[Check]) -> None:
        self.reset()
        waiting = list(CHECK_STEPS)
        try:
            self._show(waiting[0], "mdi6.progress-clock", "accent", "Testing…")
            async for check in checks:
                self.checks.append(check)
                self._show(waiting.pop(0), *_LOOKS[check.result], f"{check.text}\n{check.remedy}".strip())
                if waiting:
                    self._show(waiting[0], "mdi6.progress-clock", "accent", "Testing…")
            self._copy.show()
        finally:
            for step in waiting[:1]:
                self._show(step, "mdi6.circle-outline", "disabled", "Not tested yet.")

    def _show(self, step: str, name: str, colour: str, words: str) -> None:
        glyph, text = self._steps[step]
        glyph.show_icon(name, colour)
        text.setText(words)
        restyle(text, "role", {"danger": "error", "disabled": "muted"}.get(colour, ""))
