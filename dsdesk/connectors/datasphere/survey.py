"""Finds out, by reading alone, which of dsdesk's assumptions hold on a real tenant."""

import contextlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.datasphere import catalog
from dsdesk.connectors.datasphere.api import Datasphere, History
from dsdesk.connectors.datasphere.flow_status import FlowStatus
from dsdesk.connectors.datasphere.logs import CHAINS, FLOWS, Log
from dsdesk.connectors.datasphere.refusals import Target
from dsdesk.connectors.datasphere.shapes import shape_of
from dsdesk.connectors.secrets import Secrets
from dsdesk.connectors.transport import Answer
from dsdesk.model.connection import Check, CheckResult
from dsdesk.model.errors import DeskError, NotDelivered, Uncertain
from dsdesk.model.run import State
from dsdesk.model.wording import counted, some_of

STEPS = {
    "spaces": "Space list",
    "objects": "Chain and flow lists",
    "unknown": "Unknown object",
    "history": "History",
    "clock": "Clock",
    "status": "Status answer",
    "tasks": "Tasks",
    "task log": "Task log",
    "flow log": "Flow log",
    "flow status": "Flow status",
    "transfers": "Transfer times",
    "consent": "Consent",
}
UNCHECKED = "Starting, retrying, cancelling, pausing and restarting cannot be checked by reading."

_MOST_SPACES, _MOST_OBJECTS = 5, 8
_CLOCK_SECONDS = 60


class _NothingToCheckError(Exception):
    pass


class _Reader(Session):
    """Sends nothing but GET, whatever the code above it comes to do."""

    def __init__(self, like: Session, secrets: Secrets) -> None:
        super().__init__(like.connection, secrets, like.budget)
        self.answers: list[Answer] = []

    async def request(
        self, method: str, url: str, before_send: BeforeSend | None = None, **options: Any
    ) -> Answer:
        if method != "GET":
            raise PermissionError(method)
        self.answers.append(await super().request(method, url, **options))
        return self.answers[-1]


