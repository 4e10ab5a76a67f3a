from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.table import Table


def test_a_redraw_paints_the_cells_that_changed_and_no_others(qtbot):
    ages, painted = {key: f"{key} s" for key in range(100)}, []
    table = Table("Ages", (Column("Key", 80), Column("Age")), lambda key: [Cell(str(key)), Cell(ages[key])])
    qtbot.addWidget(table)
    painter = table.itemDelegate()

    class Noting(type(painter)):
        def paint(self, painter, option, index):
            painted.append((index.row(), index.column(), index.data()))

    table.setItemDelegate(Noting(table))
    table.show_rows(list(ages))
    table.show()
    table.verticalScrollBar().setValue(50)
    qtbot.waitUntil(lambda: (51, 1, "51 s") in painted)
    painted.clear()
    ages[0] = ages[51] = "now"
    table.redraw()
    qtbot.waitUntil(lambda: bool(painted))
    assert painted == [(51, 1, "now")]
