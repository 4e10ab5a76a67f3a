"""Starts a process chain once, follows it, and restarts it. Both job kinds do so alike."""

import contextlib
from collections.abc import Hashable
from datetime import datetime, timedelta
from functools import partial

from dsdesk.connectors.bw.chains import Chains, Remark, Status
from dsdesk.connectors.bw.soap import Bw, ServiceOff
from dsdesk.connectors.client import BeforeSend
from dsdesk.engine import once
from dsdesk.engine.context import Context, Look
from dsdesk.engine.process import Done, Failed, Outcome
from dsdesk.model.errors import Conflict, Failure, Refused
from dsdesk.model.message import Command
from dsdesk.model.run import Progress, RemoteRun, RunStatus, State, Task, task_summary
from dsdesk.model.wording import sentence, some_of
from dsdesk.processes.bw.states import ChainState, Restart
from dsdesk.processes.bw.steps import failures_in, read_steps

# It sorts before the numbered sections of local work.
_SECTION = "#chain"
_MOST_REMARKS = 10_000
# How long BW may go on showing the old failure after a restart.
_STALE_FAILURE_SECONDS = 60


class ChainRun:
    """One run's chain in BW, for the length of one step."""

    def __init__(self, context: Context, bw: Bw, name: str, state: ChainState) -> None:
        self._context, self._chains, self._name, self._state = context, Chains(bw), name, state

    @property
    def key(self) -> Hashable:
        return "bw-chain", self._name

    @property
    def _log_id(self) -> str:
        return self._context.run.log_id or ""

    async def history(self) -> tuple[list[RemoteRun], datetime | None]:
        start, runs = self._state.start, []
        today = (start.sent_at or self._context.clock.now()).date()
        # BW goes by its own time zone, in which the date may be another.
        for shift in (-1, 0, 1):
            for log_id in await self._chains.log_ids(self._name, today + timedelta(days=shift)):
                is_new = start.phase is not once.Phase.UNSENT and log_id not in start.known
                runs.append(await self._described(log_id) if is_new else RemoteRun(log_id, "", None))
        return list({run.log_id: run for run in runs}.values()), self._chains.bw.now

    async def _described(self, log_id: str) -> RemoteRun:
        """Only the steps have times in UTC."""
        starts = [step.start for step in await self._chains.steps(self._name, log_id) if step.start]
        status = await self._chains.status(self._name, log_id)
        return RemoteRun(log_id, status.word, min(starts, default=None), state=status.state)

    async def send(self, before_send: BeforeSend) -> str | None:
        return await self._chains.start(self._name, before_send)

    async def start(self) -> Outcome | None:
        """None once it has started."""
        return None if self._log_id else await once.start_once(self._context, self._state.start, self)

    async def follow(self) -> Done | Failed | None:
        """Report its steps and its log, and how it has ended if it has."""
        context, state = self._context, self._state
        status = await self._chains.status(self._name, self._log_id)
        if context.look is Look.STATUS and status.word == state.seen and not status.state.is_final:
            return None
        tasks = tuple(await read_steps(self._chains, self._name, self._log_id, context.detail.tasks))
        errors: list[Remark] = []
        if tasks != context.detail.tasks or status.state.is_final:
            errors = await self._read_log(status, tasks)
        state.seen = status.word
        own = [task for task in tasks if task.depth == 0 and not task.superseded]
        done = sum(task.state.is_final for task in own)
        context.update_detail(tasks=tasks)
        context.update(progress=Progress(f"{done} of {len(own)}" if own else "", done, len(own)))
        if status.state is State.UNKNOWN:
            context.update(
                progress=Progress(f"BW reports the status {status.word}, which dsdesk does not know")
            )
        # A chain is red as soon as one branch is, while others still run.
        if not status.state.is_final or any(task.state is State.RUNNING for task in tasks):
            return None
        context.output(taskSummary=task_summary(tasks))
        return Done() if status.state is State.COMPLETED else self._failed(status, tasks, errors)

    def _failed(self, status: Status, tasks: tuple[Task, ...], errors: list[Remark]) -> Failed | None:
        context, restart, failures = self._context, self._state.restart, failures_in(tasks)
        is_old = restart is not None and restart.failures == _signature(failures)
        if restart and is_old and context.clock.since(restart.at) < _STALE_FAILURE_SECONDS:
            return None
        names = [task.name for task in failures]
        said = next((each.text for each in reversed(errors) if each.variant in (*names[:1], "")), "")
        where = f" at {some_of(names)}" if names else ""
        how = "was cancelled" if status.state is State.CANCELLED else "failed"
        cause = sentence(f"{self._name} {how}{where}: {said or status.message or 'BW gives no reason'}")
        context.update_detail(failed_section=_SECTION)
        context.update(progress=Progress())
        failure = Failure(
            cause + " BW shows no sign of the retry." * is_old,
            "Transaction RSPC has the whole log.",
            f"Log ID: {self._log_id}\n{status.message}".strip(),
        )
        return Failed(failure, restartable=status.state is State.FAILED)

    def _logs_of(self, failures: list[Task], tasks: tuple[Task, ...]) -> dict[str, str]:
        """By ID, the chain of each log that holds one of these steps."""
        by_key = {task.key: task for task in tasks}
        owners = (by_key.get(task.parent or "") for task in failures)
        return dict((each.log_id or "", each.name) if each else (self._log_id, self._name) for each in owners)

    async def _read_log(self, status: Status, tasks: tuple[Task, ...]) -> list[Remark]:
        """Returns its errors."""
        lines = [f"Process chain {self._name}: {status.word}\n"]
        errors: list[Remark] = []
        for log_id, chain in ({self._log_id: self._name} | self._logs_of(failures_in(tasks), tasks)).items():
            lines.append(f"== {chain} (log {log_id})\n")
            try:
                remarks = (await self._chains.log(chain, log_id))[-_MOST_REMARKS:]
            except ServiceOff:
                raise
            except Refused as refusal:
                remarks = [Remark("WARNING", f"The log cannot be read. {refusal.failure.cause}", "")]
            lines += (
                f"{each.severity:<7} {each.variant and each.variant + ': '}{each.text}\n" for each in remarks
            )
            errors += (each for each in remarks if each.severity == "ERROR")
        self._context.write_log(_SECTION, "".join(lines) + "\n")
        return errors

    async def restart(self, command: Command) -> None:
        """A call whose answer is lost is not repeated: following the chain shows whether it arrived."""
        context, state = self._context, self._state
        if state.restart is None or state.restart.command_id != command.id:
            status = await self._chains.status(self._name, self._log_id)
            tasks = tuple(await read_steps(self._chains, self._name, self._log_id, ()))
            failures = failures_in(tasks)
            # Otherwise a colleague has restarted it, and it only needs following.
            is_stopped = status.state in (State.FAILED, State.CANCELLED)
            if is_stopped and any(task.state is State.RUNNING for task in tasks):
                raise Conflict(f"Steps of {self._name} are running in BW.", "Retry when they have ended.")
            # A restart covers one log, so a chain within needs its own.
            logs = (self._logs_of(failures, tasks) or {self._log_id: self._name}) if is_stopped else {}
            state.restart = Restart(command.id, context.clock.now(), _signature(failures), logs)
        restart = state.restart
        for log_id, chain in restart.logs.items():
            if log_id not in restart.sent:
                marks = partial(restart.sent.append, log_id), partial(_unmark, restart, log_id)
                with context.sending(*marks) as before_send:
                    await self._chains.restart(chain, log_id, before_send)
        restart.at, state.seen = context.clock.now(), ""


def _unmark(restart: Restart, log_id: str) -> None:
    with contextlib.suppress(ValueError):
        restart.sent.remove(log_id)


def _signature(failures: list[Task]) -> str:
    return " ".join(f"{task.key} {task.log_id} {task.end}" for task in failures)


def reopen(context: Context, offers: tuple[str, ...]) -> None:
    context.update(status=RunStatus.RUNNING, failure=None, ended_at=None, progress=Progress(), offers=offers)
    context.update_detail(failed_section=None)
