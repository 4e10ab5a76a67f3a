"""The authorization-code grant: the operator signs in in a browser, which comes back to a loopback port."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

import httpx
from aiohttp import web

from dsdesk.connectors.oauth import OAuth
from dsdesk.model.connection import Connection
from dsdesk.model.errors import SignInNeeded
from dsdesk.model.wording import one_line

WAIT_SECONDS = 300


async def sign_in(
    connection: Connection, oauth: OAuth, open_browser: Callable[[str], Awaitable[None]]
) -> None:
    await oauth.client_secret()
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()
    redirect = urlsplit(connection.redirect_uri)
    returned: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()

    async def receive(request: web.BaseRequest) -> web.Response:
        # Anything without our state is not the answer to our request, and must not end the wait.
        if returned.done() or not secrets.compare_digest(
            request.query.get("state", "").encode(), state.encode()
        ):
            return web.Response(status=400, text="This is not the sign-in that dsdesk is waiting for.")
        returned.set_result(dict(request.query))
        return web.Response(text="You can close this tab and go back to dsdesk.")

    runner = web.ServerRunner(web.Server(receive, access_log=None), shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, redirect.hostname or "", redirect.port or 80)
        address = httpx.URL(connection.authorize_url).copy_merge_params(
            {
                "response_type": "code",
                "client_id": connection.client_id,
                "redirect_uri": connection.redirect_uri,
                "state": state,
                "code_challenge": challenge,
                "code_challenge_method": "S256",
            }
        )
        await open_browser(str(address))
        query = await asyncio.wait_for(returned, WAIT_SECONDS)
    except TimeoutError:
        raise SignInNeeded(
            f"The browser did not come back within {WAIT_SECONDS // 60} minutes.",
            f"Check that the OAuth client in SAP has the redirect URI {connection.redirect_uri}.",
        ) from None
    finally:
        await runner.cleanup()
    if "code" not in query:
        reason = one_line(query.get("error_description") or query.get("error") or "no reason given")
        raise SignInNeeded(
            f"The sign-in was refused: {reason}", "Try again, or check the OAuth client in SAP."
        )
    await oauth.redeem(query["code"], verifier, connection.redirect_uri)


async def _listen(runner: web.ServerRunner, host: str, port: int) -> None:
    try:
        # Browsers fall back to 127.0.0.1 for localhost, and not every computer has IPv6.
        await web.TCPSite(runner, "127.0.0.1" if host == "localhost" else host, port).start()
    except OSError as error:
        raise SignInNeeded(
            f"The sign-in needs port {port} of this computer, which is in use or not allowed.",
            "Close the program that holds it, or use another redirect URI here and on the OAuth "
            "client in SAP.",
            str(error),
        ) from error
