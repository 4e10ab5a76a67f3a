import shlex
import sys

import pytest

from dsdesk.simulator.datasphere import CLIENT_SECRET, INTERACTIVE_CLIENT_ID, TECHNICAL_CLIENT_ID, Task
from tests.connectors.real_parts import gnome_keyring
from tests.connectors.signing import free_port
from tests.support import PATIENCE, SECRET_VARIABLE


@pytest.fixture
def browser_options(sim, monkeypatch):
    visit = "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])"
    monkeypatch.setenv("BROWSER", shlex.join([sys.executable, "-c", visit, "%s"]))
    redirect = f"http://localhost:{free_port()}/"
    return (
        "--client-id",
        INTERACTIVE_CLIENT_ID,
        "--authorize-url",
        sim.authorize_url,
        "--redirect-uri",
        redirect,
    )


def add(sim, *options):
    addresses = "--url", sim.url, "--token-url", sim.token_url, "--client-id", TECHNICAL_CLIENT_ID
    return "connection", "add", "datasphere", "Test", *addresses, *options


def test_add_edit_duplicate_list_and_remove(terminal, sim):
    assert (
        "EXTCONNECTION:FIN.Test" in terminal.add_connection(sim, "--partition", "fin", "--production").stdout
    )
    terminal("connection", "edit", "Test", "--rename", "Live", "--socket-timeout", 90)
    terminal("connection", "duplicate", "Live", "Spare")
    terminal("connection", "remove", "Live")
    assert [each["name"] for each in terminal.json("connection", "list")] == ["Spare"]
    shown = terminal("connection", "show", "Spare").stdout
    assert all(text in shown for text in ("PROD", "90", SECRET_VARIABLE))


def test_the_test_names_the_failing_step_and_sets_the_exit_code(terminal, sim):
    terminal.add_connection(sim)
    assert terminal.json("connection", "test", "Test")["ok"] is True
    output = terminal("connection", "test", "Test", code=1, env={SECRET_VARIABLE: "wrong-secret"}).stdout
    assert ("FAILED  Token" in output, "wrong-secret" in output) == (True, False)


def test_without_a_keyring_the_other_homes_are_named(terminal, sim):
    assert "--secret-env VAR or --memory-only" in terminal(*add(sim), code=1, typed=CLIENT_SECRET).stderr
    terminal(*add(sim, "--memory-only"))
    assert "cannot be kept" in terminal("connection", "login", "Test", code=1).stderr


def test_one_login_serves_later_commands_and_no_secret_shows(
    terminal, sim, tenant, home, browser_options, monkeypatch
):
    tenant.add_chain("S", "TC", [Task("V_A")])
    with gnome_keyring(monkeypatch) as keyring:
        results = [
            terminal(*add(sim, *browser_options), typed=f"{CLIENT_SECRET}\n"),
            terminal("connection", "login", "Test"),
            terminal("run", "task-chain", "--connection", "Test", "--space", "S", "--name", "TC"),
            terminal("connection", "show", "Test", "--json"),
        ]
        assert keyring.holds(CLIENT_SECRET)
    assert (sim.token_requests, len(tenant.starts)) == (["authorization_code"], 1)
    token = sim.requests[-1].headers["Authorization"].split()[1]
    written = [file.read_text(errors="replace") for file in home.rglob("*") if file.is_file()]
    for text in (*written, *(result.stdout + result.stderr for result in results)):
        assert (CLIENT_SECRET in text, token in text) == (False, False)


def test_on_a_terminal_a_sign_in_that_cannot_be_kept_is_made_for_the_test(terminal, sim, browser_options):
    pty = pytest.importorskip("pty")
    terminal.add_connection(sim, *browser_options)
    ours, theirs = pty.openpty()
    with open(ours, "rb"), open(theirs, "r+b", buffering=0) as screen:  # noqa: PTH123
        process = terminal.start("connection", "test", "Test", stdin=screen, stderr=screen)
        assert process.wait(PATIENCE) == 0
    assert "Signed in through the browser" in process.stdout.read()


def test_a_script_adds_a_database_without_a_keyring_and_keeps_a_template_for_it(terminal, tmp_path):
    added = terminal.json("connection", "add", "sql", "DWH", "--url", "sqlite:///x.db", cwd=tmp_path)
    assert (added["url"], added["secretHome"]) == (f"sqlite:///{tmp_path / 'x.db'}", "none")
    refusal = terminal(
        "connection", "edit", "DWH", "--url", "postgresql://me:hunter2@localhost/x", code=2
    ).stderr
    assert ("--secret-env" in refusal, "hunter2" in refusal) == (True, False)
    assert "does not apply" in terminal("connection", "edit", "DWH", "--client-id", "x", code=2).stderr
    columns = ("--column", "id integer", "--column", "name text")
    kept = terminal.json("template", "add", "create-datastore", "Make", "--connection", "DWH", *columns)
    assert kept["defaults"] == {"connection": added["reference"], "columns": "id integer\nname text"}
