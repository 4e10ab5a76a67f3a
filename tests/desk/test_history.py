import csv
import io
import json
import re
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest

from dsdesk.desk.exports import exported
from dsdesk.desk.support_bundle import support_bundle
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import RunQuery, RunStatus, State
from dsdesk.model.run import Task as PastTask
from dsdesk.model.settings import Settings
from dsdesk.simulator.datasphere import CLIENT_SECRET, Task
from tests.desk.past import add_past
from tests.support import chain_job, ended, submit

pytestmark = pytest.mark.usefixtures("connection")
NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def rows(content, **options):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), **options))


async def unzipped(desk):
    with zipfile.ZipFile(io.BytesIO(await support_bundle(desk))) as bundle:
        return {name: bundle.read(name).decode() for name in bundle.namelist()}


async def test_a_day_is_that_of_the_chosen_zone_even_when_it_has_25_hours(idle_desk):
    await idle_desk.settings.change(time_zone="europe/berlin")
    starts = ("30T21:59", "30T22:00", "31T22:59", "31T23:00")
    made = [await add_past(idle_desk, datetime.fromisoformat(f"2027-10-{each}Z")) for each in starts]
    since, until = idle_desk.settings.days(date(2027, 10, 31), date(2027, 10, 31))
    assert await idle_desk.runs.matching(RunQuery(since=since, until=until)) == [made[2], made[1]]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "a;=1", "a\n=1", '"=1', "\uff1d1"]
)
@pytest.mark.parametrize("separator", [",", ";"])
async def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(idle_desk, text, separator):
    task = PastTask("1", text, State.FAILED, text, note=text)
    run_id = await add_past(idle_desk, NOON, tasks=[task])
    cells = [
        cell
        for row in rows(await exported(idle_desk, "tasks", [run_id], "csv"), delimiter=separator)
        for cell in row
    ]
    assert not [cell for cell in cells if re.match(r"\s*[=+@\uff1d-]", cell)]
    assert json.loads(await exported(idle_desk, "tasks", [run_id], "json"))[0]["note"] == text


@pytest.mark.parametrize("count", [0, 1, 1001])
async def test_an_export_holds_each_run_once_in_the_order_given(idle_desk, count):
    await add_past(idle_desk, NOON, count=count)
    run_ids = await idle_desk.runs.matching(RunQuery())
    table = await exported(idle_desk, "runs", run_ids, "csv")
    assert table.startswith(b'\xef\xbb\xbf"id","status"')
    assert len(run_ids) == count
    assert [int(row[0]) for row in rows(table)[1:]] == run_ids
    assert [run["id"] for run in json.loads(await exported(idle_desk, "runs", run_ids, "json"))] == run_ids


@pytest.mark.parametrize("level", ["N", "A"])
async def test_a_bundle_has_correlation_ids_and_no_secrets(desk, tenant, sim, level):
    quoted = f"{CLIENT_SECRET} Bearer abcdefgh123 https://me:pw4proxy@proxy password=swordfish open sesame"
    tenant.add_chain("S", "TC", [Task("V", fails=f"Refused: {quoted}")], parameters=["API_KEY", "YEAR"])
    job = chain_job(downloadLogs=level, inputParameters={"API_KEY": "open sesame", "YEAR": "2027"})
    run = await ended(desk, await submit(desk, job))
    desk.profile.log.write_text(f"A traceback with {CLIENT_SECRET}")
    files = await unzipped(desk)
    assert set(files) == {
        "about.json",
        "connections.json",
        "run-1/run.json",
        "run-1/TaskChain.log",
        "dsdesk.log",
        "correlation-ids.txt",
    }
    assert re.match(r"[0-9a-f-]{36}\trun-1/run.json\n", files["correlation-ids.txt"])
    shown = json.loads(files["run-1/run.json"])
    assert (shown["logId"], shown["parameters"]["inputParameters"]) == (
        run.log_id,
        {"API_KEY": "[hidden]", "YEAR": "2027"},
    )
    for secret in (CLIENT_SECRET, "abcdefgh123", "pw4proxy", "swordfish", "sesame"):
        assert secret not in "".join(files.values())


async def test_a_refused_start_leaves_its_correlation_id_in_the_bundle(desk, tenant):
    tenant.add_space("S")
    await ended(desk, await submit(desk, chain_job("UNKNOWN")))
    assert re.match(r"[0-9a-f-]{36}\t", (await unzipped(desk))["correlation-ids.txt"])


async def test_nothing_is_deleted_until_retention_is_set_and_then_only_what_ended_long_ago(idle_desk, clock):
    long_ago = clock.now() - timedelta(days=400)
    old = await add_past(idle_desk, long_ago)
    await add_past(idle_desk, long_ago, status=RunStatus.RUNNING, ended_at=None)
    await add_past(idle_desk, long_ago, ended_at=clock.now())
    await idle_desk.settings.delete_expired()
    assert await idle_desk.settings.count_expired(30) == 1
    await idle_desk.settings.change(retention_days=30)
    await idle_desk.settings.delete_expired()
    assert await idle_desk.runs.matching(RunQuery()) == [old + 2, old + 1]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"theme": "blue"}, "no theme 'blue'. There are: system, light, dark"),
        ({"time_zone": "../Berlin"}, "no time zone"),
        ({"remind_minutes": 0}, "between 1 and 1,440"),
        ({"retention_days": -1}, "between 0 and 36,500"),
    ],
)
async def test_a_bad_setting_changes_nothing(idle_desk, fields, said):
    with pytest.raises(InvalidInput, match=said):
        await idle_desk.settings.change(**fields)
    assert await idle_desk.settings.load() == Settings()
