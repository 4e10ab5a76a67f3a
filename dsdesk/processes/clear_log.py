"""Deletes the logs of runs that ended long enough ago. The runs stay."""

from datetime import timedelta
from functools import partial

from msgspec import Struct

from dsdesk.connectors.control import log_line
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Killed, Outcome, Params, Process, Wait
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import Failure
from dsdesk.model.message import KILL, Choice, Command
from dsdesk.model.run import Activity, Progress, RunStatus
from dsdesk.model.typed import seconds_in
from dsdesk.model.wording import counted
from dsdesk.store import retention

_AGE = Parameter(
    name="olderThan",
    label="Older than",
    help="Counted from a run's end, such as 30d.",
    kind=Kind.DURATION,
    option="older-than",
)
DEFINITION = ProcessDefinition(
    key="clear-log",
    name="ClearLog",
    label="Clear log",
    description="Delete the logs of old runs in this profile. The runs stay.",
    category="Control",
    icon="mdi6.broom",
    inputs=(_AGE,),
    outputs=(Parameter(name="runs", label="Runs", help="How many runs' logs were deleted."),),
    named_by="",
    log_file="ClearLog.log",
    made_of="nothing",
    actions=(Choice(KILL, "Kill", "Deletes no further log.", destructive=True),),
)

_RUNS_A_STEP = 100
_LONGEST_AGE_SECONDS = 50 * 365 * 86_400


class ClearLogState(Struct):
    cleared: int = 0
    last_id: int = 0


class ClearLog(Process[ClearLogState]):
    definition = DEFINITION
    state_type = ClearLogState
    first_offers = (KILL,)

    async def step(self, context: Context, params: Params, state: ClearLogState) -> Outcome:
        now = context.clock.now()
        began = context.run.started_at or now
        age = min(seconds_in(params[_AGE.name], _AGE.label), _LONGEST_AGE_SECONDS)
        before = began - timedelta(seconds=age)
        found = await context.database.read(retention.with_expired_logs, before, state.last_id, _RUNS_A_STEP)
        if found:
            entry = Activity(now, context.run.submitted_by, f"Log deleted by run {context.run.id}")
            context.also(partial(retention.delete_logs, run_ids=found, before=before, entry=entry))
            state.cleared, state.last_id = state.cleared + len(found), found[-1]
        summary = f"Deleted the logs of {counted(state.cleared, 'run')}"
        context.update(status=RunStatus.RUNNING, started_at=began, progress=Progress(summary))
        context.output(runs=state.cleared)
        if len(found) == _RUNS_A_STEP:
            return Wait(0)
        context.write_log("", log_line(f"{summary} that ended more than {params[_AGE.name]} ago."))
        context.update(offers=())
        return Done()

    async def act(self, context: Context, params: Params, state: ClearLogState, command: Command) -> Outcome:
        context.update(offers=())
        return Killed(Failure(f"Killed by {command.actor}."))
