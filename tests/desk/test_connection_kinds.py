import asyncio

import pytest
from aiohttp import BasicAuth, web
from aiohttp.test_utils import TestServer as Server
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk import connection_facts
from dsdesk.desk.template_file import export_warning
from dsdesk.model.connection import Connection, Reach, SecretHome
from dsdesk.model.connection_fields import NAMING, over_http, secure_origin
from dsdesk.model.connection_kind import ConnectionKind, Setting
from dsdesk.model.connection_kinds import KINDS
from dsdesk.model.errors import Conflict, CredentialsRejected, InvalidInput, SignInNeeded
from dsdesk.model.submission import Submission
from dsdesk.model.template import Template
from tests.connectors.real_parts import gnome_keyring
from tests.desk.warehouse import database, load_template, load_values, refusing_address, workflow
from tests.support import run_when, submit

POSTGRES = Connection(kind="sql", name="PG", url="postgresql://loader@localhost/dwh")
WITH_BASIC = ConnectionKind(
    key="basic",
    label="Basic",
    leads_to="a test's server",
    fields=(
        *NAMING,
        Setting(name="url", label="URL", required=True, clean=secure_origin),
        Setting(name="user", label="User", required=True),
        Setting(name="listener_port", label="Port", default=8000, limits=(1, 65535)),
        *over_http(requests_per_minute=100_000),
    ),
    secret_label="Password",
    basic_user=lambda connection: connection.settings["user"],
    diagnosis="",
    steps={},
    sign_in_step="",
)


async def password_of(desk, connection):
    return await desk.parts.client.session(connection).password()


async def test_a_password_is_optional_and_lives_where_it_is_told_to(idle_desk, home, monkeypatch):
    connections = idle_desk.connections
    saved = await connections.save(POSTGRES, {})
    assert (saved.secret_home, await password_of(idle_desk, saved)) == (SecretHome.NONE, "")
    saved = await connections.save(
        structs.replace(saved, secret_home=SecretHome.ENVIRONMENT, secret_env="PW"), {}
    )
    with pytest.raises(SignInNeeded, match="variable PW"):
        await password_of(idle_desk, saved)
    assert (await connections.statuses())[0].reach is Reach.SIGN_IN
    monkeypatch.setenv("PW", "hunter2")
    assert await password_of(idle_desk, saved) == "hunter2"

    with gnome_keyring(monkeypatch) as keyring:
        saved = await connections.save(
            structs.replace(saved, secret_home=SecretHome.KEYRING), {Secret.PASSWORD: "hunter3"}
        )
        saved = await connections.save(structs.replace(saved, name="Renamed"), {})
        assert (await password_of(idle_desk, saved), keyring.holds("hunter3")) == ("hunter3", True)
        saved = await connections.save(structs.replace(saved, url="sqlite:///x.db"), {})
        assert (await password_of(idle_desk, saved), keyring.values()) == ("", [])
    assert not any(b"hunter" in file.read_bytes() for file in home.iterdir() if file.is_file())


async def test_a_declared_kind_keeps_its_settings_and_sends_a_wrong_password_once(idle_desk, monkeypatch):
    monkeypatch.setitem(KINDS, WITH_BASIC.key, WITH_BASIC)
    logins = []

    async def answer(request):
        logins.append(BasicAuth.decode(request.headers["Authorization"])[:2])
        return web.Response(status=200 if logins[-1] == ("ops", "right") else 401)

    app = web.Application()
    app.router.add_get("/", answer)
    async with Server(app) as server:
        url = str(server.make_url("/"))
        for password, outcome, sent in (("wrong", CredentialsRejected, 1), ("right", object, 5)):
            logins.clear()
            values = {"name": password, "url": url, "user": " ops ", "secret_home": SecretHome.MEMORY}
            saved = await idle_desk.connections.save(
                WITH_BASIC.blank.with_values(values), {Secret.PASSWORD: password}
            )
            session = idle_desk.parts.client.session(await idle_desk.connections.get(saved.id))
            got = await asyncio.gather(
                *(session.request("GET", url) for _ in range(5)), return_exceptions=True
            )
            assert logins == [("ops", password)] * sent
            assert all(isinstance(each, outcome) for each in got)
    assert [each.status for each in got] == [200] * 5
    assert connection_facts.view(saved)["listenerPort"] == 8000
    assert ("User", "ops") in connection_facts.listed(saved)


