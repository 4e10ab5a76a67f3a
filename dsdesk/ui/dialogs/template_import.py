"""Asks what an import of templates cannot decide alone."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from dsdesk.desk.template_import import ImportPlan
from dsdesk.desk.templates import OnClash
from dsdesk.model.connection import REFERENCE_PREFIX
from dsdesk.model.wording import counted, some_of
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.form import Form, choices
from dsdesk.ui.forms.pickers import ConnectionPicker
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Part, button, column, holder, label

ON_CLASH = {
    OnClash.SKIP.value: "Keep mine",
    OnClash.REPLACE.value: "Replace mine",
    OnClash.RENAME.value: "Keep both",
}
_OPEN = "Ask at submission"
_MOST_ASKED_ONE_BY_ONE = 8
MOST_CONNECTIONS = 100


class ImportDialog(FormDialog[Counter[str]]):
    def __init__(self, shell: Shell, plan: ImportPlan, title: str = "", above: Sequence[Part] = ()) -> None:
        super().__init__(shell.window, title or f"Import {counted(len(plan.templates), 'template')}", 620)
        self._shell, self._plan = shell, plan
        self.pickers = {
            name: ConnectionPicker(shell.connections, kind, blank=_OPEN)
            for name, kind in islice(plan.unknown_connections.items(), MOST_CONNECTIONS)
        }
        self.stand_ins = {
            name: choices({"": _OPEN}) for name in islice(plan.unknown_stored, MOST_CONNECTIONS)
        }
        lacking = Form(label_width=200)
        for name, box in self.stand_ins.items():
            lacking.add(name, f"The {plan.unknown[name].listed_in} {name[:40]}", box)
        self.scope.start(self._offer_stand_ins())
        one_by_one = len(plan.clashes) <= _MOST_ASKED_ONE_BY_ONE
        groups = [(name,) for name in plan.clashes] if one_by_one else [tuple(plan.clashes)]
        self.decisions = {names: choices(ON_CLASH) for names in groups}
        mapping, clashes = Form(label_width=200), Form(label_width=200)
        for name, picker in self.pickers.items():
            mapping.add(name, name.removeprefix(REFERENCE_PREFIX)[:40], picker, "", lambda: None, picker.mark)
        for names, box in self.decisions.items():
            title = names[0][:40] if one_by_one else counted(len(names), "template")
            clashes.add(title, title, box, "" if one_by_one else some_of(names, 10))
        body = column(*above, label(some_of([each.label for each in plan.templates], 12), "muted", wrap=True))
        for form, heading in (
            (mapping, "Connections that this profile lacks"),
            (lacking, "Also lacking: cancel to import these first, or choose others"),
            (clashes, "Names that are taken"),
        ):
            if form.fields:
                body.addWidget(label(heading, "strong"))
                body.addWidget(form)
        body.addStretch()
        accept = button("Import", lambda: self.work(self._import()), "primary")
        self.arrange(self.growing(holder(body)), right=(button("Cancel", self.reject), accept))

    async def _offer_stand_ins(self) -> None:
        for name, box in self.stand_ins.items():
            for each in await self._shell.desk.jobs.stored(self._plan.unknown[name].listed_in):
                box.addItem(each.name, each.name)

    async def _import(self) -> None:
        mapping = dict.fromkeys(self._plan.unknown, "")
        mapping |= {name: picker.currentData() for name, picker in (self.pickers | self.stand_ins).items()}
        decided = {
            name: OnClash(box.currentData()) for names, box in self.decisions.items() for name in names
        }
        self.finish(await self.carry_out(mapping, decided))

    async def carry_out(self, mapping: dict[str, str], decided: dict[str, OnClash]) -> Counter[str]:
        return await self._shell.desk.templates.do_import(self._plan, mapping, decided)
