import json

from dsdesk.simulator.datasphere import Task

_CHAIN = {"connection": "Theirs", "space": "S", "inputParameters": {"PERIOD": ""}}
_FILE = {
    "format": "dsdesk-workflows",
    "version": 1,
    "workflows": [
        {
            "name": "Close",
            "nodes": [
                {"id": "start", "kind": "trigger", "values": {"parameters": {"PERIOD": ""}}},
                {"id": "load", "kind": "task-chain", "values": _CHAIN | {"taskChainTechnicalName": "A"}},
                {"id": "close", "kind": "task-chain", "values": _CHAIN | {"taskChainTechnicalName": "B"}},
            ],
            "links": [{"from": "start", "to": "load"}, {"from": "load", "to": "close"}],
        }
    ],
}


def test_a_typed_workflow_is_imported_checked_run_and_retried(terminal, sim, tenant, tmp_path):
    tenant.add_chain("S", "A", [Task("V")], parameters=["PERIOD"])
    tenant.add_chain("S", "B", [Task("V", fails="No memory", failing_attempts=1)], parameters=["PERIOD"])
    terminal.add_connection(sim)
    (path := tmp_path / "close.json").write_text(json.dumps(_FILE))
    assert "lacks: Theirs" in terminal("workflow", "import", path, code=1).stderr
    assert terminal.json("workflow", "import", path, "--map", "Theirs=Test")["problems"] == []
    assert terminal.json("workflow", "show", "close")["nodes"][2]["after"] == ["load"]
    assert "needs a value for PERIOD" in terminal("run", "workflow", "Close", code=2).stderr
    command = ("run", "workflow", "Close", "--input", "PERIOD=012")
    assert terminal.json(*command, "--check") == {"checked": 2, "findings": []}
    failed = terminal.json(*command, code=1)
    assert "No memory" in failed["error"]
    done = terminal.json("retry", failed["id"])
    tasks = {row["name"]: row["status"] for row in done["outputs"]["taskSummary"] if not row["parent"]}
    assert tasks == {"load": "COMPLETED", "close": "COMPLETED"}
    assert [(each.name, each.parameters) for each in tenant.starts] == [
        (name, {"PERIOD": "012"}) for name in "AB"
    ]
