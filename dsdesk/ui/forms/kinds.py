"""Two ways to choose a job kind, both grouped by category."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QMenu, QWidget

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.definition import by_category
from dsdesk.ui.theme import icon
from dsdesk.ui.widgets import button, column, holder, label, no_mnemonic


def kind_list(current: str, choose: Callable[[str], None]) -> QWidget:
    entries = column(spacing=0)
    made = holder(entries)
    group = QButtonGroup(made)
    for category, definitions in by_category(DEFINITIONS.values()).items():
        heading = label(category, "muted")
        heading.setContentsMargins(0, 6 if entries.count() else 0, 0, 1)
        entries.addWidget(heading)
        for each in definitions:
            entry = button(no_mnemonic(each.label), partial(choose, each.key), "nav", each.icon)
            entry.setAccessibleDescription(each.description)
            entry.setProperty("dense", True)
            entry.setCheckable(True)
            entry.setChecked(each.key == current)
            group.addButton(entry)
            entries.addWidget(entry)
    entries.addStretch()
    return made


def kind_menu(parent: QWidget, choose: Callable[[str], None]) -> QMenu:
    menu = QMenu(parent)
    for category, definitions in by_category(DEFINITIONS.values()).items():
        menu.addSeparator()
        menu.addAction(no_mnemonic(category)).setEnabled(False)
        for each in definitions:
            menu.addAction(icon(each.icon), f"{no_mnemonic(each.label)}…", partial(choose, each.key))
    return menu
