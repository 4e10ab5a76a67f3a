"""Puts a warehouse's function modules on a loopback port, and passes its notifications on as SOAP."""

import asyncio
import base64
import contextlib
import re
import ssl
import time
from collections.abc import AsyncIterator, Callable
from urllib.parse import urlsplit
from xml.etree import ElementTree

import aiohttp
from aiohttp import web

from dsdesk.simulator.bw import soap
from dsdesk.simulator.bw.modules import MODULES, stamp
from dsdesk.simulator.bw.warehouse import CLIENT, USER, Raised, Request, Returned, Warehouse
from dsdesk.simulator.faults import Fault, FaultInjector, FaultKind
from dsdesk.simulator.hosting import LoopbackServer

_TICK_SECONDS = 0.05
_TRIES_BEFORE_LOCK = 3


def _xml(body: bytes, status: int = 200) -> web.Response:
    return web.Response(body=body, status=status, content_type="text/xml", charset="utf-8")


def _page(status: int, title: str) -> web.Response:
    return web.Response(status=status, text=f"<html><title>{title}</title></html>", content_type="text/html")


def _dump(status: int, text: str) -> web.Response:
    return _xml(soap.fault("Server", text), status) if status == 500 else _page(status, text)


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Simulator(LoopbackServer):
    def __init__(
        self, warehouse: Warehouse, port: int = 0, ssl_context: ssl.SSLContext | None = None
    ) -> None:
        super().__init__(port, ssl_context, _dump)
        self.warehouse = warehouse
        # Set these two before it starts.
        self.path, self.namespace = "/sap/bc/soap/rfc", soap.NAMESPACE
        # Changes an answer, given the module's name.
        self.tamper: Callable[[str, bytes], bytes] = lambda _module, body: body
        self._by_module: dict[str, FaultInjector] = {}

    def spoil(
        self,
        module: str,
        kind: FaultKind,
        times: int | None = 1,
        *,
        after_effect: bool = False,
        status: int = 500,
    ) -> None:
        """Like `inject`, for the calls of one function module."""
        fault = Fault(kind, None, re.compile(""), times, after_effect, status, None, None, 1)
        self._by_module.setdefault(module, FaultInjector(_dump)).add(fault)

    def clear_faults(self) -> None:
        super().clear_faults()
        for injector in self._by_module.values():
            injector.clear()

    def _configure(self, app: web.Application) -> None:
        app.router.add_post(self.path, self._serve_call)
        app.cleanup_ctx.append(self._ticking)

    async def _serve_call(self, request: web.Request) -> web.StreamResponse:
        bw = self.warehouse
        if not bw.is_service_active:
            return _page(403, "Service cannot be reached")
        if not self._admits(request):
            return _page(401, "Logon failed")
        try:
            name, call = soap.call_in(await request.read())
        except ElementTree.ParseError:
            return _xml(soap.fault("Client", "Deserialisation failed"), 500)
        module = name.removeprefix(f"{{{self.namespace}}}")
        if module not in MODULES:
            return _xml(soap.fault("Client", f"Function module {name} was not found"), 500)

        async def answer(_request: web.Request) -> web.Response:
            with bw.lock:
                bw.advance()
                bw.calls.append(module)
                return self._answer(module, call)

        injector = self._by_module.get(module)
        return await (injector.serve(request, answer) if injector else answer(request))

    def _admits(self, request: web.Request) -> bool:
        bw, given = self.warehouse, request.headers.get("Authorization")
        is_right = given == _basic(USER, bw.password) and request.query.get("sap-client") == CLIENT
        if given and bw.wrong_passwords < _TRIES_BEFORE_LOCK:
            bw.wrong_passwords = 0 if is_right else bw.wrong_passwords + 1
        return is_right and bw.wrong_passwords < _TRIES_BEFORE_LOCK

    def _answer(self, module: str, call: dict[str, object]) -> web.Response:
        said = {"TYPE": "", "ID": "", "NUMBER": "000", "MESSAGE": ""}
        try:
            if module in self.warehouse.forbidden:
                raise Raised("RFC_NO_AUTHORITY", f"No RFC authorization for function module {module}")
            values = MODULES[module](self.warehouse, call)
        except Raised as raised:
            return _xml(soap.fault("Client", raised.text, module, raised.name), 500)
        except Returned as returned:
            values, said = {}, {"TYPE": "E", "ID": "RSBO", "NUMBER": "899", "MESSAGE": str(returned)}
        # A table comes back only if the call names it.
        values = {
            name: value for name, value in values.items() if name in call or not isinstance(value, list)
        }
        values |= {"RETURN": said} if module.startswith("RSB_") else {}
        return _xml(self.tamper(module, soap.message(f"{module}.Response", values, self.namespace)))

    async def _ticking(self, _app: web.Application) -> AsyncIterator[None]:
        async def tick() -> None:
            while True:
                self.warehouse.advance()
                for request in [
                    each for each in list(self.warehouse.requests.values()) if each.needs_notifying
                ]:
                    with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                        await _notify(request)
                await asyncio.sleep(_TICK_SECONDS)

        task = asyncio.create_task(tick())
        yield
        task.cancel()
        await asyncio.wait([task])


async def _notify(request: Request) -> None:
    """As a site's relay would: again and again until it is acknowledged."""
    address, user, password = request.destination.notifies or ("", "", "")
    if urlsplit(address).hostname != "127.0.0.1":
        return
    values = {
        "OHDEST": request.destination.name,
        "REQUESTID": request.id,
        "NUMB_OF_PACKETS": request.packets,
        "DBTABNAME": f"/BIC/OH{request.destination.name}",
        "DBRECORDS": request.counted,
        "TIMESTAMP": stamp(time.time())[:14],
    }
    body = soap.message("RSB_API_OHS_3RDPARTY_NOTIFY", values)
    headers = {"Authorization": _basic(user, password), "Content-Type": "text/xml; charset=utf-8"}
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(5)) as client,
        client.post(address, data=body, headers=headers, allow_redirects=False) as answer,
    ):
        request.needs_notifying = answer.status != 200
