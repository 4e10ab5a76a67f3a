"""RunReplicationFlow: runs a replication flow, and asks the operator when replications fail."""

import asyncio
import contextlib
import hashlib
from functools import partial

from msgspec import field, json, structs

from dsdesk.connectors.client import BeforeSend
from dsdesk.connectors.datasphere.flow_status import FlowStatus
from dsdesk.connectors.datasphere.logs import FLOWS, Log
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model.definition import Parameter, ProcessDefinition
from dsdesk.model.errors import Conflict, DeskError, Failure, Refused, RemoteError
from dsdesk.model.maintenance import Flow
from dsdesk.model.message import KILL, STOP_WATCHING, Choice, Command
from dsdesk.model.run import Progress, RunDetail, RunStatus, State
from dsdesk.model.wording import counted, some_of
from dsdesk.processes import flow_control, flow_failures, log_text
from dsdesk.processes.datasphere_job import (
    CONNECTION,
    LEAVE,
    DatasphereJob,
    Job,
    JobState,
    failure_in,
    name_parameter,
    space_parameter,
)
from dsdesk.processes.flow_failures import COMPLETE, ERROR, RESTART, TERMINATE, Failures
from dsdesk.processes.remote_job import add_notice
from dsdesk.store import maintenance

_TERMINATE = Choice(
    KILL,
    "Terminate in SAP",
    "Stops the flow for good. The delta position is lost, so the next run loads everything from scratch; "
    "pausing would keep it.",
    destructive=True,
    stops_remote=True,
)
_PAUSE = Choice(
    "pause", "Pause", "No object is loaded until the flow is resumed. The delta position is kept."
)
_RESUME = Choice("resume", "Resume", "The flow carries on where it was paused.")
_OBJECT_ACTIONS = (
    Choice("restart-objects", "Restart", "Reloads those that have failed from the beginning.", picks="some"),
    Choice("pause-objects", "Pause", "They are not loaded until they are resumed.", picks="some"),
    Choice("resume-objects", "Resume", "They carry on where they were paused.", picks="some"),
)

_SECTION = "0"
_LAST_LOOK_SECONDS = 5

DEFINITION = ProcessDefinition(
    key="replication-flow",
    name="RunReplicationFlow",
    label="Replication flow",
    description="Run a replication flow in SAP Datasphere.",
    inputs=(
        CONNECTION,
        space_parameter("Replication Flow"),
        name_parameter("replicationFlowTechnicalName", "Replication Flow", "replicationflows"),
    ),
    outputs=(
        Parameter(name="logId", label="Log ID", help="The unique identifier of the replication flow run."),
    ),
    named_by="replicationFlowTechnicalName",
    log_file="ReplicationFlow.log",
    made_of="objects",
    icon="mdi6.sync",
    actions=(*_OBJECT_ACTIONS, _PAUSE, _RESUME, LEAVE, _TERMINATE),
)


class FlowState(JobState):
    failures: Failures = field(default_factory=Failures)
    # Of the status that was last read together with the log, if it was readable.
    digest: str = ""
    is_paused: bool = False


