import json

from tests.graph_files import PYTHON, TERMINAL, TO_MESSAGE, graph_file


def test_import_allow_export_and_remove(terminal, tmp_path):
    document = graph_file({"a": (PYTHON, {"config": {"script": "print('Grüße')"}})}, unknown={})
    (path := tmp_path / "graph.json").write_text(json.dumps(document))
    assert terminal.json("graph", "import", path, "--name", "com.acme.a")["ok"]
    assert "--replace" in terminal("graph", "import", path, "--name", "com.acme.a", code=1).stderr
    assert json.loads(terminal("graph", "export", "com.acme.a").stdout) == document
    assert "print('Grüße')" in terminal("graph", "allow", "com.acme.a", code=2).stdout
    assert len(terminal.json("graph", "allow", "com.acme.a", "--yes")["allowed"]) == 1
    terminal("graph", "remove", "com.acme.a")
    assert terminal.json("graph", "list") == []


def test_check_fails_for_errors_only_and_says_what_is_not_local(terminal, tmp_path):
    path = tmp_path / "graph.json"
    path.write_text(json.dumps(graph_file({"a": "their.own", "b": TERMINAL}, "a.out>b.in1")))
    assert "their.own" in terminal("graph", "check", path).stdout
    path.write_text(json.dumps(graph_file({"a": TO_MESSAGE, "b": TERMINAL}, "a.out>b.in1")))
    assert "ToString Converter" in terminal.json("graph", "check", path, code=1)["errors"][0]
    path.write_text("{")
    assert "not valid JSON" in terminal("graph", "check", path, code=1).stderr
