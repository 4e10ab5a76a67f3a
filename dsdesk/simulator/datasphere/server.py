"""Puts a tenant's routes and its authorization server on one loopback port."""

import asyncio
import ssl
import uuid
from email.utils import formatdate

from aiohttp import web
from aiohttp.typedefs import Handler

from dsdesk.simulator.datasphere import consent_routes, flow_routes, list_routes, task_routes
from dsdesk.simulator.datasphere.discovery import discovery_document
from dsdesk.simulator.datasphere.gatekeeper import CLI, Gatekeeper, Route
from dsdesk.simulator.datasphere.oauth import AuthorizationServer
from dsdesk.simulator.datasphere.refusal import Refusal, error_answer
from dsdesk.simulator.datasphere.tenant import Tenant
from dsdesk.simulator.hosting import LoopbackServer

_TOKEN_PATH = "/oauth/token"
_AUTHORIZE_PATH = "/oauth/authorize"
_API_ROUTES = [*task_routes.ROUTES, *flow_routes.ROUTES, *list_routes.ROUTES, *consent_routes.ROUTES]


class Simulator(LoopbackServer):
    def __init__(self, tenant: Tenant, port: int = 0, ssl_context: ssl.SSLContext | None = None) -> None:
        super().__init__(port, ssl_context, error_answer)
        self.tenant = tenant
        self._authorization = AuthorizationServer(tenant)
        self._gatekeeper = Gatekeeper(tenant, self._authorization)

    @property
    def token_url(self) -> str:
        return self.url + _TOKEN_PATH

    @property
    def authorize_url(self) -> str:
        return self.url + _AUTHORIZE_PATH

    @property
    def token_requests(self) -> list[str]:
        """The grant type of each token handed out, oldest first."""
        return list(self._authorization.grants_served.copy())

    def expire_access_tokens(self) -> None:
        self._authorization.expire_access_tokens()

    def expire_refresh_tokens(self) -> None:
        self._authorization.expire_refresh_tokens()

    def _configure(self, app: web.Application) -> None:
        app.middlewares.append(self._answer_like_sap)
        app.on_response_prepare.append(self._add_headers)
        app.router.add_get(_AUTHORIZE_PATH, self._authorization.authorize)
        app.router.add_post(_TOKEN_PATH, self._authorization.token)
        routes = [
            *_API_ROUTES,
            Route("GET", "/api/v1/csrf", self._gatekeeper.hand_out_csrf_token),
            Route("GET", CLI + "/discovery", lambda _: discovery_document(_API_ROUTES, self.url)),
        ]
        app.add_routes(self._gatekeeper.guard(route) for route in routes)

    async def _add_headers(self, _request: web.Request, answer: web.StreamResponse) -> None:
        answer.headers["x-correlationid"] = str(uuid.uuid4())
        answer.headers["Date"] = formatdate(self.tenant.clock(), usegmt=True)

    @web.middleware
    async def _answer_like_sap(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if latency := self.tenant.quirks.latency:
            await asyncio.sleep(latency)
        try:
            return await handler(request)
        except Refusal as refusal:
            return refusal.answer()
        except web.HTTPClientError as error:
            return error_answer(error.status, f"There is no route {request.method} {request.path}.")
