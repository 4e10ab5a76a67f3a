import pytest

from dsdesk.diagram.conventions import Conventions
from dsdesk.diagram.dialect import Dialect, NodeKind
from dsdesk.diagram.document import Diagram, Drawing, Node, Port
from dsdesk.ui.canvas.editable import EditableCanvas
from dsdesk.ui.canvas.session import Session
from dsdesk.ui.scope import Scope
from tests.support import until
from tests.ui.drawing import Hand

TYPES = {"text": "string", "raw": "blob", "more": "blob"}


class Pipes(Dialect):
    """Ports of one type fit, and cycles are allowed."""

    key = "pipes"

    def palette(self):
        return []

    def kind_of(self, node):
        return NodeKind(key="pipe", label="Pipe", category="", description="", icon="mdi6.pipe")

    def ports(self, node):
        ports = tuple(Port(*each) for each in TYPES.items())
        return ports, ports[:2]

    def refusal(self, diagram, link):
        return "" if TYPES[link.source_port] == TYPES[link.target_port] else "The types differ."

    def problems(self, diagram):
        return []


@pytest.fixture
async def hand():
    nodes = (Node(id="a", kind="pipe", label="A"), Node(id="b", kind="pipe", label="B", x=300))
    drawing, conventions = Drawing(dialect="pipes", diagram=Diagram(nodes=nodes)), Conventions(Pipes())
    scope = Scope(pytest.fail)
    session = Session(scope, drawing, conventions)
    canvas = EditableCanvas(session)
    session.open(drawing, conventions)
    canvas.resize(700, 300)
    canvas.show()
    yield Hand(canvas)
    await scope.close()
    canvas.deleteLater()


async def test_links_join_the_named_ports_that_fit(hand):
    let_go = hand.hold(hand.port("A", "raw"), hand.port("B", "text", is_output=False))
    await until(lambda: len(hand.canvas.gesture.fitting) == 4)
    assert {end.port for end in hand.canvas.gesture.fitting} == {"raw", "more"}
    let_go()
    hand.drag(hand.port("A", "raw"), hand.port("B", "more", is_output=False))
    hand.drag(hand.port("B", "raw"), "A")
    assert list(hand.scene.links) == [("a", "raw", "b", "more"), ("b", "raw", "a", "raw")]


async def test_keys_choose_among_the_ports(hand):
    hand.click("A")
    await until(hand.canvas.hasFocus)
    hand.canvas.start_link()
    hand.canvas.start_link()
    hand.press("Right", "Space", "Return")
    assert list(hand.scene.links) == [("a", "raw", "b", "more")]
