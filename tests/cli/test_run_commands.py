import re
import signal

import click
import pytest

from dsdesk.simulator.datasphere import FlowObject, Task
from tests.cli.screen import Screen
from tests.support import until

CHAIN = ("run", "task-chain", "--connection", "Test", "--space", "s", "--name", "TC")
FLOW = ("run", "replication-flow", "--connection", "Test", "--space", "S", "--name", "RF")
ESCAPES = "\x1b]0;title\x07\x9b31m[bold]"

pytestmark = pytest.mark.usefixtures("connection")


def is_harmless(text):
    return not any(code in text for code in ("\x1b]", "\x07", "\x9b"))


def test_a_chain_runs_to_its_end_and_every_command_reports_it_alike(terminal, tenant):
    tenant.add_chain("S", "TC", [Task("V_A"), Task("V_B")], parameters=["P"])
    run = terminal.json(*CHAIN, "--download-logs", "a", "--input", "P=a=b", "--note", "month-end")
    log_id = str(tenant.starts[0].log_id)
    assert tenant.starts[0].parameters == {"P": "a=b"}
    assert (run["id"], run["status"], run["remoteId"], run["error"]) == (1, "completed", f"1:{log_id}", None)
    assert run["outputs"]["logId"] == log_id
    summary = run["outputs"]["taskSummary"]
    assert [(task["name"], task["status"]) for task in summary] == [
        ("V_A", "COMPLETED"),
        ("V_B", "COMPLETED"),
    ]
    assert summary[0]["start"] <= summary[0]["end"] <= summary[1]["start"]
    assert terminal.json("wait", 1) == run
    shown = terminal.json("show", 1)
    assert shown.pop("activity")[0]["note"] == "month-end"
    assert shown == run
    assert terminal.json("runs") == [{key: value for key, value in run.items() if key != "outputs"}]
    assert "V_B" in terminal("log", 1).stdout
    assert terminal.json("rerun", 1)["parameters"] == run["parameters"]
    attached = terminal.json("attach", log_id, "--connection", "test", "--space", "S")
    assert (attached["id"], attached["outputs"], len(tenant.starts)) == (3, run["outputs"], 2)


def test_a_failed_chain_exits_with_1_and_a_retry_resumes_it(terminal, tenant):
    tenant.add_chain("S", "TC", [Task("V", fails="no memory", failing_attempts=1)])
    failed = terminal(*CHAIN, code=1)
    assert "Task V failed: no memory" in failed.stdout
    assert "dsdesk retry 1" in failed.stderr
    assert "is empty. This run keeps no logs; --download" in terminal("log", 1).stderr
    assert "no memory" in terminal("log", 1, "--download").stdout
    retried = terminal.json("retry", 1)
    assert (retried["status"], retried["logId"]) == ("completed", str(tenant.starts[0].log_id))


def test_a_killed_run_exits_with_3_and_a_second_start_offers_to_attach(terminal, tenant):
    tenant.add_chain("S", "TC", [Task("V", gate="never")])
    first = terminal.json(*CHAIN, "--detach")
    assert first["status"] == "running"
    assert terminal.json(*CHAIN, code=1)["attachTo"] == first["logId"]
    assert terminal.json("attach", "--run", 2, "--detach")["id"] == 1
    assert terminal.json("kill", 1)["status"] == "killed"
    terminal("wait", 1, code=3)
    assert [run["status"] for run in terminal.json("wait", 1, 2, code=1)] == ["killed", "error"]


@pytest.mark.parametrize(
    ("key", "status"),
    [("complete", "completed"), ("error", "error"), ("restart", "running"), ("terminate", "error")],
)
async def test_each_reply_has_its_consequence(terminal, tenant, key, status):
    tenant.add_flow("S", "RF", [FlowObject("GOOD"), FlowObject("BAD", fails_after=0, error="no space")])
    terminal(*FLOW, "--detach")
    (message,) = await until(lambda: terminal.json("messages"))
    assert (message["run"], set(message["replies"])) == (1, {"complete", "error", "restart", "terminate"})
    assert "no space: BAD" in message["text"]
    run = terminal.json("reply", message["id"], key)
    assert (run["status"], run["remoteId"]) == (status, f"1:{run['logId']}:{message['id']}")
    assert [each.action for each in tenant.actions] == {
        "restart": ["restart-object"],
        "terminate": ["stop"],
    }.get(key, [])
    assert "no longer open" in terminal("reply", message["id"], key, code=1).stderr


