import pytest

from tests.desk import nights as fixtures
from tests.support import chain_job, ended, submit, until

nights, tenant = fixtures.nights, fixtures.tenant
pytestmark = pytest.mark.usefixtures("connection")


async def test_a_live_run_is_explained_and_compared(terminal, idle_desk, nights, sim):
    slow, *usual = nights.play(1, b=900) + nights.play(3)
    nights.today(gate="b")

    async def has_reached_the_gate():
        return len((await idle_desk.runs.detail(1)).tasks) == 3

    async with idle_desk.driving():
        await submit(idle_desk, chain_job())
        await until(has_reached_the_gate)
    told = terminal.json("trend", 1)
    assert [row["seconds"] for row in told["runs"][:-1]] == [990, 210, 210, 210]
    assert [task["name"] for task in told["path"]] == ["V_A", "TC_INNER", "V_B", "V_C"]
    assert (told["usualSeconds"], told["expectedEnd"]) == (210, told["expected"][0]["end"])
    compared = terminal.json("compare", 1)
    assert compared["other"]["logId"] == usual[-1]
    assert [task["changeSeconds"] for task in compared["tasks"]] == [-60, None, None, None]
    sim.stop()
    offline = terminal("trend", 1)
    assert "only stored ones count" in offline.stderr
    for words in ("Usually 3m 30s", "Expected to end about", "4.7\u00d7 usual", "path that decides"):
        assert words in offline.stdout
    assert "15m 00s" in terminal("compare", 1, "--log-id", slow).stdout


async def test_thin_history_and_runs_that_cannot_be_compared_are_said(terminal, desk, nights):
    nights.today()
    for name in ("TC", "TC_INNER"):
        await ended(desk, await submit(desk, chain_job(name)))
    assert "0 earlier completed runs, and it takes 3" in terminal("trend", 1).stdout
    assert "nothing to compare with" in terminal("compare", 1, code=1).stderr
    assert "two runs of one job" in terminal("compare", 1, 2, code=2).stderr
    await ended(desk, await submit(desk, chain_job()))
    assert [task["name"] for task in terminal.json("compare", 3, 1)["tasks"]] == [
        "V_A",
        "TC_INNER",
        "V_B",
        "V_C",
    ]