class Survey:
    def __init__(self, session: Session, secrets: Secrets, space: str = "") -> None:
        self._reader = _Reader(session, secrets)
        self._api = Datasphere(self._reader)
        self._spaces = [space] if space else []
        self._targets: list[Target] = []
        self._histories: dict[str, tuple[Target, History]] = {}
        self._log: Log | None = None
        self._flow: FlowStatus | None = None
        # For a bug report: no name, address or text of the tenant is in it.
        self.shapes: dict[str, dict[str, Any]] = {}

    async def checks(self) -> AsyncIterator[Check]:
        steps: tuple[Callable[[], Awaitable[str]], ...] = (
            *(self._list_spaces, self._list_objects, self._unknown, self._history, self._clock, self._status),
            *(self._tasks, self._task_log, self._flow_log, self._flow_status, self._transfers, self._consent),
        )
        async with contextlib.aclosing(self._reader):
            for step, look in zip(STEPS, steps, strict=True):
                yield await self._check(step, look)

    async def _check(self, step: str, look: Callable[[], Awaitable[str]]) -> Check:
        already = len(self._reader.answers)
        try:
            check = Check(step, CheckResult.PASSED, await look())
        except _NothingToCheckError as reason:
            check = Check(step, CheckResult.SKIPPED, str(reason))
        except NotDelivered:
            raise
        except DeskError as error:
            check = Check(step, CheckResult.FAILED, error.failure.cause, error.failure.remedy)
        answers = [await _described(each) for each in self._reader.answers[already:][-3:]]
        self.shapes[step] = {"result": check.result, "answers": answers}
        return check

    async def _list_spaces(self) -> str:
        listed = await catalog.spaces(self._api)
        self._spaces = self._spaces or [each.name for each in listed[:_MOST_SPACES]]
        return f"SAP lists {counted(len(listed), 'space')}."

    def _first_space(self) -> str:
        if not self._spaces:
            raise _NothingToCheckError("No space is known. Name one to check.")
        return self._spaces[0]

    async def _list_objects(self) -> str:
        self._first_space()
        refusal, listed = None, set()
        for space, (application, listing) in itertools.product(
            self._spaces, ((CHAINS, "taskchains"), (FLOWS, "replicationflows"))
        ):
            try:
                entries = await catalog.entries(self._api, listing, space)
            except NotDelivered:
                raise
            except DeskError as error:
                refusal = error
            else:
                listed.add(listing)
                self._targets += [Target(application, space, each.name) for each in entries[:_MOST_OBJECTS]]
        if refusal and len(listed) < 2:
            raise DeskError(refusal.failure.cause, "Names must be typed, and whole spaces cannot be watched.")
        return "Both can be listed."

    async def _unknown(self) -> str:
        space = self._targets[0].space if self._targets else self._first_space()
        _require(
            not (await self._api.history(Target(CHAINS, space, "DSDESK_CHECK"))).runs,
            "SAP lists runs of an object that does not exist.",
        )
        return f"Its history answers HTTP {self._reader.answers[-1].status}, which is read as no runs."

    async def _example(self, application: str) -> tuple[Target, History]:
        """A job that has run, and if possible one that is running."""
        if application not in self._histories:
            targets = [each for each in self._targets if each.application == application]
            for target in targets[: 2 * _MOST_OBJECTS]:
                if (history := await self._api.history(target)).runs:
                    self._histories[application] = target, history
                    if application == CHAINS or history.runs[0].state is State.RUNNING:
                        break
        if application not in self._histories:
            raise _NothingToCheckError(
                f"No {'chain' if application == CHAINS else 'flow'} that has run was found."
            )
        return self._histories[application]

    async def _history(self) -> str:
        target, history = await self._example(CHAINS)
        starts = [row.start for row in history.runs if row.start]
        _require(len(starts) == len(history.runs), "A run has no start time that can be read.")
        _require(starts == sorted(starts, reverse=True), "Log IDs do not grow with time.")
        _require_known({row.status for row in history.runs if row.state is State.UNKNOWN})
        return f"{target.name} has {counted(len(starts), 'run')}, with known statuses and growing log IDs."

    async def _clock(self) -> str:
        if not self._reader.answers:
            raise _NothingToCheckError("SAP has not answered.")
        if (theirs := self._reader.answers[-1].date) is None:
            raise DeskError(
                "SAP's answers carry no date.",
                "A start whose answer is lost is matched by this computer's clock.",
            )
        apart = abs((theirs - datetime.now(UTC)).total_seconds())
        _require(apart < _CLOCK_SECONDS, f"SAP's clock and this computer's are {apart:,.0f} s apart.")
        return "SAP's clock agrees with this computer's."

    async def _status(self) -> str:
        target, history = await self._example(CHAINS)
        status = await self._api.log_status(target.space, history.runs[0].log_id or 0)
        return f"The small answer that polls use says {status!s:.40}."

    async def _tasks(self) -> str:
        target, history = await self._example(CHAINS)
        row = next((each for each in history.runs if each.state is State.COMPLETED), history.runs[0])
        self._log = await self._api.log(target.space, row.log_id or 0, extended=True)
        children = self._log.children or []
        _require(bool(children), "The chain's log lists no tasks.")
        _require(
            all(each.node_id is not None and each.object_id for each in children),
            "A task has no node ID or name.",
        )
        _require_known({each.status for each in children if each.state is State.UNKNOWN})
        return f"The log lists {counted(len(children), 'task')}."

    async def _task_log(self) -> str:
        child = next((each for each in (self._log and self._log.children) or () if each.log_id), None)
        if child is None:
            raise _NothingToCheckError("No task with a log was found.")
        log = await self._api.log(child.space_id or (await self._example(CHAINS))[0].space, child.log_id or 0)
        _require(bool(log.messages), "The task's log has no messages.")
        return "A task's log is read by its log ID."

    async def _flow_log(self) -> str:
        target, history = await self._example(FLOWS)
        log = await self._api.log(target.space, history.runs[0].log_id or 0, extended=True)
        _require_known({log.status} if log.state is State.UNKNOWN else set())
        return f"{target.name} has a task log, which says {log.status!s:.40}."

    async def _flow_status(self) -> str:
        target, history = await self._example(FLOWS)
        self._flow, _raw = await self._api.flow_status(target)
        _require(
            bool(self._flow.objects),
            "No objects can be read from the status, so failed replications would go unnoticed.",
        )
        _require_known({each.status for each in self._flow.having(State.UNKNOWN)})
        _require_known({self._flow.status} if self._flow.state is State.UNKNOWN else set())
        _require(
            self._flow.state.is_final == history.runs[0].state.is_final,
            "The flow's status and its newest log disagree about whether it runs.",
        )
        return f"The states of {counted(len(self._flow.objects), 'object')} can be read."

    async def _transfers(self) -> str:
        if not (running := self._flow.having(State.RUNNING) if self._flow else []):
            raise _NothingToCheckError("No running replication was found.")
        _require(
            any(each.last_transfer for each in running),
            "The status has no transfer times, so staleness cannot be checked.",
        )
        return "The status says when objects last transferred data."

    async def _consent(self) -> str:
        if not self._reader.connection.uses_browser:
            raise _NothingToCheckError("A technical user needs none.")
        consent = await self._api.consent()
        _require_known({consent.status} - {"CONSENT_GIVEN", "NO_CONSENT", "CONSENT_EXPIRED"})
        return f"SAP says {consent.status}."


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise DeskError(otherwise)


def _require_known(unknown: "set[str | None] | set[str]") -> None:
    _require(
        not unknown,
        f"dsdesk does not know the status {some_of(sorted(f'{each!r:.40}' for each in unknown))}.",
    )


async def _described(answer: Answer) -> dict[str, Any]:
    body = "<not JSON>"
    with contextlib.suppress(Uncertain):
        body = shape_of(await answer.parsed(object))
    return {"status": answer.status, "headers": sorted(answer.headers), "body": body}
