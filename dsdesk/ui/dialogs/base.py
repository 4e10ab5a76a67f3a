"""The one way to show a dialog. Nesting the event loop from a coroutine would stop every run's polling."""

import asyncio
from typing import Generic, TypeVar

from PySide6.QtWidgets import QDialog, QLineEdit, QProgressBar, QWidget

from dsdesk.ui.panels import Banner
from dsdesk.ui.scope import Scope, Work, failure_of
from dsdesk.ui.tab_order import follow_layout
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import Part, column, label, row

T = TypeVar("T")


async def until_closed(dialog: QDialog) -> bool:
    """Show it, modal to its window, and say whether it was accepted."""
    closed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if closed.done() else closed.set_result(bool(code)))
    dialog.open()
    try:
        return await closed
    finally:
        dialog.hide()


class Dialog(QDialog, Generic[T]):
    """Its tasks end with it, and their errors show in its banner, so that what was typed is kept."""

    def __init__(self, parent: QWidget | None, title: str, width: int = 520) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.scope = Scope(self.show_error)
        self.heading = label(title, "title", wrap=True)
        self.banner = Banner()
        self.answer: T | None = None
        self._working: asyncio.Task[object] | None = None
        self._progress = QProgressBar(maximum=0)
        self._progress.setFixedWidth(80)
        self._progress.setAccessibleName("Working")
        self._progress.hide()

    def arrange(self, *body: Part, left: tuple[Part, ...] = (), right: tuple[Part, ...] = ()) -> None:
        buttons = row(*left, self._progress, *(() if any(map(_stretches, left)) else (None,)), *right)
        self.setLayout(
            column(self.heading, *body, self.banner, 2, buttons, margins=(MARGIN,) * 4, spacing=10)
        )

    async def ask(self) -> T | None:
        try:
            follow_layout(self)
            self.fit()
            return self.answer if await until_closed(self) else None
        finally:
            await self.scope.close()
            self.deleteLater()

    def fit(self, *, only_grow: bool = False) -> None:
        """Take the height that wrapped text needs at this width, as far as the screen allows."""
        if layout := self.layout():
            self.ensurePolished()
            layout.activate()
            width = self.width() if self.isVisible() else self.minimumWidth()
            height = (
                layout.totalHeightForWidth(width)
                if layout.hasHeightForWidth()
                else layout.sizeHint().height()
            )
            height = min(height, self.screen().availableGeometry().height() - 60)
            self.resize(width, max(height, self.height()) if only_grow else height)

    def finish(self, answer: T) -> None:
        self.answer = answer
        self.accept()

    @property
    def is_working(self) -> bool:
        return self._working is not None and not self._working.done()

    def work(self, work: Work) -> None:
        """One thing at a time, so that a double click does not submit twice."""
        if self.is_working:
            work.close()
            return
        self.banner.say(None)
        self._working = self.scope.start(work)
        self._working.add_done_callback(lambda _task: self._progress.hide())
        self.scope.start(self._show_progress())

    def show_error(self, error: BaseException) -> None:
        self.banner.say(failure_of(error))
        self.fit()

    async def _show_progress(self) -> None:
        await asyncio.sleep(0.2)
        self._progress.setVisible(self.is_working and self.isActiveWindow())


def _stretches(part: Part) -> bool:
    return isinstance(part, QLineEdit)