async def test_a_flow_is_put_off_paused_resumed_and_restarted(terminal, tenant):
    tenant.add_flow("S", "RF", [FlowObject("GOOD"), FlowObject("BAD", fails_after=0)])
    terminal(*FLOW, "--detach")
    await until(lambda: "dsdesk reply 1 terminate" in terminal("messages").stdout)
    assert "Choose one of" in terminal("reply", 1, "yes", code=2).stderr
    assert "comes up again" in terminal("defer", 1, "--minutes", 5).stdout
    terminal("restart", 1)
    terminal("pause", 1, "--object", "GOOD")
    terminal("resume", 1, "--object", "GOOD")
    assert terminal.json("kill", 1, "--stop-watching")["status"] == "killed"
    assert [(each.action, each.object) for each in tenant.actions] == [
        ("restart-object", "BAD"),
        ("pause-object", "GOOD"),
        ("resume-object", "GOOD"),
    ]
    assert [message["status"] for message in terminal.json("messages", "--all")] == ["withdrawn"]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (("rnus",), 2, "No such command"),
        (CHAIN[:-2], 2, "--name"),
        ((*CHAIN, "--input", "P"), 2, "KEY=VALUE"),
        ((*CHAIN, "--download-logs", "X"), 2, "N, C, F, A"),
        ((*CHAIN, "--connection", "Tset"), 2, "There are: Test"),
        ((*CHAIN, "--overdue", "15"), 2, "with a unit"),
        (("runs", "--since", "01/02/2027"), 2, "YYYY-MM-DD"),
        (("show", "7"), 1, "There is no run 7"),
    ],
)
def test_a_mistake_is_named_and_starts_nothing(terminal, tenant, arguments, code, said):
    result = terminal(*arguments, code=code)
    assert said in result.stderr
    assert (result.stdout, tenant.starts) == ("", [])


def test_an_error_is_json_too(terminal):
    assert terminal.json("show", 7, code=1)["error"].startswith("There is no run 7")


def test_remote_text_cannot_steer_the_terminal(terminal, tenant):
    tenant.add_chain("S", "TC", [Task(f"V{ESCAPES}", fails=f"bad {ESCAPES}", gate="end")])
    screen = Screen(terminal, *CHAIN, "--download-logs", "A")
    screen.shows("[bold]")
    tenant.open_gate("end")
    assert is_harmless(screen.end(1))
    for arguments in ("show 1", "show 1 --json", "runs", "log 1", "export tasks"):
        text = terminal(*arguments.split()).stdout
        assert "[bold]" in text
        assert is_harmless(text)


def test_a_terminal_shows_tasks_live_and_ctrl_c_leaves_the_job_alone(terminal, tenant):
    tenant.add_chain("S", "TC", [Task("V_FIRST", gate="first"), Task("V_SECOND", gate="never")])
    screen = Screen(terminal, *CHAIN)
    screen.shows("V_FIRST")
    tenant.open_gate("first")
    screen.shows("V_SECOND")
    screen.process.send_signal(signal.SIGINT)
    text = screen.end(130)
    assert text.rindex("\x1b[?25h") > text.rindex("\x1b[?25l"), "The cursor stays hidden"
    assert (terminal.json("show", 1)["status"], tenant.actions) == ("running", [])


def test_tables_fit_a_narrow_terminal_and_a_pipe_gets_every_column(terminal, tenant):
    tenant.add_chain("S", "TC", [Task("V_Revenue_By_Region", fails="The statement ran out of memory. " * 5)])
    terminal(*CHAIN, code=1)
    lines = click.unstyle(Screen(terminal, "runs", columns=80).end()).splitlines()
    assert len(lines) >= 2
    assert max(map(len, lines)) <= 80
    assert "LOG ID" in terminal("runs").stdout


def test_the_demo_tours_a_failure_a_retry_and_a_message_in_its_own_profile(terminal):
    told = terminal("demo")
    assert re.search(
        r"TC_Sales_Daily: Error.*dsdesk reply 1 restart.*TC_Sales_Daily: Completed", told.stdout, re.DOTALL
    )
    assert terminal.json("runs") == []
