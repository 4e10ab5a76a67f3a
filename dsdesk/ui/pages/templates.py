"""The Templates page."""

from collections.abc import Callable

from msgspec import structs
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget

from dsdesk.desk import facts
from dsdesk.desk.template_file import export_warning
from dsdesk.desk.template_import import import_summary
from dsdesk.model.template import Template
from dsdesk.model.wording import counted, some_of
from dsdesk.store.events import Topic
from dsdesk.ui.dialogs.prompts import confirm, file_to_open, file_to_save
from dsdesk.ui.dialogs.schedule_editor import schedule_new
from dsdesk.ui.dialogs.submit import submit_template
from dsdesk.ui.dialogs.submit_several import SubmitSeveralDialog
from dsdesk.ui.dialogs.template_editor import TemplateEditor
from dsdesk.ui.dialogs.template_import import ImportDialog
from dsdesk.ui.forms.kinds import kind_menu
from dsdesk.ui.pages.page import Page
from dsdesk.ui.pages.template_tree import TemplateTree
from dsdesk.ui.panels import EmptyState, FactList
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import MARGIN
from dsdesk.ui.widgets import (
    Elided,
    button,
    column,
    holder,
    label,
    menu_button,
    page_header,
    row,
    rule,
    scrolled,
    search_box,
)

_FILES = "Templates (*.json)"


class TemplatesPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._templates: list[Template] = []
        self.tree, self.facts = TemplateTree(), FactList()
        self.search = search_box("Search the templates")
        self._title, self._description = Elided(role="heading"), label(role="muted", wrap=True)
        self._submit = button("Submit…", lambda: self._do(self._submit_chosen), "primary", "mdi6.play")
        self._edit = button("Edit…", lambda: self._do(self._edit_first), glyph="mdi6.pencil-outline")
        self._more = QMenu(self)
        self._more.aboutToShow.connect(self._fill_more)
        new = menu_button("New from template", kind_menu(self, self.new), "primary")
        self._buttons = holder(row(self._submit, self._edit, menu_button("More", self._more), None))
        pane = column(
            self._title,
            self._description,
            self._buttons,
            4,
            self.facts,
            None,
            margins=(MARGIN, 12, MARGIN, 12),
            spacing=10,
        )
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.tree)
        splitter.addWidget(scrolled(holder(pane)))
        splitter.setSizes([600, 500])
        self._body = QStackedWidget()
        self._body.addWidget(splitter)
        self._body.addWidget(
            EmptyState(
                "mdi6.bookmark-outline",
                "No templates yet",
                "A template keeps a job's values, so that it can be submitted again, alone or with others. "
                "Any run can be saved as one.",
                [("New template…", new.click), ("Import a file…", self.import_file)],
            )
        )
        self._export_all = button("Export all…", lambda: shell.do(self._export(self._templates)))
        tools = (self.search, button("Import…", self.import_file), self._export_all)
        header = page_header("Templates", None, *tools, new)
        header.setStretchFactor(self.search, 4)
        self.setLayout(column(header, rule(), self._body, spacing=0))
        self.setFocusProxy(self.tree)
        self.search.textChanged.connect(self._list)
        self.tree.itemSelectionChanged.connect(self._show_chosen)
        self.tree.itemActivated.connect(
            lambda item: None if item.childCount() else self._do(self._submit_chosen)
        )
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._pop_up)
        self.keep_fresh(self._load, Topic.TEMPLATES, Topic.CONNECTION)

    def new(self, kind: str) -> None:
        self.shell.do(self._open_editor(Template(kind=kind)))

    def import_file(self) -> None:
        self.shell.do(self._import())

    def offer(self, menu: QMenu) -> str:
        if self.tree.chosen:
            for each in (self._submit, self._edit):
                if each.isVisible():
                    menu.addAction(each.text(), each.click)
            self._add_further(menu)
        return self._title.text()

    def focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    async def _load(self) -> None:
        await self.shell.load()
        self._templates = await self.shell.desk.templates.listed()
        self._body.setCurrentIndex(0 if self._templates else 1)
        self.search.setVisible(bool(self._templates))
        self._export_all.setEnabled(bool(self._templates))
        self._list()

    def _list(self) -> None:
        wanted = self.search.text()
        found = [template for template in self._templates if template.matches(wanted)]
        self.tree.show_templates(found, self.shell.connections, open_all=bool(wanted))
        if found and not self.tree.chosen:
            self.tree.choose_the_first()

    def _show_chosen(self) -> None:
        chosen = self.tree.chosen
        self._buttons.setVisible(bool(chosen))
        self._edit.setVisible(len(chosen) == 1)
        self._submit.setText("Submit…" if len(chosen) == 1 else f"Submit {len(chosen):,}…")
        if len(chosen) == 1:
            title, about, listed = (
                chosen[0].label,
                chosen[0].description,
                facts.of_template(chosen[0], self.shell.desk.settings.today),
            )
        elif chosen:
            title, about, listed = (
                counted(len(chosen), "template"),
                some_of([each.label for each in chosen], 20),
                [],
            )
        else:
            title = "Choose a template" if self.tree.topLevelItemCount() else "No template matches"
            about, listed = "Choose several, or a folder, to submit them together.", []
        self._title.setText(title)
        self._description.setText(about)
        self._description.setVisible(bool(about))
        self.facts.show_facts(listed)

    def _fill_more(self) -> None:
        self._more.clear()
        self._add_further(self._more)

    def _add_further(self, menu: QMenu) -> None:
        chosen = self.tree.chosen
        starred = all(template.favourite for template in chosen)
        menu.addAction(
            "Remove from favourites" if starred else "Add to favourites", lambda: self._do(self._star)
        )
        if len(chosen) == 1:
            menu.addAction("Schedule…", lambda: self.shell.do(schedule_new(self.shell, chosen[0])))
            menu.addAction("Duplicate…", lambda: self._do(self._duplicate))
        menu.addAction("Export…", lambda: self._do(self._export))
        menu.addAction("Delete…", lambda: self._do(self._delete))

    def _pop_up(self, point: QPoint) -> None:
        if self.tree.chosen:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.offer(menu)
            menu.popup(self.tree.viewport().mapToGlobal(point))

    def _do(self, action: Callable[[list[Template]], Work]) -> None:
        if chosen := self.tree.chosen:
            self.shell.do(action(chosen))

    async def _submit_chosen(self, chosen: list[Template]) -> None:
        if len(chosen) > 1:
            await SubmitSeveralDialog(self.shell, chosen).ask()
        else:
            await submit_template(self.shell, chosen[0])

    async def _open_editor(self, draft: Template) -> None:
        if saved := await TemplateEditor(self.shell, draft).ask():
            if not saved.matches(self.search.text()):
                self.search.clear()
            await self._load()
            self.tree.choose(saved.id)

    async def _edit_first(self, chosen: list[Template]) -> None:
        await self._open_editor(chosen[0])

    async def _duplicate(self, chosen: list[Template]) -> None:
        await self._open_editor(await self.shell.desk.templates.copy_of(chosen[0]))

    async def _star(self, chosen: list[Template]) -> None:
        favourite = not all(template.favourite for template in chosen)
        for template in chosen:
            await self.shell.desk.templates.save(structs.replace(template, favourite=favourite))

    async def _delete(self, chosen: list[Template]) -> None:
        await self.shell.desk.templates.check_unused(chosen)
        names = some_of([template.label for template in chosen], 12)
        title = f"Delete {names if len(chosen) == 1 else counted(len(chosen), 'template')}?"
        if await confirm(self, title, f"This deletes {names} for good. Past runs stay.", "Delete"):
            await self.shell.desk.templates.remove(chosen)

    async def _export(self, chosen: list[Template]) -> None:
        name = chosen[0].name if len(chosen) == 1 else "dsdesk-templates"
        if path := await file_to_save(self, "Export templates", name, _FILES):
            await self.shell.desk.templates.export(chosen, path)
            self.shell.noticed.emit(f"Wrote {path}. {export_warning(chosen)}".strip())

    async def _import(self) -> None:
        from dsdesk.ui.dialogs.xsuite_import import import_if_xsuite

        path = await file_to_open(self, "Import templates", _FILES)
        if path and not await import_if_xsuite(self.shell, path):
            plan = await self.shell.waiting(
                f"Reading {path.name}…", self.shell.desk.templates.plan_import(path)
            )
            if (done := await ImportDialog(self.shell, plan).ask()) is not None:
                self.shell.noticed.emit(import_summary(done))
