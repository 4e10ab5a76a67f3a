"""Access tokens: fetched when needed, and renewed once however many requests see a 401."""

import asyncio
import time
from collections.abc import AsyncGenerator
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from dsdesk.connectors import network
from dsdesk.connectors.secrets import HOW_TO_SIGN_IN, Secret, Secrets
from dsdesk.connectors.transport import Answer, Transport
from dsdesk.model.connection import Connection
from dsdesk.model.connection_kinds import kind_of
from dsdesk.model.errors import (
    CredentialsRejected,
    SignInNeeded,
    Uncertain,
)
from dsdesk.model.wording import one_line

# Asking again at once with a wrong secret could get the client locked.
_REJECTION_KEPT_SECONDS = 60


class Tokens(Struct, frozen=True):
    access: str
    # Wall-clock time, which unlike the monotonic clock counts a laptop's sleep.
    renew_at: float
    refresh: str = ""

    def __repr__(self) -> str:
        return "Tokens(…)"

    def is_usable(self, rejected: str | None) -> bool:
        return self.access != rejected and time.time() < self.renew_at


class _Granted(Struct):
    access_token: str
    expires_in: float | None = None
    refresh_token: str | None = None


class OAuth(httpx.Auth):
    def __init__(self, connection: Connection, secrets: Secrets, transport: Transport) -> None:
        self._connection = connection
        self._secrets = secrets
        self._transport = transport
        self._tokens: Tokens | None = None
        self._renewal: asyncio.Task[Tokens] | None = None
        self._rejection: tuple[float, CredentialsRejected] | None = None
        self._dead_refresh_token = ""

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        token = await self.access_token()
        request.headers["Authorization"] = f"Bearer {token}"
        if (yield request).status_code == 401:
            request.headers["Authorization"] = f"Bearer {await self.access_token(rejected=token)}"
            yield request

    async def access_token(self, rejected: str | None = None) -> str:
        if self._tokens and self._tokens.is_usable(rejected):
            return self._tokens.access
        if self._rejection and time.monotonic() < self._rejection[0]:
            raise self._rejection[1].with_traceback(None)
        if self._renewal is None or self._renewal.done():
            self._renewal = asyncio.create_task(self._renew(rejected))
            self._renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
        # A renewal outlives its caller: abandoning it could lose a rotated refresh token.
        return (await asyncio.shield(self._renewal)).access

    async def redeem(self, code: str, verifier: str, redirect_uri: str) -> None:
        """Finish a browser sign-in."""
        await self._request(
            grant_type="authorization_code", code=code, code_verifier=verifier, redirect_uri=redirect_uri
        )

    async def client_secret(self) -> str:
        return await self._secrets.required(self._connection)

    async def check_at_hand(self) -> None:
        """Raise what is missing to ask for a token, without asking."""
        await self.client_secret()
        if self._connection.uses_browser and not await self._secrets.for_use(self._connection, Secret.TOKENS):
            raise self._signed_out(expired=False)

    async def close(self) -> None:
        if self._renewal and not self._renewal.done():
            await asyncio.wait([self._renewal], timeout=3 if self._connection.uses_browser else 0)
            self._renewal.cancel()

    async def _renew(self, rejected: str | None) -> Tokens:
        if not self._connection.uses_browser:
            return await self._request(grant_type="client_credentials")
        # Another process may have signed in or refreshed meanwhile.
        stored = await self._secrets.for_use(self._connection, Secret.TOKENS)
        tokens = self._tokens = msgspec.json.decode(stored, type=Tokens) if stored else self._tokens
        if tokens and tokens.is_usable(rejected):
            return tokens
        if not tokens or tokens.refresh in ("", self._dead_refresh_token):
            raise self._signed_out(expired=tokens is not None)
        return await self._request(grant_type="refresh_token", refresh_token=tokens.refresh)

    async def _request(self, **form: str) -> Tokens:
        client_id, secret = self._connection.client_id, await self.client_secret()
        sent: dict[str, Any] = (
            {"data": form | {"client_id": client_id, "client_secret": secret}}
            if kind_of(self._connection).posts_credentials
            else {"data": form, "auth": httpx.BasicAuth(client_id, secret)}
        )
        try:
            answer = await self._transport.send("POST", self._connection.token_url, **sent)
            if 400 <= answer.status < 500 and answer.status not in (408, 429):
                raise self._refusal(answer, form)
            if answer.status >= 300:
                raise answer.unusable()
            granted = await answer.parsed(_Granted)
            if not (
                granted.access_token.isascii() and granted.access_token.isprintable() and granted.access_token
            ):
                raise answer.unusable("The access token cannot be sent in a header.")
        except Uncertain as error:
            raise error.before_delivery() from error
        lifetime = granted.expires_in or 3600
        tokens = self._tokens = Tokens(
            granted.access_token,
            time.time() + lifetime - min(60, lifetime / 4),
            granted.refresh_token or form.get("refresh_token", ""),
        )
        if self._connection.uses_browser:
            await self._secrets.keep(self._connection, Secret.TOKENS, msgspec.json.encode(tokens).decode())
        return tokens

    def _refusal(self, answer: Answer, form: dict[str, str]) -> SignInNeeded:
        # The description is left out: token services quote the rejected token in it.
        code = one_line(str(answer.fields().get("error", "")), 40)
        details = f"{answer.details}\n{code}".strip()
        label = self._connection.label
        if "refresh_token" in form and code not in ("invalid_client", "unauthorized_client"):
            self._dead_refresh_token = form["refresh_token"]
            return self._signed_out(expired=True)
        if code == "invalid_grant" and "code" in form:
            return SignInNeeded(
                f"The sign-in to {label} was not accepted.", "Check the redirect URI.", details
            )
        # Keycloak answers a wrong secret with unauthorized_client too.
        is_unclear = code == "unauthorized_client" and kind_of(self._connection).token_advice
        if code in ("unauthorized_client", "unsupported_grant_type", "invalid_grant") and not is_unclear:
            cause = f"The OAuth client of {label} does not allow the grant {form['grant_type']}."
            remedy = (
                "Check the client's purpose in SAP: Technical User goes with client credentials, "
                "and Interactive Usage with browser sign-in."
            )
        elif answer.status in (404, 405):
            cause = f"{network.host_of(answer.url)} has no token service at the token URL."
            remedy = "Copy the Token URL from App Integration in SAP Datasphere; it ends in /oauth/token."
        else:
            cause = f"The token service rejected the client ID or secret of {label}."
            remedy = (
                "Enter them again. An OAuth client that has expired gets a new secret when it is extended."
            )
        rejection = CredentialsRejected(cause, kind_of(self._connection).token_advice or remedy, details)
        self._rejection = (time.monotonic() + _REJECTION_KEPT_SECONDS, rejection)
        return rejection

    def _signed_out(self, *, expired: bool) -> SignInNeeded:
        label = self._connection.label
        cause = f"The sign-in to {label} has expired." if expired else f"You are not signed in to {label}."
        return SignInNeeded(cause, HOW_TO_SIGN_IN)
