"""Shows the documentation of a graph or an operator."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from dsdesk.diagram.graph.documentation import Document
from dsdesk.model.wording import one_line, plain
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.panels import FactList
from dsdesk.ui.theme import GAP
from dsdesk.ui.widgets import button, column, holder, label

_MOST_ROWS = 200


async def show_document(parent: QWidget, document: Document) -> None:
    dialog: FormDialog[None] = FormDialog(parent, one_line(document.title, 80), 720)
    body = column(*([label(plain(document.text), wrap=True)] if document.text else []))
    for heading, rows in document.sections.items():
        facts = FactList(label_width=120)
        rest = [("…", f"and {len(rows) - _MOST_ROWS:,} more")] if len(rows) > _MOST_ROWS else []
        facts.show_facts([(one_line(term, 40), text) for term, text in rows[:_MOST_ROWS]] + rest)
        body.addSpacing(GAP)
        body.addWidget(label(heading, "heading"))
        body.addWidget(facts)
    area, close = dialog.growing(holder(body)), button("Close", dialog.reject)
    area.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    area.setAccessibleName("Documentation")
    close.setDefault(True)
    dialog.arrange(area, right=(close,))
    await dialog.ask()
