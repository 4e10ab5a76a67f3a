"""Works the canvas as a person does, and makes the workflows that tests draw on."""

from itertools import pairwise

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.layout import arranged
from dsdesk.ui.pages.workflows.page import WorkflowsPage
from tests.support import chain_job, until

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SHIFT, CTRL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def workflow(name, ways, configs=None, **parameters):
    """`ways` such as "Start>A>B Start>C". All but Start and Last run the chain so named."""
    trails = [way.split(">") for way in ways.split()]
    own = {"Start": ("trigger", {"parameters": parameters}), "Last": ("last", {})}
    nodes = []
    for key in dict.fromkeys(key for trail in trails for key in trail):
        kind, config = own.get(key, ("task-chain", chain_job(key).values))
        nodes.append(Node(id=key, kind=kind, label=key, config=config | (configs or {}).get(key, {})))
    links = [Link(source=a, target=b) for trail in trails for a, b in pairwise(trail)]
    diagram = arranged(Diagram(nodes=tuple(nodes), links=tuple(links)))
    return Drawing(dialect="workflow", name=name, diagram=diagram)


class Hand:
    """On one canvas. Nodes go by their labels."""

    def __init__(self, canvas):
        self.canvas, self.scene = canvas, canvas.scene

    def item(self, label):
        (found,) = [item for item in self.scene.nodes.values() if item.node.label == label]
        return found

    @property
    def labels(self):
        return [item.node.label for item in self.scene.nodes.values()]

    @property
    def links(self):
        return {f"{each.source.node.label}>{each.target.node.label}" for each in self.scene.links.values()}

    @property
    def selected(self):
        return {self.scene.nodes[key].node.label for key in self.scene.selection.nodes}

    def pixel(self, place):
        """Of a pixel, a node's middle, or a link such as "A>B"."""
        if isinstance(place, QPoint):
            return place
        if ">" not in place:
            return self.canvas.to_pixel(self.item(place).rect.center()).toPoint()
        ends = tuple(map(self.item, place.split(">")))
        (link,) = [each for each in self.scene.links.values() if (each.source, each.target) == ends]
        return self.canvas.to_pixel(link.path.pointAtPercent(0.5)).toPoint()

    def port(self, label, name="", *, is_output=True):
        item = self.item(label)
        (end,) = [end for end in item.ends(is_output=is_output) if end.port == name]
        return self.canvas.to_pixel(QPointF(*item.spot(end))).toPoint()

    def click(self, place, held=PLAIN):
        self.canvas.setFocus()
        QTest.mouseClick(self.canvas, LEFT, held, self.pixel(place))

    def double_click(self, place):
        QTest.mouseDClick(self.canvas, LEFT, PLAIN, self.pixel(place))

    def hold(self, start, end, button=LEFT, held=PLAIN):
        self.canvas.setFocus()
        start, end = self.pixel(start), self.pixel(end)
        QTest.mousePress(self.canvas, button, held, start)
        QTest.mouseMove(self.canvas, (start + end) / 2)
        QTest.mouseMove(self.canvas, end)
        return lambda: QTest.mouseRelease(self.canvas, button, held, end)

    def drag(self, start, end, button=LEFT, held=PLAIN):
        self.hold(start, end, button, held)()

    def press(self, *keys):
        """Each goes to whatever has the focus."""
        for each in keys:
            QTest.keySequence(QApplication.focusWidget(), each)

    def write(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    async def pick(self, place, entry):
        """From the context menu."""
        spot = self.pixel(place)
        asking = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, spot, self.canvas.mapToGlobal(spot))
        QApplication.sendEvent(self.canvas, asking)
        menu = await until(lambda: isinstance(popup := QApplication.activePopupWidget(), QMenu) and popup)
        (action,) = [action for action in menu.actions() if action.text() == entry]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


async def open_editor(operator, drawing=None):
    """The workbench and a hand on its canvas, for a stored workflow or a new one."""
    await operator.click("Workflows")
    page = operator.window.findChild(WorkflowsPage)
    if drawing:
        await operator.select(page.listing.table, drawing.id)
    await operator.click("Edit" if drawing else "New workflow")
    bench = await until(lambda: page.bench and page.bench.isVisible() and page.bench)
    await until(lambda: bench.session.is_checked)
    await activate(operator)
    return bench, Hand(bench.editor.canvas)


async def activate(operator):
    """Without a window manager, nothing gives the keys back to the window after a dialog."""
    await operator.back_at_the_window()
    operator.window.activateWindow()
    await until(lambda: QApplication.activeWindow() is operator.window)