async def test_what_uses_a_connection_or_a_template_protects_it(idle_desk):
    await database(idle_desk, "DWH")
    source = await database(idle_desk, "ERP")
    template = await load_template(idle_desk, "Orders", source="ERP")
    await workflow(idle_desk, "Direct", "load-sql", load_values(source="ERP"))
    await workflow(idle_desk, "Night", "template", {"template": "Orders"})
    assert (await idle_desk.connections.usage(source)).users == ["the template Orders", "the workflow Direct"]
    with pytest.raises(Conflict, match="run by the workflow Night"):
        await idle_desk.templates.remove([template])

    await idle_desk.jobs.submit([Submission("workflow", {"workflow": "Night"})])
    with pytest.raises(Conflict, match="1 live run"):
        await idle_desk.connections.remove(source)
    with pytest.raises(Conflict, match="another address"):
        await idle_desk.connections.save(structs.replace(source, url="sqlite:///other.db"), {})


async def test_an_import_maps_every_connection_and_names_a_missing_workflow(idle_desk, connection, tmp_path):
    await database(idle_desk, "DWH")
    signed = {"connection": "DWH", "url": "https://example.com/a.csv?access_token=hunter2"}
    theirs = [
        Template(kind="load-sql", name="Orders", defaults=load_values(source="Test")),
        Template(kind="workflow", name="Run", defaults={"workflow": "Night"}),
        Template(kind="load-url", name="Rates", defaults=signed),
    ]
    await idle_desk.templates.export(theirs, file := tmp_path / "templates.json")
    assert ("hunter2" in file.read_text(), "address in Rates" in export_warning(theirs)) == (False, True)
    plan = await idle_desk.templates.plan_import(file)
    assert (plan.unknown_connections, plan.unknown_stored) == ({"Test": "sql"}, {"Night": "workflow"})
    with pytest.raises(InvalidInput, match="no workflow named 'Night'"):
        await idle_desk.templates.do_import(plan, {"Test": "DWH"}, {})
    await idle_desk.templates.do_import(plan, {"Test": "DWH", "Night": ""}, {})
    orders, run = await idle_desk.templates.find("Orders", "Run")
    assert (orders.defaults["source"], run.defaults) == ("EXTCONNECTION:GLOBAL.DWH", {})


async def test_a_shared_value_never_makes_two_jobs_the_same(idle_desk):
    await database(idle_desk, "DWH")
    chosen = [
        await load_template(idle_desk, "Own", source="DWH"),
        await load_template(idle_desk, "Open", sql=""),
    ]
    made = idle_desk.templates.submissions(chosen, {"sql": "select 2", "source": "QA"})
    assert [(each.values["sql"], each.values.get("source")) for each in made] == [
        ("select 1 as id", "QA"),
        ("select 2", None),
    ]


async def test_a_missing_password_is_blamed_on_the_connection_that_lacks_it(desk):
    await database(desk, "DWH")
    with refusing_address() as address:
        await database(desk, "ERP", url=f"postgresql://me@{address}/erp", secret_home=SecretHome.MEMORY)
        run_id = await submit(desk, Submission("load-sql", load_values(source="ERP")))
        await run_when(desk, run_id, lambda run: run.needs_sign_in)
    target, source = await desk.connections.statuses()
    assert (target.trouble, source.reach) == ("", Reach.SIGN_IN)
    assert source.trouble == "The password of ERP is not available."
