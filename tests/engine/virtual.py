"""The real desk and the simulator's tenant on a virtual clock, so that an hour of polling takes seconds.

Only the wire and the threads are replaced: a request goes straight to the simulator's route, and work for a
thread is done in place, since time would otherwise run on while the thread works.
"""

import asyncio
import contextlib
import inspect
import json
import math
import os
import re
import selectors
import tempfile
from collections import deque
from concurrent.futures import Executor, Future
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import httpx
from aiohttp import web
from msgspec import structs

from dsdesk.connectors.transport import Answer, Transport
from dsdesk.desk.desk import open_desk
from dsdesk.engine.clock import Clock
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET, FlowObject, Task, Tenant, flow_routes, task_routes
from dsdesk.simulator.datasphere.gatekeeper import PUBLISHED, Call
from dsdesk.store import runs
from dsdesk.store.events import Topic
from dsdesk.store.profile import Profile
from tests.support import SECRET_VARIABLE, draft_for, flow_job

LATENCY = 0.1
DAY = 86_400
_EPOCH = 1_800_000_000
_ADDRESS = "http://127.0.0.1"
_ROUTES = [
    (re.compile(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", f"{route.method} {_ADDRESS}{route.path}")), route)
    for route in (*task_routes.ROUTES, *flow_routes.ROUTES)
    if route.path.startswith(PUBLISHED)
]


class _InPlace(Executor):
    def __init__(self, *_, **__):
        pass

    def submit(self, work, *args):
        future = Future()
        try:
            future.set_result(work(*args))
        except Exception as error:
            future.set_exception(error)
        return future


class _Skipping(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Nothing is left that could ever happen"
        self.now += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.skipping = _Skipping()
        super().__init__(self.skipping)

    def time(self):
        return self.skipping.now

    def run_in_executor(self, _executor, work, *args):
        return asyncio.wrap_future(_InPlace().submit(work, *args))


class _Clock(Clock):
    def now(self):
        return datetime.fromtimestamp(_EPOCH + asyncio.get_running_loop().time(), UTC)


class Request(NamedTuple):
    at: float
    url: str
    is_small: bool


class World:
    """Times are seconds since it began. SAP refuses the 301st request of any 60 s."""

    def __init__(self):
        self._loop = asyncio.get_running_loop()
        self._past = -60.0 * DAY
        self._minute = deque()
        self.tenant = Tenant(lambda: _EPOCH + (self.now if self._past is None else self._past))
        self.desk = self.connection = None
        self.requests, self.refused, self.busiest_minute = [], 0, 0
        self.closed_until = 0.0
        self.noticed = {}
        self.writes = 0

    @property
    def now(self):
        return self._loop.time()

    async def until(self, moment):
        await asyncio.sleep(moment - self.now)

    def started(self, name):
        """When a chain's start reached SAP."""
        return next((each.at for each in self.requests if each.url.endswith(f"/run/{name}")), math.inf)

    async def end_of(self, name):
        """When the profile first held the job's end."""
        for _ in range(3600):
            if name in self.noticed:
                return self.noticed[name]
            await asyncio.sleep(1)
        raise AssertionError(f"{name} has not ended in an hour")

    def script_chain(self, name, seconds, fails=None):
        self.tenant.add_chain("S", name, [Task("V", seconds=seconds, fails=fails)])

    def give_history(self, durations):
        """Past runs, by the chain's name. Call it before `start_old_flows` and `driving`."""
        for night in zip(*durations.values(), strict=True):
            for name, seconds in zip(durations, night, strict=True):
                self.script_chain(name, seconds)
                self.tenant.start_chain("S", name)
            self._past += DAY

    def start_old_flows(self, names):
        """The log IDs of flows that have been running for three days."""
        self._past = -3.0 * DAY
        for name in names:
            self.tenant.add_flow("S", name, [FlowObject(each) for each in "ABC"])
        return [str(self.tenant.start_flow("S", name)) for name in names]

    @contextlib.asynccontextmanager
    async def driving(self):
        self._past = None
        with (
            tempfile.TemporaryDirectory() as folder,
            patch.dict(os.environ, {SECRET_VARIABLE: CLIENT_SECRET}),
            patch.object(Transport, "send", self._send),
            patch("dsdesk.store.database.ThreadPoolExecutor", _InPlace),
        ):
            async with open_desk(Profile(Path(folder)), clock=_Clock(), poll_seconds=60) as self.desk:
                self.desk.parts.database._writer._db = db = self.desk.parts.database._writer._connect()
                db.execute("PRAGMA synchronous = OFF")
                self._db = db
                addresses = SimpleNamespace(url=_ADDRESS, token_url=f"{_ADDRESS}/oauth/token")
                draft = draft_for(addresses, requests_per_minute=240)
                self.connection = await self.desk.connections.save(draft, {})
                with self.desk.feed.listening(self._note):
                    async with self.desk.driving():
                        yield self.desk

    async def follow_flows(self, names, log_ids):
        """As a watch does with the runs that it finds."""

        def insert(db):
            drafts = self.desk.jobs._drafts(db, list(map(flow_job, names)))
            for draft, log_id in zip(drafts, log_ids, strict=True):
                runs.insert(
                    db, structs.replace(draft.run, status=RunStatus.RUNNING, log_id=log_id, elsewhere=True)
                )

        await self.desk.parts.database.write(insert)

    def _note(self, changes):
        self.writes += len(changes.get(Topic.RUN, ()))
        for run in runs.get_many(self._db, changes.get(Topic.LISTING, ())):
            if run.status.is_final:
                self.noticed.setdefault(run.name, self.now)

    async def _send(self, method, url, headers=None, **_):
        await asyncio.sleep(LATENCY / 2)
        status, sent, body = self._serve(method, url, headers or {})
        await asyncio.sleep(LATENCY / 2)
        return Answer(method, url, status, httpx.Headers(sent), body)

    def _serve(self, method, url, headers):
        self.requests.append(Request(self.now, url, "log.status" in headers.get("Accept", "")))
        self._minute.append(self.now)
        while self._minute[0] <= self.now - 60:
            self._minute.popleft()
        self.busiest_minute = max(self.busiest_minute, len(self._minute))
        if len(self._minute) > 300 or self.now < self.closed_until:
            self.refused += 1
            return 429, {"Retry-After": str(max(1, math.ceil(self.closed_until - self.now)))}, b""
        if url.endswith("/oauth/token"):
            return 200, {}, b'{"access_token": "token"}'
        found, route = next((m, route) for each, route in _ROUTES if (m := each.fullmatch(f"{method} {url}")))
        request = SimpleNamespace(match_info=found.groupdict(), headers=headers, path=route.path, query={})
        with self.tenant.at_present():
            result = route.serve(Call(self.tenant, None, "dsdesk", request, b""))
        return 200, {}, result.body if isinstance(result, web.Response) else json.dumps(result).encode()


def play(scene, *args):
    """The result of `await scene(world, *args)`."""

    async def begin():
        return await scene(World(), *args)

    with contextlib.closing(_Loop()) as loop:
        return loop.run_until_complete(begin())


def scene(test):
    """Makes a test of a coroutine function whose first argument is the world."""

    def run(**arguments):
        play(lambda world: test(world, **arguments))

    run.__signature__ = inspect.Signature(list(inspect.signature(test).parameters.values())[1:])
    return run
