"""Heavy libraries stay out of the start of a command and of the window."""

import subprocess
import sys

import pytest

from tests.support import ROOT

HEAVY = {
    *(
        "aiohttp",
        "apprise",
        "cryptography",
        "httpx",
        "keyring",
        "lark",
        "lxml",
        "numpy",
        "psycopg",
        "pyarrow",
    ),
    *("pyqtgraph", "qtawesome", "re2", "rich", "sqlalchemy", "dsdesk.simulator"),
}


@pytest.mark.parametrize(
    ("modules", "also_absent"),
    [
        ("dsdesk.cli.root, dsdesk.cli.submitting, dsdesk.cli.inspecting", {"PySide6", "cronsim"}),
        (
            "dsdesk.ui.app, dsdesk.ui.pages.runs.page, dsdesk.ui.pages.overview",
            {"dsdesk.ui.canvas.workbench", "dsdesk.ui.pages.graphs.page", "dsdesk.ui.pages.schedules.page"},
        ),
    ],
    ids=["terminal", "window"],
)
def test_a_start_imports_nothing_heavy(modules, also_absent):
    """`python -X importtime` shows who imports the one that is named here."""
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert (HEAVY | also_absent) & set(loaded) == set()
