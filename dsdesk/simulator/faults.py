"""Spoils chosen requests the way networks, proxies and overloaded servers do."""

import asyncio
import math
import random
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from aiohttp import web
from aiohttp.typedefs import Handler

FaultKind = Literal["status", "html", "drop", "delay", "hang", "garbage"]
ErrorAnswer = Callable[[int, str], web.Response]

_SIGN_IN_PAGE = "<!DOCTYPE html><html><head><title>Sign in</title></head><body>Redirecting</body></html>"
_BROKEN_JSON = '{"logId": 12, "sta'
_HANG_CHECK_SECONDS = 0.02


@dataclass(eq=False)
class Fault:
    kind: FaultKind
    method: str | None
    path: re.Pattern[str]
    times: int | None
    after_effect: bool
    status: int
    body: object
    seconds: float | None
    probability: float

    def __post_init__(self) -> None:
        if self.kind not in get_args(FaultKind):
            raise ValueError(f"Unknown fault {self.kind!r}; choose from {', '.join(get_args(FaultKind))}")

    def matches(self, request: web.Request) -> bool:
        return (
            self.times != 0 and self.method in (None, request.method) and bool(self.path.search(request.path))
        )


class FaultInjector:
    def __init__(self, error_answer: ErrorAnswer) -> None:
        self._error_answer = error_answer
        self._lock = threading.Lock()
        self._faults: list[Fault] = []
        self._dice = random.Random(0)

    def add(self, fault: Fault) -> None:
        with self._lock:
            self._faults.append(fault)

    def clear(self) -> None:
        with self._lock:
            self._faults.clear()

    def seed(self, seed: int) -> None:
        with self._lock:
            self._dice.seed(seed)

    async def serve(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        fault = self._draw(request)
        if fault is None:
            return await handler(request)
        real_answer = await handler(request) if fault.after_effect else None
        match fault.kind:
            case "delay":
                await asyncio.sleep(1 if fault.seconds is None else fault.seconds)
                return await handler(request) if real_answer is None else real_answer
            case "status":
                return self._status_answer(fault)
            case "html":
                return web.Response(text=str(fault.body or _SIGN_IN_PAGE), content_type="text/html")
            case "garbage":
                return web.Response(text=str(fault.body or _BROKEN_JSON), content_type="application/json")
            case "hang":
                await self._hang(request, fault)
        if request.transport is not None:
            request.transport.abort()
        return web.Response()

    def _draw(self, request: web.Request) -> Fault | None:
        with self._lock:
            for fault in self._faults:
                if fault.matches(request) and self._dice.random() < fault.probability:
                    if fault.times is not None:
                        fault.times -= 1
                    return fault
        return None

    def _status_answer(self, fault: Fault) -> web.Response:
        if fault.body is None:
            answer = self._error_answer(fault.status, f"The simulator was told to answer {fault.status}.")
        elif isinstance(fault.body, str | bytes):
            answer = web.Response(status=fault.status, body=fault.body, content_type="text/plain")
        else:
            answer = web.json_response(fault.body, status=fault.status)
        if fault.seconds is not None or fault.status == 429:
            answer.headers["Retry-After"] = str(math.ceil(1 if fault.seconds is None else fault.seconds))
        return answer

    async def _hang(self, request: web.Request, fault: Fault) -> None:
        deadline = time.monotonic() + (math.inf if fault.seconds is None else fault.seconds)
        while request.transport is not None and time.monotonic() < deadline:
            with self._lock:
                if fault not in self._faults:
                    return
            await asyncio.sleep(_HANG_CHECK_SECONDS)
