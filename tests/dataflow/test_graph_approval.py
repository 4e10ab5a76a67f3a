import pytest

from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.errors import InvalidInput
from tests.dataflow.graphs import drawn, loader, node, script, tap, writer


def greeting(code="api.send('out', 'hello')", **config):
    return drawn([script("s", code, outputs="out", **config), tap()], "s.out tap.in")


def writing(path, **config):
    nodes = [node("go", sap.CONSTANT, content="new"), node("file", sap.TO_FILE), writer(path, **config)]
    return drawn(nodes, "go.out file.in, file.file write.file")


async def test_a_script_runs_only_as_it_was_allowed(graphs):
    with pytest.raises(InvalidInput, match=r"\(s\) runs a script.*dsdesk graph allow"):
        await graphs.start(greeting(), allow=False)
    await graphs.completes(greeting())
    await graphs.completes(greeting(other="setting"), allow=False)
    with pytest.raises(InvalidInput, match="has not been allowed"):
        await graphs.start(greeting("api.send('out', 'hello!')"), allow=False)


async def test_only_what_is_typed_counts_as_allowed(desk, tmp_path):
    imported, typed = greeting("x = 1"), greeting("x = 2")
    await desk.approvals.typed(imported.nodes[0], greeting("x = 1", other="setting").nodes[0])
    await desk.approvals.typed(imported.nodes[0], typed.nodes[0])
    (tmp_path / "s.py").write_text("x = 3")
    filed = greeting(f"file://{tmp_path / 's.py'}")
    await desk.approvals.typed(None, filed.nodes[0])
    pending = [await desk.approvals.pending(each) for each in (imported, typed, filed)]
    assert [[each.text for each in requests] for requests in pending] == [["x = 1"], [], ["x = 3"]]


async def test_a_script_in_a_file_is_allowed_by_its_content(graphs, tmp_path):
    (path := tmp_path / "s.py").write_text("api.send('out', 'first')")
    await graphs.completes(greeting(f"file://{path}"))
    assert graphs.shown() == ["first"]
    path.write_text("api.send('out', 'second')")
    with pytest.raises(InvalidInput, match="has not been allowed"):
        await graphs.start(greeting(f"file://{path}"), allow=False)


async def test_nothing_hides_in_what_is_shown(desk):
    (request,) = await desk.approvals.pending(greeting("# harmless\rimport os"))
    assert request.text == "# harmless\nimport os"
    (request,) = await desk.approvals.pending(writing("${out}", out="/etc/hosts"))
    assert "Path: /etc/hosts" in request.text


async def test_a_table_is_changed_only_when_allowed(graphs, dwh):
    with pytest.raises(InvalidInput, match="changes a table"):
        await graphs.start(drawn([loader()]), allow=False)


async def test_unallowed_a_graph_writes_only_new_data_files_and_its_own(graphs, tmp_path):
    (precious := tmp_path / "precious.csv").write_text("old")
    (link := tmp_path / "link.csv").symlink_to(precious)
    for path in (precious, link, tmp_path / "start.sh", tmp_path / ".config" / "a.json", "../../a.py"):
        assert "has not been allowed" in await graphs.fails(writing(path), allow=False)
    assert precious.read_text() == "old"
    for _night in range(2):
        await graphs.completes(writing(tmp_path / "report.csv", mode=sap.APPEND), allow=False)
    assert (tmp_path / "report.csv").read_text() == "newnew"
    await graphs.completes(writing(precious))
    assert precious.read_text() == "new"


async def test_no_consent_reaches_the_profile_or_a_path_from_a_message(graphs, home, tmp_path):
    assert "in dsdesk's profile" in await graphs.fails(writing(home / "dsdesk.sqlite"))
    (precious := tmp_path / "precious.csv").write_text("old")
    nodes = [
        node("go", sap.CONSTANT, content="../precious.csv"),
        node("file", sap.TO_FILE),
        writer(f"{tmp_path}/out/", pathMode=sap.DYNAMIC),
    ]
    assert "has not been allowed" in await graphs.fails(
        drawn(nodes, "go.out file.path, file.file write.file")
    )
    assert precious.read_text() == "old"
