"""The base of job kinds whose work dsdesk does itself, so that it stops when the process does."""

import uuid
from abc import abstractmethod
from collections.abc import Callable

from msgspec import Struct, structs

from dsdesk.connectors.control import Interrupted, log_line
from dsdesk.engine import once
from dsdesk.engine.context import Context, Look
from dsdesk.engine.fault_points import FaultPoint, reach
from dsdesk.engine.process import UNEXPECTED, Done, Failed, Killed, Outcome, Params, Process, Wait
from dsdesk.engine.work import Intent, Recovery, Result, Work
from dsdesk.model.errors import (
    CredentialsRejected,
    DeskError,
    Failure,
    InvalidInput,
    NotDelivered,
    ProfileError,
    Uncertain,
)
from dsdesk.model.message import KILL, Choice, Command, Question
from dsdesk.model.run import Progress, RunStatus

Job = Callable[[Work], Result]

_REPORT_SECONDS = 0.4
_ASKING_SECONDS = 15
# How long stopped work gets to end. Without an intent it can change nothing more, so it need not be awaited.
_UNDOABLE_SECONDS, _DECISIVE_SECONDS = 3, 60

_AGAIN = Choice(
    "start-again",
    "Start Again",
    "Does the work once more. If it did finish, or is still running, it is then done twice.",
    destructive=True,
)
_FINISHED = Choice("complete", "Finish Job Normally", "Marks the job Completed. Nothing is run.")
_GIVE_UP = Choice("error", "Finish Job in Error", "Marks the job Error. Nothing is run or undone.")
_UNDONE = "Nothing was changed."
_UNKNOWN = "It is not known whether its work took effect."
_LOOK_FIRST = "Look at what it should have changed before you run it again."


class LocalState(Struct):
    token: str = ""
    # Set from just before the work does what cannot be undone, until its end is known.
    intent: Intent | None = None
    # Why the end was not heard of, if that was not a crash.
    lost: str = ""
    killed_by: str = ""
    setbacks: once.Setbacks | None = None
    log_sections: int = 0


class LocalProcess(Process[LocalState]):
    """The job that `prepare` returns runs in a thread, and declares its recovery through `Work.intend`.

    It raises NotDelivered if it could not begin, Uncertain if it does not know what it has done, and any
    other DeskError if it has failed.
    """

    state_type = LocalState
    first_offers = (KILL,)
    # What is left of a run that fails or is killed after `intend`.
    left_behind = _UNDONE

    @abstractmethod
    async def prepare(self, context: Context, params: Params) -> Job:
        """Fetch on the loop what the work needs, such as connections and their secrets."""

    def effect_of(self, context: Context, work: Work) -> str:
        """What is left of work that has failed or been killed."""
        return self.left_behind if work.intent else _UNDONE

    async def step(self, context: Context, params: Params, state: LocalState) -> Outcome:
        context.look = Look.STATUS
        if context.memory is None and (outcome := await self._begin(context, params, state)):
            return outcome
        work: Work = context.memory
        if work.end is None and work.unstored is None:
            await context.clock.sleep(_REPORT_SECONDS, work.has_news)
        work.has_news.clear()
        # Read before the lines, so that none that precedes the end is missed.
        end = work.end
        _write_log(context, state, "".join(work.lines.popleft() for _ in range(len(work.lines))))
        if work.intent is None and work.earlier is None:
            state.intent = None
        patience = _DECISIVE_SECONDS if work.intent else _UNDOABLE_SECONDS
        if end is None and work.seconds_stopped < patience:
            await self._accompany(context, state, work)
            return Wait(0)
        context.memory = None
        if isinstance(end, Result):
            reach(FaultPoint.AFTER_SEND)
            if state.killed_by:
                context.update(notice="It had finished before it could be killed.")
            return _complete(context, state, end)
        return self._after_failure(context, state, work, end or Uncertain("It did not stop in time."))

    async def act(self, context: Context, params: Params, state: LocalState, command: Command) -> Outcome:
        key = command.choice.key
        if key == KILL:
            state.killed_by = command.actor
            if context.memory:
                context.memory.stop()
            elif state.intent is None:
                return _killed(context, state, _UNDONE)
            context.update(status=RunStatus.CANCELLING, offers=())
        elif key == _FINISHED.key:
            expected = state.intent.expected if state.intent else Result()
            return _complete(context, state, Result(f"Finished, says {command.actor}", expected.outputs))
        elif key == _GIVE_UP.key:
            cause = f"{command.actor} finished the job in error. {_UNKNOWN}"
            return _end(context, state, Failed(Failure(cause, _LOOK_FIRST)))
        else:
            state.intent, state.lost, context.question = None, "", None
            context.update(status=RunStatus.QUEUED)
        return Wait(0)

    async def _begin(self, context: Context, params: Params, state: LocalState) -> Outcome | None:
        if state.intent and state.intent.recovery is Recovery.ASK:
            return _ask(context, state)
        if state.killed_by and state.intent is None:
            return _killed(context, state, _UNDONE)
        if context.run.status is RunStatus.RUNNING:
            return _requeue(context, state, "The dsdesk that was working on it ended unexpectedly")
        if context.run.status is RunStatus.CANCELLING:
            context.update(progress=Progress("Finding out whether it had finished"))
        if not state.token:
            # Stored first, so that whatever the work names by it is found again after a crash.
            state.token = uuid.uuid4().hex
            await context.commit()
        try:
            # Work that met the lack halfway would fail, where another process could have done it.
            await context.check_secrets()
            job = await self.prepare(context, params)
        except ProfileError:
            raise
        except DeskError as error:
            return _after_setback(context, state, error, _UNDONE)
        context.memory = Work(state.token, state.intent, only_looks=bool(state.killed_by))
        context.memory.start(job)
        if context.run.started_at is None:
            context.update(started_at=context.clock.now())
        return None

    async def _accompany(self, context: Context, state: LocalState, work: Work) -> None:
        if context.run.status is RunStatus.QUEUED:
            context.update(status=RunStatus.RUNNING)
        context.update(progress=work.shown)
        if work.is_stopped:
            work.unstored = None
            work.stop()
        elif work.unstored:
            reach(FaultPoint.BEFORE_INTENT)
            state.intent = work.intent = work.unstored
            await context.commit()
            reach(FaultPoint.AFTER_INTENT)
            work.go_on()

    def _after_failure(self, context: Context, state: LocalState, work: Work, error: Exception) -> Outcome:
        is_foreseen = isinstance(error, DeskError | Interrupted)
        if work.intent and (isinstance(error, Uncertain) or not is_foreseen):
            state.lost = error.failure.cause if isinstance(error, DeskError) else UNEXPECTED.cause
            _write_log(context, state, log_line(state.lost, "WARNING"))
            if work.intent.recovery is Recovery.ASK:
                return _ask(context, state)
            if not is_foreseen:
                return _after_setback(context, state, None, _UNKNOWN)
            context.update(status=RunStatus.CANCELLING if state.killed_by else RunStatus.QUEUED)
            # Raised, so that the driver leaves time before the next try.
            raise error
        state.intent = work.earlier
        undone = self.effect_of(context, work)
        if state.killed_by:
            return _killed(context, state, undone)
        if work.is_stopped:
            return _requeue(context, state, "dsdesk was quit, so the work was rolled back")
        return _after_setback(context, state, error if isinstance(error, DeskError) else None, undone)


