"""Opening a profile that is new, old, damaged or not ours."""

import sqlite3
from contextlib import closing

import pytest

from dsdesk.desk.desk import open_desk
from dsdesk.model.errors import ProfileError
from dsdesk.store import migrations
from dsdesk.store.profile import Profile
from tests.support import chain_job, draft_for, submit

FORMAT = len(migrations.MIGRATIONS)
# How SQLite changes a column: it must not take the rows that refer to the table with it.
REBUILD = (
    "CREATE TABLE new_runs AS SELECT * FROM runs; CREATE UNIQUE INDEX new_key ON new_runs (id);"
    " DROP TABLE runs; ALTER TABLE new_runs RENAME TO runs;"
)


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@pytest.fixture
async def profile(home, sim):
    """A closed profile with one queued run."""
    async with open_desk(Profile(home)) as desk:
        await desk.connections.save(draft_for(sim), {})
        await submit(desk, chain_job())
    return desk.profile


@pytest.fixture
def next_release(monkeypatch):
    return lambda script: monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, script))


async def run_name(profile):
    async with open_desk(profile) as desk:
        return (await desk.runs.get(1)).name


def overwrite_pages(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xa5" * (len(content) - 8192))


def replace_with_foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_text("not a database" * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "is damaged"),
        (overwrite_pages, "is damaged"),
        (lambda path: sql(path, "UPDATE run_records SET body = '{'"), "is damaged"),
        (replace_with_foreign, "of some other program"),
        (lambda path: sql(path, f"PRAGMA user_version = {FORMAT + 1}"), "newer dsdesk"),
    ],
    ids=["text", "cut-short", "overwritten", "bad-row", "foreign", "newer"],
)
def test_an_unusable_database_is_explained_and_left_as_it_is(profile, terminal, sim, spoil, words):
    spoil(profile.database)
    before = profile.database.read_bytes()
    assert words in terminal("wait", 1, code=1).stderr
    assert (profile.database.read_bytes() == before, sim.requests) == (True, [])


def test_a_folder_that_cannot_be_made_is_explained(home, terminal):
    home.write_text("a file")
    assert "cannot be used" in terminal("runs", code=1, env={"DSDESK_HOME": str(home / "below")}).stderr
    assert home.read_text() == "a file"


def test_a_database_that_cannot_be_opened_is_explained(home, terminal):
    Profile(home).database.mkdir()
    assert "cannot be opened for writing" in terminal("runs", code=1).stderr


def test_several_processes_may_make_a_profile_at_once(terminal):
    racers = [terminal.start("runs", "--json") for _ in range(3)]
    assert [racer.communicate() for racer in racers] == [("[]\n", "")] * 3


async def test_an_upgrade_keeps_the_runs_and_a_backup(profile, next_release):
    next_release(REBUILD)
    assert await run_name(profile) == "TC"
    backup = profile.folder / f"dsdesk-format-{FORMAT}.backup.sqlite"
    assert sql(profile.database, "PRAGMA user_version") == [(FORMAT + 1,)]
    assert (sql(backup, "PRAGMA user_version"), sql(backup, "SELECT name FROM runs")) == (
        [(FORMAT,)],
        [("TC",)],
    )


async def test_a_failed_upgrade_changes_nothing(profile, next_release, monkeypatch):
    next_release("DELETE FROM run_records; DROP TABLE no_such_table;")
    with pytest.raises(ProfileError, match="left as it is"):
        await run_name(profile)
    monkeypatch.undo()
    assert await run_name(profile) == "TC"


async def test_no_upgrade_happens_under_a_process_that_drives_runs(profile, next_release):
    next_release(REBUILD)
    with profile.lock("engine"), pytest.raises(ProfileError, match="another dsdesk is using it"):
        await run_name(profile)
    assert sql(profile.database, "PRAGMA user_version") == [(FORMAT,)]


async def test_an_open_desk_stops_writing_once_a_newer_one_has_upgraded(profile):
    async with open_desk(profile) as desk:
        await submit(desk, chain_job())
        sql(profile.database, f"PRAGMA user_version = {FORMAT + 1}")
        with pytest.raises(ProfileError, match="newer dsdesk"):
            await submit(desk, chain_job())
    assert sql(profile.database, "SELECT count(*) FROM runs") == [(2,)]
