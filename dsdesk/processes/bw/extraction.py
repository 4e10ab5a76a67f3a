"""ExtractOpenHub: starts the chain, waits for its request, reads it, and tells BW green or red."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable

from msgspec import structs

from dsdesk.connectors.bw import hub
from dsdesk.connectors.bw.soap import Bw, ServiceOff
from dsdesk.engine import once
from dsdesk.engine.context import Context
from dsdesk.engine.process import Done, Failed, Killed, Outcome, Params, Wait
from dsdesk.model import wording
from dsdesk.model.errors import (
    Conflict,
    DeskError,
    Failure,
    NotDelivered,
    NotFound,
    ProfileError,
    Refused,
    Uncertain,
)
from dsdesk.model.message import KILL, RETRY, STOP_WATCHING, Command
from dsdesk.model.run import Progress, RunStatus
from dsdesk.processes.bw import definitions as defined
from dsdesk.processes.bw import delivery
from dsdesk.processes.bw.chain import ChainRun, reopen
from dsdesk.processes.bw.chain_job import ended, settled
from dsdesk.processes.bw.requests import Requests
from dsdesk.processes.bw.states import HubState, Phase
from dsdesk.store import bw as stored

# How long after the chain's end a notification may still be on its way.
_LATE_NOTIFICATION_SECONDS = 300
_UNCOUNTED = "BW's table of requests cannot be read, so rows are counted only packet by packet."
_TYPE_IT = "If BW's monitor shows the request, run this job with its ID."
_JUST_TAKEN = object()

# Takes the local work of reading one step further, or passes a command on to it.
Reading = Callable[[], Awaitable[Outcome]]


class Extraction:
    """One run, for the length of one step."""

    def __init__(self, context: Context, bw: Bw, params: Params, state: HubState) -> None:
        self._context, self._bw, self._params, self._state = context, bw, params, state
        self._hub = hub.OpenHub(bw)
        self._destination, name = params[defined.DESTINATION.name], params[defined.CHAIN.name]
        self._chain = ChainRun(context, bw, name, state.chain) if name else None

    def _requests(self) -> Requests:
        return Requests(self._context, self._hub, self._params, self._state)

    async def step(self, reading: Reading) -> Outcome:
        if self._state.phase is Phase.READ:
            # The request is waiting, so no outage lasts long enough to give up on it.
            self._state.setbacks = None
            if not self._queue_reading():
                return Wait(0)
            return await self._read(reading)
        own = {
            Phase.CHECK: self._check,
            Phase.WAIT: self._wait,
            Phase.REPORT: self._report,
            Phase.AFTER: self._after,
        }
        return await own[self._state.phase]()

    async def act(self, command: Command, reading: Reading) -> Outcome:
        context, state, key = self._context, self._state, command.choice.key
        if key == RETRY:
            return await self._retry(command)
        if state.phase is Phase.READ:
            self._queue_reading()
            return await self._read(reading)
        if self._chain and command.message_id:
            answered = await once.answer(context, state.chain.start, self._chain, command)
            return settled(context, state.chain, answered)
        if state.phase is Phase.REPORT:
            told = "may not have been told" if state.has_sent_status else "was not told"
            cause = f"{command.actor} stopped watching. {self._so_far} BW {told} the request's status."
            return ended(context, Killed(Failure(cause, "Retry tells it.")), RETRY)
        if state.phase is Phase.AFTER:
            return ended(
                context, Killed(Failure(f"Killed by {command.actor}. {self._so_far} The chain runs on."))
            )
        if state.chain.start.phase is once.Phase.UNSENT:
            return ended(context, Killed(Failure(f"Killed by {command.actor}. Nothing was started or read.")))
        cause = f"Killed by {command.actor}. Nothing was read, and the chain was left as it is in BW."
        remedy = "BW may hold later requests back until this one has been read."
        return ended(context, Killed(Failure(cause, remedy)), *([RETRY] if context.run.log_id else []))

    @property
    def _so_far(self) -> str:
        return f"{self._state.summary}." if self._state.summary else str(self._state.failure)

    async def _check(self) -> Outcome:
        context, state = self._context, self._state
        try:
            defined.check_extraction(self._params)
            await asyncio.to_thread(delivery.check_output, self._params)
            for name in (defined.TARGET.name, defined.LISTENER.name):
                if self._params[name]:
                    await (await context.session(name)).password()
            details = await self._hub.destination(self._destination)
            if details.facts.get(hub.TYPE) == hub.FILE:
                raise DeskError(f"{self._destination} writes a file in BW, so it has no table to read.")
            await self._requests().note_the_earlier_ones()
        except (NotDelivered, Uncertain) as error:
            return ended(context, once.give_up_or_raise(context, state, error))
        except ProfileError:
            raise
        except DeskError as error:
            failure = structs.replace(error.failure, cause=f"{error.failure.cause} Nothing was started.")
            return ended(context, Failed(failure))
        state.phase = Phase.WAIT
        if not self._chain:
            context.update(status=RunStatus.RUNNING, started_at=context.clock.now())
        return Wait(0)

    async def _wait(self) -> Outcome:
        context, state, requests = self._context, self._state, self._requests()
        if self._chain and (outcome := await self._chain.start()):
            return ended(context, outcome) if isinstance(outcome, Failed) else outcome
        state.waiting_since = state.waiting_since or context.clock.now()
        # The chain is read first, so that a request which it made just before its end is not missed.
        end = await self._chain.follow() if self._chain else None
        async with context.lock(requests.place):
            try:
                if ready := await requests.next_ready():
                    await requests.take(ready.id)
                    state.request_id, state.rows, state.packets, state.is_confirmed = ready
                    context.output(requestId=str(ready.id))
                    context.record(f"Request {ready.id} is ready")
                    # A warning about an earlier request has lapsed.
                    context.update(notice="" if ready.is_confirmed else _UNCOUNTED)
                    self._begin_reading()
                    await context.commit()
                    return Wait(0)
            except (Conflict, NotFound) as error:
                return ended(context, Failed(error.failure))
        if isinstance(end, Failed):
            return ended(context, end, RETRY)
        if failure := self._lack_of_request(requests, has_chain_ended=end is not None):
            return ended(context, Failed(failure), RETRY)
        if end or not self._chain:
            context.update(
                progress=Progress(f"Waiting for BW's {'notification' if requests.is_notified else 'request'}")
            )
        return Wait()

    def _lack_of_request(self, requests: Requests, *, has_chain_ended: bool) -> Failure | None:
        clock, state, limit = self._context.clock, self._state, defined.seconds_to_wait(self._params)
        remedy = f"Check the listener, and that BW passes its notification on. {_TYPE_IT}"
        remedy = remedy if requests.is_notified else _TYPE_IT
        if requests.passed_over:
            remedy = (
                f"Request {requests.passed_over[0]} is ready, but not known to be this chain's. {_TYPE_IT}"
            )
        if has_chain_ended:
            state.chain_done_at = state.chain_done_at or clock.now()
            if not requests.is_notified or clock.since(state.chain_done_at) > _LATE_NOTIFICATION_SECONDS:
                what = "notification" if requests.is_notified else "request"
                return Failure(f"The chain has completed with no {what} for {self._destination}.", remedy)
        if limit and state.waiting_since and clock.since(state.waiting_since) > limit:
            return Failure(
                f"No request of {self._destination} was ready within {wording.duration(limit)}.", remedy
            )
        return None

    def _begin_reading(self) -> None:
        state = self._state
        state.phase, state.failure, state.killed_by, state.has_sent_status = Phase.READ, None, "", False
        # Stored before the work begins, so that the partial file of a process that dies is found again.
        state.token = state.token or uuid.uuid4().hex
        state.is_unread, state.botched, self._context.memory = True, 0, _JUST_TAKEN
        self._context.update(offers=(KILL,), progress=Progress("Request is ready"))

    def _queue_reading(self) -> bool:
        """Whether to go on in this step, so that the status Queued is never stored.

        Only the driver that took the request does so. Another may be a command that only looks at runs.
        """
        context = self._context
        if not self._state.is_unread:
            return True
        # Local work takes a run that is already running for one whose process has died.
        context.update(status=RunStatus.QUEUED)
        goes_on = context.memory is _JUST_TAKEN
        self._state.is_unread, context.memory = False, None
        return goes_on

    async def _read(self, reading: Reading) -> Outcome:
        context, state = self._context, self._state
        outcome = await reading()
        if isinstance(outcome, Wait):
            return outcome
        if isinstance(outcome, Done):
            outputs = dict(context.detail.outputs)
            if notice := outputs.pop("notice", ""):
                context.update(notice=f"{context.run.notice} {notice}".strip())
            context.update_detail(outputs=outputs)
            state.summary = context.run.progress.text
        else:
            state.failure = outcome.failure
        state.phase, context.question = Phase.REPORT, None
        context.update(status=RunStatus.RUNNING, offers=(STOP_WATCHING,))
        return Wait(0)

    async def _report(self) -> Outcome:
        """Setting a status twice does no harm, so a lost answer is met by sending it again."""
        context, state = self._context, self._state
        if state.failure and self._params[defined.FILE.name] and state.intent is None:
            await asyncio.to_thread(delivery.output_of(self._params, state.request_id, state.token).discard)
        if state.failure and not state.is_confirmed:
            self._requests().release(state.request_id)
        if state.failure and (state.was_delivered or not state.is_confirmed):
            return self._fail(state.failure, f"Request {state.request_id} was left as it is in BW.")
        colour = "red" if state.failure else "green"

        def intend() -> None:
            state.has_sent_status = True

        try:
            with context.sending(intend, lambda: None) as before_send:
                reason = (
                    f"dsdesk run {context.run.id}: {state.failure.cause if state.failure else state.summary}"
                )
                await self._hub.set_status(state.request_id, reason, before_send, green=not state.failure)
        except ServiceOff:
            raise
        except Refused as refusal:
            done = state.failure or Failure(self._so_far, refusal.failure.remedy, refusal.failure.details)
            return self._fail(
                done, f"Request {state.request_id} could not be set {colour}. {refusal.failure.cause}"
            )
        context.output(requestStatus=colour)
        context.record(f"Request {state.request_id} was set {colour} in BW")
        if state.failure:
            return self._fail(
                state.failure, f"Request {state.request_id} is red, so BW keeps its rows for a retry."
            )
        place = self._requests().place
        context.also(lambda db: stored.take(db, place, state.request_id, context.run.id, is_green=True))
        state.phase, state.chain.seen = Phase.AFTER, ""
        context.update(offers=(KILL,))
        return Wait(0)

    def _fail(self, failure: Failure, sequel: str) -> Outcome:
        """Never restarted by itself, since a new run would leave this request behind."""
        failure = structs.replace(failure, cause=f"{failure.cause} {sequel}")
        is_killed = self._state.killed_by and self._state.failure
        return ended(self._context, Killed(failure) if is_killed else Failed(failure), RETRY)

    async def _after(self) -> Outcome:
        context, state = self._context, self._state
        done = f"{state.summary}, and request {state.request_id} is green."
        if self._chain and not state.killed_by:
            end = await self._chain.follow()
            # The chain would wait for that one too, and its rows are not in the output.
            if further := await self._requests().next_ready():
                cause = f"{done} But the chain has made a further request, {further.id}, which is not read."
                return ended(context, Failed(Failure(cause, "Run this job with that request ID.")))
            if isinstance(end, Failed):
                failure = structs.replace(end.failure, cause=f"{done} But {end.failure.cause}")
                return ended(context, Failed(failure), RETRY)
            if end is None:
                context.update(
                    progress=structs.replace(context.run.progress, text=f"{state.summary}; the chain runs on")
                )
                return Wait()
        context.update(offers=(), progress=Progress(state.summary))
        return Done()

    async def _retry(self, command: Command) -> Outcome:
        context, state = self._context, self._state
        if state.phase is Phase.REPORT and state.failure:
            requests = self._requests()
            async with context.lock(requests.place):
                await requests.take(state.request_id)
                reopen(context, (KILL,))
                self._begin_reading()
            return Wait(0)
        if self._chain and state.phase is not Phase.REPORT:
            await self._chain.restart(command)
        state.waiting_since = state.chain_done_at = None
        reopen(context, (STOP_WATCHING,) if state.phase is Phase.REPORT else (KILL,))
        return Wait(0)
