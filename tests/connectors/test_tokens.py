import asyncio

import httpx
import pytest

from dsdesk.connectors.datasphere.api import Datasphere
from dsdesk.model.connection import Reach
from dsdesk.model.errors import CredentialsRejected, NotDelivered, SignInNeeded, Uncertain
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import Task
from dsdesk.store.events import Topic
from tests.connectors.signing import browser, browser_draft, signed_in
from tests.processes.steps import started
from tests.support import SECRET_VARIABLE, chain_job, draft_for, ended, run_when, until


def read(desk, connection):
    return Datasphere(desk.parts.client.session(connection)).consent()


async def settled(desk):
    """Saving or signing in makes the desk drop its session a moment later, which would blur a count."""
    with desk.feed.signalling(Topic.RAISE_WINDOW) as seen:
        await desk.raise_window()
        await seen.wait()


@pytest.mark.parametrize("with_browser", [False, True])
async def test_fifty_submissions_need_one_token(desk, sim, tenant, connection, with_browser):
    label = (await signed_in(desk, sim)).label if with_browser else connection.label
    await settled(desk)
    for n in range(50):
        tenant.add_chain("S", f"TC{n}", [Task("V_A")])
    runs = await desk.jobs.submit([chain_job(f"TC{n}", connection=label) for n in range(50)])
    assert {(await ended(desk, run.id)).status for run in runs} == {RunStatus.COMPLETED}
    assert (len(tenant.starts), len(sim.token_requests)) == (50, 1)


@pytest.mark.parametrize("quirk", [None, "refresh_token_rotation", "refresh_omits_token"])
async def test_twenty_simultaneous_401s_cause_one_refresh(idle_desk, sim, tenant, quirk):
    if quirk:
        setattr(tenant.quirks, quirk, True)
    connection = await signed_in(idle_desk, sim)
    await settled(idle_desk)
    for refreshes in (1, 2):
        sim.expire_access_tokens()
        await asyncio.gather(*(read(idle_desk, connection) for _ in range(20)))
        assert sim.token_requests.count("refresh_token") == refreshes


async def test_a_short_lived_token_is_renewed(idle_desk, sim, tenant, connection):
    tenant.quirks.access_token_lifetime = 1
    await settled(idle_desk)
    oauth = idle_desk.parts.client.session(connection).oauth
    first = await oauth.access_token()

    async def is_new():
        return await oauth.access_token() != first

    await until(is_new)
    assert sim.token_requests == ["client_credentials"] * 2


async def test_a_dead_refresh_token_asks_for_a_sign_in_and_fails_no_run(desk, sim, tenant):
    tenant.add_chain("S", "TC", [Task("V_A", gate="g")])
    connection = await signed_in(desk, sim)
    run_id = await started(desk, chain_job(connection="Browser"))
    sim.expire_refresh_tokens()
    sim.expire_access_tokens()
    run = await run_when(desk, run_id, lambda run: run.needs_sign_in)
    assert (run.status, run.trouble.cause) == (RunStatus.RUNNING, "The sign-in to Browser has expired.")
    assert (await desk.connections.statuses())[0].reach is Reach.SIGN_IN
    tenant.open_gate("g")
    await desk.connections.sign_in(connection, {}, browser)
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


@pytest.mark.parametrize("kind", ["status", "html", "drop"])
async def test_a_passing_fault_of_the_token_service_costs_no_sign_in(idle_desk, sim, kind):
    connection = await signed_in(idle_desk, sim)
    sim.expire_access_tokens()
    sim.inject(kind, path="/oauth/token")
    with pytest.raises(NotDelivered) as raised:
        await read(idle_desk, connection)
    assert not isinstance(raised.value, SignInNeeded)
    assert (await read(idle_desk, connection)).status == "CONSENT_GIVEN"


async def test_a_rejected_secret_is_not_tried_again_at_once(idle_desk, sim, connection, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, "wrong")
    await settled(idle_desk)
    for _ in range(3):
        with pytest.raises(CredentialsRejected):
            await read(idle_desk, connection)
    assert len(sim.requests) == 1


async def test_the_socket_timeout_is_the_connections(idle_desk, sim):
    connection = await idle_desk.connections.save(draft_for(sim, socket_timeout=0.2), {})
    sim.inject("hang", times=None)
    with pytest.raises((Uncertain, NotDelivered), match=r"did not answer within 0\.2 s"):
        await read(idle_desk, connection)


async def test_the_sign_in_uses_pkce_and_ignores_an_answer_with_another_state(idle_desk, sim):
    connection = await idle_desk.connections.save(browser_draft(sim), {})

    async def stale_tab_first(address):
        async with httpx.AsyncClient(trust_env=False) as client:
            stale = await client.get(connection.redirect_uri, params={"code": "old", "state": "älter"})
        assert stale.status_code == 400
        await browser(address)

    await idle_desk.connections.sign_in(connection, {}, stale_tab_first)
    authorize, token = sim.requests
    assert (authorize.query["code_challenge_method"], b"code_verifier=" in token.body) == ("S256", True)


async def test_a_denied_sign_in_gives_its_reason(idle_desk, sim):
    connection = await idle_desk.connections.save(browser_draft(sim), {})

    async def deny(address):
        await browser(
            f"{connection.redirect_uri}?error=access_denied&state={httpx.URL(address).params['state']}"
        )

    with pytest.raises(SignInNeeded, match="The sign-in was refused: access_denied"):
        await idle_desk.connections.sign_in(connection, {}, deny)


async def test_a_taken_port_is_explained(idle_desk, sim):
    with pytest.raises(SignInNeeded, match=f"needs port {sim.port}"):
        await signed_in(idle_desk, sim, redirect_uri=sim.url)
