import re

import pytest

from dsdesk.simulator.datasphere import Task
from tests.cli.screen import Screen

pytestmark = pytest.mark.usefixtures("connection")
WHERE = ("--connection", "Test", "--space", "S")


def add(terminal, name, *options):
    return terminal.json("template", "add", "task-chain", name, *options)


def test_a_template_is_added_found_changed_copied_and_deleted(terminal):
    added = add(
        terminal,
        "Close",
        *WHERE,
        "--application",
        "Fin . Close",
        "--input",
        "DAY=${today}",
        "--input",
        "ASK=",
    )
    assert (added["application"], added["open"]) == ("Fin.Close", ["Task Chain Name", "ASK"])
    assert re.search(r"DAY = \$\{today\}  →  \d{4}-\d\d-\d\d", terminal("template", "show", "close").stdout)
    assert (
        "no input parameter DYA"
        in terminal("template", "edit", "Close", "--remove-input", "DYA", code=2).stderr
    )
    edited = terminal.json(
        "template", "edit", "Close", "--remove-input", "DAY", "--space", "", "--favourite", "--overdue", "1h"
    )
    assert edited["defaults"] == {"connection": "EXTCONNECTION:GLOBAL.Test", "inputParameters": {"ASK": ""}}
    assert terminal.json("template", "duplicate", "Close")["policy"] == {"overdueSeconds": 3600}
    assert terminal.json("template", "list", "--favourites") == [edited]
    terminal("template", "remove", "Close")
    assert "Close copy" in terminal("template", "list", "fin", "ask").stdout
    assert "Close copy" in terminal("connection", "remove", "Test", code=2).stderr


def test_several_run_in_turn_with_shared_values_and_a_run_becomes_a_template(terminal, tenant):
    for name in "AB":
        tenant.add_chain("S", name, [Task("V", seconds=0.1)], parameters=["YEAR"])
        add(terminal, name, "--connection", "Test", "--name", name, "--input", "YEAR=")
    refusal = terminal("run", "template", "B", "A", code=2).stderr
    assert "B needs a value for Space ID, YEAR. Add --space … --input YEAR=…" in refusal
    first, second = terminal.json(
        "run", "template", "B", "A", "--space", "S", "--input", "YEAR=2027", "--parallel", 1
    )
    assert [(start.name, start.parameters) for start in tenant.starts] == [
        (name, {"YEAR": "2027"}) for name in "BA"
    ]
    assert first["endedAt"] <= second["startedAt"]
    assert terminal.json("template", "save", first["id"], "Again")["defaults"] == first["parameters"]


def test_a_terminal_asks_once_for_what_is_open_and_leaves_defaults_alone(terminal, tenant):
    for name, year in (("A", ""), ("B", ""), ("C", "1999")):
        tenant.add_chain("S", name, [Task("V")], parameters=["YEAR"])
        add(terminal, name, *WHERE, "--name", name, "--input", f"YEAR={year}")
    screen = Screen(terminal, "run", "template", "A", "B", "C")
    screen.answer("YEAR:", "2027")
    screen.end()
    assert {start.name: start.parameters["YEAR"] for start in tenant.starts} == {
        "A": "2027",
        "B": "2027",
        "C": "1999",
    }


def test_an_import_asks_or_names_the_option_that_decides(terminal, tmp_path):
    add(terminal, "Close", *WHERE)
    file = tmp_path / "t.json"
    file.write_text(
        terminal("template", "export", "Close", "close").stdout.replace("GLOBAL.Test", "EU.Theirs")
    )
    importing = ("template", "import", file)
    assert "--map THEIRS=OURS" in terminal(*importing, code=1).stderr
    assert "does not say what to use" in terminal(*importing, "--map", "Theirs", code=2).stderr
    assert "--on-clash" in terminal(*importing, "--map", "Theirs=Test", code=1).stderr
    done = terminal.json(*importing, "--map", "Theirs=", "--on-clash", "rename")
    assert done == {"added": 0, "replaced": 0, "renamed": 1, "skipped": 0}

    screen = Screen(terminal, *importing)
    screen.answer("Use for EXTCONNECTION:EU.Theirs", "test")
    screen.answer("Close exists already", "rename")
    screen.end()
    assert [(each["name"], "Connection" in each["open"]) for each in terminal.json("template", "list")] == [
        ("Close", False),
        ("Close copy", True),
        ("Close copy 2", False),
    ]
