"""Drives one run: carries out its commands, steps it, and stores each result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from datetime import datetime, timedelta
from typing import Any

import msgspec

from dsdesk.connectors.budget import Budget, Urgency, urgency
from dsdesk.engine import pacing, supervision
from dsdesk.engine.context import Context, Look, Services
from dsdesk.engine.fault_points import FaultPoint, reach
from dsdesk.engine.process import UNEXPECTED, Outcome, Process, Wait
from dsdesk.engine.work import Work
from dsdesk.model import wording
from dsdesk.model.alert import AlertKind
from dsdesk.model.errors import (
    Conflict,
    DeskError,
    Failure,
    NotDelivered,
    ProfileError,
    SignInNeeded,
    Throttled,
    Uncertain,
)
from dsdesk.model.message import Command
from dsdesk.model.run import RunStatus
from dsdesk.store import commands, messages, runs
from dsdesk.store.database import Transaction

_log = logging.getLogger(__name__)

ATTENTION_SECONDS = 30
# An operator who is told "not carried out" can decide again; one who waits for hours cannot.
_COMMAND_PATIENCE_SECONDS = 20
_GAP_WORTH_RECORDING_SECONDS = 300
# What a driver may lack a secret for, when that is not a command with its ID.
_A_STEP = 0


class Driver:
    def __init__(
        self,
        run_id: int,
        services: Services,
        processes: Mapping[str, Process[Any]],
        on_profile_error: Callable[[ProfileError | None], None],
    ) -> None:
        self._run_id = run_id
        self._services = services
        self._clock = services.clock
        self._processes = processes
        self._on_profile_error = on_profile_error
        self._woken = asyncio.Event()
        self._stopping = False
        self._has_news = False
        self._interrupted = asyncio.Event()
        self._attended_until = self._clock.now()
        # The next step goes on with work that has begun, so it does not compete with the polls.
        self._is_midway = False
        self._failures = 0
        self._command_failing_since: datetime | None = None
        self._context: Context | None = None
        # What it has had to leave for want of a secret, and what no other process took on either.
        self._left_undone: int | None = None
        self._unwanted: int | None = None
        self._only_looks = False

    def wake(self) -> None:
        self._woken.set()

    def notify(self) -> None:
        """A command may be waiting: drop the poll under way, which could hang for a minute."""
        self._has_news = True
        self._interrupted.set()
        self.wake()

    def attend(self) -> None:
        if self._clock.since(self._attended_until) >= 0:
            self.wake()
        self._attended_until = self._clock.now() + timedelta(seconds=ATTENTION_SECONDS)

    @property
    def is_stopping(self) -> bool:
        return self._stopping

    @property
    def work(self) -> Work | None:
        """What a thread of this process is doing for the run."""
        memory = self._context and self._context.memory
        return memory if isinstance(memory, Work) else None

    def stop(self) -> None:
        """End as soon as no request that changes something is in flight, and no work is under way."""
        self._stopping = True
        self.notify()
        if self.work:
            self.work.leave()

    async def rest(self, seconds: float) -> bool:
        """Between two spells of driving. False if something cut it short."""
        if not self._stopping:
            await self._clock.sleep(seconds, self._woken)
        was_woken = self._woken.is_set()
        self._woken.clear()
        return not was_woken

    @property
    def retry_seconds(self) -> float:
        return pacing.retry_delay(self._failures)

    async def drive(
        self, *, poll_once: bool = False, is_unwanted: bool = False, yields: bool = False
    ) -> bool:
        """Until the run has ended and no command waits. `poll_once` only looks, and carries nothing out.

        Returns False, with everything stored, if it stops short for want of a secret. It says so to the
        operator only when called again with `is_unwanted`: no other process has taken the run meanwhile.
        With `yields`, the secret is known to be lacking, and until then no step is tried: it might give up.
        """
        self._unwanted, self._left_undone = self._left_undone if is_unwanted else None, None
        self._context, self._only_looks = None, poll_once
        pace: pacing.Pace | None = None
        self._is_midway = poll_once
        unstored = False
        while not self._stopping or self.work:
            self._woken.clear()
            self._interrupted.clear()
            self._has_news = False
            try:
                context = self._context = self._context or await self._services.database.read(self._load)
                if self._stopping and self.work:
                    self.work.leave()
                elif self._stopping or (poll_once and context.run.status is RunStatus.QUEUED):
                    return True
                pace = pace or pacing.Pace(context, self._processes[context.run.kind].progress_seconds)
                if unstored:
                    # Commands are checked against the profile, so it must first hold all that is known.
                    await self._commit(context)
                    unstored = False
                waiting = await self._services.database.read(commands.pending_for, self._run_id)
                command = waiting[0] if waiting and not poll_once else None
                # An ended run is read when someone wants it, and is not pursued when that fails.
                to_read = context.run.unread and (not self._failures or context.run.is_news)
                if command is None and context.run.status.is_final and not to_read:
                    if self._has_news:
                        continue
                    return True
                if yields and command is None and not self.work and self._unwanted != _A_STEP:
                    self._left_undone = _A_STEP
                    return False
                self._left_undone = None
                delay = await (
                    self._carry_out(context, pace, command) if command else self._poll(context, pace)
                )
                if delay is None:
                    continue
                supervision.check_overdue(context)
                if context.look is not Look.STATUS or context.is_worth_storing:
                    await self._commit(context)
                if self._left_undone is not None:
                    return False
                self._unwanted = None
            except ProfileError as error:
                self._on_profile_error(error)
                delay, unstored = pacing.retry_delay(3), True
            self._stopping |= poll_once
            if delay and not self._has_news and (self.work or not self._stopping):
                await self._clock.sleep(delay, self._woken)
        return True

    async def _leaves_to_others(self, error: Exception, task: int) -> bool:
        """Whether the error goes unreported for now, since another process may have the secret."""
        if not isinstance(error, SignInNeeded) or self.work or self._only_looks:
            return False
        if await self._services.has_secrets_of(self._run_id):
            return False
        self._left_undone = task
        return self._unwanted != task

    def _load(self, db: Transaction) -> Context:
        run = runs.get(db, self._run_id)
        state = msgspec.json.decode(runs.state(db, run.id), type=self._processes[run.kind].state_type)
        message = messages.open_for(db, run.id)
        context = Context(
            self._services, run, state, runs.detail(db, run.id), message.question if message else None
        )
        context.reopened_at = runs.reopened_at(db, run.id)
        return context

    async def _commit(self, context: Context) -> None:
        """Keep trying: what has been learnt, such as a new log ID, exists nowhere else."""
        while True:
            try:
                await context.commit()
            except ProfileError as error:
                if self._stopping:
                    raise
                self._on_profile_error(error)
                self._woken.clear()
                await self._clock.sleep(pacing.retry_delay(2), self._woken)
            else:
                self._on_profile_error(None)
                return

    @property
    def _is_on_screen(self) -> bool:
        return self._clock.since(self._attended_until) < 0

    async def _poll(self, context: Context, pace: pacing.Pace) -> float | None:
        """The time to rest afterwards, or None if the wait for a turn was cut short."""
        if (delay := await supervision.hold_back(context)) is not None:
            return delay
        patience = pace.until_redraw() if self._is_on_screen else None
        if context.run.log_id is None or patience == 0:
            return await self._step(context, pace, Look.FULL, Urgency.ON_SCREEN)
        if self._is_midway or context.run.status.is_final:
            return await self._step(context, pace, Look.FULL, Urgency.BACKGROUND)
        budget = (await context.session()).budget
        if not await self._has_turn(budget, pace, patience):
            return None
        with budget.prepaid():
            return await self._step(context, pace, pace.look(), Urgency.FOLLOW_UP)

    async def _has_turn(self, budget: Budget, pace: pacing.Pace, patience: float | None) -> bool:
        turn = budget.queue_poll(pace.worth)
        if turn.done():
            return True
        woken: asyncio.Future[Any] = asyncio.create_task(self._woken.wait())
        try:
            await asyncio.wait([turn, woken], timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            return not woken.done() and turn.done()
        finally:
            turn.cancel()
            woken.cancel()

    async def _step(self, context: Context, pace: pacing.Pace, look: Look, level: Urgency) -> float:
        reach(FaultPoint.BEFORE_STEP)
        run, context.look = context.run, look
        pace.note_poll()
        asked_at = self._clock.now()
        try:
            step = self._processes[run.kind].step(context, run.params, context.state)
            outcome = await self._attempt(context, step, level, self._is_wanted_elsewhere)
        except ProfileError:
            raise
        except Exception as error:
            if await self._leaves_to_others(error, _A_STEP):
                return 0
            self._failures += 1
            context.update(trouble=self._failure_of(error), needs_sign_in=isinstance(error, SignInNeeded))
            if isinstance(error, SignInNeeded) and not run.needs_sign_in:
                once_a_day = f"sign-in {run.connection_id} {self._clock.now().date()}"
                context.alert(AlertKind.SIGN_IN, f"{run.connection} needs a sign-in", str(error), once_a_day)
            return pacing.retry_delay(self._failures)
        if outcome is None:
            return 0
        self._note_contact(context, asked_at if isinstance(outcome, Wait) else self._clock.now())
        self._apply(context, outcome)
        if not isinstance(outcome, Wait):
            return 0
        self._is_midway = outcome.seconds is not None
        pace.note_answer(context.look, is_complete=not self._is_midway)
        return pace.rest(on_screen=self._is_on_screen) if outcome.seconds is None else outcome.seconds

    async def _carry_out(self, context: Context, pace: pacing.Pace, command: Command) -> float:
        run = context.run
        try:
            await self._check_applies(context, command)
            act = self._processes[run.kind].act(context, run.params, context.state, command)
            outcome = await self._attempt(context, act, Urgency.OPERATOR, self._is_stopping)
        except ProfileError:
            raise
        except Exception as error:
            if await self._leaves_to_others(error, command.id):
                return 0
            if self._may_try_again(error):
                return pacing.retry_delay(1)
            context.settle(command, str(self._failure_of(error)))
        else:
            if outcome is None:
                return 0
            context.settle(command)
            if run.status.is_final and not context.run.status.is_final:
                supervision.reopen(context)
            self._apply(context, outcome)
        self._command_failing_since, self._is_midway = None, True
        pace.note_command()
        return 0

    async def _check_applies(self, context: Context, command: Command) -> None:
        run = context.run
        if command.message_id:
            message = await self._services.database.read(messages.get, command.message_id)
            if message.status.is_closed:
                raise Conflict("The message no longer applies.")
        elif command.choice.key not in run.offers:
            raise Conflict(f"It does not apply to run {run.id}, whose status is now {run.status}.")
        if command.choice.stops_remote and run.inferred and not command.confirmed:
            raise Conflict(
                f"Log {run.log_id} is only inferred to be this run, so stopping it must be confirmed."
            )

    def _may_try_again(self, error: Exception) -> bool:
        if isinstance(error, Throttled):
            return True
        if not isinstance(error, NotDelivered | Uncertain) or isinstance(error, SignInNeeded):
            return False
        self._command_failing_since = self._command_failing_since or self._clock.now()
        return self._clock.since(self._command_failing_since) < _COMMAND_PATIENCE_SECONDS

    async def _attempt(
        self,
        context: Context,
        work: Coroutine[Any, Any, Outcome],
        level: Urgency,
        gives_way: Callable[[], Awaitable[bool]],
    ) -> Outcome | None:
        """The outcome of the work, or None if it was interrupted."""
        urgency.set(level)
        task = asyncio.create_task(work)

        async def interrupt() -> None:
            while True:
                await self._interrupted.wait()
                self._interrupted.clear()
                if await gives_way():
                    break
            while not context.interruptible.is_set():
                await context.interruptible.wait()
            task.cancel()

        watcher = asyncio.create_task(interrupt())
        try:
            await asyncio.wait([task])
        finally:
            watcher.cancel()
            task.cancel()
        return None if task.cancelled() else task.result()

    async def _is_stopping(self) -> bool:
        return self._stopping

    async def _is_wanted_elsewhere(self) -> bool:
        """Other news, such as a free place in a batch, is not worth dropping a request for."""
        try:
            return self._stopping or bool(
                await self._services.database.read(commands.pending_for, self._run_id)
            )
        except ProfileError:
            return True

    def _failure_of(self, error: Exception) -> Failure:
        if isinstance(error, DeskError):
            return error.failure
        _log.error("Unexpected error in run %d", self._run_id, exc_info=error)
        if self._context and self._context.run.log_id:
            return Failure(UNEXPECTED.cause, f"The job in SAP is not affected. {UNEXPECTED.remedy}")
        return UNEXPECTED

    def _note_contact(self, context: Context, asked_at: datetime) -> None:
        # If the computer has slept in the middle of the step, its answer may be from before that.
        has_slept = self._clock.since(asked_at) > _GAP_WORTH_RECORDING_SECONDS
        last, now = context.run.checked_at, asked_at if has_slept else self._clock.now()
        if (
            last
            and not context.run.unread
            and (gap := (now - last).total_seconds()) > _GAP_WORTH_RECORDING_SECONDS
        ):
            context.record(f"Not watched for {wording.duration(gap)} until now")
        self._failures = 0
        context.update(checked_at=now, trouble=None, needs_sign_in=False)

    def _apply(self, context: Context, outcome: Outcome) -> None:
        if not isinstance(outcome, Wait):
            supervision.finish(context, outcome, self._processes[context.run.kind].first_offers)
        elif context.run.unread and outcome.seconds is None:
            supervision.resume_following(context)
