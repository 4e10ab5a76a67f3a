from datetime import timedelta

import pytest
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.model.connection import CheckResult, SecretHome
from dsdesk.simulator.datasphere import API_ACCESS_CLIENT_ID, CLIENT_SECRET, INTERACTIVE_CLIENT_ID
from tests.connectors.signing import browser, browser_draft, failed_step, signed_in
from tests.support import draft_for


@pytest.fixture
def connections(idle_desk):
    return idle_desk.connections


@pytest.fixture(params=["saved", "draft"])
def failure(request, connections):
    async def of(draft, space=""):
        if request.param == "draft":
            return await failed_step(connections.test_draft(draft, {}, None, browser, space))
        return await failed_step(connections.test(await connections.save(draft, {}), space))

    return of


async def warnings(connections):
    await connections.warn_of_expiries()
    return [expiry.text.rpartition(" on ")[0] for expiry in (await connections.statuses())[0].expiries]


async def test_a_good_connection_makes_a_real_read_and_changes_nothing(failure, sim):
    assert await failure(draft_for(sim)) is None
    assert sim.requests[-1].path.endswith("/catalog/spaces")
    assert {request.path for request in sim.requests if request.method == "POST"} == {"/oauth/token"}


@pytest.mark.parametrize(
    ("fields", "step", "said"),
    [
        ({"client_id": "sb-unknown"}, "token", "rejected the client ID or secret"),
        ({"secret_env": "DSDESK_UNSET"}, "token", "DSDESK_UNSET"),
        ({"client_id": INTERACTIVE_CLIENT_ID}, "token", "client's purpose"),
        ({"client_id": API_ACCESS_CLIENT_ID}, "read", "purpose API Access"),
    ],
)
async def test_a_wrong_client_fails_its_step(failure, sim, fields, step, said):
    check = await failure(draft_for(sim, **fields))
    assert (check.step, said in f"{check.text} {check.remedy}") == (step, True)


async def test_a_wrong_token_url_is_named(failure, sim):
    assert "no token service" in (await failure(draft_for(sim, token_url=sim.url))).text


async def test_a_web_page_is_no_successful_read(failure, sim):
    sim.inject("html", path="/spaces", times=None)
    check = await failure(draft_for(sim))
    assert (check.step, "web page" in check.text) == ("read", True)


async def test_a_space_without_a_role_fails_the_read(failure, sim, tenant):
    tenant.add_space("HR", role=False)
    assert "no role in the space HR" in (await failure(draft_for(sim), " hr ")).text


async def test_a_tenant_that_is_down_fails_the_address(failure, sim):
    sim.stop()
    assert (await failure(draft_for(sim))).step == "address"


async def test_consent_fails_when_missing_and_warns_when_it_ends_soon(
    idle_desk, connections, sim, tenant, clock
):
    connection = await signed_in(idle_desk, sim)
    tenant.consent_valid_until = clock.now() + timedelta(days=3)
    assert [check async for check in connections.test(connection)][-1].result is CheckResult.WARNING
    tenant.consent = "NO_CONSENT"
    assert (await failed_step(connections.test(connection))).step == "consent"


async def test_a_drafts_sign_in_serves_later_tests_and_the_saved_connection(connections, sim, tenant):
    tenant.quirks.refresh_token_rotation = True
    draft = browser_draft(sim)
    for _ in range(3):
        assert await failed_step(connections.test_draft(draft, {}, None, browser)) is None
        sim.expire_access_tokens()
    assert await connections.listed() == []
    assert await failed_step(connections.test(await connections.save(draft, {}))) is None
    assert sim.token_requests.count("authorization_code") == 1


async def test_a_drafts_sign_in_is_dropped_when_it_dies_or_the_secret_changes(connections, sim):
    draft = browser_draft(sim, secret_home=SecretHome.MEMORY)

    def attempt(secret=CLIENT_SECRET):
        return failed_step(connections.test_draft(draft, {Secret.CLIENT_SECRET: secret}, None, browser))

    assert await attempt() is None
    sim.expire_access_tokens()
    sim.expire_refresh_tokens()
    assert "expired" in (await attempt()).text
    assert await attempt() is None
    assert (await attempt("typo")).step == "token"


async def test_a_sign_in_is_warned_of_until_it_is_renewed(idle_desk, connections, sim, clock):
    connection = await signed_in(idle_desk, sim)
    clock.jump(days=24)
    assert await warnings(connections) == []
    clock.jump(days=2)
    assert await warnings(connections) == ["The sign-in of Browser expires"]
    await connections.sign_in(connection, {}, browser)
    assert await warnings(connections) == []


async def test_a_consent_is_warned_of_before_and_after_it_expires(idle_desk, connections, sim, tenant, clock):
    tenant.consent_valid_until = clock.now() + timedelta(days=3)
    await signed_in(idle_desk, sim)
    assert await warnings(connections) == ["The consent of Browser expires"]
    clock.jump(days=4)
    tenant.consent = "CONSENT_EXPIRED"
    assert await warnings(connections) == ["The consent of Browser expired"]
    tenant.consent, tenant.consent_valid_until = "CONSENT_GIVEN", clock.now() + timedelta(days=365)
    assert await warnings(connections) == []


async def test_an_oauth_client_is_warned_of_two_weeks_ahead(connections, connection, clock):
    day = f"{clock.now() + timedelta(days=16):%Y-%m-%d}"
    await connections.save(structs.replace(connection, client_expires=day), {})
    assert await warnings(connections) == []
    clock.jump(days=3)
    assert await warnings(connections) == ["The OAuth client of Test expires"]
