"""The authorization server: three kinds of client, their grants and their tokens."""

import base64
import hashlib
import json
import secrets
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from aiohttp import web

from dsdesk.simulator.datasphere.refusal import Refusal
from dsdesk.simulator.datasphere.tenant import Tenant

TECHNICAL_CLIENT_ID = "sb-00000000-0000-4000-8000-000000000001!b1001|client!b100"
INTERACTIVE_CLIENT_ID = "sb-00000000-0000-4000-8000-000000000002!b1001|client!b100"
API_ACCESS_CLIENT_ID = "sb-00000000-0000-4000-8000-000000000003!b1001|client!b100"
# Has the characters that go wrong when a client percent-encodes its Basic credentials.
CLIENT_SECRET = "simulator$not-a-secret="

_REGISTERED_REDIRECT = "http://localhost:8080/"
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_GRANTS_KEPT = 10_000


@dataclass(frozen=True, slots=True)
class Client:
    id: str
    grants: tuple[str, ...]
    scope: str
    user: str | None

    @property
    def interactive(self) -> bool:
        return "authorization_code" in self.grants


_CLIENTS = {
    client.id: client
    for client in (
        Client(TECHNICAL_CLIENT_ID, ("client_credentials",), "uaa.resource", "Technical User"),
        Client(INTERACTIVE_CLIENT_ID, ("authorization_code", "refresh_token"), "openid", "Interactive User"),
        Client(API_ACCESS_CLIENT_ID, ("client_credentials",), "simulator!t1.apiaccess", None),
    )
}


class OAuthRefusal(Refusal):
    def answer(self) -> web.Response:
        return web.json_response({"error": self.code, "error_description": self.message}, status=self.status)


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _is_loopback(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
    except ValueError:
        return False
    return parts.scheme == "http" and parts.hostname in _LOOPBACK_HOSTS


def _authenticate_client(authorization: str, form: Mapping[str, str]) -> Client:
    client_id, secret = form.get("client_id", ""), form.get("client_secret", "")
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() == "basic":
        try:
            client_id, _, secret = base64.b64decode(encoded).decode().partition(":")
        except ValueError:
            client_id = ""
    if client_id not in _CLIENTS or secret != CLIENT_SECRET:
        raise OAuthRefusal(401, "Bad credentials", "invalid_client")
    return _CLIENTS[client_id]


class AuthorizationServer:
    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._lock = threading.Lock()
        self._authorize_query_by_code: dict[str, Mapping[str, str]] = {}
        self._access_tokens: dict[str, tuple[Client, float]] = {}
        self._refresh_tokens: set[str] = set()
        self.grants_served: deque[str] = deque(maxlen=_GRANTS_KEPT)

    def expire_access_tokens(self) -> None:
        with self._lock:
            self._access_tokens.clear()

    def expire_refresh_tokens(self) -> None:
        with self._lock:
            self._refresh_tokens.clear()

    def bearer_of(self, request: web.Request) -> Client:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        with self._lock:
            client, expiry = self._access_tokens.get(token, (None, 0))
        if scheme.lower() != "bearer" or client is None or expiry <= self._tenant.clock():
            raise Refusal(401, "The access token is missing, unknown or expired.", "unauthorized")
        return client

    async def authorize(self, request: web.Request) -> web.Response:
        query = dict(request.query)
        client = _CLIENTS.get(query.get("client_id", ""))
        redirect = query.get("redirect_uri", _REGISTERED_REDIRECT)
        if client is None:
            raise OAuthRefusal(400, "No such client.", "invalid_client")
        if not client.interactive:
            raise OAuthRefusal(400, "This client cannot sign users in.", "unauthorized_client")
        if not _is_loopback(redirect):
            raise OAuthRefusal(400, "The redirect URI is not registered.", "invalid_request")
        if query.get("response_type") != "code" or query.get("prompt") == "login":
            raise OAuthRefusal(400, "Unsupported response_type or prompt.", "invalid_request")
        if "code_challenge" in query and query.get("code_challenge_method") != "S256":
            raise OAuthRefusal(400, "The code challenge method must be S256.", "invalid_request")
        reply = {"code": secrets.token_urlsafe(16)}
        self._authorize_query_by_code[reply["code"]] = query
        if "state" in query:
            reply["state"] = query["state"]
        location = f"{redirect}{'&' if '?' in redirect else '?'}{urlencode(reply)}"
        return web.Response(status=302, headers={"Location": location})

    async def token(self, request: web.Request) -> web.Response:
        form = dict(parse_qsl((await request.read()).decode(errors="replace")))
        client = _authenticate_client(request.headers.get("Authorization", ""), form)
        grant = form.get("grant_type", "")
        if grant not in client.grants:
            raise OAuthRefusal(400, f"This client may not use grant type '{grant}'.", "unauthorized_client")
        with self._lock:
            refresh_token = None
            if grant == "authorization_code":
                self._redeem_code(form)
                refresh_token = self._new_refresh_token()
            elif grant == "refresh_token":
                refresh_token = self._redeem_refresh_token(form.get("refresh_token", ""))
            answer = self._issue(client)
        if refresh_token:
            answer["refresh_token"] = refresh_token
        self.grants_served.append(grant)
        return web.json_response(answer)

    def _redeem_code(self, form: Mapping[str, str]) -> None:
        asked = self._authorize_query_by_code.pop(form.get("code", ""), None)
        if asked is None:
            raise OAuthRefusal(400, "The code is unknown or already used.", "invalid_grant")
        if "redirect_uri" in asked and form.get("redirect_uri") != asked["redirect_uri"]:
            raise OAuthRefusal(400, "The redirect URI differs from the one authorized.", "invalid_grant")
        proof = _base64url(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        if asked.get("code_challenge", proof) != proof:
            raise OAuthRefusal(400, "The code verifier does not match the challenge.", "invalid_grant")

    def _redeem_refresh_token(self, token: str) -> str | None:
        if token not in self._refresh_tokens:
            raise OAuthRefusal(401, "The refresh token is unknown or expired.", "invalid_token")
        if self._tenant.quirks.refresh_token_rotation:
            self._refresh_tokens.remove(token)
            return self._new_refresh_token()
        return None if self._tenant.quirks.refresh_omits_token else token

    def _new_refresh_token(self) -> str:
        token = self._padded(secrets.token_urlsafe(24))
        self._refresh_tokens.add(token)
        return token

    def _issue(self, client: Client) -> dict[str, object]:
        now, lifetime = self._tenant.clock(), self._tenant.quirks.access_token_lifetime
        token_id = secrets.token_hex(16)
        claims = {
            "jti": token_id,
            "client_id": client.id,
            "scope": [client.scope],
            "exp": int(now + lifetime),
        }
        if client.user:
            claims["user_name"] = client.user
        signed = (_base64url(json.dumps(part).encode()) for part in ({"alg": "RS256", "typ": "JWT"}, claims))
        token = self._padded(".".join((*signed, secrets.token_urlsafe(24))))
        self._access_tokens = {key: grant for key, grant in self._access_tokens.items() if grant[1] > now}
        self._access_tokens[token] = client, now + lifetime
        answer = {
            "access_token": token,
            "token_type": "bearer",
            "expires_in": int(lifetime),
            "scope": client.scope,
            "jti": token_id,
        }
        return answer | {"id_token": token} if client.interactive else answer

    def _padded(self, token: str) -> str:
        return token.ljust(self._tenant.quirks.token_length, "A")
