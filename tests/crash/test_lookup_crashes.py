import asyncio
import json

import pytest

from dsdesk.model.run import RunStatus
from dsdesk.simulator.lookup import CLIENT_ID, REALM, DataSource
from tests.crash.listening import finished
from tests.lookups import SECRET_VARIABLE, connect, ids_in, numbers, service
from tests.support import ROOT, ended, run_when, until

__all__ = ["service"]

ARMED = (str(ROOT / "tests" / "crash" / "armed.py"),)
RUN = ("run", "lookup-transfer", "--source", "ERP", "--select", numbers(250), "--connection", "Helix")
RUN += ("--data-source", "Vendors", "--field", "id, Id")


@pytest.mark.parametrize(
    ("point", "held"), [(("before-intent", 1), [0]), (("after-intent", 2), range(1, 251))]
)
async def test_a_crash_before_the_clear_or_after_the_last_batch_heals_itself(
    idle_desk, service, terminal, point, held
):
    service.sources["Vendors"] = vendors = DataSource([b'[{"Id":0}]'], 1)
    await connect(idle_desk, service.url)
    assert (await finished(terminal.start(*point, *RUN, program=ARMED)))[0] == -9
    assert (ids_in(service), vendors.signalled) == ([*held], [])
    async with idle_desk.driving():
        assert (await ended(idle_desk, 1)).status is RunStatus.COMPLETED
    assert (ids_in(service), vendors.signalled) == ([*range(1, 251)], [250])
    assert sum(each.method == "DELETE" for each in service.requests) == 1


async def test_after_a_crash_with_a_batch_in_flight_the_operator_decides(idle_desk, service, terminal):
    await connect(idle_desk, service.url)
    service.inject("hang", "POST", "records", after_effect=True)
    process, vendors = terminal.start(*RUN), service.sources["Vendors"]
    await until(lambda: vendors.count)
    process.kill()
    await finished(process)
    assert not [*idle_desk.profile.folder.glob("spool*")]
    async with idle_desk.driving():
        run = await run_when(idle_desk, 1, lambda run: run.needs_reply)
        message, _run = await idle_desk.messages.get(run.last_message_id)
        assert [each.key for each in message.question.replies] == ["start-again", "error"]
        assert (vendors.count, vendors.signalled) == (100, [])
        await idle_desk.messages.reply(message.id, "start-again")
        assert (await ended(idle_desk, 1)).status is RunStatus.COMPLETED
    assert (ids_in(service), vendors.signalled) == ([*range(1, 251)], [250])


async def test_the_commands_add_a_connection_and_preview_without_sending(idle_desk, service, terminal):
    await idle_desk.connections.remove(await connect(idle_desk, service.url))
    addresses = (
        "--url",
        service.url,
        "--keycloak-url",
        service.url,
        "--realm",
        REALM,
        "--client-id",
        CLIENT_ID,
    )
    await asyncio.to_thread(
        terminal, "connection", "add", "lookup", "Helix", *addresses, "--secret-env", SECRET_VARIABLE
    )
    shown = await asyncio.to_thread(terminal, *RUN, "--preview")
    assert (json.loads(shown.stdout), service.requests) == ([{"Id": each} for each in range(1, 11)], [])
    assert f"{service.url}/auth/realms/" in (await idle_desk.connections.find("Helix")).token_url
