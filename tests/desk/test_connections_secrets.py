import itertools

import pytest
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.desk.desk import open_desk
from dsdesk.model.connection import SecretHome
from dsdesk.model.errors import Conflict, CredentialsRejected, InvalidInput, KeyringUnavailable
from dsdesk.simulator.datasphere import CLIENT_SECRET, Task
from dsdesk.store.profile import Profile
from tests.connectors.real_parts import gnome_keyring
from tests.connectors.signing import browser, browser_draft, failed_step
from tests.processes.steps import started
from tests.support import SECRET_VARIABLE, chain_job, draft_for

TYPED = {Secret.CLIENT_SECRET: CLIENT_SECRET}


@pytest.fixture
def keyring(monkeypatch):
    with gnome_keyring(monkeypatch) as keyring:
        yield keyring


@pytest.fixture
def connections(idle_desk):
    return idle_desk.connections


def on_disk(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("old", "new"), list(itertools.permutations(sorted({*SecretHome} - {SecretHome.NONE}), 2))
)
async def test_secrets_move_between_homes_and_leave_nothing_behind(
    idle_desk, connections, sim, keyring, home, old, new
):
    typed = TYPED | {Secret.PROXY_PASSWORD: "open-sesame"}
    saved = await connections.save(draft_for(sim, secret_home=old, proxy_user="operator"), typed)
    moved = await connections.save(structs.replace(saved, secret_home=new, secret_env=SECRET_VARIABLE), {})
    assert await failed_step(connections.test(moved)) is None
    assert await idle_desk.parts.secrets.get(moved, Secret.PROXY_PASSWORD) == "open-sesame"
    assert keyring.holds(CLIENT_SECRET) == (new is SecretHome.KEYRING)
    assert keyring.holds("open-sesame") == (new is not SecretHome.MEMORY)
    assert not any(secret.encode() in on_disk(home) for secret in typed.values())
    assert (await connections.remove(moved), keyring.values()) == (None, [])


async def test_a_copy_has_its_own_secret_and_an_edit_keeps_it(connections, sim, keyring):
    draft = draft_for(sim, secret_home=SecretHome.KEYRING, proxy_user="operator")
    with pytest.raises(InvalidInput, match="Client secret is required"):
        await connections.save(draft, {})
    original = await connections.save(draft, TYPED | {Secret.PROXY_PASSWORD: "open-sesame"})
    copy = await connections.save(await connections.copy_of(original), {}, original)
    await connections.remove(original)
    renamed = await connections.save(
        structs.replace(copy, name="Other", proxy_user=""), {Secret.CLIENT_SECRET: ""}
    )
    assert (await connections.listed(), keyring.holds("open-sesame")) == ([renamed], False)
    assert await failed_step(connections.test(renamed)) is None


async def test_a_long_sign_in_outlives_the_process_but_not_a_change_of_tenant(
    connections, sim, tenant, keyring, home
):
    tenant.quirks.token_length = 8192
    saved = await connections.save(browser_draft(sim, secret_home=SecretHome.KEYRING), TYPED)
    await connections.sign_in(saved, {}, browser)
    async with open_desk(Profile(home)) as later:
        assert await failed_step(later.connections.test(saved)) is None
    assert (sim.token_requests, b"A" * 100 in on_disk(home)) == (["authorization_code"], False)
    moved = await connections.save(structs.replace(saved, flow_url=sim.url), {})
    assert "not signed in" in (await failed_step(connections.test(moved))).text
    assert not keyring.holds("A" * 100)


async def test_a_locked_keyring_is_named_wherever_it_is_in_the_way(connections, sim, keyring):
    saved = await connections.save(draft_for(sim, secret_home=SecretHome.KEYRING), TYPED)
    keyring.lock()
    check = await failed_step(connections.test(saved))
    assert (check.step, "keyring is locked" in check.text) == ("token", True)
    with pytest.raises(KeyringUnavailable, match="locked"):
        await connections.save(await connections.copy_of(saved), {}, saved)
    await connections.sign_in(saved, TYPED, browser)
    assert await failed_step(connections.test(saved)) is None
    assert "locked" in str(await connections.remove(saved))


async def test_without_a_keyring_a_secret_lasts_for_the_session_only(connections, sim, home):
    assert "memory only" in str(await connections.keyring_problem())
    with pytest.raises(KeyringUnavailable):
        await connections.save(draft_for(sim, secret_home=SecretHome.KEYRING), TYPED)
    with pytest.raises(KeyringUnavailable, match="https_proxy"):
        await connections.save(draft_for(sim, proxy_user="operator"), {Secret.PROXY_PASSWORD: "open-sesame"})
    assert await connections.listed() == []
    saved = await connections.save(draft_for(sim, secret_home=SecretHome.MEMORY), TYPED)
    assert await failed_step(connections.test(saved)) is None
    async with open_desk(Profile(home)) as later:
        assert not await later.connections.has_secret(saved)
    assert CLIENT_SECRET.encode() not in on_disk(home)


async def test_a_mistyped_secret_does_not_replace_one_that_works(connections, sim):
    saved = await connections.save(draft_for(sim, secret_home=SecretHome.MEMORY), TYPED)
    with pytest.raises(CredentialsRejected):
        await connections.sign_in(saved, {Secret.CLIENT_SECRET: "typo"}, browser)
    assert await failed_step(connections.test(saved)) is None


async def test_a_name_is_unique_within_its_partition(connections, sim, connection):
    with pytest.raises(InvalidInput, match="already has a connection"):
        await connections.save(draft_for(sim, name="test"), {})
    other = await connections.save(draft_for(sim, partition="fin"), {})
    assert await connections.find("EXTCONNECTION:FIN.Test") == other


async def test_a_live_run_keeps_its_connection_and_tenant(desk, sim, tenant, connection):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    await started(desk, chain_job())
    with pytest.raises(Conflict, match="1 live run"):
        await desk.connections.remove(connection)
    with pytest.raises(Conflict, match="another address"):
        await desk.connections.save(structs.replace(connection, url=f"http://localhost:{sim.port}"), {})
