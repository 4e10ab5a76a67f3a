"""Commands that a key, a button and a menu entry share, and the buttons that zoom."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from dsdesk.ui.canvas.camera import ZOOM_STEP, Camera
from dsdesk.ui.theme import icon
from dsdesk.ui.widgets import button, row


def action(owner: QWidget, text: str, glyph: str, keys: str, work: Callable[[], object]) -> QAction:
    """Its keys, separated by spaces, count while the focus is in `owner`."""
    made = QAction(text, owner)
    if glyph:
        made.setIcon(icon(glyph))
    made.setShortcuts([QKeySequence(each) for each in keys.split()])
    made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    made.setShortcutVisibleInContextMenu(True)
    made.triggered.connect(lambda: work())
    name(made, text)
    owner.addAction(made)
    return made


def name(command: QAction, text: str) -> None:
    keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    command.setText(text)
    command.setToolTip(f"{text} ({keys})" if keys else text)


def button_for(command: QAction) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(command)
    made.setIconSize(QSize(18, 18))
    made.setAccessibleName(command.text())
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return made


class ZoomBar(QWidget):
    def __init__(self, camera: Camera) -> None:
        super().__init__()
        self._camera = camera
        self._commands = farther, nearer, fit = (
            action(camera, "Zoom out", "mdi6.minus", "- Ctrl+-", lambda: camera.zoom_by(1 / ZOOM_STEP)),
            action(camera, "Zoom in", "mdi6.plus", "+ = Ctrl++ Ctrl+=", lambda: camera.zoom_by(ZOOM_STEP)),
            action(camera, "Fit to the window", "mdi6.fit-to-screen-outline", "0 Ctrl+0", camera.fit),
        )
        actual = action(camera, "Actual size", "", "1", lambda: camera.zoom_by(1 / camera.zoom))
        self._size = button("100%", actual.trigger, "link")
        self._size.setAccessibleName(actual.text())
        self._size.setToolTip(actual.toolTip())
        self._size.setFixedWidth(46)
        self.setLayout(row(button_for(farther), self._size, button_for(nearer), button_for(fit), spacing=0))
        camera.zoomed.connect(self._show_zoom)

    def add_to(self, menu: QMenu) -> None:
        menu.addSeparator()
        menu.addActions(self._commands)

    def _show_zoom(self) -> None:
        self._size.setText(f"{max(self._camera.zoom, 0.01):.0%}")
