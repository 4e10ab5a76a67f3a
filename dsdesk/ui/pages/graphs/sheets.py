"""What the inspector shows for a group and for the whole graph."""

from functools import partial
from typing import Any

from msgspec import structs

from dsdesk.diagram import edits, grouping
from dsdesk.diagram.document import Group
from dsdesk.diagram.graph import added, groups, kept
from dsdesk.ui.canvas.scene import Scene
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.canvas.sheets import DiagramSheet, Sheet
from dsdesk.ui.forms.form import Form, choices, line
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.pages.graphs import icons
from dsdesk.ui.pages.graphs.added import AddedForm
from dsdesk.ui.pages.graphs.operator_sheet import OperatorSheet
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import icon

_ABOUT_GROUPS = "Its operators run, crash and restart together."
_ABOUT_ICONSRC = "It wins over the icon. Only a picture's full path on this computer is shown here."


def sheet_for(shell: Shell, session: Session, scene: Scene) -> Sheet | None:
    chosen = scene.selection
    if chosen.group:
        return GroupSheet(shell, session, scene.frames[chosen.group].group)
    if chosen.only_node:
        return OperatorSheet(shell, session, scene.nodes[chosen.only_node].node)
    return None if chosen else GraphSheet(shell, session)


class GroupSheet(Sheet):
    def __init__(self, shell: Shell, session: Session, group: Group) -> None:
        super().__init__(shell, session, "mdi6.group", "Group", _ABOUT_GROUPS)
        self._id = group.id
        naming, name = Form(stacked=True), line(group.id)
        naming.add("name", "Name", name, "", lambda: self._rename(name.text()))
        self.body.addWidget(naming)
        self.add_values(group, (groups.DESCRIPTION, groups.RESTART_POLICY, groups.MULTIPLICITY))
        tagging = Form(stacked=True)
        tags = PairsEditor(
            self.to_form(groups.TAGS, group.config.get("tags")), "Any version", lambda _text: ""
        )
        tags.add_button.setText("Add tag")
        tags.edited.connect(lambda: self.write(edits.Selection(), {groups.TAGS.name: dict(tags.pairs)}))
        tagging.add("tags", groups.TAGS.label, tags, groups.TAGS.help)
        self.body.addWidget(tagging)
        taken = [*(each.name for each in groups.INPUTS), *groups.RESERVED]
        self.body.addWidget(AddedForm(shell, lambda: self._group.config, taken, self._configure))

    @property
    def _group(self) -> Group:
        return next(each for each in self.session.diagram.groups if each.id == self._id)

    def write(self, chosen: edits.Selection, values: dict[str, Any]) -> None:
        self._configure(added.with_typed(self._group.config, groups.INPUTS, values), tuple(values))

    def _rename(self, text: str) -> None:
        others = [each.id for each in self.session.diagram.groups if each is not self._group]
        self._change(structs.replace(self._group, id=added.clean_name(text, others)), "name")

    def _configure(self, config: dict[str, Any], field: object) -> None:
        self._change(structs.replace(self._group, config=config), field)

    def _change(self, group: Group, field: object) -> None:
        diagram = grouping.changed(self.session.diagram, self._id, group)
        self._id = group.id
        self.session.edit("the change", diagram, self if field else None, field)


class GraphSheet(DiagramSheet):
    def __init__(self, shell: Shell, session: Session) -> None:
        super().__init__(shell, session)
        file = kept.file_of(session.diagram)
        chosen, source = (str(file.get(name) or "") for name in ("icon", "iconsrc"))
        picker = choices({each: each or "Default" for each in ("", *icons.NAMES, chosen)}, chosen)
        for place, name in enumerate(icons.NAMES, 1):
            picker.setItemIcon(place, icon(f"fa6s.{name}"))
        form, path = Form(stacked=True), line(source)
        form.add("icon", "Icon", picker)
        form.add("iconsrc", "Icon source", path, _ABOUT_ICONSRC)
        picker.currentIndexChanged.connect(lambda: self._set("icon", picker.currentData()))
        path.textChanged.connect(partial(self._set, "iconsrc"))
        self.body.addWidget(form)

    def _set(self, name: str, text: str) -> None:
        self.session.edit("the change", kept.with_value(self.session.diagram, name, text.strip()), self, name)
