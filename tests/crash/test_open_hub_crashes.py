"""A real process is killed at every step of an extraction, and this one takes over."""

import asyncio
import itertools
from pathlib import Path

import pytest

from dsdesk.desk.desk import open_desk
from dsdesk.model.run import RunStatus
from dsdesk.simulator.bw import PASSWORD
from dsdesk.store.profile import Profile
from tests.bw.scenes import KEYS, VARIABLE, connected, extraction, keys_in, query, warehouse
from tests.desk.warehouse import database
from tests.engine.scenes import question_in_time
from tests.support import ShiftedClock, ended, submit

DECISIVE = {"mid-read", "before-publishing", "after-publishing", "after-intent", "after-send"}


@pytest.fixture
def crash(terminal):
    """Gives the name of the moment at which the process died."""
    environment = {VARIABLE: PASSWORD, "OPENBLAS_NUM_THREADS": "1"}
    forker = terminal.start(program=(Path(__file__).with_name("hub_armed.py"),), env=environment)

    def once(number, desk):
        print(number, desk.profile.folder, file=forker.stdin, flush=True)
        (moment,) = (line.strip() for line in itertools.takewhile("over\n".__ne__, forker.stdout))
        return moment

    return lambda number, desk: asyncio.to_thread(once, number, desk)


def delivered(folder):
    """What a reader of the output would see."""
    if (folder / "sales.csv").exists():
        return keys_in(folder / "sales.csv")
    if (folder / "DWH.db").exists() and query(
        folder / "DWH.db", "select 1 from sqlite_master where name = 't'"
    ):
        return query(folder / "DWH.db", "select DOC_NUMBER, S_ORD_ITEM from t")
    return None


def each_moment(met):
    """How often progress is committed depends on timing, so counting alone can step over a moment."""
    while "survived" not in met:
        yield len(met) + 1
    yield from sorted(DECISIVE - set(met))


@pytest.mark.parametrize("into", ["file", "table"])
async def test_no_green_without_data_and_no_row_twice(tmp_path, monkeypatch, crash, into):
    moments = []
    for moment in each_moment(moments):
        bw, folder = warehouse(), tmp_path / str(len(moments))
        async with (
            open_desk(Profile(folder / "profile"), clock=ShiftedClock()) as desk,
            connected(desk, bw, monkeypatch),
        ):
            if into == "file":
                await submit(desk, extraction(chain="ZPC", file=folder / "sales.csv"))
            else:
                await database(desk, "DWH")
                await submit(desk, extraction(requestId=bw.extract("ZOH").id, target="DWH", table="t"))
            moments.append(await crash(moment, desk))
            assert delivered(folder) in ([KEYS] if bw.statuses else [KEYS, None]), moments
            async with desk.driving():
                if (await desk.runs.get(1)).status is RunStatus.STARTING and not bw.runs:
                    await desk.messages.reply((await question_in_time(desk, 1)).id, "start-again")
                run = await ended(desk, 1)
        assert run.status is RunStatus.COMPLETED, (moments, run.failure)
        assert (delivered(folder), set(bw.statuses)) == (KEYS, {(4711, "G")}), moments
        assert len(bw.runs) == (into == "file")
        assert not list(folder.glob("*.partial"))
    assert set(moments) >= DECISIVE


async def test_a_file_that_is_gone_after_a_crash_is_asked_about(tmp_path, monkeypatch, idle_desk, crash):
    """It may have been collected, so writing it again could double its rows, and it may have been lost."""
    bw, desk = warehouse(), idle_desk
    async with connected(desk, bw, monkeypatch):
        await submit(desk, extraction(requestId=bw.extract("ZOH").id, file=tmp_path / "sales.csv"))
        assert await crash("after-publishing", desk) == "after-publishing"
        (tmp_path / "sales.csv").unlink()
        async with desk.driving():
            message = await question_in_time(desk, 1)
            assert (bw.statuses, delivered(tmp_path)) == ([], None)
            await desk.messages.reply(message.id, "start-again")
            await ended(desk, 1)
    assert (bw.statuses, delivered(tmp_path)) == ([(4711, "G")], KEYS)
