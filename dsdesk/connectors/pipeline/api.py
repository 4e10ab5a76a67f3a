"""The routes of the pipeline engine."""

from typing import Any

from msgspec import Struct

from dsdesk.connectors import network
from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.pipeline.executions import Execution
from dsdesk.connectors.transport import Answer
from dsdesk.model.connection import Listed
from dsdesk.model.errors import Refused
from dsdesk.model.wording import one_line, sentence

SERVICE = "/app/pipeline-modeler/service/v1"
EXECUTIONS = "/runtime/graphs"
HEADERS = {"X-Requested-With": "fetch"}


class _Stored(Struct):
    name: str
    description: Any = None


class _Group(Struct, rename="camel"):
    name: str
    restart_policy: str | None = None
    metadata: dict[str, Any] | None = None


class _Description(Struct):
    processes: dict[str, Any]
    groups: list[_Group] | None = None


class Cluster:
    def __init__(self, session: Session) -> None:
        self.session = session

    async def graphs(self) -> list[Listed]:
        answer = await self._ask("GET", "/repository/graphs", "list its graphs")
        stored: list[_Stored] = await _entries(answer, list[_Stored] | None)
        remarks = {each.name: each.description for each in stored if each.name.isprintable()}
        return [
            Listed(name, one_line(remark) if isinstance(remark, str) else "")
            for name, remark in sorted(remarks.items())
        ]

    async def executions(self) -> list[Execution]:
        """Those of this user that have not been garbage-collected."""
        answer = await self._ask("GET", EXECUTIONS, "list its executions")
        return await _entries(answer, list[Execution] | None)

    async def start(
        self, graph: str, name: str, substitutions: dict[str, str], before_send: BeforeSend
    ) -> str:
        body = {"src": graph, "name": name, "async": True, "configurationSubstitutions": substitutions}
        answer = await self._ask("POST", EXECUTIONS, f"start {graph}", before_send, json=body)
        return (await answer.parsed(Execution)).handle

    async def execution(self, handle: str) -> Execution | None:
        """None if the cluster no longer has it."""
        try:
            answer = await self._ask("GET", f"{EXECUTIONS}/{handle}", "show the execution")
        except Refused as refusal:
            if refusal.status not in (400, 404, 410):
                raise
            # A gateway says the same while the engine restarts, so the list has to confirm it.
            return next((each for each in await self.executions() if each.handle == handle), None)
        execution = await answer.parsed(Execution)
        if execution.handle != handle or not execution.status:
            raise answer.unusable("It is about another execution, or has no status.")
        return execution

    async def stop(self, handle: str, before_send: BeforeSend) -> None:
        """The cluster may discard its record of the execution as well."""
        answer = await self._ask("DELETE", f"{EXECUTIONS}/{handle}", "stop the graph", before_send)
        if answer.is_html:
            raise answer.unusable()

    async def restarting_groups(self, handle: str) -> set[str]:
        """The groups that the cluster starts again when they crash."""
        answer = await self._ask("GET", f"/runtime/graphdescriptions/{handle}", "describe the graph")
        return {
            group.name
            for group in (await answer.parsed(_Description)).groups or ()
            if "restart" in (group.restart_policy, (group.metadata or {}).get("restartPolicy"))
        }

    async def _ask(
        self, method: str, path: str, purpose: str, before_send: BeforeSend | None = None, **options: Any
    ) -> Answer:
        url = f"{self.session.connection.url}{SERVICE}{path}"
        answer = await self.session.request(method, url, before_send, headers=HEADERS, **options)
        if 200 <= answer.status < 300:
            return answer
        said = answer.fields().get("message")
        said = one_line(said, 1000) if isinstance(said, str) else ""
        if not 400 <= answer.status < 500 or answer.status == 408:
            raise answer.unusable(said)
        reason = said or f"HTTP {answer.status}"
        cause = sentence(f"{network.host_of(url)} refused to {purpose}: {reason}")
        raise Refused(answer.status, cause, _remedy(method, answer.status), answer.details)


async def _entries(answer: Answer, shape: Any) -> list[Any]:
    return await answer.parsed(shape) or []


def _remedy(method: str, status: int) -> str:
    if status == 403:
        return "Ask for a policy that lets this user work with the Modeler."
    if method == "POST":
        return "Check the graph's name and its substitutions, and that this user sees it in the Modeler."
    if method == "DELETE":
        return "Stop it in the Modeler or in Monitoring."
    return "Test the connection."