class RunReplicationFlow(DatasphereJob[FlowState]):
    definition = DEFINITION
    state_type = FlowState
    application = FLOWS
    # An object fails without a change in the run's status.
    progress_seconds = 30

    async def post_start(self, job: Job, params: Params, before_send: BeforeSend) -> str | None:
        return await job.api.start_flow(job.target, before_send)

    def state_after(self, earlier: RunDetail) -> FlowState:
        # The operator has answered for these, so they are not asked about again.
        failed = [item.name for item in earlier.objects if item.state is State.FAILED]
        return FlowState(failures=Failures(held_back=failed))

    async def has_only_progressed(self, job: Job, state: FlowState) -> bool:
        if not state.digest or state.ending or state.failures.restarted:
            return False
        status, raw = await job.api.flow_status(job.target)
        if _digest(status) != state.digest:
            return False
        transfers = {item.name: item.last_transfer for item in status.objects}
        objects = (
            structs.replace(item, last_transfer=transfers.get(item.name))
            for item in job.context.detail.objects
        )
        job.context.update_detail(objects=tuple(objects), raw=raw)
        return True

    async def follow(self, job: Job, params: Params, state: FlowState, log: Log) -> Outcome:
        context = job.context
        if log.state.is_final:
            return _verdict(context, state, log, await _last_look(job, state, log))
        status = await _look(job, state, log)
        stopped = log.state is State.UNKNOWN and status.state is State.CANCELLED
        if stopped or (state.ending and status.state.is_final):
            return _verdict(context, state, log, status)
        if context.run.status is RunStatus.CANCELLING:
            context.update(offers=(STOP_WATCHING, KILL))
            return Wait()
        state.ending = ""
        switches = {State.PAUSED: [_RESUME], State.RUNNING: [_PAUSE]}.get(status.state, [_PAUSE, _RESUME])
        offers = (*(_OBJECT_ACTIONS if status.objects else ()), *switches, LEAVE, _TERMINATE)
        context.update(offers=tuple(choice.key for choice in offers))
        return Wait()

    async def steer(self, job: Job, params: Params, state: FlowState, command: Command) -> Outcome:
        try:
            return await self._steer(job, params, state, command)
        except DeskError as error:
            if command.choice.key in (RESTART, "restart-objects"):
                flow_control.note_partial_restart(job, state.failures, command, error)
            raise

    async def _steer(self, job: Job, params: Params, state: FlowState, command: Command) -> Outcome:
        context, key = job.context, command.choice.key
        if key in (COMPLETE, ERROR):
            return await _finish_untouched(job, state, command)
        log = await job.log()
        if key in (KILL, TERMINATE) and log.state.is_final:
            return await self.follow(job, params, state, log)
        flow_control.require_running(job, log)
        status = await _read(job, log)
        if key in (KILL, TERMINATE):
            await flow_control.stop(job, state, status, command)
            context.question = None
        elif key in (_PAUSE.key, _RESUME.key):
            await flow_control.switch(job, status, "pause" if key == _PAUSE.key else "resume")
            if key == _RESUME.key:
                _leave_maintenance(context)
        elif key in (RESTART, "restart-objects"):
            if not command.items:
                raise Conflict("It is not known which objects failed.", "Restart them in SAP's monitor.")
            await flow_control.restart_objects(job, status, state.failures, command.items)
            if key == RESTART:
                state.failures.held_back += command.passed_over
                context.question = None
        elif key in ("pause-objects", "resume-objects"):
            await flow_control.switch_objects(
                job, status, command.items, "pause" if key == "pause-objects" else "resume"
            )
        else:
            raise Conflict("It no longer applies.")
        return Wait(0)


async def _read(job: Job, log: Log) -> FlowStatus:
    """Put the log and the objects' present states on the run."""
    context = job.context
    _write_log(job, log)
    try:
        status, raw = await job.api.flow_status(job.target)
    except Refused as refusal:
        status, raw = FlowStatus(), f"{refusal.failure}\n{refusal.failure.details}"
    objects = flow_failures.explained(status, log, context.detail.objects, context.clock.now())
    context.update_detail(objects=objects, raw=raw)
    context.update(progress=_progress(status))
    return status


def _leave_maintenance(context: Context) -> None:
    run = context.run
    context.also(
        partial(maintenance.release, flow=Flow(run.connection_id, run.space, run.name), log_id=run.log_id)
    )


def _digest(status: FlowStatus) -> str:
    """Equal for two answers that differ only in their transfer times."""
    objects = tuple(structs.replace(item, last_transfer=None) for item in status.objects)
    return hashlib.sha256(json.encode(structs.replace(status, objects=objects))).hexdigest()


def _write_log(job: Job, log: Log) -> None:
    job.context.write_log(_SECTION, log_text.section(job.target.name, log, job.context.run.log_id))
    latest = tuple(dict.fromkeys(log.correlation_ids))[-3:]
    job.context.update_detail(failed_section=_SECTION if log.errors else None, correlation_ids=latest)


