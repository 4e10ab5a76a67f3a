"""Shows where a set-up file's connections lead, and asks what the import cannot decide alone."""

from collections import Counter

from PySide6.QtWidgets import QCheckBox, QComboBox

from dsdesk.desk import setups
from dsdesk.desk.setup_plan import Arrival, SetupPlan
from dsdesk.desk.templates import OnClash
from dsdesk.model.wording import counted
from dsdesk.ui.dialogs.template_import import ON_CLASH, ImportDialog
from dsdesk.ui.forms.form import Form, choices, tick
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import Part, ProductionMark, label


class SetupImportDialog(ImportDialog):
    def __init__(self, shell: Shell, plan: SetupPlan) -> None:
        self._setup = plan
        self.outcome: setups.Outcome | None = None
        self._on_clash: dict[str, QComboBox] = {}
        self._variables: dict[str, QCheckBox] = {}
        form = Form(label_width=200)
        for arrival in plan.arrivals:
            self._add(form, arrival)
        above: list[Part] = [label("Connections", "strong"), form] if plan.arrivals else []
        if plan.templates.templates:
            above.append(label("Templates", "strong"))
        title = (
            f"Import {counted(len(plan.arrivals), 'connection')} "
            f"and {counted(len(plan.templates.templates), 'template')}"
        )
        super().__init__(shell, plan.templates, title, above)
        self.setMinimumWidth(800)

    def _add(self, form: Form, arrival: Arrival) -> None:
        theirs, mark = arrival.theirs, ProductionMark(arrival.theirs.production)
        name = theirs.label
        if arrival.clashes:
            box = self._on_clash[name] = choices(_offered(arrival))
            form.add(name, name[:40], box, "\n".join(arrival.differences), lambda: None, mark)
        else:
            state = label("Here already" if arrival.ours else "New")
            state.setMinimumHeight(30)
            form.add(name, name[:40], state, arrival.destination, lambda: None, mark)
        if not arrival.variable_question or not (arrival.clashes or arrival.ours is None):
            return
        allow = self._variables[name] = tick("Take its secret from a variable", False)
        field = form.add(f"{name}\nvariable", "", allow, arrival.variable_question)
        allow.setAccessibleName(f"Take the secret of {name} from a variable")

        def show_if_needed() -> None:
            field.set_shown(setups.takes_variable(arrival, self._decisions().get(name)))

        if arrival.clashes:
            self._on_clash[name].currentIndexChanged.connect(show_if_needed)
            field.set_shown(False)

    def _decisions(self) -> dict[str, OnClash]:
        return {name: OnClash(box.currentData()) for name, box in self._on_clash.items()}

    async def carry_out(self, mapping: dict[str, str], decided: dict[str, OnClash]) -> Counter[str]:
        chosen = setups.Choices(
            connections=self._decisions(),
            templates=decided,
            mapping=mapping,
            with_variable=[name for name, box in self._variables.items() if box.isChecked()],
        )
        self.outcome = await setups.do_import(self._shell.desk, self._setup, chosen)
        return self.outcome.templates


def _offered(arrival: Arrival) -> dict[str, str]:
    if not arrival.is_same_kind:
        return {key: text for key, text in ON_CLASH.items() if key != OnClash.REPLACE}
    if arrival.leads_elsewhere:
        return ON_CLASH | {OnClash.REPLACE.value: "Replace mine, and delete its secret"}
    return ON_CLASH
