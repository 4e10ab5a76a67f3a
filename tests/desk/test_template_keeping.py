from datetime import UTC, datetime

import pytest
from msgspec import structs

from dsdesk.cli.mapping import connection_mapping
from dsdesk.desk.desk import open_desk
from dsdesk.desk.template_file import export_warning
from dsdesk.desk.templates import OnClash
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.run import Policy
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import CLIENT_SECRET, Task
from dsdesk.store.profile import Profile
from tests.support import chain_job, draft_for, ended, submit

pytestmark = pytest.mark.usefixtures("connection")
TEST = "EXTCONNECTION:GLOBAL.Test"


async def keep(desk, name="Close", inputs=None, connection="Test", **fields):
    defaults = chain_job(connection=connection, inputParameters=inputs).values
    return await desk.templates.save(Template(kind="task-chain", name=name, defaults=defaults, **fields))


@pytest.fixture
async def other(tmp_path, sim):
    async with open_desk(Profile(tmp_path / "other")) as desk:
        await desk.connections.save(draft_for(sim, name="Ours"), {})
        yield desk


async def test_dates_are_those_of_the_day_of_submission_in_the_chosen_zone(desk, tenant, clock):
    tenant.add_chain("S", "TC", [Task("V")], parameters=["DAY", "ASKED"])
    template = await keep(desk, inputs={"DAY": "${yesterday:YYYYMMDD}", "ASKED": ""})
    await desk.settings.change(time_zone="Asia/Tokyo")
    clock.shift = datetime(2031, 2, 28, 16, tzinfo=UTC) - datetime.now(UTC)
    (submission,) = desk.templates.submissions([template], {"inputParameters": {"ASKED": "7"}})
    run = await ended(desk, await submit(desk, submission))
    assert (run.status, run.template) == ("completed", "Close")
    assert tenant.starts[0].parameters == {"DAY": "20310228", "ASKED": "7"}


@pytest.mark.parametrize("given", [{}, {"inputParameters": {"PERIOD": ""}}])
async def test_an_open_value_must_be_filled(idle_desk, given):
    template = await keep(idle_desk, inputs={"PERIOD": ""})
    with pytest.raises(InvalidInput, match="needs a value for PERIOD"):
        idle_desk.templates.submissions([template], given)


async def test_a_shared_value_goes_only_to_templates_that_have_it(idle_desk):
    chosen = [await keep(idle_desk, "A", {"YEAR": "", "X": "1"}), await keep(idle_desk, "B", {"X": "2"})]
    made = idle_desk.templates.submissions(chosen, {"inputParameters": {"YEAR": "2027"}, "downloadLogs": "A"})
    assert [(each.values["downloadLogs"], each.values["inputParameters"]) for each in made] == [
        ("A", {"YEAR": "2027", "X": "1"}),
        ("A", {"X": "2"}),
    ]
    with pytest.raises(InvalidInput, match="None of these templates takes YAER"):
        idle_desk.templates.submissions(chosen, {"inputParameters": {"YEAR": "2027", "YAER": "1"}})


async def test_a_shared_space_only_fills_what_is_open(idle_desk):
    own = await keep(idle_desk)
    open_ = structs.replace(own, name="Open", defaults={"connection": TEST, "taskChainTechnicalName": "TC"})

    def spaces(*chosen):
        return [each.values["space"] for each in idle_desk.templates.submissions(chosen, {"space": "QA"})]

    assert (spaces(own, open_), spaces(own)) == (["S", "QA"], ["QA"])
    with pytest.raises(InvalidInput, match="none would use 'QA'"):
        spaces(own, own)


async def test_a_template_from_a_run_gives_exactly_its_values(idle_desk):
    job = structs.replace(chain_job(inputParameters={"P": "${today} $${x"}), policy=Policy(restarts=2))
    run = await idle_desk.runs.get(await submit(idle_desk, job))
    saved = await idle_desk.templates.save(idle_desk.templates.draft_from(await idle_desk.jobs.same_as(run)))
    (again,) = idle_desk.templates.submissions([saved], {})
    assert (saved.name, again.values, again.policy) == ("TC", run.params, run.policy)


