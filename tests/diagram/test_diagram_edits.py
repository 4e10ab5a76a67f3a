import itertools

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from dsdesk.diagram import edits, layout, paths
from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.edits import Selection, of_nodes
from dsdesk.diagram.history import History
from dsdesk.diagram.workflow.conventions import WorkflowConventions

follow = WorkflowConventions(None).following


def diagram_of(count, pairs):
    nodes = tuple(Node(id=f"n{number}", kind="k", label=f"Task {number}") for number in range(count))
    return Diagram(nodes=nodes, links=tuple(Link(source=f"n{a}", target=f"n{b}") for a, b in pairs))


@st.composite
def diagrams(draw):
    count = draw(st.integers(1, 12))
    ends = st.integers(0, count - 1)
    return diagram_of(count, draw(st.lists(st.tuples(ends, ends), max_size=20, unique=True)))


def size_of(node):
    return 72 + 20 * int(node.id[1:]), 56 + 30 * (int(node.id[1:]) % 3)


@given(diagrams())
def test_a_layout_only_moves_nodes_and_none_overlap(diagram):
    placed = layout.arranged(diagram, size_of)
    assert edits.without_places(placed) == diagram
    for a, b in itertools.combinations(placed.nodes, 2):
        (a_width, a_height), (b_width, b_height) = size_of(a), size_of(b)
        assert a.x + a_width < b.x or b.x + b_width < a.x or a.y + a_height < b.y or b.y + b_height < a.y
    if not paths.cycle_in(paths.predecessors(diagram)):
        x = {node.id: node.x for node in placed.nodes}
        assert all(x[link.source] < x[link.target] for link in diagram.links)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=30), st.randoms(use_true_random=False))
def test_a_tree_is_laid_out_without_crossings(parents, random):
    tree = diagram_of(len(parents) + 1, [(parent % child, child) for child, parent in enumerate(parents, 1)])
    tree = structs.replace(tree, nodes=tuple(structs.replace(node, y=random.random()) for node in tree.nodes))
    at = {node.id: node for node in layout.arranged(tree).nodes}
    for a, b in itertools.combinations(tree.links, 2):
        if at[a.source].x == at[b.source].x:
            assert (at[a.source].y - at[b.source].y) * (at[a.target].y - at[b.target].y) >= 0


def test_a_long_chain_is_laid_out_in_one_row():
    placed = layout.arranged(diagram_of(5000, itertools.pairwise(range(5000))))
    assert {node.y for node in placed.nodes} == {0}
    assert len({node.x for node in placed.nodes}) == 5000


@given(diagrams(), st.sets(st.integers(0, 11)))
def test_a_paste_is_a_copy_with_its_own_ids_and_labels(diagram, numbers):
    part = edits.copied(diagram, {f"n{number}" for number in numbers})
    both = edits.pasted(diagram, part, follow)
    fresh = both.nodes[len(diagram.nodes) :]
    assert (
        len({node.id for node in both.nodes}) == len({node.label for node in both.nodes}) == len(both.nodes)
    )
    original = {new.id: old.id for old, new in zip(part.nodes, fresh, strict=True)}
    assert [(original[link.source], original[link.target]) for link in both.links[len(diagram.links) :]] == [
        (link.source, link.target) for link in part.links
    ]
    assert edits.deleted(both, of_nodes(original)) == diagram


def test_references_follow_a_rename_and_stay_within_a_paste():
    diagram = diagram_of(2, [(0, 1)])
    diagram = edits.configured(diagram, of_nodes(["n1"]), {"pairs": {"A": "${task  0.rows} $${Task 0.rows}"}})
    assert edits.renamed(diagram, "n0", "v1.2", follow).nodes[1].config == {
        "pairs": {"A": "${v1.2.rows} $${Task 0.rows}"}
    }
    *_, first, second = edits.pasted(diagram, diagram, follow).nodes
    assert (first.label, second.config["pairs"]["A"]) == ("Task 2", "${Task 2.rows} $${Task 0.rows}")


def test_configuring_keeps_the_values_that_it_does_not_name():
    diagram = Diagram(nodes=(Node(id="a", kind="k", config={"kept": None, "gone": "1", "set": "1"}),))
    changed = edits.configured(diagram, of_nodes("a"), {"gone": None, "set": "2"})
    assert changed.nodes[0].config == {"kept": None, "set": "2"}
    assert edits.configured(diagram, Selection(), {"set": "2"}) == diagram


@given(st.lists(st.sampled_from(["undo", "redo"]) | st.integers(0, 3)))
def test_history_is_a_list_of_states_with_a_place_in_it(steps):
    history, states, place = History(0), [0], 0
    for step in steps:
        if isinstance(step, str):
            getattr(history, step)()
            place = min(max(place + (1 if step == "redo" else -1), 0), len(states) - 1)
        elif history.record("edit", step):
            states, place = [*states[: place + 1], step], place + 1
        assert history.now == states[place]
        assert (bool(history.to_undo), bool(history.to_redo)) == (place > 0, place < len(states) - 1)


def test_typing_in_one_field_is_one_step():
    history = History("")
    for text, field in (("a", 1), ("ab", 1), ("abc", 2), ("ab", 2)):
        history.record("typing", text, field)
    history.undo()
    assert (history.now, history.to_undo) == ("", "")
