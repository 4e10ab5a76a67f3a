"""Real processes are killed or quit in the middle of their work, and this one takes over."""

import asyncio
import json
import signal
from pathlib import Path

import pytest

from dsdesk.engine.fault_points import FaultPoint
from dsdesk.model.message import KILL
from dsdesk.model.run import RunStatus
from dsdesk.store import runs
from tests.crash.listening import finished, hear, heed_ctrl_c
from tests.postgres import PASSWORD, PASSWORD_VARIABLE
from tests.sql.rig import SqliteFile, Warehouse, counting
from tests.support import ended, run_when, until

ARMED = Path(__file__).parent.parent / "crash" / "armed.py"
LOAD = ("run", "load-sql", "--connection", "DWH", "--datastore", "orders", "--sql", counting(3))
# It takes as long as the test holds the lock.
GATED = """
CREATE TABLE done (what text);
CREATE PROCEDURE gated() AS $$
    SELECT pg_advisory_xact_lock(1);
    INSERT INTO done VALUES ('once')
$$ LANGUAGE sql
"""
AT_THE_GATE = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"


async def set_up(desk, database):
    dwh = await Warehouse(desk, database).connected()
    async with desk.driving():
        await dwh.create()
    return dwh


@pytest.fixture
async def lite(idle_desk, tmp_path):
    return await set_up(idle_desk, SqliteFile(tmp_path / "dwh.db"))


@pytest.fixture
def crash(terminal):
    def at(point, *arguments):
        return asyncio.to_thread(terminal, *arguments, program=(ARMED, point, "1"), code=-signal.SIGKILL)

    return at


@pytest.fixture
def gate(postgres):
    postgres.run(GATED)
    with postgres.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        yield holder


@pytest.mark.parametrize("point", [FaultPoint.AFTER_INTENT, FaultPoint.AFTER_SEND])
async def test_a_crash_around_the_commit_loads_exactly_once(idle_desk, database, crash, point):
    dwh = await set_up(idle_desk, database)
    await crash(point, *LOAD)
    loaded = [(3 if point is FaultPoint.AFTER_SEND else 0,)]
    await idle_desk.fresh.runs()
    assert dwh.run("SELECT count(*) FROM orders_inbound") == loaded
    async with idle_desk.driving():
        assert (await ended(idle_desk, 2)).status is RunStatus.COMPLETED
    assert (await idle_desk.runs.detail(2)).outputs == {"rows": 3, "requestId": 1}
    assert dwh.run("SELECT count(*) FROM orders_inbound") == [(3,)]


async def test_the_token_is_stored_before_the_work_begins(lite, idle_desk, crash):
    await crash(FaultPoint.AFTER_COMMIT, *LOAD)

    async def token():
        return json.loads(await idle_desk.parts.database.read(runs.state, 2))["token"]

    first = await token()
    assert (await idle_desk.runs.get(2)).started_at is None
    async with idle_desk.driving():
        await ended(idle_desk, 2)
    assert first == await token() != ""


async def test_an_activation_that_had_committed_is_not_repeated(lite, idle_desk, crash):
    async with idle_desk.driving():
        await lite.does("load-sql", sql=counting(3))
    await crash(FaultPoint.AFTER_SEND, "run", "activate", "--connection", "DWH", "--datastore", "orders")
    async with idle_desk.driving():
        await ended(idle_desk, 3)
    assert (await idle_desk.runs.detail(3)).outputs["inserted"] == 3


@pytest.mark.parametrize(
    ("point", "status", "rows"),
    [(FaultPoint.AFTER_INTENT, "killed", 0), (FaultPoint.AFTER_SEND, "completed", 3)],
)
async def test_a_kill_after_a_crash_tells_the_truth(lite, idle_desk, crash, point, status, rows):
    await crash(point, *LOAD)
    await idle_desk.runs.command(2, KILL)
    async with idle_desk.driving():
        run = await ended(idle_desk, 2)
    assert (run.status, lite.run("SELECT count(*) FROM orders_inbound")) == (status, [(rows,)])
    assert "not known" not in str(run.failure)


