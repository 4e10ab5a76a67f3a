import asyncio
import json

import pytest
from click.testing import CliRunner

from dsdesk.cli import bw as commands
from dsdesk.cli import shell
from dsdesk.desk import demo_bw
from dsdesk.desk.desk import open_desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import CheckResult
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import RunStatus
from dsdesk.simulator.bw import PASSWORD, Simulator
from tests.bw.scenes import VARIABLE, chain_job, draft
from tests.support import ended, submit


async def checks_of(desk, name="BW"):
    return {each.step: each async for each in desk.connections.test(await desk.connections.find(name))}


async def test_a_sound_connection_passes_and_says_when_polling_cannot_work(idle_desk, server, bw):
    assert {each.result for each in (await checks_of(idle_desk)).values()} == {"passed", "skipped"}
    bw.forbidden.add("RSBKREQUEST")
    assert (await checks_of(idle_desk))["requests"].result is CheckResult.WARNING


async def test_a_switched_off_service_is_explained(desk, server, bw):
    bw.is_service_active = False
    checks = await checks_of(desk)
    assert "switched off" in checks["service"].text
    assert "SICF" in checks["service"].remedy
    assert checks["sign-in"].result is CheckResult.SKIPPED
    run = await ended(desk, await submit(desk, chain_job()))
    assert "SICF" in run.failure.remedy


async def test_a_wrong_password_is_sent_once_however_many_runs_want_it(desk, server, bw, monkeypatch):
    monkeypatch.setenv(VARIABLE, "wrong")
    runs = await desk.jobs.submit([chain_job(f"ZPC{number}") for number in range(6)])
    for run in runs:
        assert "rejected the user" in (await ended(desk, run.id)).failure.cause
    assert bw.wrong_passwords == 1
    assert (await checks_of(desk))["sign-in"].result is CheckResult.FAILED
    assert bw.wrong_passwords == 2


async def test_nor_does_a_later_process_send_it_before_it_is_proved(idle_desk, server, bw, monkeypatch):
    async def in_a_command():
        async with open_desk(idle_desk.profile) as desk, desk.driving():
            return await ended(desk, await submit(desk, chain_job()))

    bw.add_chain("ZPC", [])
    monkeypatch.setenv(VARIABLE, "wrong")
    await in_a_command()
    assert "not tried again" in (await in_a_command()).failure.remedy
    assert bw.wrong_passwords == 1
    monkeypatch.setenv(VARIABLE, PASSWORD)
    await checks_of(idle_desk)
    assert (await in_a_command()).status is RunStatus.COMPLETED


async def test_path_and_namespace_can_be_set(desk, server, bw):
    other = Simulator(bw)
    other.path, other.namespace = "/sap/bc/srt/rfc/sap/zhub", "urn:example:functions"
    with other:
        await desk.connections.save(draft(other, "Usual"), {})
        assert "no SOAP service" in (await checks_of(desk, "Usual"))["service"].text
        await desk.connections.save(draft(other, "Own", soap_path=other.path, namespace=other.namespace), {})
        assert (await checks_of(desk, "Own"))["open-hub"].text == "BW lists 1 destination."


@pytest.mark.parametrize(
    "values", [{"client": "1000"}, {"soap_path": "/a?b"}, {"user": "a:b"}, {"url": "http://bw.example.com"}]
)
async def test_bad_settings_are_named(idle_desk, server, values):
    with pytest.raises(InvalidInput) as raised:
        await idle_desk.connections.save(draft(server, "Bad", **values), {})
    assert [raised.value.field] == list(values)


async def test_pickers_list_destinations_and_chains(idle_desk, server, bw):
    connection, inputs = await idle_desk.connections.find("BW"), DEFINITIONS["open-hub"].inputs
    bw.forbidden.add("RSPC_API_GET_CHAINS")
    offered = [
        await idle_desk.jobs.offered("open-hub", each, connection, "") for each in inputs if each.listed_in
    ]
    assert [[entry.name for entry in each] for each in offered] == [["ZOH"], ["ZPC"]]


@pytest.fixture
def command(server, monkeypatch):
    # Signals and the root logger belong to the test run.
    monkeypatch.setattr(shell, "_stop_gently_on_signals", lambda: None)
    monkeypatch.setattr(shell, "log_to", lambda _profile: None)

    async def invoke(*words, code=0):
        result = await asyncio.to_thread(CliRunner().invoke, commands.bw, [*words, "--connection", "BW"])
        assert result.exit_code == code, result.output
        return result.output

    return invoke


async def test_the_terminal_lists_and_shows(command, bw):
    bw.destinations["ZOH"].spoke = "ZIS"
    assert "ZOH   Third-party tool" in await command("destinations")
    assert "/BIC/ZCUSTNAME" in await command("destination", "zoh")
    assert [each["name"] for each in json.loads(await command("spokes", "--json"))] == ["ZIS"]
    assert json.loads(await command("spoke", "ZIS", "--json"))["facts"]["OHDEST"] == "ZOH"
    assert "ZPC" in await command("chains")
    assert "does not exist" in await command("destination", "NONE", code=1)


async def test_parameters_are_deleted_only_when_asked(command, bw):
    destination = bw.destinations["ZOH"]
    await command("set-parameters", "ZOH", "NEW=<a&b>")
    assert destination.parameters == {"OLD": "1", "NEW": "<a&b>"}
    assert "deletes OLD" in await command("set-parameters", "ZOH", "NEW=2", "--replace", code=2)
    assert "OLD" in destination.parameters
    await command("set-parameters", "ZOH", "NEW=2", "--replace", "--yes")
    assert destination.parameters == {"NEW": "2"}
    assert "not stored LONG as given" in await command("set-parameters", "ZOH", "LONG=" + "x" * 61, code=1)


async def test_the_demo_runs(desk, tmp_path, monkeypatch):
    made = demo_bw.demo_warehouse()
    made.destinations["ZOH_SALES"].rows = made.destinations["ZOH_SALES"].rows[:20]
    for step in made.chains["ZPC_SALES_EXPORT"]:
        step.seconds = 0
    monkeypatch.setattr(demo_bw, "demo_warehouse", lambda: made)
    async with demo_bw.in_the_demo(desk, tmp_path) as templates:
        (run,) = await desk.jobs.submit(desk.templates.submissions(templates, {}))
        assert (await ended(desk, run.id)).status is RunStatus.COMPLETED
    assert (tmp_path / "sales_4711.csv").exists()
