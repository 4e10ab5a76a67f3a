import os
import subprocess
import sys

import pytest

from dsdesk.model.template import Template
from tests.support import ROOT, SECRET_VARIABLE

pytestmark = pytest.mark.usefixtures("connection")
AWKWARD = "Night, $(touch made) 'close' *"


def test_an_import_asks_before_it_reads_a_variable_or_moves_a_connection(terminal, sim, tmp_path):
    file, other = tmp_path / "setup.json", {"DSDESK_HOME": str(tmp_path / "other")}
    terminal("setup", "export", "-o", file)
    refusal = terminal("setup", "import", file, env=other, code=1).stderr
    assert f"{SECRET_VARIABLE} for {sim.url}" in refusal
    terminal("setup", "import", file, "--allow-variable", SECRET_VARIABLE, env=other)
    assert terminal.json("connection", "test", "Test", env=other)["ok"]

    file.write_text(file.read_text().replace(sim.url, "https://elsewhere.example"))
    replace = ("setup", "import", file, "--on-clash", "replace", "--no-variables")
    assert "→ https://elsewhere.example" in terminal(*replace, code=2).stderr
    assert terminal.json(*replace, "--yes")["needSignIn"] == ["Test"]


async def test_bash_completes_names_as_whole_words(idle_desk, tmp_path):
    await idle_desk.templates.save(Template(kind="task-chain", name=AWKWARD))
    script = """
        dsdesk() { "$PYTHON" -m dsdesk "$@"; }
        eval "$(dsdesk completion bash)"
        tab() {
            COMP_WORDS=(dsdesk "$@") COMP_CWORD=$#
            _dsdesk dsdesk
            eval "printf '%s\\n' ${COMPREPLY[*]}"
        }
        tab run template 'night,\\ '
        tab run task-chain --connection = T
        tab templ
    """
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)}
    said = subprocess.check_output(["bash", "-c", script], env=environment, cwd=tmp_path, text=True)  # noqa: ASYNC221
    assert said.splitlines() == [AWKWARD, "Test", "template"]
    assert not (tmp_path / "made").exists()


def test_a_terminal_that_lacks_a_character_still_gets_the_rest(terminal):
    terminal("template", "add", "task-chain", "Close → 東京")
    assert "Close ? ??" in terminal("template", "list", env={"PYTHONIOENCODING": "cp1252"}).stdout