def _after_setback(context: Context, state: LocalState, error: DeskError | None, undone: str) -> Outcome:
    if state.killed_by:
        return _killed(context, state, _UNDONE)
    failure = error.failure if error else UNEXPECTED
    # Repeating a wrong password would get the user locked.
    if state.intent and (isinstance(error, CredentialsRejected) or not isinstance(error, NotDelivered)):
        state.intent = structs.replace(state.intent, recovery=Recovery.ASK)
        state.lost = f"It was interrupted, and its result cannot be checked: {failure.cause}"
        return _ask(context, state)
    if isinstance(error, NotDelivered):
        context.update(status=RunStatus.QUEUED, progress=Progress())
        if state.intent:
            raise error
        return _end(context, state, once.give_up_or_raise(context, state, error))
    failure = structs.replace(failure, cause=f"{failure.cause} {undone}")
    return _end(context, state, Failed(failure, restartable=not isinstance(error, InvalidInput | None)))


def _requeue(context: Context, state: LocalState, why: str) -> Wait:
    """A step of its own, so that a command which only looks at runs starts nothing."""
    context.record(why)
    _write_log(context, state, log_line(f"{why}.", "WARNING"))
    context.update(status=RunStatus.QUEUED, progress=Progress("Interrupted, and waits to be taken up again"))
    return Wait(0)


def _ask(context: Context, state: LocalState) -> Outcome:
    if state.killed_by:
        return _killed(context, state, _UNKNOWN)
    happened = state.lost or "The dsdesk that was working on it ended unexpectedly."
    context.update(status=RunStatus.RUNNING, progress=Progress("It is not known whether it finished"))
    context.question = Question(
        key="uncertain-end",
        title=f"Did {context.run.name} finish?",
        summary=f"{happened} It may have finished, or still be running. Look at what it should have changed",
        replies=(_FINISHED, _AGAIN, _GIVE_UP),
    )
    return Wait(_ASKING_SECONDS)


def _killed(context: Context, state: LocalState, undone: str) -> Outcome:
    effect, remedy = (_UNKNOWN, _LOOK_FIRST) if state.intent else (undone, "")
    return _end(context, state, Killed(Failure(f"Killed by {state.killed_by}. {effect}", remedy)))


def _complete(context: Context, state: LocalState, result: Result) -> Done:
    state.intent = None
    context.output(**result.outputs)
    context.update(progress=Progress(result.summary), offers=())
    _write_log(context, state, log_line(result.summary))
    return Done()


def _end(context: Context, state: LocalState, outcome: Failed | Killed) -> Outcome:
    context.update(progress=Progress(), offers=())
    failure = outcome.failure
    section = _write_log(context, state, log_line(f"{failure}\n{failure.details}", "ERROR"))
    context.update_detail(failed_section=section)
    return outcome


def _write_log(context: Context, state: LocalState, text: str) -> str:
    section = f"{state.log_sections:08}"
    if text:
        context.write_log(section, text)
        state.log_sections += 1
    return section
