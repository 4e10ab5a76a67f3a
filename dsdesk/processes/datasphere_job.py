"""What running a task chain and running a replication flow have in common."""

import contextlib
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from datetime import datetime
from typing import TypeVar

from dsdesk.connectors.client import BeforeSend, Session
from dsdesk.connectors.datasphere import catalog, refusals
from dsdesk.connectors.datasphere.api import Datasphere, History
from dsdesk.connectors.datasphere.logs import Log
from dsdesk.connectors.datasphere.refusals import AlreadyRunning, Target
from dsdesk.engine import once
from dsdesk.engine.context import Context, Look
from dsdesk.engine.process import Failed, Outcome, Params, Wait, Watchable
from dsdesk.model.connection import Listed
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.errors import Failure, InvalidInput, Refused, RemoteError, Uncertain
from dsdesk.model.message import KILL, STOP_WATCHING, Choice, Command
from dsdesk.model.run import RemoteRun, State, usual_in
from dsdesk.model.wording import one_line
from dsdesk.processes.remote_job import RemoteState, act_here, note_unknown_status

LEAVE = Choice(
    STOP_WATCHING,
    "Stop watching",
    "Ends this job here, as Killed. It keeps running in SAP, and you can attach to it again.",
)
CONNECTION = Parameter(
    name="connection",
    label="Connection",
    help="The connection to SAP Datasphere.",
    kind=Kind.CONNECTION,
    option="connection",
    connects_to="datasphere",
)

# A new log may take a moment to become readable, so one 404 does not mean that it is gone.
_MISSING_LOG_SECONDS = 120


def space_parameter(holds: str) -> Parameter:
    return Parameter(
        name="space",
        label="Space ID",
        help=f"The ID of the Space where the {holds} is stored.",
        kind=Kind.NAME,
        option="space",
        listed_in="spaces",
        uppercase=True,
    )


def name_parameter(name: str, names: str, listed_in: str) -> Parameter:
    return Parameter(
        name=name,
        label=f"{names} Name",
        help=f"The technical name of the {names} that will be run.",
        kind=Kind.NAME,
        option="name",
        listed_in=listed_in,
        listed_by="space",
    )


class JobState(RemoteState):
    log_missing_since: datetime | None = None
    # The status of the live log at the last poll, if that poll left nothing unread.
    seen: str | None = None


class Job:
    """One run's chain or flow in SAP, for the length of one step."""

    def __init__(self, context: Context, api: Datasphere, target: Target) -> None:
        self.context = context
        self.api = api
        self.target = target

    async def log(self) -> Log:
        return await self.api.log(self.target.space, self.context.run.log_id or "", extended=True)

    async def already_running(self, details: str = "") -> AlreadyRunning:
        """The refusal, with the log ID of the run that is in the way if the history shows it."""
        running = None
        with contextlib.suppress(RemoteError):
            history = await self.api.history(self.target)
            running = next((str(row.log_id) for row in history.runs if row.state is State.RUNNING), None)
        return AlreadyRunning(self.target, details, running)


class _Starter:
    def __init__(self, job: Job, post: Callable[[BeforeSend], Awaitable[str | None]]) -> None:
        self._job = job
        self._post = post

    @property
    def key(self) -> Hashable:
        return self._job.target

    async def history(self) -> tuple[list[RemoteRun], datetime | None]:
        history = await self._job.api.history(self._job.target)
        runs = _remote_runs(history)
        self._job.context.update(usual=usual_in(runs))
        return runs, history.now

    async def send(self, before_send: BeforeSend) -> str | None:
        api = self._job.api
        if api.session.connection.uses_browser:
            consent = None
            # The route is not a published one, so a tenant may well refuse it.
            with contextlib.suppress(Refused, Uncertain):
                consent = await api.consent()
            if consent:
                consent.require()
        try:
            return await self._post(before_send)
        except AlreadyRunning as refusal:
            raise await self._job.already_running(refusal.failure.details) from refusal


def _remote_runs(history: History) -> list[RemoteRun]:
    return [
        RemoteRun(
            str(row.log_id), one_line(row.status or ""), row.start, bool(row.parent), row.state, row.end
        )
        for row in history.runs
    ]


J = TypeVar("J", bound=JobState)


