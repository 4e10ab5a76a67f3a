"""Steers a running flow. SAP addresses it by name, so each action first checks that the run is ours."""

import asyncio
from collections.abc import Iterable

from msgspec import structs

from dsdesk.connectors.datasphere.api import FlowAction, ObjectAction
from dsdesk.connectors.datasphere.flow_status import FlowStatus
from dsdesk.connectors.datasphere.logs import Log
from dsdesk.model.errors import Conflict, DeskError, Refused
from dsdesk.model.message import Command
from dsdesk.model.run import Item, RunStatus, State
from dsdesk.model.wording import counted, some_of
from dsdesk.processes.datasphere_job import Job, JobState
from dsdesk.processes.flow_failures import Failures, Restart
from dsdesk.processes.remote_job import ending

_RESUME_POLLS = 30
_RESUME_POLL_SECONDS = 0.5


def require_running(job: Job, log: Log) -> None:
    if log.state.is_final:
        raise Conflict(f"This run of {job.target.name} has ended in SAP ({log.status}).")


async def stop(job: Job, state: JobState, status: FlowStatus, command: Command) -> None:
    context, asked_before = job.context, bool(state.ending)

    async def send() -> None:
        with ending(context, state, command) as before_send:
            await job.api.control_flow(job.target, "stop", before_send)

    try:
        if status.state is State.PAUSED:
            await _resume_first(job)
        try:
            await send()
        except Refused as refusal:
            # Where the status could not be read, only the refusal tells us that the flow is paused.
            if status.state is not State.UNKNOWN or "pause" not in refusal.failure.cause.lower():
                raise
            await _resume_first(job)
            await send()
    except Refused:
        # A stop whose answer was lost may have arrived, and SAP then refuses a second one.
        if not asked_before or (await job.api.flow_status(job.target))[0].state is State.RUNNING:
            raise
    context.update(status=RunStatus.CANCELLING)


async def _resume_first(job: Job) -> None:
    await job.api.control_flow(job.target, "resume")
    job.context.record("Resumed the flow, because SAP does not stop a paused one")
    for _ in range(_RESUME_POLLS):
        if (await job.api.flow_status(job.target))[0].state is not State.PAUSED:
            return
        await asyncio.sleep(_RESUME_POLL_SECONDS)


async def switch(job: Job, status: FlowStatus, action: FlowAction) -> None:
    """Pause or resume the whole flow, unless it already is so."""
    if status.state is not (State.PAUSED if action == "pause" else State.RUNNING):
        await job.api.control_flow(job.target, action)


async def switch_objects(job: Job, status: FlowStatus, names: Iterable[str], action: ObjectAction) -> None:
    """Pause or resume those of the objects that are not known to be so already."""
    settled = (State.PAUSED,) if action == "pause" else set(State) - {State.PAUSED, State.UNKNOWN}
    done = {item.name for item in status.having(*settled)}
    refusals: dict[str, Refused] = {}
    for name in names:
        if name not in done:
            try:
                await job.api.control_object(job.target, status, name, action)
            except Refused as refusal:
                refusals[name] = refusal
    _raise_any(refusals)


async def restart_objects(job: Job, status: FlowStatus, failures: Failures, names: tuple[str, ...]) -> None:
    """Restart those of the objects that are still failed, each at most once: a restart reloads it."""
    objects = {item.name: item for item in job.context.detail.objects}
    pending = [name for name in names if name not in failures.restarted]
    if unread := [name for name in pending if name not in objects or objects[name].state is State.UNKNOWN]:
        raise Conflict(f"The present state of {some_of(unread)} cannot be read, so nothing was restarted.")
    if recovered := [name for name in pending if objects[name].state is not State.FAILED]:
        job.context.record(f"No longer failed, so not restarted: {some_of(recovered, 500)}")
    refusals: dict[str, Refused] = {}
    for name in pending:
        try:
            if name not in recovered:
                await _restart(job, status, failures, objects[name])
        except Refused as refusal:
            refusals[name] = refusal
            # No role or no consent holds for every object alike.
            if refusal.status == 403:
                break
    _raise_any(refusals)


def note_partial_restart(job: Job, failures: Failures, command: Command, error: DeskError) -> None:
    """Say what was done before the error, and go on asking only about the rest of what was ticked."""
    if not (done := [name for name in command.items if name in failures.restarted]):
        return
    share = f"{len(done):,} of {counted(len(command.items), 'object')}"
    said = f"{share} had been restarted by then: {some_of(done, 500)}."
    error.failure = structs.replace(error.failure, cause=f"{error.failure.cause} {said}")
    if command.message_id and (question := job.context.question):
        failures.held_back = list(dict.fromkeys((*failures.held_back, *command.passed_over)))
        settled = {*done, *command.passed_over}
        job.context.question = structs.replace(
            question, items=tuple(item for item in question.items if item.name not in settled)
        )


async def _restart(job: Job, status: FlowStatus, failures: Failures, item: Item) -> None:
    def intend() -> None:
        failures.restarted[item.name] = Restart(job.context.clock.now(), item.cause, item.since)

    def undo() -> None:
        failures.restarted.pop(item.name, None)

    with job.context.sending(intend, undo) as before_send:
        await job.api.control_object(job.target, status, item.name, "restart", before_send)
    failures.held_back = [name for name in failures.held_back if name != item.name]


def _raise_any(refusals: dict[str, Refused]) -> None:
    if refusals:
        first, others = next(iter(refusals.values())).failure, list(refusals)[1:]
        also = f" It refused {counted(len(others), 'other object')} too: {some_of(others)}." if others else ""
        raise DeskError(first.cause + also, first.remedy, first.details)
