import csv
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from dsdesk.model.run import RunStatus, State, Task
from dsdesk.simulator import datasphere
from tests.desk.past import add_past
from tests.desk.receivers import webhook
from tests.support import chain_job, draft_for, flow_job

pytestmark = pytest.mark.usefixtures("connection")
CLOCKS_GO_BACK = datetime(2027, 10, 31, 0, 30, tzinfo=UTC)
LONG_AGO = datetime(2020, 5, 4, 12, tzinfo=UTC)
HOUR = Task(
    "1", "V", State.COMPLETED, "COMPLETED", start=CLOCKS_GO_BACK, end=CLOCKS_GO_BACK + timedelta(hours=1)
)


async def test_runs_are_filtered(terminal, idle_desk, sim):
    await idle_desk.connections.save(draft_for(sim, name="Other"), {})
    await add_past(idle_desk, LONG_AGO, status=RunStatus.ERROR)
    await add_past(idle_desk, LONG_AGO + timedelta(days=2), job=flow_job(space="FIN"))
    await add_past(idle_desk, LONG_AGO + timedelta(days=4), job=chain_job("TC_Close", connection="Other"))
    for options, expected in {
        "--status ERROR": [1],
        "--kind task-chain --status completed": [3],
        "--connection other": [3],
        "--space fin": [2],
        "--since 06.05.2020 --until 2020-05-07": [2],
        "--search close": [3],
        "--limit 2": [3, 2],
    }.items():
        assert [run["id"] for run in terminal.json("runs", *options.split())] == expected, options
    assert [
        run["id"] for run in json.loads(terminal("export", "runs", "--space", "S", "--format", "json").stdout)
    ] == [3, 1]


async def test_an_hour_across_the_clock_change_is_an_hour_in_table_and_export(terminal, idle_desk, tmp_path):
    await add_past(idle_desk, CLOCKS_GO_BACK, tasks=[HOUR])
    terminal("settings", "time-zone", "Europe/Berlin")
    assert "2027-10-31 02:30:00 CEST  2027-10-31 02:30:00 CET  1h 00m" in terminal("show", 1).stdout
    assert "1h 00m" in terminal("runs").stdout
    for subject, start, end in (("runs", "startedAt", "endedAt"), ("tasks", "start", "end")):
        terminal("export", subject, "-o", tmp_path / "out.csv")
        (row,) = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
        assert (row[start], row[end], row["seconds"]) == (
            "2027-10-31 02:30:00+02:00",
            "2027-10-31 02:30:00+01:00",
            "3600.0",
        )


async def test_files_are_written_by_their_ending_or_the_cause_is_named(terminal, idle_desk, tmp_path):
    await add_past(idle_desk, CLOCKS_GO_BACK, tasks=[HOUR])
    terminal("export", "tasks", 1, "-o", tmp_path / "tasks.JSON")
    assert json.loads((tmp_path / "tasks.JSON").read_text())[0]["start"] == "2027-10-31T00:30:00.000Z"
    terminal("export", "bundle", "-o", tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert "run-1/run.json" in bundle.namelist()
    assert "cannot be written" in terminal("export", "runs", "-o", tmp_path / "none" / "x.csv", code=1).stderr


async def test_the_timeline_is_drawn_without_a_display(terminal, idle_desk, tmp_path, monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    await add_past(idle_desk, CLOCKS_GO_BACK, tasks=[HOUR])
    terminal("export", "timeline", 1, "-o", tmp_path / "t.png")
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")


async def test_a_retention_that_would_delete_runs_must_be_confirmed(terminal, idle_desk):
    await add_past(idle_desk, LONG_AGO)
    assert "deletes 1 run older than 30 days" in terminal("settings", "retention-days", 30, code=2).stderr
    terminal("settings", "desktop-alerts", "Error, message")
    assert terminal.json("settings") == {
        "theme": "system",
        "time-zone": "",
        "desktop-alerts": ["error", "message"],
        "remind-minutes": 15,
        "retention-days": 0,
    }
    assert terminal.json("settings", "retention-days", 30, "--yes") == {"retention-days": 30}


def test_a_command_notifies_before_it_exits_and_the_address_shows_nowhere(
    terminal, tenant, home, monkeypatch
):
    tenant.add_chain("S", "TC", [datasphere.Task("V", fails="no memory")])
    assert "--address-env" in terminal("notify", "add", "Ops", code=1).stderr
    assert (
        "HOOK is not set" in terminal("notify", "add", "Ops", "--address-env", "HOOK", "--on", "error").stderr
    )
    with webhook() as server:
        # The HTTP library warns of such an answer, and names the address when it does.
        server.more_headers = b"a broken header\r\n"
        monkeypatch.setenv("HOOK", f"http://{server.host}/t0ps3cr3t")
        results = [
            terminal("notify", "test", "ops"),
            terminal("run", "task-chain", "--connection", "Test", "--space", "S", "--name", "TC", code=1),
        ]
        server.status = 404
        results += [terminal("notify", "test", "ops", code=1), terminal("notify", "list", "--json")]
    assert [each["title"] for each in server.received] == [
        "dsdesk: Test notification",
        "dsdesk: TC ended in error",
    ]
    assert not [each for each in results if "t0ps3cr3t" in each.stdout + each.stderr]
    assert not [file for file in home.iterdir() if b"t0ps3cr3t" in file.read_bytes()]
    terminal("notify", "remove", "Ops")
    assert terminal.json("notify", "list") == []