async def test_renaming_a_connection_keeps_its_templates_and_deleting_it_opens_them(
    idle_desk, connection, sim
):
    await keep(idle_desk)
    renamed = await idle_desk.connections.save(structs.replace(connection, name="Prod", partition="EU"), {})
    (template,) = await idle_desk.templates.listed()
    assert template.defaults["connection"] == "EXTCONNECTION:EU.Prod"
    (run,) = await idle_desk.jobs.preview(idle_desk.templates.submissions([template], {}))
    assert run.connection_id == connection.id

    assert (await idle_desk.connections.usage(renamed)).users == ["the template Close"]
    await idle_desk.connections.remove(renamed)
    await idle_desk.connections.save(draft_for(sim, name="Prod", partition="EU"), {})
    assert "connection" not in (await idle_desk.templates.listed())[0].defaults


async def test_names_are_unique_in_a_partition_and_found_however_they_are_typed(idle_desk):
    first, second = (
        await keep(idle_desk, "Nächtlich neu"),
        await keep(idle_desk, "Nächtlich neu", partition="eu"),
    )
    with pytest.raises(InvalidInput, match="already has a template"):
        await keep(idle_desk, "NA\u0308CHTLICH\xa0neu")
    with pytest.raises(InvalidInput, match="Several partitions"):
        await idle_desk.templates.find("Nächtlich neu")
    assert await idle_desk.templates.find("global.nächtlich neu", "eu.Na\u0308chtlich  neu") == [
        first,
        second,
    ]
    await idle_desk.templates.save(await idle_desk.templates.copy_of(first))
    assert (await idle_desk.templates.copy_of(first)).name == "Nächtlich neu copy 2"


async def test_an_export_holds_no_secret(idle_desk, tmp_path):
    chosen = [await keep(idle_desk, inputs={"DB_PASSWORD": "hunter22", "TOKEN_COUNT": "5"})]
    await idle_desk.templates.export(chosen, tmp_path / "t.json")
    text = (tmp_path / "t.json").read_text()
    assert TEST in text
    assert CLIENT_SECRET not in text
    assert '"DB_PASSWORD": ""' in text
    assert '"TOKEN_COUNT": "5"' in text
    assert export_warning(chosen) == "To keep secrets out, the file leaves open: DB_PASSWORD."


async def test_an_import_maps_connections_and_settles_each_clash(idle_desk, other, tmp_path):
    names = ["Kept", "Replaced", "Twin", "Twin copy"]
    await idle_desk.templates.export(
        [await keep(idle_desk, name, description="theirs") for name in names], tmp_path / "t"
    )
    for name in names[:3]:
        await keep(other, name, connection="", description="ours", favourite=True)
    before, plan = await other.templates.listed(), await other.templates.plan_import(tmp_path / "t")
    assert (plan.unknown_connections, plan.clashes) == ({TEST: "datasphere"}, names[:3])
    decided = {"Kept": OnClash.SKIP, "Replaced": OnClash.REPLACE}

    with pytest.raises(Conflict, match=r"Twin\. Nothing was imported"):
        await other.templates.do_import(plan, {TEST: "Ours"}, decided)
    with pytest.raises(InvalidInput, match="no connection named"):
        await other.templates.do_import(plan, {}, decided)
    assert await other.templates.listed() == before

    done = await other.templates.do_import(plan, {TEST: "Ours"}, decided | {"Twin": OnClash.RENAME})
    assert done == {"skipped": 1, "replaced": 1, "renamed": 1, "added": 1}
    ours = "EXTCONNECTION:GLOBAL.Ours"
    assert [
        (t.name, t.description, t.favourite, t.defaults.get("connection"))
        for t in await other.templates.listed()
    ] == [
        ("Kept", "ours", True, None),
        ("Replaced", "theirs", True, ours),
        ("Twin", "ours", True, None),
        ("Twin copy", "theirs", False, ours),
        ("Twin copy 2", "theirs", False, ours),
    ]


async def test_a_short_name_never_maps_two_connections(idle_desk, sim, tmp_path):
    for partition, name in (("EU", "Test"), ("EU", "Fin.Prod"), ("EU", "Prod")):
        added = await idle_desk.connections.save(draft_for(sim, name=name, partition=partition), {})
        await keep(idle_desk, name, connection=added.reference)
    await keep(idle_desk, connection=TEST)
    await idle_desk.templates.export(await idle_desk.templates.listed(), tmp_path / "t")
    plan = await idle_desk.templates.plan_import(tmp_path / "t")
    left_open = await connection_mapping(idle_desk, plan.connections, {}, ["prod=", "global.test="])
    assert left_open == {"EXTCONNECTION:EU.Prod": "", TEST: ""}
    with pytest.raises(InvalidInput, match="several connections named Test"):
        await connection_mapping(idle_desk, plan.connections, {}, ["Test="])
