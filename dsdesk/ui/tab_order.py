"""Makes Tab follow the layout. Qt's own order is that of creation, which rows added later upset."""

import itertools
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QTabWidget, QWidget


def follow_layout(window: QWidget) -> None:
    for first, second in itertools.pairwise(_stops_in(window.layout())):
        QWidget.setTabOrder(first, second)


def _stops_in(layout: QLayout | None) -> Iterator[QWidget]:
    for item in map(layout.itemAt, range(layout.count())) if layout else ():
        if item:
            yield from _stops(item.widget()) if item.widget() else _stops_in(item.layout())


def _stops(widget: QWidget | None) -> Iterator[QWidget]:
    if isinstance(widget, QScrollArea):
        yield from _stops(widget.widget())
    elif isinstance(widget, QTabWidget):
        yield widget.tabBar()
        for place in range(widget.count()):
            yield from _stops(widget.widget(place))
    elif widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
    elif widget:
        yield from _stops_in(widget.layout())
