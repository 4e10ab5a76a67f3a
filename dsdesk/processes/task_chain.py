"""RunTaskChain: runs a task chain and follows it to its end."""

import asyncio
import contextlib
from datetime import datetime

from msgspec import Struct, field

from dsdesk.connectors.client import BeforeSend
from dsdesk.connectors.datasphere.logs import CHAINS, Log
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import Conflict, Failure, Refused, RemoteError
from dsdesk.model.message import DOWNLOAD_LOGS, KILL, RETRY, STOP_WATCHING, Choice, Command
from dsdesk.model.run import Progress, RunStatus, State, Task, task_summary
from dsdesk.model.wording import counted, one_line, some_of
from dsdesk.processes.chain_tree import ROOT, TreeReader, TreeState, decisive_failures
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
from dsdesk.processes.remote_job import add_notice, ending

_CANCEL = Choice(
    KILL,
    "Cancel in SAP",
    "SAP drops the tasks that have not started, "
    "and waits for replication flows and SQL procedures that have.",
    destructive=True,
    stops_remote=True,
)
_RETRY = Choice(RETRY, "Retry", "SAP resumes the chain at its failed task. Finished tasks are not run again.")
_DOWNLOAD = Choice(
    DOWNLOAD_LOGS, "Download all logs", "Reads every task's log from SAP. Nothing changes there."
)

# How long SAP may go on showing the old failure after a retry.
_STALE_FAILURE_SECONDS = 60

DEFINITION = ProcessDefinition(
    key="task-chain",
    name="RunTaskChain",
    label="Task chain",
    description="Run a task chain in SAP Datasphere.",
    inputs=(
        CONNECTION,
        space_parameter("Task Chain"),
        name_parameter("taskChainTechnicalName", "Task Chain", "taskchains"),
        Parameter(
            name="downloadLogs",
            label="Download Task Logs",
            help="Download Task Chain logs. They are written to the run's TaskChain.log.",
            kind=Kind.CHOICE,
            option="download-logs",
            default="N",
            choices={"N": "None", "C": "Task Chain Only", "F": "Task Chain & Failed Tasks", "A": "All"},
        ),
        Parameter(
            name="inputParameters",
            label="Input Parameters",
            help="Values for the input parameters that the Task Chain defines.",
            kind=Kind.PAIRS,
            option="input",
            required=False,
        ),
    ),
    outputs=(
        Parameter(name="logId", label="Log ID", help="The unique identifier of the task chain run."),
        Parameter(
            name="taskSummary",
            label="Task Summary",
            help="The task chain's child tasks, with their final statuses and their start and end times.",
            kind=Kind.TABLE,
        ),
    ),
    named_by="taskChainTechnicalName",
    log_file="TaskChain.log",
    made_of="tasks",
    icon="mdi6.link-variant",
    when_watched={"downloadLogs": "F"},
    actions=(_RETRY, _DOWNLOAD, LEAVE, _CANCEL),
)


class _Retry(Struct):
    command_id: int
    sent_at: datetime
    # The end of the attempt that is retried: a failure with this end is old news.
    old_end: str | None


class ChainState(JobState):
    tree: TreeState = field(default_factory=TreeState)
    all_logs: bool = False
    retry: _Retry | None = None


class RunTaskChain(DatasphereJob[ChainState]):
    definition = DEFINITION
    state_type = ChainState
    application = CHAINS

    async def post_start(self, job: Job, params: Params, before_send: BeforeSend) -> str | None:
        return await job.api.start_chain(job.target, params["inputParameters"], before_send)

    async def follow(self, job: Job, params: Params, state: ChainState, log: Log) -> Outcome:
        context = job.context
        if _is_old_failure(context, state, log):
            return Wait()
        level = "A" if state.all_logs else params["downloadLogs"]
        pause = await TreeReader(job, state.tree, level).read(log)
        tasks = context.detail.tasks
        failures = decisive_failures(tasks)
        context.update_detail(failed_section=_failed_section(failures, log))
        context.update(progress=_progress(tasks, log))
        download = () if level == "A" else (DOWNLOAD_LOGS,)
        if not log.state.is_final or pause:
            cancel = () if context.run.status is RunStatus.CANCELLING else (KILL,)
            context.update(offers=(*download, STOP_WATCHING, *cancel))
            if context.run.status is not RunStatus.CANCELLING and log.state is State.RUNNING:
                state.ending = ""
            return Wait(pause or None)
        outcome = await _verdict(job, state, log, failures)
        context.output(taskSummary=task_summary(tasks))
        context.update(
            ended_at=log.end, offers=download if log.state is State.COMPLETED else (RETRY, *download)
        )
        return outcome

    async def steer(self, job: Job, params: Params, state: ChainState, command: Command) -> Outcome:
        if command.choice.key == RETRY:
            await _retry(job, state, command)
        elif command.choice.key == DOWNLOAD_LOGS:
            await _download(job, state)
        elif command.choice.key == KILL:
            await _cancel(job, state, command)
        else:
            raise Conflict("It no longer applies.")
        return Wait(0)


