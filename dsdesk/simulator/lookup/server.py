"""Serves dsdesk's default routes. It appends what it is sent, so a record that comes twice shows."""

import asyncio
import json
import ssl
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from dsdesk.simulator.hosting import LoopbackServer
from dsdesk.simulator.lookup.keycloak import Keycloak

DEMO_SOURCES = ("Vendors", "Materials", "CostCenters")


@dataclass
class DataSource:
    batches: list[bytes] = field(default_factory=list)
    count: int = 0
    # How many records it held at each signal.
    signalled: list[int] = field(default_factory=list)

    @property
    def records(self) -> list[Any]:
        return [record for batch in self.batches for record in json.loads(batch, parse_float=Decimal)]


def _error(status: int, text: str) -> web.Response:
    return web.json_response({"message": text}, status=status)


class LookupSimulator(LoopbackServer):
    def __init__(
        self,
        sources: Iterable[str] = DEMO_SOURCES,
        port: int = 0,
        ssl_context: ssl.SSLContext | None = None,
        base_path: str = "/auth",
    ) -> None:
        super().__init__(port, ssl_context, _error)
        self.sources = {name: DataSource() for name in sources}
        self.keycloak = Keycloak()
        # Seconds before each request takes effect. A function makes requests overtake each other.
        self.latency: float | Callable[[], float] = 0.0
        self.most_at_once = 0
        self._at_once = 0
        self._base_path = base_path

    def _configure(self, app: web.Application) -> None:
        app.router.add_post(
            self._base_path + "/realms/{realm}/protocol/openid-connect/token", self.keycloak.token
        )
        records = "/api/datasources/{name}/records"
        for method, path, handler in (
            ("GET", records, self._read),
            ("DELETE", records, self._clear),
            ("POST", records, self._append),
            ("POST", "/api/datasources/{name}/signal", self._signal),
            ("POST", "/api/signal", self._signal),
        ):
            app.router.add_route(method, path, self._guarded(handler))

    def _guarded(self, work: Callable[[list[DataSource], bytes], web.Response]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            if not self.keycloak.admits(request):
                return _error(401, "The token is missing or has expired.")
            name = request.match_info.get("name")
            if name is not None and name not in self.sources:
                return _error(404, f"There is no data source {name}.")
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            try:
                await asyncio.sleep(self.latency() if callable(self.latency) else self.latency)
            finally:
                self._at_once -= 1
            return work([self.sources[name]] if name else [*self.sources.values()], await request.read())

        return handle

    def _read(self, sources: list[DataSource], _body: bytes) -> web.Response:
        items = b",".join(batch.strip()[1:-1] for batch in sources[0].batches)
        return web.Response(body=b"[" + items + b"]", content_type="application/json")

    def _clear(self, sources: list[DataSource], _body: bytes) -> web.Response:
        sources[0].batches, sources[0].count = [], 0
        return web.Response(status=204)

    def _append(self, sources: list[DataSource], body: bytes) -> web.Response:
        try:
            records = msgspec.json.decode(body, type=list[msgspec.Raw])
        except msgspec.DecodeError:
            records = []
        if not records:
            return _error(400, "The body must be a JSON array of records.")
        sources[0].batches.append(body)
        sources[0].count += len(records)
        return web.json_response({"accepted": len(records)})

    def _signal(self, sources: list[DataSource], _body: bytes) -> web.Response:
        for source in sources:
            source.signalled.append(source.count)
        return web.Response(status=204)
