"""Shows what an import of workflows leaves out, and asks what it cannot decide alone."""

from itertools import islice

from dsdesk.desk.templates import OnClash
from dsdesk.desk.workflow_exchange import WorkflowImport
from dsdesk.diagram.document import Drawing
from dsdesk.model.connection import REFERENCE_PREFIX
from dsdesk.model.wording import counted, one_line, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.dialogs.template_import import MOST_CONNECTIONS, ON_CLASH
from dsdesk.ui.forms.form import Form, choices
from dsdesk.ui.forms.pickers import ConnectionPicker
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, copy, holder, label, row

_MOST_SHOWN = 50


class WorkflowImportDialog(FormDialog[list[Drawing]]):
    def __init__(self, shell: Shell, found: WorkflowImport) -> None:
        super().__init__(shell.window, f"Import {counted(len(found.drawings), 'workflow')}", 640)
        self._shell, self._found = shell, found
        names = [each.name for each in found.drawings] + [
            f"the template {each.label}" for each in found.templates
        ]
        body = column(label(some_of(names, 12), "muted", wrap=True))
        self._pickers: dict[str, ConnectionPicker] = {}
        self._on_clash = choices(ON_CLASH)
        questions = Form(label_width=200)
        for name, kind in islice(found.unknown_connections.items(), MOST_CONNECTIONS):
            picker = self._pickers[name] = ConnectionPicker(shell.connections, kind, blank="Choose it later")
            about = picker.lack or "This profile has no connection of that name."
            questions.add(
                name, name.removeprefix(REFERENCE_PREFIX)[:40], picker, about, lambda: None, picker.mark
            )
        if found.clashes:
            questions.add("", "Names that are taken", self._on_clash, some_of(found.clashes, 10))
        body.addWidget(questions)
        if unmapped := found.unmapped:
            whole = button("Copy the list", lambda: copy("\n".join(unmapped)), "link")
            body.addLayout(row(label("What could not be mapped", "strong"), None, whole))
            lines = [f"• {one_line(each, 500)}" for each in unmapped[:_MOST_SHOWN]]
            more = [f"and {len(unmapped) - _MOST_SHOWN:,} more"] if unmapped[_MOST_SHOWN:] else []
            body.addWidget(label("\n".join(lines + more), wrap=True))
        body.addStretch()
        accept = button("Import", lambda: self.work(self._import()), "primary")
        self.arrange(self.growing(holder(body)), right=(button("Cancel", self.reject), accept))

    async def _import(self) -> None:
        mapping = dict.fromkeys(self._found.unknown_connections, "")
        mapping |= {name: picker.currentData() for name, picker in self._pickers.items()}
        self.finish(await self._store(mapping, OnClash(self._on_clash.currentData())))

    async def _store(self, mapping: dict[str, str], on_clash: OnClash) -> list[Drawing]:
        return await self._shell.desk.workflows.exchange.do_import(self._found, mapping, on_clash)