def _is_old_failure(context: Context, state: ChainState, log: Log) -> bool:
    retry = state.retry
    if retry is None or log.state not in (State.FAILED, State.CANCELLED) or log.end_time != retry.old_end:
        return False
    if context.clock.since(retry.sent_at) < _STALE_FAILURE_SECONDS:
        return True
    add_notice(context, "SAP shows no sign of the retry.")
    return False


def _failed_section(failures: list[Task], log: Log) -> str | None:
    if failures:
        return failures[0].key
    return ROOT if log.state is State.FAILED else None


def _progress(tasks: tuple[Task, ...], log: Log) -> Progress:
    own = [task for task in tasks if task.depth == 0 and not task.superseded]
    done = sum(task.state in (State.COMPLETED, State.FAILED) for task in own)
    total = max(len(own), log.planned_tasks)
    return Progress(f"{done} of {total}" if total else "", done, total)


async def _was_cancelled(job: Job, log: Log) -> bool:
    if log.state is State.CANCELLED or log.sub_status == "CANCELLED":
        return True
    # A cancelled run may read as FAILED. No task starts after a cancel, unless the run was retried since.
    starts = [task.start for task in job.context.detail.tasks if task.start]
    if log.start and log.end:
        with contextlib.suppress(RemoteError):
            cancels = (await job.api.history(job.target)).cancels
            return any(max([log.start, *starts]) <= at <= log.end for at in cancels)
    return False


async def _verdict(job: Job, state: ChainState, log: Log, failures: list[Task]) -> Outcome:
    context, name = job.context, job.context.run.name
    if log.state is State.COMPLETED:
        ignored = [
            task.name for task in context.detail.tasks if task.state is State.FAILED and not task.superseded
        ]
        if ignored:
            add_notice(context, f"The chain ignored the failure of {some_of(ignored)}.")
        if state.ending:
            add_notice(context, "It completed before SAP could cancel it.")
        return Done()
    if state.ending or await _was_cancelled(job, log):
        return Killed(Failure(f"{name} was cancelled in SAP{'' if state.ending else ', not from here'}."))
    if not failures:
        context.update(progress=Progress())
        return Failed(failure_in(log, name), restartable=True)
    deepest = failures[0]
    context.update(progress=Progress(one_line(f"{deepest.name}: {deepest.note or 'failed'}")))
    if len(failures) > 1:
        others = [task.name for task in failures[1:]]
        add_notice(context, f"{counted(len(others), 'other task')} failed too: {some_of(others)}.")
    return Failed(failure_in(log, f"Task {deepest.name}", deepest.note), restartable=True)


async def _cancel(job: Job, state: ChainState, command: Command) -> None:
    context, asked_before = job.context, bool(state.ending)
    log = await job.log()
    if log.state.is_final and not _is_old_failure(context, state, log):
        return
    try:
        with ending(context, state, command) as before_send:
            await job.api.cancel_chain(job.target, context.run.log_id or "", before_send)
    except Refused:
        # A cancel whose answer was lost may have arrived, and SAP then refuses a second one.
        if not asked_before:
            raise
    context.update(status=RunStatus.CANCELLING)


async def _retry(job: Job, state: ChainState, command: Command) -> None:
    context = job.context
    if state.retry is None or state.retry.command_id != command.id:
        # SAP retries by name, so it would take up a newer run instead of this one.
        latest = next(iter((await job.api.history(job.target)).runs), None)
        if latest is None or str(latest.log_id) != context.run.log_id:
            raise Conflict(
                f"SAP retries only the latest run of {job.target.name}, and this is not it.", "Run it again."
            )
        log = await job.log()
        # Otherwise a colleague has retried it, and it only needs following.
        if log.state in (State.FAILED, State.CANCELLED):

            def mark(retry: _Retry | None) -> None:
                state.retry = retry

            retry = _Retry(command.id, context.clock.now(), log.end_time)
            with context.sending(lambda: mark(retry), lambda: mark(None)) as before_send:
                await job.api.retry_chain(job.target, before_send)
    if state.retry:
        state.retry.sent_at = context.clock.now()
    state.ending = ""
    context.update(
        status=RunStatus.RUNNING,
        failure=None,
        ended_at=None,
        progress=Progress(),
        offers=(STOP_WATCHING, KILL),
    )


async def _download(job: Job, state: ChainState) -> None:
    context = job.context
    if not state.all_logs:
        state.all_logs, state.tree = True, TreeState()
    if context.run.status.is_final:
        log = await job.log()
        while pause := await TreeReader(job, state.tree, "A").read(log):
            await context.commit()
            await asyncio.sleep(pause)
    context.update(offers=tuple(key for key in context.run.offers if key != DOWNLOAD_LOGS))