class DatasphereJob(Watchable[J]):
    application: str
    first_offers = (KILL, STOP_WATCHING)

    @abstractmethod
    async def post_start(self, job: Job, params: Params, before_send: BeforeSend) -> str | None:
        """Send the one request that starts the job."""

    @abstractmethod
    async def follow(self, job: Job, params: Params, state: J, log: Log) -> Outcome:
        """Report what the log, just read, says."""

    @abstractmethod
    async def steer(self, job: Job, params: Params, state: J, command: Command) -> Outcome:
        """Carry out a command on a job that has started."""

    async def has_only_progressed(self, job: Job, state: J) -> bool:
        """Report progress without reading the log. False if the log must be read."""
        return False

    async def step(self, context: Context, params: Params, state: J) -> Outcome:
        job = await self._job(context, params)
        if context.run.log_id is None:
            outcome = await once.start_once(context, state.start, self._starter(job, params))
            if isinstance(outcome, Failed):
                context.update(offers=())
            if outcome:
                return outcome
        seen, state.seen = state.seen, None
        if seen and await self._is_unchanged(job, state, seen):
            state.seen = seen
            return Wait()
        context.look = Look.FULL
        return await self._read(job, params, state)

    async def _is_unchanged(self, job: Job, state: J, seen: str) -> bool:
        context = job.context
        # The full read knows what a refusal means.
        with contextlib.suppress(Refused):
            if context.look is Look.STATUS:
                return await job.api.log_status(job.target.space, context.run.log_id or "") == seen
            if context.look is Look.PROGRESS:
                return await self.has_only_progressed(job, state)
        return False

    async def _read(self, job: Job, params: Params, state: J) -> Outcome:
        context = job.context
        try:
            log = await job.log()
        except Refused as refusal:
            if refusal.status != 404 or not await self._log_is_gone(job, state):
                raise
            context.update(offers=())
            cause = (
                f"SAP no longer has log {context.run.log_id}, so it is not known how {job.target.name} ended."
            )
            return Failed(
                Failure(cause, "SAP deletes old logs. Check the job's target data.", refusal.failure.details)
            )
        state.log_missing_since = None
        context.update(started_at=log.start or context.run.started_at, notice="")
        context.output(logId=context.run.log_id)
        if log.state is State.FAILED and not state.ending and refusals.was_locked_out(log):
            context.update(offers=())
            return Failed((await job.already_running("\n".join(map(one_line, log.errors)))).failure)
        outcome = await self.follow(job, params, state, log)
        if log.state is State.UNKNOWN and isinstance(outcome, Wait):
            note_unknown_status(context, log.status or "")
        state.seen = None if log.state.is_final else log.status
        return outcome

    async def act(self, context: Context, params: Params, state: J, command: Command) -> Outcome:
        async def starter() -> _Starter:
            return self._starter(await self._job(context, params), params)

        outcome = await act_here(context, state, command, starter, attach_to=context.run.log_id)
        return outcome or await self.steer(await self._job(context, params), params, state, command)

    async def listed(self, session: Session, listing: str, within: str) -> list[Listed]:
        return await catalog.entries(Datasphere(session), listing, within)

    async def history(self, session: Session, space: str, name: str) -> list[RemoteRun]:
        return _remote_runs(await Datasphere(session).history(Target(self.application, space, name)))

    async def identify(self, session: Session, space: str, log_id: str) -> Params | None:
        log = await Datasphere(session).log(space, log_id)
        if log.application_id != self.application:
            return None
        if not log.object_id or not log.is_run_of(self.application):
            raise InvalidInput(f"Log {log_id} is not that of a run.", field="logId")
        return {self.definition.named_by: log.object_id}

    async def _job(self, context: Context, params: Params) -> Job:
        target = Target(self.application, params["space"], params[self.definition.named_by])
        return Job(context, Datasphere(await context.session()), target)

    def _starter(self, job: Job, params: Params) -> _Starter:
        return _Starter(job, lambda before_send: self.post_start(job, params, before_send))

    async def _log_is_gone(self, job: Job, state: J) -> bool:
        context = job.context
        state.log_missing_since = state.log_missing_since or context.clock.now()
        if context.clock.since(state.log_missing_since) < _MISSING_LOG_SECONDS:
            return False
        history = await job.api.history(job.target)
        return all(str(row.log_id) != context.run.log_id for row in history.runs)


def failure_in(log: Log, subject: str, said: str = "") -> Failure:
    """Why a log failed: `said` if a task knows better, or else its own last error."""
    errors = log.errors
    said = said or (errors[-1] if errors else "")
    remedy = refusals.remedy_for(" ".join((log.sub_status or "", said, *errors)))
    reason = one_line(said, 1000) or log.sub_status or "SAP gives no reason."
    correlations = dict.fromkeys(log.correlation_ids)
    details = "\n".join(
        [f"Log ID: {log.log_id}", *(f"Correlation ID: {each}" for each in list(correlations)[-3:])]
    )
    return Failure(f"{subject} failed: {reason}", remedy, details)
