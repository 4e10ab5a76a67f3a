"""Puts a cluster's pipeline engine on a loopback port."""

import base64
import contextlib
import ssl
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from dsdesk.simulator.hosting import LoopbackServer
from dsdesk.simulator.pipeline.cluster import TENANT, USER, Cluster, Execution, Group

_BASE = "/app/pipeline-modeler/service/v1"
_OF_A_PROCESS = {"pending": "initializing", "completed": "stopped", "dead": "stopped"}


def _error(status: int, text: str) -> web.Response:
    return web.json_response({"message": text}, status=status)


def _allocation(execution: Execution, group: Group) -> dict[str, Any]:
    is_failing = group is execution.failing_group
    is_dead = is_failing and execution.status == "dead"
    status = "completed" if execution.status == "dead" and not is_dead else execution.status
    processes = []
    for name, component in group.operators.items():
        own = _OF_A_PROCESS.get(status, status)
        message = f"Process is {own}"
        if is_dead and execution.graph.fails and execution.graph.fails[0] == name:
            own, message = "dead", execution.graph.fails[1]
        process = {"id": name, "componentId": component, "status": own, "message": message}
        processes.append(process | {"published": int(execution.since), "metrics": None})
    return {
        "groupName": group.name,
        "status": status,
        "message": f"Container is {status}",
        "restartCount": execution.restarts if is_failing else 0,
        "processes": processes,
    }


def described(execution: Execution) -> dict[str, Any]:
    groups = execution.graph.groups
    return {
        "src": execution.graph.name,
        "name": execution.name,
        "handle": execution.handle,
        "status": execution.status,
        "message": f"Graph is {execution.status}",
        "terminationRequested": execution.stop_requested,
        "submitted": int(execution.submitted),
        "started": int(execution.started),
        "updated": int(execution.since),
        "stopped": int(execution.stopped),
        "user": USER,
        "tenant": TENANT,
        "configurationSubstitutions": execution.substitutions,
        "allocations": [_allocation(execution, group) for group in groups for _ in range(group.multiplicity)],
    } | execution.overrides


class Simulator(LoopbackServer):
    def __init__(self, cluster: Cluster, port: int = 0, ssl_context: ssl.SSLContext | None = None) -> None:
        super().__init__(port, ssl_context, _error)
        self.cluster = cluster

    def _configure(self, app: web.Application) -> None:
        app.middlewares.append(self._admit)
        app.router.add_get(f"{_BASE}/repository/graphs", self._graphs)
        app.router.add_get(f"{_BASE}/runtime/graphs", self._executions)
        app.router.add_post(f"{_BASE}/runtime/graphs", self._start)
        app.router.add_get(f"{_BASE}/runtime/graphs/{{handle}}", self._execution)
        app.router.add_delete(f"{_BASE}/runtime/graphs/{{handle}}", self._stop)
        app.router.add_get(f"{_BASE}/runtime/graphdescriptions/{{handle}}", self._description)

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        login = base64.b64encode(f"{TENANT}\\{USER}:{self.cluster.password}".encode()).decode()
        if request.headers.get("Authorization") != f"Basic {login}":
            return _error(401, "authentication failed")
        if "X-Requested-With" not in request.headers:
            return _error(403, "the header X-Requested-With is missing")
        await request.read()
        # With the body read, no handler waits while it holds the lock.
        with self.cluster.lock:
            handle = request.match_info.get("handle")
            if handle and handle not in self.cluster.executions():
                return _error(404, f"no execution has the handle {handle}")
            return await handler(request)

    async def _graphs(self, _request: web.Request) -> web.Response:
        graphs = self.cluster.graphs.values()
        return web.json_response([{"name": each.name, "description": each.description} for each in graphs])

    async def _executions(self, _request: web.Request) -> web.Response:
        return web.json_response(list(map(described, self.cluster.executions().values())))

    async def _start(self, request: web.Request) -> web.Response:
        body = None
        with contextlib.suppress(ValueError):
            body = await request.json()
        if not isinstance(body, dict) or not isinstance(source := body.get("src"), str):
            return _error(400, "the request names no graph")
        if source not in self.cluster.graphs:
            return _error(404, f"graph {source} is not in the repository")
        given = body.get("configurationSubstitutions") or {}
        if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
            return _error(400, "substitutions must be strings")
        if missing := [name for name in self.cluster.graphs[source].needs if name not in given]:
            return _error(400, f"no value is given for {', '.join(missing)}")
        return web.json_response(described(self.cluster.start(source, body.get("name", ""), given)))

    async def _execution(self, request: web.Request) -> web.Response:
        return web.json_response(described(self.cluster.executions()[request.match_info["handle"]]))

    async def _stop(self, request: web.Request) -> web.Response:
        self.cluster.stop(request.match_info["handle"])
        return web.Response()

    async def _description(self, request: web.Request) -> web.Response:
        groups = self.cluster.executions()[request.match_info["handle"]].graph.groups
        processes = {name: {"component": kind} for each in groups for name, kind in each.operators.items()}
        named = [
            {"name": each.name, "nodes": list(each.operators), "restartPolicy": each.restart_policy}
            for each in groups
            if each.name != "default"
        ]
        return web.json_response({"processes": processes, "groups": named})
