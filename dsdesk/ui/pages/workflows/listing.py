"""The stored workflows, as a table above the picture."""

from PySide6.QtCore import Qt

from dsdesk.diagram.workflow import kinds
from dsdesk.ui.canvas.problems import verdict
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.narrowing import Narrowing
from dsdesk.ui.pages.drawings.listing import Listing
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table

_COLUMNS = (
    Column("Name", 260),
    Column("Status", 150),
    Column("Tasks", 70, right=True),
    Column("Parameters", 200),
    Column("Description"),
)


class WorkflowListing(Listing):
    def __init__(self, shell: Shell) -> None:
        table: Table[int] = Table("Workflows", _COLUMNS, self._cells, shell.memory)
        Narrowing(table, _COLUMNS, "Parameters", least=240)
        super().__init__(kinds.WORKFLOW, table, Qt.Orientation.Vertical)

    def _cells(self, key: int) -> list[Cell]:
        drawing = self.drawings[key]
        return [
            Cell(drawing.name),
            Cell(look=verdict(self.problems[key])),
            Cell(f"{sum(map(kinds.is_task, drawing.diagram.nodes)):,}"),
            Cell(", ".join(kinds.parameters_of(drawing.diagram)), "muted"),
            Cell(drawing.description, "muted"),
        ]
