from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.diagram.document import Diagram, Link, Node
from dsdesk.diagram.workflow import structure, values
from dsdesk.diagram.workflow.kinds import is_task
from dsdesk.diagram.workflow.walk import Walk
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import State
from tests.support import chain_job
from tests.workflows import flow, task


@pytest.mark.parametrize(
    ("diagram", "said"),
    [
        (flow("start > last > A > B > last"), "cycle: last → A → B → last"),
        (flow("start > A", "B > C"), "from the trigger to B, C"),
        (flow("A > B"), "one trigger, and this has none"),
        (flow("start > A > C", "start > B > C"), "C follows A, B. Join them"),
        (
            flow("start > A > B > last > C", "A !> H > last"),
            "last waits for both the success and the failure of A",
        ),
        (flow("start !> A"), "start cannot fail"),
        (flow("start"), "no task"),
        (flow("start > A", A=("teleport", {})), "A: dsdesk has no task of the kind 'teleport'"),
        (flow("start > A", A=task(chain_job(connection="Gone"))), "A: There is no connection named 'Gone'"),
        (flow("start > A", A=task(chain_job(space="${SPACE}"))), "neither a parameter nor a date"),
        (flow("start > A > B", A=task(chain_job(space="${B.logId}"))), "B, which does not come before it"),
        (flow("start > A > B", B=task(chain_job(space="${A.rows}"))), "'rows', and A has logId"),
        (flow("start > A > B", B=task(chain_job(connection="${A.run}"))), "must be known at submission"),
        (flow("start > A", A=task(chain_job(inputParameters={"P": ""}))), "A: P has no value"),
        (flow("start > A", parameters={"today": "x"}), "today names a date"),
    ],
)
async def test_a_fault_is_named_with_its_place(idle_desk, connection, diagram, said):
    (problem,) = (await idle_desk.workflows.dialect()).problems(diagram)
    assert said in problem.text


def filled(kind, text, value):
    parameter = Parameter(name="p", label="P", help="", kind=kind)
    return values.filled_in(parameter, text, date(2027, 3, 1), {"V": value}, values.no_outputs)


def test_a_value_stays_a_value():
    assert (
        filled(Kind.URL, "https://h/x?d=${V}&e=${today}", "a&b=/") == "https://h/x?d=a%26b%3D%2F&e=2027-03-01"
    )
    assert filled(Kind.FILE, "/out/${V}.csv", "2027-012") == "/out/2027-012.csv"
    for kind, text, value in (
        (Kind.CODE, "SELECT ${V}", "1"),
        (Kind.FILE, "/out/${V}.csv", "../x"),
        (Kind.FILE, "/out/${V}/x", ".."),
    ):
        with pytest.raises(InvalidInput):
            filled(kind, text, value)


@st.composite
def workflows(draw):
    nodes, links = [Node(id="0", kind="trigger")], []
    for number in range(1, draw(st.integers(2, 14))):
        kind = "job" if number == 1 else draw(st.sampled_from(("job", "job", "first", "last")))
        for source in draw(
            st.sets(st.integers(0, number - 1), min_size=1, max_size=1 if kind == "job" else 4)
        ):
            whens = ("success", "success", "always", *(["error"] if is_task(nodes[source]) else []))
            links.append(
                Link(source=str(source), target=str(number), config={"when": draw(st.sampled_from(whens))})
            )
        nodes.append(Node(id=str(number), kind=kind))
    return Diagram(nodes=tuple(nodes), links=tuple(links))


def reached_by_definition(diagram, ends):
    reached = {"0": State.COMPLETED}
    for node in diagram.nodes[1:]:
        wanted = {
            "success": [State.COMPLETED],
            "error": [State.FAILED],
            "always": [State.COMPLETED, State.FAILED],
        }
        fired = [
            reached.get(each.source) in wanted[each.config["when"]]
            for each in diagram.links
            if each.target == node.id
        ]
        if all(fired) if node.kind == "last" else any(fired):
            reached[node.id] = ends.get(node.id) if is_task(node) else State.COMPLETED
    return {node.id for node in diagram.nodes if is_task(node) and node.id in reached}


@given(workflows(), st.randoms(use_true_random=False))
def test_in_any_order_and_across_restarts_each_task_starts_once_and_only_when_released(diagram, random):
    never = [each.nodes[0] for each in structure.problems(diagram)]
    walk, running, ends = Walk(diagram, {}), [], {}
    while walk.due or running:
        assert sorted([*walk.due, *running, *ends]) == sorted(reached_by_definition(diagram, ends))
        assert {walk.outlook()[each] for each in walk.due} <= {State.WAITING}
        if walk.due and (not running or random.random() < 0.6):
            running.append(walk.start_next())
        else:
            node_id = running.pop(random.randrange(len(running)))
            ends[node_id] = random.choice((State.COMPLETED, State.COMPLETED, State.FAILED))
            walk.end(node_id, ends[node_id])
        if random.random() < 0.2:
            walk = Walk(diagram, dict.fromkeys(running, State.RUNNING) | ends)
    assert set(ends) == reached_by_definition(diagram, ends)
    assert State.WAITING not in walk.outlook().values()
    assert {walk.outlook()[each] for each in never} <= {State.SKIPPED}
