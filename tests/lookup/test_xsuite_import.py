import asyncio
import json
import sqlite3
from datetime import datetime

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.cli.lookup import lookup
from dsdesk.desk.templates import OnClash
from dsdesk.desk.xsuite import importing, reading
from dsdesk.desk.xsuite.timer import rules_of
from dsdesk.model.errors import DeskError, InvalidInput
from dsdesk.model.run import RunStatus
from dsdesk.model.timetable import Timetable
from dsdesk.simulator.lookup import CLIENT_SECRET
from tests.connectors.real_parts import gnome_keyring
from tests.lookups import configuration, connect, ids_in
from tests.support import ended

NOW = datetime.fromisoformat("2027-01-01T00:00")


@pytest.fixture
def document(service, tmp_path):
    return configuration(service.url, tmp_path / "erp.db")


def saved(tmp_path, document):
    (tmp_path / "xsuite.json").write_text(json.dumps(document))
    return tmp_path / "xsuite.json"


async def test_an_import_runs_with_its_secrets_in_the_keyring(desk, service, document, tmp_path, monkeypatch):
    sqlite3.connect(tmp_path / "erp.db").close()
    with gnome_keyring(monkeypatch) as keyring:
        found = await importing.read(desk, saved(tmp_path, document))
        assert (found.overall.unmapped, CLIENT_SECRET in repr(found)) == ([], False)

        blocker = await desk.connections.save(found.connections[0].connection.with_values({"id": ""}), {})
        with pytest.raises(DeskError, match="already has a connection"):
            await importing.do_import(desk, found, {}, OnClash.RENAME)
        assert (keyring.values(), await desk.templates.listed()) == ([], [])
        await desk.connections.remove(blocker)

        await importing.do_import(desk, found, {}, OnClash.RENAME)
        (schedule,) = (each.schedule for each in await desk.schedules.listed())
        assert (schedule.paused, schedule.timetable.rule.expression) == (
            True,
            "0 6,18 * * mon,tue,wed,thu,fri",
        )
        assert (await ended(desk, (await desk.schedules.run_now(schedule)).id)).status is RunStatus.COMPLETED
        assert keyring.holds(CLIENT_SECRET)
    assert {"Key": 1, "Id": 1, "Origin": "${erp}, 1"} in service.sources["Vendors"].records
    assert (ids_in(service, "Materials"), service.sources["Vendors"].signalled) == ([10, 20, 30], [3])
    assert not any(CLIENT_SECRET.encode() in file.read_bytes() for file in desk.profile.folder.iterdir())


async def test_what_cannot_be_mapped_is_named(idle_desk, document, tmp_path):
    schedule = document["Schedule"][0]
    first, second = schedule["Task"]
    first["Database"]["ConnectionString"] = "Provider=SAPWMDQUERY;Password=hunter2"
    first["Lookup"]["Keycloak"]["ClientSecret"] = "<§>QUJD==</§>"
    first["Lookup"]["DataSource"]["Claer"] = False
    second["Database"]["ConnectionString"] = "Provider=OLEDB;Provider=Microsoft.ACE.OLEDB.12.0"
    second["Field"] = "id, Id, Unheard(@Value)"
    schedule["Task"].append({"Name": "Tidy", "Type": "DbTransfer"})
    document["Schedule"].append({"Timer": "7m,08:00-20:00", "Task": second})
    found = await importing.read(idle_desk, saved(tmp_path, document))
    said = "\n".join(found.overall.unmapped)
    for words in (
        "SAPWMDQUERY",
        "OLEDB",
        "is encrypted",
        "Claer",
        "Unheard",
        "DbTransfer",
        "gets no schedule",
    ):
        assert words in said
    assert "hunter2" not in said
    made = await importing.do_import(idle_desk, found, {}, OnClash.RENAME)
    assert ([each.name for each in made.drawings], made.schedules) == (
        ["Master data", "xsuite"],
        ["Master data"],
    )
    assert not any(each.defaults.get("source") for each in await idle_desk.templates.listed())


async def test_the_command_reuses_connections_and_settles_taken_names(
    idle_desk, service, document, tmp_path, monkeypatch
):
    monkeypatch.setattr("dsdesk.cli.shell._stop_gently_on_signals", lambda: None)
    monkeypatch.setattr("dsdesk.cli.shell.log_to", lambda _profile: None)
    await connect(idle_desk, service.url)

    async def imported(*options):
        arguments = ["import", str(saved(tmp_path, document)), "--json", *options]
        return json.loads((await asyncio.to_thread(CliRunner().invoke, lookup, arguments)).stdout)

    first = await imported()
    assert (first["imported"], first["connections"], first["unmapped"]) == (["Master data"], [], [])
    assert "These names are taken" in (await imported())["error"]
    for choice, names in {"skip": [], "replace": ["Master data"], "rename": ["Master data copy"]}.items():
        made = await imported("--on-clash", choice)
        assert (made["imported"], made["schedules"]) == (names, names)
    assert len(await idle_desk.schedules.listed()) == 2


@pytest.mark.parametrize(
    ("timer", "first"),
    [
        ("12:00, sa-mo", ["02 12:00:00", "03 12:00:00", "04 12:00:00", "09 12:00:00"]),
        ("90", ["01 00:00:00", "01 00:01:30", "01 00:03:00", "01 00:04:30"]),
        ("30s,08:00-20:00,mo", ["04 08:00:00", "04 08:00:30", "04 08:01:00", "04 08:01:30"]),
        ("30m,23:00-01:00,start", ["01 00:00:00", "01 00:30:00", "01 23:00:00", "01 23:30:00"]),
        ("5h,07:00-18:00", ["01 07:00:00", "01 12:00:00", "01 17:00:00", "02 07:00:00"]),
        ("8:15|12:30", ["01 08:15:00", "01 12:30:00", "02 08:15:00", "02 12:30:00"]),
    ],
)
def test_timers(timer, first):
    since = datetime.fromisoformat("2027-01-01T00:00Z")
    times = sorted(
        time for rule in rules_of(timer, NOW)[0] for time in Timetable(rule, "UTC").upcoming(since, 4)
    )
    assert [f"{time:%d %H:%M:%S}" for time in times[:4]] == first


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


@given(
    st.data(),
    st.sampled_from([None, "", "x", "\ud800", "<§>", "0s", "a,b,c,d", True, -1, [], [[]], {}, {"a": 1}]),
)
def test_a_damaged_file_is_read_or_refused(tmp_path, data, damage):
    document = configuration("https://lookup.test", tmp_path / "erp.db")
    places = list(_places(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = damage
    try:
        read = reading.read(saved(tmp_path, document), [], NOW)
    except InvalidInput as error:
        said = str(error)
    else:
        said = "\n".join(read.unmapped)
        json.dumps(
            [each.contents.templates[0].defaults for each in read.workers], ensure_ascii=False
        ).encode()
    assert CLIENT_SECRET not in said
