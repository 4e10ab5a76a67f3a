"""The list of what is wrong with a diagram."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from dsdesk.diagram.dialect import Problem
from dsdesk.model.wording import counted, one_line
from dsdesk.ui.theme import Look, Tone, icon
from dsdesk.ui.widgets import tooltip

_ROWS_IN_VIEW = 3


def verdict(problems: list[Problem]) -> Look:
    if errors := sum(not each.is_warning for each in problems):
        return Look(Tone.DANGER, "fa6s.exclamation", counted(errors, "problem"))
    if problems:
        return Look(Tone.WARNING, "fa6s.exclamation", counted(len(problems), "warning"))
    return Look(Tone.SUCCESS, "fa6s.check", "Ready to run")


class ProblemList(QListWidget):
    chosen = Signal(object)
    opened = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.problems: list[Problem] = []
        self._icons = {False: icon("mdi6.alert-circle", "danger"), True: icon("mdi6.alert", "warning")}
        self.setAccessibleName("Problems")
        self.setProperty("role", "plain")
        self.setIconSize(QSize(16, 16))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemSelectionChanged.connect(self._choose)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(lambda item: self.opened.emit(self.problems[self.row(item)]))
        self.hide()

    def show_problems(self, problems: list[Problem]) -> None:
        if problems == self.problems:
            return
        top = self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        self.problems = problems
        for problem in problems:
            item = QListWidgetItem(self._icons[problem.is_warning], one_line(problem.text), self)
            item.setToolTip(tooltip(problem.text))
        self.blockSignals(False)
        self.setFixedHeight(max(0, self.sizeHintForRow(0)) * min(len(problems), _ROWS_IN_VIEW) + 2)
        self.verticalScrollBar().setValue(top)
        self.setVisible(bool(problems))

    def _choose(self) -> None:
        for item in self.selectedItems():
            self.chosen.emit(self.problems[self.row(item)])
