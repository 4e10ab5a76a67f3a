import base64
import hashlib
import json

import httpx
import pytest

from dsdesk.simulator.datasphere import API_ACCESS_CLIENT_ID, INTERACTIVE_CLIENT_ID, TECHNICAL_CLIENT_ID

CONSENT = "/dwaas-core/api/v1/tasks/consent"
REDIRECT = "http://127.0.0.1:8080/"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=").decode()


def authorize(api, redirect=REDIRECT):
    query = {
        "response_type": "code",
        "client_id": INTERACTIVE_CLIENT_ID,
        "redirect_uri": redirect,
        "state": "s",
    }
    return api.get(
        "/oauth/authorize", params=query | {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
    )


def code_form(api):
    reply = httpx.URL(authorize(api).headers["Location"]).params
    assert reply["state"] == "s"
    return {"code": reply["code"], "redirect_uri": REDIRECT, "code_verifier": VERIFIER}


def sign_in_as_user(api):
    return api.sign_in(INTERACTIVE_CLIENT_ID, "authorization_code", **code_form(api))


def refresh(api, tokens):
    return api.ask_token(INTERACTIVE_CLIENT_ID, "refresh_token", refresh_token=tokens["refresh_token"])


def test_wrong_secrets_and_grants_are_named(api):
    assert (
        api.ask_token(TECHNICAL_CLIENT_ID, "client_credentials", "wrong").json()["error"] == "invalid_client"
    )
    assert api.ask_token(INTERACTIVE_CLIENT_ID, "client_credentials").json()["error"] == "unauthorized_client"


@pytest.mark.parametrize(
    "wrong", [{"code_verifier": "other"}, {"redirect_uri": REDIRECT + "x"}, {"code": "x"}]
)
def test_a_code_is_bound_to_its_verifier_and_redirect(api, wrong):
    answer = api.ask_token(INTERACTIVE_CLIENT_ID, "authorization_code", **code_form(api) | wrong)
    assert answer.json()["error"] == "invalid_grant"


def test_a_code_works_once_and_goes_only_to_loopback(api):
    form = code_form(api)
    answers = [api.ask_token(INTERACTIVE_CLIENT_ID, "authorization_code", **form) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 400]
    assert authorize(api, "http://elsewhere.invalid/").status_code == 400


def test_refresh_tokens_rotate_and_expire(tenant, sim, api):
    first = sign_in_as_user(api)
    assert refresh(api, first).json()["refresh_token"] == first["refresh_token"]
    tenant.quirks.refresh_token_rotation = True
    second = refresh(api, first).json()
    assert refresh(api, first).status_code == 401
    sim.expire_refresh_tokens()
    assert refresh(api, second).status_code == 401
    assert sim.token_requests == [
        "client_credentials",
        "authorization_code",
        "refresh_token",
        "refresh_token",
    ]


def test_access_tokens_can_be_long_and_expire(tenant, sim, api, clock):
    tenant.quirks.token_length = 8192
    for expire in (sim.expire_access_tokens, lambda: clock.advance(3600)):
        assert len(api.sign_in()["access_token"]) == 8192
        assert api.get(CONSENT).status_code == 200
        expire()
        assert api.get(CONSENT).status_code == 401


def test_an_api_access_client_gets_a_token_that_opens_nothing(api):
    claims = json.loads(
        base64.urlsafe_b64decode(api.sign_in(API_ACCESS_CLIENT_ID)["access_token"].split(".")[1] + "==")
    )
    assert "apiaccess" in claims["scope"][0]
    assert "user_name" not in claims
    assert api.get(CONSENT).status_code == 403


def test_a_space_without_a_role_answers_403_with_no_body(tenant, api):
    tenant.add_space("S", role=False)
    answer = api.chain("run")
    assert (answer.status_code, answer.content) == (403, b"")
    assert answer.headers["x-correlationid"]


def test_only_interactive_starts_need_consent(tenant, api):
    tenant.add_chain("S", "TC", [])
    assert "validUntil" in api.get(CONSENT).json()
    tenant.consent = "CONSENT_EXPIRED"
    log_id = api.run()
    sign_in_as_user(api)
    assert api.get(CONSENT).json() == {"status": "CONSENT_EXPIRED"}
    assert (api.chain("run").status_code, api.log(log_id).status_code) == (403, 200)


def test_csrf_needs_both_the_token_and_the_cookie(tenant, api):
    tenant.quirks.csrf_required = True
    tenant.add_chain("S", "TC", [])
    assert api.chain("run").headers["x-csrf-token"] == "required"
    proof = {
        "x-csrf-token": api.get("/api/v1/csrf", headers={"x-csrf-token": "fetch"}).headers["x-csrf-token"]
    }
    assert api.chain("run", headers=proof).status_code == 200
    api.cookies.clear()
    assert api.chain("run", headers=proof).status_code == 403


def test_the_rate_limit_says_when_it_resets(tenant, api, clock):
    tenant.quirks.rate_limit = 2
    assert [api.get(CONSENT).headers["X-Ratelimit-Remaining"] for _ in range(2)] == ["1", "0"]
    clock.advance(45)
    refused = api.get(CONSENT)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "15")
    clock.advance(15)
    assert api.get(CONSENT).status_code == 200
