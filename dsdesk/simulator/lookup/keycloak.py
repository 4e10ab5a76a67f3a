"""Keycloak's token endpoint, for one client with a service account."""

import base64
import secrets
import time

from aiohttp import web

REALM = "demo"
CLIENT_ID = "lookup-import"
CLIENT_SECRET = "simulated-lookup-secret"


class Keycloak:
    def __init__(self) -> None:
        self.token_seconds = 300.0
        self.tokens_issued = 0
        self._expiries: dict[str, float] = {}

    def expire_tokens(self) -> None:
        self._expiries = {}

    def admits(self, request: web.Request) -> bool:
        return self._expiries.get(request.headers.get("Authorization", ""), 0) > time.time()

    async def token(self, request: web.Request) -> web.Response:
        if request.match_info["realm"] != REALM:
            return web.json_response({"error": "Realm does not exist"}, status=404)
        form = await request.post()
        basic = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        in_form = (form.get("client_id"), form.get("client_secret")) == (CLIENT_ID, CLIENT_SECRET)
        if not in_form and request.headers.get("Authorization") != basic:
            return web.json_response({"error": "invalid_client"}, status=401)
        if form.get("grant_type") != "client_credentials":
            return web.json_response({"error": "unsupported_grant_type"}, status=400)
        token = secrets.token_urlsafe()
        self._expiries[f"Bearer {token}"] = time.time() + self.token_seconds
        self.tokens_issued += 1
        return web.json_response(
            {"access_token": token, "expires_in": self.token_seconds, "token_type": "Bearer"}
        )
