"""Works the window as a person does: by clicking what is visible, and typing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QWidget,
)

from dsdesk.ui.dialogs.operator_message import OperatorDialog
from dsdesk.ui.pages.runs.page import RunsPage
from tests.support import until


class Operator:
    def __init__(self, window, qtbot):
        self.window = window
        self.qtbot = qtbot

    @property
    def front(self):
        return QApplication.activeModalWidget() or self.window

    @property
    def runs(self):
        return self.window.findChild(RunsPage)

    @property
    def text(self):
        labels = self.front.findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    def visible(self, kind, name):
        for widget in self.front.findChildren(kind):
            names = (
                widget.accessibleName(),
                widget.text().strip() if isinstance(widget, QAbstractButton) else None,
            )
            if widget.isVisible() and widget.isEnabled() and name in names:
                return widget
        return None

    async def find(self, name, kind=QWidget):
        return await until(lambda: self.visible(kind, name))

    async def sees(self, text):
        try:
            await until(lambda: text in self.text)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in:\n{self.text}") from None

    async def click(self, name):
        button = await self.find(name, QAbstractButton)
        spot = button.rect().center()
        spot.setX(min(spot.x(), 12))
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton, pos=spot)

    async def fill(self, name, text):
        editor = await self.find(name)
        box = editor.lineEdit() if isinstance(editor, QComboBox) else editor
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClick(box, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(box, text)
        if popup := QApplication.activePopupWidget():
            popup.hide()

    async def choose(self, name, text):
        box = await self.find(name, QComboBox)
        index = await until(lambda: box.findText(text, Qt.MatchFlag.MatchStartsWith) + 1) - 1
        box.setCurrentIndex(index)
        box.activated.emit(index)

    async def pick(self, button, entry):
        """Open a button's menu and click an entry."""
        await self.click(button)
        menu = await until(lambda: isinstance(popup := QApplication.activePopupWidget(), QMenu) and popup)
        (action,) = [action for action in menu.actions() if action.text() == entry]
        self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

    async def tab(self, title):
        tabs = self.runs.pane.tabs
        index = (
            await until(lambda: next((n + 1 for n in range(tabs.count()) if tabs.tabText(n) == title), 0)) - 1
        )
        self.qtbot.mouseClick(
            tabs.tabBar(), Qt.MouseButton.LeftButton, pos=tabs.tabBar().tabRect(index).center()
        )
        return tabs.currentWidget()

    async def select(self, table, key):
        await until(lambda: key in table.keys)
        index = table.model().index(table.keys.index(key), 1)
        table.scrollTo(index)
        self.qtbot.mouseClick(
            table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center()
        )

    async def name_file(self, path):
        dialog = await until(lambda: isinstance(self.front, QFileDialog) and self.front)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    async def back_at_the_window(self):
        await until(lambda: self.front is self.window)

    async def message(self):
        """The operator dialog, once it takes replies."""
        return await until(
            lambda: isinstance(self.front, OperatorDialog) and self.front.is_armed and self.front
        )

    async def sees_status(self, word):
        await until(lambda: self.runs.pane.run and self.runs.pane.pill.look.word == word)
        return self.runs.pane.run

    async def submit(self, kind, space, name):
        await self.click("Runs")
        await self.click("Submit job…")
        await self.click(kind)
        await self.fill("Space ID", space)
        await self.fill(f"{kind.title()} Name", name)
        await self.click("Submit")
