"""What every API request passes before its route: token, rate limit, CSRF, role and consent."""

import json
import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from dsdesk.simulator.datasphere.definitions import Space
from dsdesk.simulator.datasphere.oauth import AuthorizationServer, Client
from dsdesk.simulator.datasphere.refusal import Refusal, bad_request
from dsdesk.simulator.datasphere.tenant import Tenant

PUBLISHED = "/api/v1/datasphere"
CLI = "/dwaas-core/api/v1"

_CSRF_HEADER = "x-csrf-token"
_SESSION_COOKIE = "JSESSIONID"


@dataclass(frozen=True, slots=True)
class Call:
    tenant: Tenant
    client: Client
    user: str
    request: web.Request
    body: bytes

    def __getitem__(self, path_parameter: str) -> str:
        return self.request.match_info[path_parameter]

    @property
    def space(self) -> Space:
        return self.tenant.estate.spaces[self["space"]]

    @property
    def published(self) -> bool:
        return self.request.path.startswith(PUBLISHED)


@dataclass(frozen=True, slots=True)
class Route:
    """`serve` returns a response, or a value to send as JSON. `command` is its name in SAP's CLI."""

    method: str
    path: str
    serve: Callable[[Call], object]
    command: str | None = None


def twin_routes(method: str, path: str, serve: Callable[[Call], object], command: str) -> list[Route]:
    """The same operation in the published family and in the CLI's."""
    return [Route(method, PUBLISHED + path, serve), Route(method, CLI + path, serve, command)]


def whole_number(text: str, meaning: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise bad_request(f"The {meaning} must be a whole number, not '{text}'.")
    return int(text)


class Gatekeeper:
    def __init__(self, tenant: Tenant, authorization: AuthorizationServer) -> None:
        self._tenant = tenant
        self._authorization = authorization
        self._windows: dict[Client, tuple[float, int]] = {}
        self._csrf_token = secrets.token_hex(16)
        self._session = secrets.token_hex(16)

    def guard(self, route: Route) -> web.RouteDef:
        return web.route(route.method, route.path, partial(self._serve, route))

    def hand_out_csrf_token(self, call: Call) -> web.Response:
        answer = web.Response()
        if call.request.headers.get(_CSRF_HEADER, "").lower() == "fetch":
            answer.headers[_CSRF_HEADER] = self._csrf_token
            answer.set_cookie(_SESSION_COOKIE, self._session, httponly=True)
        return answer

    async def _serve(self, route: Route, request: web.Request) -> web.Response:
        client = self._authorization.bearer_of(request)
        rate_headers = self._count_request(client)
        if client.user is None:
            raise Refusal(403)
        call = Call(self._tenant, client, client.user, request, await request.read())
        with self._tenant.at_present():
            self._check_rights(call)
            result = route.serve(call)
        if not isinstance(result, web.Response):
            result = web.json_response(text=json.dumps(result, separators=(",", ":")))
        result.headers.update(rate_headers)
        return result

    def _count_request(self, client: Client) -> dict[str, str]:
        quirks, now = self._tenant.quirks, self._tenant.clock()
        limit = quirks.rate_limit
        if limit is None:
            return {}
        opened, used = self._windows.get(client, (now, 0))
        if now >= opened + quirks.rate_window_seconds:
            opened, used = now, 0
        self._windows[client] = opened, used + 1
        reset = str(math.ceil(quirks.rate_window_seconds - (now - opened)))
        headers = {
            "X-Ratelimit-Limit": str(limit),
            "X-Ratelimit-Remaining": str(max(0, limit - used - 1)),
            "X-Ratelimit-Reset": reset,
        }
        if used >= limit:
            raise Refusal(429, "Too many requests.", "tooManyRequests", headers | {"Retry-After": reset})
        return headers

    def _check_rights(self, call: Call) -> None:
        request, tenant = call.request, self._tenant
        writing = request.method != "GET"
        proof = request.headers.get(_CSRF_HEADER), request.cookies.get(_SESSION_COOKIE)
        if writing and tenant.quirks.csrf_required and proof != (self._csrf_token, self._session):
            raise Refusal(403, headers={_CSRF_HEADER: "required"})
        if "space" not in request.match_info:
            return
        # Nobody holds a role in a space that does not exist.
        if call["space"] not in tenant.estate.spaces or not call.space.role:
            raise Refusal(403)
        if writing and call.client.interactive and tenant.consent != "CONSENT_GIVEN":
            raise Refusal(403, "The user has no valid consent to run tasks.", tenant.consent)
