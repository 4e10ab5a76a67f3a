"""Regenerates the pictures in docs/images from the running demo.

Run: python3 packaging/dev.py screenshots
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

import qasync
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QColor, QPainter
from PySide6.QtWidgets import QApplication, QDialog

from dsdesk.desk.demo import open_demo
from dsdesk.desk.desk import Desk
from dsdesk.model.run import Run, RunQuery
from dsdesk.ui.collector import collecting_on_this_thread
from dsdesk.ui.pages.overview import OverviewPage
from dsdesk.ui.pages.runs.page import RunsPage
from dsdesk.ui.pages.workflows.page import WorkflowsPage
from dsdesk.ui.window import MainWindow, open_window

FOLDER = Path(__file__).parent.parent / "docs" / "images"
_SETTLE_SECONDS = 1


async def shoot(window: MainWindow, path: Path) -> None:
    """The window, with any open dialog laid over it as a window manager would."""
    await asyncio.sleep(_SETTLE_SECONDS)
    picture = window.grab()
    with QPainter(picture) as painter:
        for dialog in window.findChildren(QDialog):
            if dialog.isVisible():
                painter.fillRect(window.rect(), QColor(20, 26, 36, 100))
                corner = QPoint(window.width() - dialog.width(), window.height() - dialog.height()) / 2
                painter.drawPixmap(corner, dialog.grab())
    picture.save(str(path))


async def _until(look: Callable[[], Awaitable[object]]) -> None:
    async with asyncio.timeout(120):
        while not await look():  # noqa: ASYNC110
            await asyncio.sleep(0.2)


async def _named(desk: Desk, name: str) -> Run:
    return await desk.runs.get((await desk.runs.matching(RunQuery(search=name)))[0])


async def _shoot_a_workflow(window: MainWindow, desk: Desk) -> None:
    size = window.size()
    window.resize(size.width(), 600)
    page = window.open(WorkflowsPage)
    await page.edit(await desk.workflows.find("Vault"))
    for name in ("Inspector", "Fit"):
        await asyncio.sleep(_SETTLE_SECONDS)
        next(each for each in page.findChildren(QAction) if each.text().startswith(name)).trigger()
    await shoot(window, FOLDER / "workflow.png")
    window.resize(size)


async def _take_all() -> None:
    async with open_demo() as desk, desk.driving(), open_window(desk, is_throwaway=True) as window:
        window.resize(1360, 850)
        await desk.settings.change(theme="light", time_zone="Europe/Berlin")

        async def has_three_failures() -> bool:
            return any(len(message.question.items) == 3 for message, _run in await desk.messages.listed())

        await _until(has_three_failures)
        await shoot(window, FOLDER / "operator-message.png")
        for dialog in window.findChildren(QDialog):
            dialog.reject()
        close = await _named(desk, "TC_Nightly_Close")
        window.open(RunsPage).show_run(close.id)

        async def is_well_along() -> bool:
            return len((await desk.runs.detail(close.id)).tasks) >= 9

        await _until(is_well_along)
        await asyncio.sleep(12)
        await shoot(window, FOLDER / "runs.png")
        await _shoot_a_workflow(window, desk)
        await desk.settings.change(theme="dark")
        overview = window.open(OverviewPage)
        await asyncio.sleep(_SETTLE_SECONDS)
        overview.table.choose(overview.table.keys[1])
        await shoot(window, FOLDER / "overview-dark.png")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    application = QApplication(sys.argv)
    with collecting_on_this_thread(), qasync.QEventLoop(application) as loop:
        loop.run_until_complete(_take_all())
