"""What the window expects of a page."""

from collections.abc import Awaitable, Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from dsdesk.store.events import Topic
from dsdesk.ui.shell import Shell


class Page(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self._refreshers: list[Callable[[], None]] = []

    def keep_fresh(
        self, load: Callable[[], Awaitable[None]], *topics: Topic, pause: float = 0
    ) -> Callable[..., None]:
        """Load whenever the page comes into view, and on changes while it is in view."""
        refresh = self.shell.scope.refresher(load, pause)
        self._refreshers.append(refresh)
        self.shell.on(lambda: refresh() if self.isVisible() else None, *topics)
        return refresh

    def focus_search(self) -> None:
        """Ctrl+F, on pages that have a search."""

    def offer(self, menu: QMenu) -> str:
        """Add what can be done with the selection, for the command palette, and name the selection."""
        return ""

    async def reveal(self, key: int | str) -> None:
        """Select the thing with this ID, on pages that list things."""

    def showEvent(self, event: QShowEvent) -> None:
        for refresh in self._refreshers:
            refresh()