async def _look(job: Job, state: FlowState, log: Log) -> FlowStatus:
    context = job.context
    status = await _read(job, log)
    if state.is_paused and status.state is State.RUNNING:
        _leave_maintenance(context)
    state.is_paused = status.state is State.PAUSED or (state.is_paused and status.state is State.UNKNOWN)
    state.digest = _digest(status) if status.is_readable else ""
    if not status.is_readable:
        which = "some objects" if status.having(*set(State) - {State.UNKNOWN}) else "the objects"
        add_notice(
            context,
            f"The states of {which} cannot be read, so failures may go unnoticed. See SAP's raw answer.",
        )
    failed = state.failures.unanswered(context.detail.objects, context.clock.now())
    unnamed = status.reports_failures and not status.is_readable and not status.having(State.FAILED)
    if status.state.is_final or context.run.status is RunStatus.CANCELLING:
        context.question = None
    elif failed or unnamed:
        context.question = flow_failures.question(job.target.name, failed, status)
    elif status.is_readable:
        context.question = None
    return status


async def _last_look(job: Job, state: FlowState, log: Log) -> FlowStatus:
    """The final object states are worth having, but not worth holding up the end for."""
    context = job.context
    _write_log(job, log)
    with contextlib.suppress(RemoteError):
        # The status is always that of the flow's newest run, which after a long gap may be another.
        newest = next(iter((await job.api.history(job.target)).runs), None)
        if newest is None or str(newest.log_id) == context.run.log_id:
            status = await _look(job, state, log)
            if status.state is State.RUNNING and not state.ending:
                add_notice(
                    context, f"The run's log has ended, though the flow's status still says {status.status}."
                )
            return status
    context.update(progress=Progress())
    add_notice(context, "The objects are shown as last seen, before the end.")
    return FlowStatus()


def _progress(status: FlowStatus) -> Progress:
    total, failed = len(status.objects), len(status.having(State.FAILED))
    done = len(status.having(State.COMPLETED))
    if failed:
        return Progress(f"{failed:,} of {counted(total, 'object')} failed")
    if not status.is_readable:
        return Progress("Object states unknown")
    if status.state is State.PAUSED:
        return Progress("Paused")
    if paused := len(status.having(State.PAUSED)):
        return Progress(f"{paused:,} of {counted(total, 'object')} paused")
    if done:
        return Progress(f"{done:,} of {total:,}", done, total)
    return Progress(f"{counted(total, 'object')} {'stopped' if status.state.is_final else 'replicating'}")


def _verdict(context: Context, state: FlowState, log: Log, status: FlowStatus) -> Outcome:
    name = context.run.name
    context.update(ended_at=log.end, offers=())
    if state.ending:
        terminated = Failure(f"{name} was terminated in SAP.", "Its next run loads everything from scratch.")
        context.update(progress=Progress("Terminated"))
        return Failed(terminated) if state.ending == TERMINATE else Killed(terminated)
    if State.CANCELLED in (log.state, status.state):
        return Killed(Failure(f"{name} was stopped in SAP, not from here."))
    if log.state is not State.COMPLETED:
        return Failed(failure_in(log, name), restartable=True)
    if failed := _failed_names(context):
        add_notice(context, f"SAP completed the run although {some_of(failed)} had failed.")
    return Done()


async def _finish_untouched(job: Job, state: FlowState, command: Command) -> Outcome:
    context = job.context
    # The operator's verdict stands even when SAP cannot be asked for the log once more.
    with contextlib.suppress(RemoteError, TimeoutError):
        async with asyncio.timeout(_LAST_LOOK_SECONDS):
            await _read(job, await job.log())
    failed = some_of(_failed_names(context)) or "replications"
    context.update(offers=(), notice="", left=True)
    if command.choice.key == COMPLETE:
        add_notice(
            context, f"{command.actor} completed the job after {failed} failed. The flow was left as it is."
        )
        return Done()
    cause = f"{command.actor} finished the job in error after {failed} failed. The flow was left as it is."
    return Failed(Failure(cause, attach_to=context.run.log_id))


def _failed_names(context: Context) -> list[str]:
    return [item.name for item in context.detail.objects if item.state is State.FAILED]
