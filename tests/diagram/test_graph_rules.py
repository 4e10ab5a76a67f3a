import pytest

from dsdesk.diagram import edits, grouping
from dsdesk.diagram.document import Link
from dsdesk.diagram.graph import modeler, port_types, ports, rules
from dsdesk.model.errors import InvalidInput
from tests.graph_files import CONSTANT, PYTHON, TERMINAL, TO_MESSAGE, WIRETAP, graph_file, tapped

FITTING = """any>any any>any.* any>string any.*>string.* any.*>string.com.sap any.*>string.com.sap.*
any.com.sap>any.com.sap string.com.*>string.com.sap.* message>any.* message.file>any.* any.*>message.file
string>message []int64>message message.file>message String>string []string>any"""
UNFITTING = """stream>any float64.*>int64.* any>any.com any>any.com.* stream>message stream>any.* message>any
message>string message>message.file message.table>message.file []string>string string.com.*>string.comma"""


@pytest.mark.parametrize("pair", [*FITTING.split(), *UNFITTING.split()])
def test_port_types_fit_by_saps_rules(pair):
    assert port_types.fit(*pair.split(">")) is (pair in FITTING.split())


@pytest.mark.parametrize("typed", ["", "text", "[]message", "[]any", "string.*.x", "string..a"])
def test_a_type_that_sap_lacks_is_refused(typed):
    with pytest.raises(InvalidInput):
        port_types.clean(typed)


def group(name, *nodes, **config):
    return {"name": name, "nodes": list(nodes), **config}


@pytest.mark.parametrize(
    ("document", "text", "is_warning"),
    [
        (graph_file({}), "no operator", True),
        (graph_file({"a": WIRETAP}), "only one operator", True),
        (graph_file({"a": TO_MESSAGE, "b": TERMINAL}, "a.out>b.in1"), "sends message, but in1", False),
        (graph_file({"a": CONSTANT, "b": "com.sap.file.write"}, "a.out>b.file"), "Put a To File", False),
        (graph_file({"a": CONSTANT, "b": WIRETAP}, "a.out>b.x"), "b has no input x", False),
        (graph_file({"a": CONSTANT, "b": WIRETAP}, "a.out>b.in b.out>b.in"), "in of b has 2 links", False),
        (graph_file({"a": CONSTANT, "b": f"{WIRETAP}.v2"}), "cannot be mixed", False),
        (tapped(groups=[group("", "tap")]), "missing or not unique", False),
        (tapped(groups=[group("g", "tap"), group("g", "say")]), "missing or not unique", False),
        (tapped(groups=[group("g", "tap"), group("h", "tap")]), "several groups", False),
        (tapped(groups=[group("g", "tap", multiplicity=0)]), "Multiplicity cannot be", False),
        (tapped(groups=[group("g", "tap", restartPolicy="always")]), "Restart policy cannot be", False),
        (tapped(groups=[group("g", "gone")]), "names gone", True),
        (tapped(description="a <b>"), "special character", False),
    ],
)
def test_errors_and_warnings(document, text, is_warning):
    drawing = modeler.read(document)
    found = [*rules.problems(drawing.diagram), *rules.description_problems(drawing.description)]
    assert {(text in each.text, each.is_warning) for each in found} == {(True, is_warning)}


def test_a_cycle_is_allowed_and_a_second_link_on_a_port_is_not():
    diagram = modeler.read(graph_file({"a": CONSTANT, "b": WIRETAP, "c": WIRETAP}, "a.out>b.in")).diagram
    assert not rules.refusal(diagram, Link(source="b", source_port="out", target="a", target_port="in"))
    second = Link(source="a", source_port="out", target="c", target_port="in")
    assert rules.refusal(diagram, second) == "out of a already has a link. Use a multiplexer."


def test_a_removed_port_takes_its_links_along():
    script = (PYTHON, {"additionalinports": [{"name": "x", "type": "string"}]})
    diagram = modeler.read(graph_file({"a": CONSTANT, "b": script}, "a.out>b.x")).diagram
    after = ports.removed(diagram, diagram.nodes[1], "x", is_output=False)
    assert (after.links, ports.of(after.nodes[1])) == ((), ((), ()))


def test_groups_follow_their_nodes_through_edits():
    diagram = modeler.read(tapped(groups=[group("group1", "say", "tap", multiplicity=2)])).diagram
    assert not edits.copied(diagram, {"say"}).groups
    pasted = edits.pasted(diagram, edits.copied(diagram, {"say", "tap"}), lambda node, _labels: node)
    copy = pasted.groups[1]
    assert (copy.id, copy.nodes, copy.config) == ("group2", ("n3", "n4"), {"multiplicity": 2})
    assert edits.deleted(diagram, edits.of_nodes(["say"])).groups[0].nodes == ("tap",)
    assert not edits.deleted(diagram, edits.of_nodes(["say", "tap"])).groups
    (wider,) = grouping.grouped(diagram, {"say", "tap", "end"}).groups
    assert (len(wider.nodes), wider.config) == (3, {"multiplicity": 2})
    assert [each.nodes for each in grouping.grouped(diagram, {"tap", "end"}).groups] == [
        ("say",),
        ("tap", "end"),
    ]
