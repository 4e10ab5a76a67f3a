"""Dialogs to write a script, and to read what a graph would do before allowing it."""

import ast
import warnings
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QWidget

from dsdesk.model.approval import Request
from dsdesk.model.wording import one_line, plain
from dsdesk.ui.canvas.actions import action
from dsdesk.ui.dialogs.base import Dialog
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.forms.code import CodeEdit
from dsdesk.ui.widgets import Elided, button, label, restyle, row

_CHECKING_PAUSE_SECONDS = 0.3


class ScriptDialog(Dialog[str]):
    def __init__(self, parent: QWidget, owner: str, script: str, about: str, *, is_python: bool) -> None:
        super().__init__(parent, f"Script of {one_line(owner, 60)}", 860)
        self._script = script
        self.code, self._verdict = CodeEdit(script, is_python=is_python), Elided(role="muted")
        self.code.setAccessibleName("Script")
        self.code.setMinimumHeight(400)
        apply = action(self, "Apply", "", "Ctrl+Return Ctrl+S", lambda: self.finish(self.code.text()))
        accept = button("Apply", apply.trigger, "primary")
        accept.setToolTip(apply.toolTip())
        self.arrange(
            label(about, "muted", wrap=True),
            self.code,
            left=(self._verdict,),
            right=(button("Cancel", self.reject), accept),
        )
        self.code.setFocus()
        if is_python:
            check = self.scope.refresher(self._check, _CHECKING_PAUSE_SECONDS)
            self.code.textChanged.connect(check)
            check()

    def reject(self) -> None:
        if self.code.text() == self._script:
            super().reject()
        else:
            self.work(self._discard())

    async def _discard(self) -> None:
        if await confirm(self, "Discard the changes?", "The script stays as it was.", "Discard"):
            self.done(0)

    async def _check(self) -> None:
        fault = _fault_in(self.code.text())
        self._verdict.setText(fault or "Ctrl+Enter applies it.")
        restyle(self._verdict, "role", "error" if fault else "muted")


def _fault_in(script: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("" if script.startswith("file://") else script)
    except SyntaxError as error:
        return f"Line {error.lineno}: {error.msg}"
    except (ValueError, RecursionError, MemoryError):
        return "Python cannot read this."
    return ""


class AllowDialog(Dialog[Sequence[Request]]):
    """It gives what was allowed."""

    def __init__(self, parent: QWidget, name: str, requests: Sequence[Request]) -> None:
        super().__init__(parent, f"Allow what {name} does?", 900)
        self._requests, self._seen = requests, set[int]()
        self.list, self.code = QListWidget(), CodeEdit("", is_python=True, is_read_only=True)
        self.list.setAccessibleName("What is to be allowed")
        self.list.setFixedWidth(230)
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.addItems([one_line(each.title) for each in requests])
        self.code.setAccessibleName("What it does")
        self.code.setMinimumHeight(340)
        self._allow, back = button("", self._go_on, "danger"), button("Go back", self.reject)
        why = "This was not typed here. It runs with your rights, so read each entry before you allow them."
        self.arrange(label(why, wrap=True), row(self.list, self.code), right=(back, self._allow))
        self.list.currentRowChanged.connect(self._show)
        self.list.setCurrentRow(0)
        back.setDefault(True)
        back.setFocus()

    @property
    def _unseen(self) -> list[int]:
        return [place for place in range(len(self._requests)) if place not in self._seen]

    def _show(self, place: int) -> None:
        self._seen.add(place)
        self.code.setPlainText(plain(self._requests[place].text))
        self._allow.setText("Next" if self._unseen else "Allow")

    def _go_on(self) -> None:
        if self._unseen:
            self.list.setCurrentRow(self._unseen[0])
        else:
            self.finish(self._requests)