async def test_a_plain_table_is_asked_about_rather_than_loaded_twice(lite, idle_desk, crash):
    lite.run("CREATE TABLE plain (id, name, amount, day)")
    await crash(FaultPoint.AFTER_SEND, *LOAD, "--datastore", "plain")
    async with idle_desk.driving():
        run = await run_when(idle_desk, 2, lambda run: run.needs_reply)
        await idle_desk.messages.reply(run.last_message_id, "complete")
        assert (await ended(idle_desk, 2)).status is RunStatus.COMPLETED
    assert (await idle_desk.runs.detail(2)).outputs["rows"] == len(lite.run("SELECT * FROM plain")) == 3


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
async def test_a_load_that_is_broken_off_is_done_again(idle_desk, postgres, gate, terminal, how):
    dwh = await set_up(idle_desk, postgres)
    query = counting(9000) + " WHERE CASE n WHEN 8500 THEN pg_advisory_xact_lock(1) IS NOT NULL ELSE true END"
    command = terminal.start(*LOAD, "--sql", query, preexec_fn=heed_ctrl_c)
    await until(lambda: dwh.run(AT_THE_GATE))
    await run_when(idle_desk, 2, lambda run: run.progress.text == "8,000 rows")
    command.send_signal(how)
    _out, said = await asyncio.to_thread(command.communicate)
    if how is signal.SIGINT:
        assert ("Run 2 is rolled back" in said, "SAP" in said) == (True, False)
        assert (await idle_desk.runs.get(2)).status is RunStatus.QUEUED
    gate.close()
    async with idle_desk.driving():
        assert (await ended(idle_desk, 2)).status is RunStatus.COMPLETED
    assert dwh.run("SELECT count(*) FROM orders_inbound") == [(9000,)]


async def test_quitting_sees_a_procedure_through_while_another_process_drives(
    idle_desk, postgres, gate, terminal
):
    dwh = await Warehouse(idle_desk, postgres).connected()
    command = terminal.start(
        "run", "procedure", "--connection", "DWH", "--name", "gated", preexec_fn=heed_ctrl_c
    )
    await until(lambda: dwh.run(AT_THE_GATE))
    command.send_signal(signal.SIGINT)
    async with idle_desk.driving():
        await dwh.create()
        assert not (await idle_desk.runs.get(1)).needs_reply
        gate.close()
        assert (await ended(idle_desk, 1)).status is RunStatus.COMPLETED
        assert "cannot be resumed" in (await asyncio.to_thread(command.communicate))[1]
    assert dwh.run("SELECT * FROM done") == [("once",)]
    assert not list(idle_desk.profile.folder.glob("run-*"))


async def test_a_command_does_the_work_whose_password_the_driver_lacks(
    idle_desk, postgres, gate, terminal, monkeypatch
):
    dwh = await Warehouse(idle_desk, postgres).connected()
    monkeypatch.delenv(PASSWORD_VARIABLE)
    async with idle_desk.driving():
        await until(lambda: idle_desk.is_driving)
        call = ("run", "procedure", "--connection", "DWH", "--name", "gated", "--detach")
        command = terminal.start(*call, env={PASSWORD_VARIABLE: PASSWORD})
        await hear(command, "stays until it ends")
        gate.close()
        assert (await finished(command))[0] == 0
    assert (await idle_desk.runs.get(1)).status is RunStatus.COMPLETED
    assert dwh.run("SELECT * FROM done") == [("once",)]


async def test_a_procedure_is_asked_about_after_a_crash(idle_desk, postgres, gate, terminal):
    dwh = await Warehouse(idle_desk, postgres).connected()
    command = terminal.start("run", "procedure", "--connection", "DWH", "--name", "gated")
    await until(lambda: dwh.run(AT_THE_GATE))
    command.kill()
    async with idle_desk.driving():
        run = await run_when(idle_desk, 1, lambda run: run.needs_reply)
        gate.close()
        await idle_desk.messages.reply(run.last_message_id, "error")
        assert "not known" in (await ended(idle_desk, 1)).failure.cause
    assert await until(lambda: dwh.run("SELECT * FROM done")) == [("once",)]


async def test_detach_stays_unless_another_process_drives(lite, idle_desk, terminal):
    holder = lite.database.connect()
    holder.execute("BEGIN EXCLUSIVE")
    async with idle_desk.driving():
        await until(lambda: idle_desk.is_driving)
        assert (await asyncio.to_thread(terminal.json, *LOAD, "--detach"))["status"] == "running"
    command = terminal.start(*LOAD, "--detach")
    await asyncio.to_thread(lambda: next(line for line in command.stderr if "stays until it ends" in line))
    holder.close()
    assert await asyncio.to_thread(command.wait) == 0
    assert (await idle_desk.runs.get(3)).status is RunStatus.COMPLETED
