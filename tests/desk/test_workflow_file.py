import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.desk.desk import open_desk
from dsdesk.desk.templates import OnClash
from dsdesk.model.connection import Connection
from dsdesk.model.errors import InvalidInput
from dsdesk.model.template import Template
from dsdesk.store.profile import Profile
from tests.support import chain_job, draft_for
from tests.workflows import flow, save, task, workflow_job

_TEST = "EXTCONNECTION:GLOBAL.Test"


@pytest.fixture
async def exported(idle_desk, connection, tmp_path):
    values = chain_job(inputParameters={"PERIOD": "", "DB_PASSWORD": "hunter2"}).values
    await idle_desk.templates.save(Template(kind="task-chain", name="T", defaults=values))
    await save(
        idle_desk, flow("start > T", parameters={"PERIOD": ""}, T=("template", {"template": "T"})), "Inner"
    )
    outer = flow("start > N !> A", parameters={"PERIOD": "1"}, N=task(workflow_job("Inner")))
    notice = await idle_desk.workflows.exchange.export(await save(idle_desk, outer), tmp_path / "w.json")
    assert "DB_PASSWORD" in notice
    return tmp_path / "w.json"


async def test_a_workflow_travels_with_what_it_runs_and_without_secrets(exported, tmp_path, sim):
    assert "hunter2" not in exported.read_text()
    async with open_desk(Profile(tmp_path / "other")) as other:
        there = await other.connections.save(draft_for(sim, name="There"), {})
        found = await other.workflows.exchange.read(exported)
        assert (found.unknown_connections, found.clashes, found.unmapped) == ({_TEST: "datasphere"}, [], [])
        outer, _inner = await other.workflows.exchange.do_import(found, {_TEST: "There"}, OnClash.SKIP)
        again, _notice = await other.workflows.exchange.written(outer)
        assert again.decode() == exported.read_text().replace(_TEST, there.reference)


@pytest.mark.parametrize(
    ("on_clash", "names", "nested"),
    [
        (OnClash.SKIP, ["Inner", "W"], []),
        (OnClash.REPLACE, ["Inner", "W"], ["Inner", "T"]),
        (OnClash.RENAME, ["Inner", "Inner copy", "W", "W copy"], ["Inner copy", "T copy"]),
    ],
)
async def test_taken_names(idle_desk, exported, on_clash, names, nested):
    found = await idle_desk.workflows.exchange.read(exported)
    assert found.clashes == ["W", "Inner", "T (template)"]
    saved = await idle_desk.workflows.exchange.do_import(found, {}, on_clash)
    assert [each.name for each in await idle_desk.workflows.listed()] == names
    assert [each.diagram.nodes[1].config[each.diagram.nodes[1].kind] for each in saved] == nested


async def test_a_recursive_file_changes_nothing(idle_desk, exported):
    before, document = await idle_desk.workflows.listed(), json.loads(exported.read_text())
    document["workflows"][1]["nodes"][1] |= {"kind": "workflow", "values": {"workflow": "W"}}
    exported.write_text(json.dumps(document))
    found = await idle_desk.workflows.exchange.read(exported)
    with pytest.raises(InvalidInput, match="run itself"):
        await idle_desk.workflows.exchange.do_import(found, {}, OnClash.REPLACE)
    assert await idle_desk.workflows.listed() == before


async def imported_chain(desk, path):
    await desk.connections.save(Connection(kind="sql", name="DB", url="sqlite:///x.db"), {})
    found = await desk.workflows.exchange.read(path)
    (drawing,) = await desk.workflows.exchange.do_import(
        found, dict.fromkeys(found.unknown_connections, "DB"), OnClash.SKIP
    )
    return drawing, found.unmapped, (await desk.workflows.dialect()).problems(drawing.diagram)


async def test_a_task_chain_of_procedures_is_ready_to_run(idle_desk, samples):
    drawing, unmapped, problems = await imported_chain(
        idle_desk, samples / "scheduler/constructed-procedures.dwftaskchain"
    )
    assert (drawing.name, unmapped, problems) == ("constructed-procedures", [], [])
    assert drawing.diagram.nodes[2].config["parameters"] == {"REGION": "EMEA"}


async def test_a_task_chain_keeps_its_error_branch(idle_desk, samples):
    drawing, unmapped, problems = await imported_chain(
        idle_desk, samples / "scheduler/constructed-ndso.dwftaskchain"
    )
    assert [node.kind for node in drawing.diagram.nodes] == [
        "trigger",
        "load-sql",
        "activate",
        "flowgraph",
        "procedure",
    ]
    assert [link.config["when"] for link in drawing.diagram.links] == ["success"] * 3 + ["error"]
    assert (len(unmapped), problems) == (1, [])


async def test_what_cannot_be_mapped_is_named_and_keeps_the_workflow_from_running(idle_desk, tmp_path):
    values = [
        {"id": "url", "value": "https://example.com/${x}"},
        {"id": "timeout", "value": 20000},
        {"id": "fast", "value": True},
    ]
    tasks = {
        "1": {"inline": {"type": "START"}},
        "2": {
            "inline": {"type": "clearLog", "taskGroup": "g"},
            "preconditions": [{"from": 1, "status": "NEUTRAL"}],
            "x": 3,
        },
        "3": {
            "inline": {"type": "loadHTTP", "parameterValues": values},
            "preconditions": [{"from": "2", "status": "WARN"}],
        },
    }
    (path := tmp_path / "c.dwftaskchain").write_text(json.dumps({"taskList": tasks}))
    drawing, unmapped, problems = await imported_chain(idle_desk, path)
    for named, text in zip(("key 'x'", "g/clearLog", "parameter fast", "'WARN'"), unmapped, strict=True):
        assert named in text
    assert drawing.diagram.nodes[2].config["timeout"] == "20s"
    assert {each.nodes[0] for each in problems} == {"2", "3"}


_JUNK = st.sampled_from(
    [None, True, -1, 1e400, "", "\ud800", "start", "${", [], [[]], {}, {"a": {}}, {"a": "b"}]
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=300)
@given(st.data())
async def test_a_damaged_file_is_imported_or_refused_in_words(idle_desk, exported, data):
    document = json.loads(exported.read_text())
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[key] = data.draw(_JUNK)
    (path := exported.with_name("damaged.json")).write_text(json.dumps(document))
    with contextlib.suppress(InvalidInput):
        found = await idle_desk.workflows.exchange.read(path)
        mapping = dict.fromkeys(found.unknown_connections, "")
        for drawing in await idle_desk.workflows.exchange.do_import(found, mapping, OnClash.REPLACE):
            dialect = await idle_desk.workflows.dialect(drawing.id)
            assert all(each.text for each in dialect.problems(drawing.diagram))
