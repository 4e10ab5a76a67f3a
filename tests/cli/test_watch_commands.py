from dsdesk.simulator.datasphere import FlowObject, Task
from tests.support import PATIENCE


def watch_two(terminal, sim, tenant):
    tenant.add_chain("S", "TC_Good", [Task("V")])
    tenant.add_chain("S", "TC_Bad", [Task("V_Deep", fails="no memory")])
    terminal.add_connection(sim)
    for name in ("TC_Good", "TC_Bad"):
        tenant.start_chain("S", name)
        terminal("watch", "add", "task-chain", "--connection", "Test", "--space", "S", "--name", name)


def test_overview_refreshes_and_lists_worst_first(terminal, sim, tenant, tmp_path):
    watch_two(terminal, sim, tenant)
    tenant.add_flow("S", "RF", [FlowObject("A", fails_after=0), FlowObject("B")])
    tenant.start_flow("S", "RF", "Someone")
    terminal("watch", "add", "replication-flow", "--connection", "Test", "--space", "S", "--name", "RF")
    rows = terminal.json("overview")
    assert [(row["name"], row["space"], row["verdict"]) for row in rows] == [
        ("RF", "S", "failed"),
        ("TC_Bad", "S", "failed"),
        ("TC_Good", "S", "ok"),
    ]
    assert rows[1]["reason"] == "Task V_Deep failed: no memory"
    assert terminal.json("messages")[0]["run"] == rows[0]["run"]
    shown = terminal.json("show", rows[2]["run"])
    assert (shown["startedElsewhere"], shown["outputs"]["taskSummary"][0]["name"]) == (True, "V")

    terminal("acknowledge", "tc_bad", "--note", "known")
    assert "Note: known" in terminal("handover", "--html", tmp_path / "shift.html").stdout
    assert "TC_Bad" in (tmp_path / "shift.html").read_text()
    assert (
        terminal.json("maintenance", "pause", "Patch", "--connection", "Test", "--all")["flows"][0]["state"]
        == "paused"
    )
    terminal("maintenance", "resume", "Patch")
    terminal("watch", "remove", "S/RF")
    assert terminal.json("runs", "--status", "active") == []
    assert [action.action for action in tenant.actions] == ["pause", "resume"]

    sim.stop()
    offline = terminal("overview", code=1)
    assert offline.stderr.count("No contact with Test, last seen") == 1
    assert "ok" in offline.stdout


def test_overview_is_fresh_while_another_process_drives(terminal, sim, tenant):
    watch_two(terminal, sim, tenant)
    serving = terminal.start("serve")
    next(line for line in serving.stderr if "Driving" in line)
    assert [row["verdict"] for row in terminal.json("overview", "--wait", int(PATIENCE))] == ["failed", "ok"]
    tenant.add_chain("S", "TC_Bad", [Task("V")])
    tenant.start_chain("S", "TC_Bad")
    assert [row["verdict"] for row in terminal.json("overview", "--wait", int(PATIENCE))] == ["ok", "ok"]


def test_limits_are_set_checked_and_listed(terminal, sim):
    terminal.add_connection(sim)
    place = ("watch", "add", "replication-flow", "--connection", "Test", "--space", "S", "--name", "RF")
    assert "06:30" in terminal(*place, "--deadline", "25:00", code=2).stderr
    assert terminal.json("watch", "list") == []
    terminal(*place, "--deadline", "6:30", "--days", "mon-fri", "--stale-after", "2h")
    (edited,) = terminal.json("watch", "edit", "RF", "--object-limit", "T001=0")
    assert (edited["deadline"], edited["staleAfter"]) == ("06:30, Mon, Tue, Wed, Thu, Fri", "2h, T001 never")
    assert "no regular start" in terminal("watch", "edit", "RF", "--deadline", "suggested", code=1).stderr


def test_an_overview_that_runs_out_of_time_says_so(terminal, sim, tenant):
    watch_two(terminal, sim, tenant)
    sim.inject("hang", path="objects/", times=None)
    late = terminal("overview", "--wait", 1)
    assert "Not every job could be read" in late.stderr
    assert "Not read from SAP yet" in late.stdout
