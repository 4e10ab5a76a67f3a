import contextlib
import copy
import json
from itertools import combinations

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from dsdesk.diagram import edits, grouping, layout
from dsdesk.diagram.document import Drawing, Node
from dsdesk.diagram.graph import documentation, kept, modeler, modeler_export, ports, rules
from dsdesk.diagram.graph.spelling import Spelled
from dsdesk.model.errors import InvalidInput
from tests.graph_files import CONSTANT, PYTHON, WIRETAP, graph_file, tapped

_words = st.text(max_size=4)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_words, inner, max_size=2),
    max_leaves=4,
)
_unknown = st.dictionaries(_words.map("?{}".format), _values, max_size=2)


def _object(required, **optional):
    known = st.fixed_dictionaries(
        required, optional={key: st.none() | each for key, each in optional.items()}
    )
    return st.builds(lambda one, other: one | other, _unknown, known)


_keys, _at = st.sampled_from("abc"), st.integers(-900, 900) | st.floats(-900, 900)
_ports = st.lists(_object({"name": _keys}, type=_words), max_size=2)
_metadata = _object({}, label=_words, x=_at, y=_at, width=_values, config=_unknown, additionalinports=_ports)
_process = _object({"component": st.sampled_from([WIRETAP, PYTHON, "their.own"])}, metadata=_metadata)
_end = _object({"process": _keys, "port": _keys})
_group = _object(
    {}, name=_words, nodes=st.lists(_keys), metadata=_object({}, description=_words), tags=_unknown
)
_files = _object(
    {"processes": st.fixed_dictionaries(dict.fromkeys("abc", _process))},
    description=_words,
    groups=st.lists(_group, max_size=3),
    connections=st.lists(_object({"src": _end, "tgt": _end}), max_size=3),
)


def opened(text):
    """As it comes back from the store."""
    drawing = modeler.read(json.loads(text, parse_float=Spelled))
    return msgspec.json.decode(msgspec.json.encode(drawing), type=Drawing)


def spelled(text):
    """Stricter than JSON's equality: 1, 1.0 and 1.00 differ."""
    return json.loads(text, parse_float=lambda each: (each,), parse_int=lambda each: [int(each)])


def after(document, edit):
    drawing = opened(json.dumps(document))
    return json.loads(modeler_export.written(structs.replace(drawing, diagram=edit(drawing.diagram))))


@given(_files)
def test_any_graph_exports_as_it_was_imported(document):
    text = json.dumps(document)
    assert spelled(modeler_export.written(opened(text))) == spelled(text)


@given(st.data())
def test_a_damaged_file_is_refused_or_works(data):
    script = (PYTHON, {"additionalinports": [{"name": "x", "type": "string"}], "generation": 1})
    groups = [{"name": "g", "nodes": ["a"], "metadata": {"description": "G"}, "multiplicity": 2}]
    holder = document = graph_file({"a": "their.own", "b": script}, "a.out>b.x", groups=groups)
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 4))):
            break
        holder = holder[key]
    holder[key] = data.draw(_values)
    with contextlib.suppress(InvalidInput):
        drawing = opened(json.dumps(document))
        list(rules.problems(drawing.diagram))
        documentation.of_graph(drawing, [])
        assert json.loads(modeler_export.written(drawing)) == document


def test_numbers_keep_their_spelling():
    numbers = "[1.50, 1E3, -0.0, 0.1000000000000000000000001, 123456789012345678901234567890]"
    text = json.dumps(tapped("N")).replace('"N"', numbers)
    assert spelled(modeler_export.written(opened(text))) == spelled(text)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "not a Modeler graph"),
        (graph_file({"a": WIRETAP}, "a.out>b.in"), "names the process 'b'"),
        (graph_file({"a": (WIRETAP, {"x": "12"})}), '"x" must be a number'),
        (tapped(float("nan")), "not a finite number"),
        (tapped("\ud800"), "half of a Unicode character"),
        (tapped(json.loads("[" * 70 + "]" * 70)), "nested more than"),
        (graph_file(dict.fromkeys(map(str, range(1001)), WIRETAP)), "at most 1,000 operators"),
    ],
)
def test_a_bad_file_names_its_cause(document, cause):
    with pytest.raises(InvalidInput, match=cause):
        opened(json.dumps(document))


def test_an_edit_changes_only_what_was_edited():
    document = tapped(extra={"unknown": []})
    expected = copy.deepcopy(document)
    say, tap = (expected["processes"][key]["metadata"] for key in ("say", "tap"))
    say["config"]["mode"], say["subengines"], tap["x"] = "pulse", ["main"], tap["x"] + 32
    expected["groups"], expected["icon"] = [{"name": "group1", "nodes": ["tap"]}], "cube"

    def edit(diagram):
        diagram = edits.with_node(diagram, kept.with_list(diagram.nodes[0], "subengines", ["main"]))
        diagram = edits.configured(diagram, edits.of_nodes(["say"]), {"mode": "pulse"})
        return kept.with_value(
            grouping.grouped(edits.moved(diagram, ["tap"], 40, 0), ["tap"]), "icon", "cube"
        )

    assert after(document, edit) == expected


def test_a_new_operator_is_written_as_the_modeler_writes_it():
    node = ports.added(Node(id="", kind=PYTHON, label="P", x=100, y=50), "out", "String", is_output=True)
    (process,) = after(graph_file({}), lambda diagram: edits.added(diagram, [node]))["processes"].values()
    box = {"label": "P", "x": 80, "y": 40, "height": 80, "width": 120, "config": {}, "extensible": True}
    assert process["metadata"] == box | {"additionaloutports": [{"name": "out", "type": "string"}]}


def test_an_unknown_operator_gets_ports_from_its_links_and_keeps_them():
    diagram = modeler.read(graph_file({"a": CONSTANT, "b": "their.own"}, "a.out>b.x b.y>a.in")).diagram
    node = edits.deleted(diagram, edits.of_nodes(["a"])).nodes[0]
    assert [[port.name for port in side] for side in ports.of(node)] == [["x"], ["y"]]


def test_published_graphs_open_without_errors_or_overlaps_and_export_unchanged(samples):
    paths = sorted((samples / "graphs").glob("*.json"))
    assert paths
    for path in paths:
        drawing = opened(text := path.read_text(encoding="utf-8"))
        assert spelled(modeler_export.written(drawing)) == spelled(text)
        assert not list(rules.problems(drawing.diagram)), path.name
        for pair in combinations(drawing.diagram.nodes, 2):
            upper, lower = sorted(pair, key=lambda node: node.y)
            width, height = layout.size_with(max(map(len, ports.of(upper))))
            assert abs(upper.x - lower.x) >= width or lower.y - upper.y >= height, path.name
