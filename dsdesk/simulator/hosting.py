"""Runs a simulated system on loopback, in a thread of its own, and records what it is asked."""

import asyncio
import re
import socket
import ssl
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler

from dsdesk.simulator.faults import ErrorAnswer, Fault, FaultInjector, FaultKind

_HOST = "127.0.0.1"
_BACKLOG = 1024
_REQUESTS_KEPT = 10_000
_LONGEST_HEADER = 64 * 1024


@dataclass(frozen=True, slots=True)
class RecordedRequest:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]
    body: bytes
    time: float


class LoopbackServer(ABC):
    def __init__(self, port: int, ssl_context: ssl.SSLContext | None, error_answer: ErrorAnswer) -> None:
        self.port = port
        self._ssl_context = ssl_context
        self._faults = FaultInjector(error_answer)
        self._requests: deque[RecordedRequest] = deque(maxlen=_REQUESTS_KEPT)
        self._lifecycle = threading.Lock()
        self._serving: tuple[threading.Thread, Callable[[], object]] | None = None

    @abstractmethod
    def _configure(self, app: web.Application) -> None:
        """Add the system's routes and middlewares."""

    @property
    def url(self) -> str:
        return f"{'https' if self._ssl_context else 'http'}://{_HOST}:{self.port}"

    @property
    def requests(self) -> list[RecordedRequest]:
        return list(self._requests.copy())

    def start(self) -> Self:
        """Listen, on the same port as before if there was one. Raises OSError when the port is taken."""
        with self._lifecycle:
            if self._serving is None:
                listener = socket.create_server((_HOST, self.port), backlog=_BACKLOG)
                self.port = listener.getsockname()[1]
                ready: Future[Callable[[], object]] = Future()
                thread = threading.Thread(
                    target=self._run, args=(listener, ready), name="simulator", daemon=True
                )
                thread.start()
                self._serving = thread, ready.result()
        return self

    def stop(self) -> None:
        """Cut every connection at once, as a lost network does. The simulated system keeps its state."""
        with self._lifecycle:
            if self._serving is not None:
                thread, ask_to_stop = self._serving
                self._serving = None
                ask_to_stop()
                thread.join()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def inject(
        self,
        kind: FaultKind,
        method: str | None = None,
        path: str | re.Pattern[str] | None = None,
        times: int | None = 1,
        after_effect: bool = False,
        status: int = 500,
        body: object = None,
        seconds: float | None = None,
        probability: float = 1.0,
    ) -> None:
        """Spoil the next matching requests; with `after_effect`, only once their work is done."""
        verb = method.upper() if method else None
        pattern = re.compile(path or "")
        self._faults.add(Fault(kind, verb, pattern, times, after_effect, status, body, seconds, probability))

    def clear_faults(self) -> None:
        self._faults.clear()

    def seed_faults(self, seed: int) -> None:
        self._faults.seed(seed)

    def _run(self, listener: socket.socket, ready: Future[Callable[[], object]]) -> None:
        # Built directly, because the window installs an event loop policy that hands out Qt loops.
        with listener, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            try:
                runner.run(self._serve(listener, ready))
            except Exception as error:
                if ready.done():
                    raise
                ready.set_exception(error)

    async def _serve(self, listener: socket.socket, ready: Future[Callable[[], object]]) -> None:
        app = web.Application(middlewares=[self._record_and_spoil])
        self._configure(app)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, max_field_size=_LONGEST_HEADER)
        await runner.setup()
        site = web.SockSite(runner, listener, ssl_context=self._ssl_context, backlog=_BACKLOG)
        await site.start()
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()
        ready.set_result(lambda: loop.call_soon_threadsafe(stopping.set))
        await stopping.wait()
        assert runner.server is not None
        for connection in runner.server.connections:
            if connection.transport is not None:
                connection.transport.abort()
        await runner.cleanup()

    @web.middleware
    async def _record_and_spoil(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            body = await request.read()
        except ConnectionError:
            # Crash tests kill clients in mid-request; that is not worth a traceback.
            return web.Response(status=400)
        self._requests.append(
            RecordedRequest(
                request.method, request.path, dict(request.query), request.headers, body, time.time()
            )
        )
        return await self._faults.serve(request, handler)
