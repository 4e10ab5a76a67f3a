import json

import pytest
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk import setups
from dsdesk.desk.desk import open_desk
from dsdesk.desk.setups import Choices
from dsdesk.desk.templates import OnClash
from dsdesk.model.connection import SecretHome
from dsdesk.model.connection_kinds import KINDS
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.template import Template
from dsdesk.store.profile import Profile
from tests.support import SECRET_VARIABLE, draft_for

ELSEWHERE = "https://elsewhere.example"
NIGHTLY = {"name": "Nightly", "kind": "task-chain", "defaults": {"connection": "test", "space": "S"}}
REPLACE = Choices(connections={"Test": OnClash.REPLACE})


@pytest.fixture
async def mine(idle_desk, sim):
    draft = draft_for(sim, secret_home=SecretHome.MEMORY)
    return await idle_desk.connections.save(draft, {Secret.CLIENT_SECRET: "my secret"})


@pytest.fixture
def take_in(idle_desk, sim, tmp_path):
    async def take_in(choices=None, templates=(), **changed):
        usual = draft_for(sim)
        names = ("kind", "name", "url", "token_url", "client_id", "requests_per_minute")
        entry = {name: getattr(usual, name) for name in names} | {"secret_home": "memory"} | changed
        document = {"format": "dsdesk-setup", "version": 1, "connections": [entry], "templates": templates}
        (tmp_path / "setup.json").write_text(json.dumps(document))
        plan = await setups.plan_import(idle_desk, tmp_path / "setup.json")
        return await setups.do_import(idle_desk, plan, choices or Choices())

    return take_in


async def secret_of(desk, name):
    return await desk.parts.secrets.get(await desk.connections.find(name), Secret.CLIENT_SECRET)


async def test_every_kind_travels_without_its_secret_and_a_second_import_changes_nothing(idle_desk, tmp_path):
    for kind in KINDS.values():
        values = {each.name: "100" for each in kind.fields if each.required}
        values |= {name: ELSEWHERE for name in values if name.endswith("url")} | {"name": kind.key}
        values |= {"url": "postgresql://me@db.example/dw"} if kind.key == "sql" else {}
        draft = kind.blank.with_values(values | {"secret_home": SecretHome.MEMORY})
        await idle_desk.connections.save(draft, {Secret.CLIENT_SECRET: "my secret"})
    await idle_desk.templates.save(
        Template(kind="task-chain", name="T", defaults={"connection": "datasphere"})
    )
    content, _left_out = await setups.exported(idle_desk)
    assert b"my secret" not in content
    (tmp_path / "all.json").write_bytes(content)
    async with open_desk(Profile(tmp_path / "other")) as other:
        for outcome in ("added", "unchanged"):
            done = await setups.do_import(
                other, await setups.plan_import(other, tmp_path / "all.json"), Choices()
            )
            assert (done.connections, done.templates) == ({outcome: len(KINDS)}, {outcome: 1})
        theirs, ours = await other.connections.listed(), await idle_desk.connections.listed()
        assert [structs.replace(a, id=b.id) for a, b in zip(theirs, ours, strict=True)] == ours
    some = json.loads((await setups.exported(idle_desk, template_names=["t"]))[0])
    assert [each["name"] for each in some["connections"]] == ["datasphere"]


@pytest.mark.parametrize("field", ["url", "token_url", "flow_url", "proxy", "ca_file", "client_id"])
async def test_a_replacement_that_leads_elsewhere_loses_secret_and_sign_in(idle_desk, mine, take_in, field):
    idle_desk.parts.secrets.remember(mine, Secret.TOKENS, "tokens")
    with pytest.raises(Conflict, match="already a connection"):
        await take_in(**{field: ELSEWHERE})
    await take_in(REPLACE, **{field: ELSEWHERE})
    assert getattr(await idle_desk.connections.get(mine.id), field) == ELSEWHERE
    assert await secret_of(idle_desk, "Test") is None
    assert await idle_desk.parts.secrets.get(mine, Secret.TOKENS) is None


async def test_a_replacement_in_place_keeps_the_secret_and_where_it_is(idle_desk, mine, take_in):
    await take_in(REPLACE, production=True, secret_home="environment", secret_env=SECRET_VARIABLE)
    assert (await idle_desk.connections.get(mine.id)).production
    assert await secret_of(idle_desk, "Test") == "my secret"


async def test_keeping_both_gives_the_files_templates_the_files_connection(idle_desk, mine, take_in):
    await take_in(Choices(connections={"Test": OnClash.RENAME}), [NIGHTLY], url=ELSEWHERE)
    (template,) = await idle_desk.templates.listed()
    assert template.defaults["connection"] == "EXTCONNECTION:GLOBAL.Test copy"
    assert [await secret_of(idle_desk, name) for name in ("Test", "Test copy")] == ["my secret", None]


@pytest.mark.parametrize(("allowed", "variable"), [((), ""), (("Test",), SECRET_VARIABLE)])
async def test_a_variable_is_read_only_if_allowed(idle_desk, connection, take_in, allowed, variable):
    choices = structs.replace(REPLACE, with_variable=allowed)
    await take_in(choices, url=ELSEWHERE, secret_home="environment", secret_env=SECRET_VARIABLE)
    assert (await idle_desk.connections.get(connection.id)).secret_env == variable


async def test_a_failure_leaves_connections_and_secrets_as_they_were(idle_desk, mine, take_in):
    await idle_desk.templates.save(Template(kind="task-chain", name="Nightly"))
    with pytest.raises(Conflict, match="already a template"):
        await take_in(REPLACE, [NIGHTLY], url=ELSEWHERE)
    assert await idle_desk.connections.listed() == [mine]
    assert await secret_of(idle_desk, "Test") == "my secret"


async def test_nothing_moves_while_another_process_may_remember_the_secret(idle_desk, mine, take_in):
    with idle_desk.profile.lock("engine"), pytest.raises(Conflict, match="Another dsdesk"):
        await take_in(REPLACE, url=ELSEWHERE)
    assert await idle_desk.connections.listed() == [mine]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"id": "abc"}, "has no id"),
        ({"client_secret": "hunter2"}, "has no client_secret"),
        ({"kind": ["sql"]}, 'needs a "kind"'),
        ({"url": "http://plain.example"}, "plain HTTP"),
        ({"production": "perhaps"}, "must be true or false"),
        ({"connect_timeout": float("nan")}, "must be between"),
        ({"name": "\ud800"}, "name|Name"),
        ({"secret_home": "drawer"}, "must be one of"),
    ],
)
async def test_a_bad_connection_is_named(take_in, changed, cause):
    with pytest.raises(InvalidInput, match=rf"Connection 1 in setup\.json.*({cause})") as raised:
        await take_in(**changed)
    assert "hunter2" not in str(raised.value)
