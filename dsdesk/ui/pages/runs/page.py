"""Puts the filters, the list and the selected run together."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from dsdesk.desk.exports import Subject
from dsdesk.model.run import RunQuery
from dsdesk.ui import saving
from dsdesk.ui.dialogs.attach import AttachDialog
from dsdesk.ui.dialogs.submit import SubmitDialog
from dsdesk.ui.pages.page import Page
from dsdesk.ui.pages.runs.detail import RunPane
from dsdesk.ui.pages.runs.filters import Filters
from dsdesk.ui.pages.runs.listing import RunList
from dsdesk.ui.panels import EmptyState
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, holder, menu_button, page_header, row


class RunsPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.filters, self.list, self.pane = Filters(shell), RunList(shell), RunPane(shell)
        self._wanted: int | None = None
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(self.list)
        self._splitter.addWidget(self.pane)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([224, 520])
        if isinstance(state := shell.memory.value("runs/splitter"), QByteArray):
            self._splitter.restoreState(state)
        self._splitter.splitterMoved.connect(
            lambda: shell.memory.setValue("runs/splitter", self._splitter.saveState())
        )
        self._welcome = EmptyState(
            "mdi6.power-plug-outline",
            "Welcome to dsdesk",
            "Connect to SAP Datasphere to run task chains and replication flows and watch them live. "
            "The demo needs no SAP system.",
            [("Add a connection", shell.connection_wanted.emit), ("Try the demo", shell.demo_wanted.emit)],
        )
        self._none_yet = EmptyState(
            "mdi6.play-circle-outline",
            "No runs yet",
            "Every job that you submit is followed here to its end, with its timeline and its log.",
            [("Submit a job", self.submit), ("Attach to a run in SAP", self.attach)],
        )
        self._none_match = EmptyState(
            "mdi6.magnify", "No runs match", "", [("Show all runs", self.filters.reset)]
        )
        self._body = QStackedWidget()
        for widget in (self._splitter, self._welcome, self._none_yet, self._none_match):
            self._body.addWidget(widget)
        menu = QMenu(self)
        menu.addAction("The listed runs…", lambda: self.export("runs"))
        menu.addAction("Their task summaries…", lambda: self.export("tasks"))
        filters = self.filters
        self._export = menu_button("Export", menu)
        tools = (filters.search, filters.toggle, self._export, button("Submit job…", self.submit, "primary"))
        header = page_header("Runs", row(*filters.chips.values(), spacing=2), None, *tools)
        header.setStretchFactor(filters.search, 4)
        self._header = holder(header)
        self.setLayout(column(self._header, filters.bar, self._body, spacing=0))
        self.setFocusProxy(self.list)
        self.list.fill_menu = self.pane.fill_menu
        filters.changed.connect(lambda: self.list.filter_by(filters.query))
        self.list.loaded.connect(self._on_loaded)
        self.list.selected.connect(self._on_selected)
        self.list.opened.connect(self._open)
        shell.statuses_changed.connect(self.list.requery)
        self.list.requery()

    def submit(self) -> None:
        self.shell.do(SubmitDialog(self.shell).ask())

    def attach(self) -> None:
        if self.shell.connections:
            self.shell.do(AttachDialog(self.shell).ask())
        else:
            self.shell.connection_wanted.emit()

    def export(self, subject: Subject) -> None:
        self.shell.do(saving.save_table(self.shell, subject, self.list.keys, f"dsdesk-{subject}"))

    def show_run(self, run_id: int) -> None:
        self._wanted = run_id
        if run_id in self.list.keys:
            self._on_loaded()
        else:
            self.filters.reset()

    def focus_search(self) -> None:
        view = self.pane.log.view
        if view and view.isVisible() and not self.list.hasFocus():
            view.focus_search()
        else:
            self.filters.search.setFocus()
            self.filters.search.selectAll()

    def offer(self, menu: QMenu) -> str:
        self.pane.fill_menu(menu)
        return f"{run.name} · Run {run.id}" if (run := self.pane.run) else ""

    def _on_loaded(self) -> None:
        keys, is_filtered = self.list.keys, self.filters.query != RunQuery()
        if self._wanted is not None and self._wanted in keys:
            self.list.choose(self._wanted)
            self._wanted = None
        elif keys and self.list.current is None:
            self.list.choose(keys[self.list.verticalScrollBar().value()])
        empty = (
            self._none_match if is_filtered else self._none_yet if self.shell.connections else self._welcome
        )
        self._body.setCurrentWidget(self._splitter if keys else empty)
        self._header.setHidden(not keys and empty is self._welcome)
        self._export.setEnabled(bool(keys))

    def _on_selected(self) -> None:
        self.pane.show_run(self.list.current)

    def _open(self) -> None:
        if (run := self.pane.run) and run.needs_reply:
            self.shell.message_wanted.emit(run.last_message_id)
        else:
            self.pane.tabs.setFocus()
