import httpx
from oidc_provider_mock import run_server_in_thread

from tests.connectors.signing import browser_draft


async def test_the_sign_in_works_with_an_independent_oauth_server(idle_desk, sim, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")

    async def submit_form(address):
        async with httpx.AsyncClient(trust_env=False, follow_redirects=True) as client:
            (await client.post(address, data={"sub": "operator"})).raise_for_status()

    with run_server_in_thread() as server:
        url = f"http://localhost:{server.server_port}"
        addresses = {
            "token_url": f"{url}/oauth2/token",
            "authorize_url": f"{url}/oauth2/authorize?scope=openid",
        }
        connection = await idle_desk.connections.save(browser_draft(sim, url=url, **addresses), {})
        await idle_desk.connections.sign_in(connection, {}, submit_form)
        session = idle_desk.parts.client.session(connection)
        first = await session.oauth.access_token()
        assert await session.oauth.access_token(rejected=first) != first
        assert (await session.request("GET", f"{url}/userinfo")).fields()["sub"] == "operator"
