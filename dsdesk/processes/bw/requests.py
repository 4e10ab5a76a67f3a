"""Finds the Open Hub request that a run is to read, and makes sure that no other run takes it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from dsdesk.connectors.bw.hub import OpenHub
from dsdesk.connectors.bw.soap import ServiceOff
from dsdesk.engine.context import Context
from dsdesk.engine.process import Params
from dsdesk.model.bw import Notification, Request
from dsdesk.model.errors import Conflict, NotFound, Refused
from dsdesk.model.run import Task
from dsdesk.processes.bw.definitions import CHAIN, DESTINATION, LISTENER, REQUEST
from dsdesk.processes.bw.states import HubState
from dsdesk.store import bw as stored
from dsdesk.store import runs

_LOADING_STEPS = ("DTP_LOAD", "OPENHUB")
# A notification's time has whole seconds only.
_ROUNDING = timedelta(seconds=1)


class Ready(NamedTuple):
    id: int
    rows: int | None
    packets: int | None
    # BW has named it as a request of this destination.
    is_confirmed: bool = True


class Requests:
    """The requests of one run's destination, for the length of one step."""

    def __init__(self, context: Context, hub: OpenHub, params: Params, state: HubState) -> None:
        self._context, self._hub, self._state = context, hub, state
        self._destination: str = params[DESTINATION.name]
        self._has_chain = bool(params[CHAIN.name])
        self._typed = int(params[REQUEST.name] or 0)
        self._listener = context.run.bound.get(LISTENER.name)
        self.place = context.run.connection_id, self._destination
        # Those that were ready at the last look, and that no step of this run's chain is known to have made.
        self.passed_over: list[int] = []

    @property
    def is_notified(self) -> bool:
        return bool(self._listener) and not self._typed

    async def note_the_earlier_ones(self) -> None:
        """Before the chain is started."""
        context, state = self._context, self._state
        listed = await self._listed(0, required=not (self._listener or self._typed))
        state.can_list = listed is not None
        taken, notified = await self._taken(), await self._notified()
        green = [key for key, each in taken.items() if each.is_green]
        unread = [each for each in sorted(taken)[-1:] if not (self._typed or taken[each].is_green)]
        if self._has_chain:
            # An ID that was only typed or notified may be made up, and would hide every request below it.
            state.after = max([0, *green, *(each.id for each in listed or ())])
            state.notified_before = tuple(each for each in notified if each > state.after)
            unread += [each for each in notified if each > max(taken, default=0)]
        elif taken or self._listener:
            state.after = max(taken, default=0)
        else:
            state.after = max((each.id for each in listed or () if not each.is_loading), default=0)
        if unread:
            context.update(notice=f"Request {min(unread)} is not green, so BW may hold the next one back.")

    async def next_ready(self) -> Ready | None:
        """Raises a DeskError if the typed request can never be read."""
        after = self._typed - 1 if self._typed else self._state.after
        if self._typed:
            return await self._typed_one(await self._listed(after, required=False))
        taken = {*await self._taken(), *self._state.notified_before}
        notified = {
            key: each for key, each in (await self._notified()).items() if key > after and key not in taken
        }
        if self._listener:
            if not notified:
                return None
            by_id = {each.id: each for each in await self._listed(after, required=False) or ()}
            found = [_as_notified(each, by_id.get(key)) for key, each in notified.items()]
        else:
            found = [each for each in await self._listed(after, required=True) or () if each.id not in taken]
        for request in found:
            if self._has_chain and not _is_made_by(self._context.detail.tasks, request):
                self.passed_over += [request.id] * request.is_loaded
                # The steps may be older than the request.
                self._state.chain.seen = ""
            elif request.is_loading:
                return None
            elif request.is_loaded:
                return Ready(
                    request.id, request.rows, notified[request.id].packets if self._listener else None
                )
        return None

    async def _typed_one(self, listed: list[Request] | None) -> Ready | None:
        if notification := (await self._notified()).get(self._typed):
            return Ready(self._typed, notification.rows, notification.packets)
        if listed is None:
            return Ready(self._typed, None, None, is_confirmed=False)
        request = next((each for each in listed if each.id == self._typed), None)
        if request is None:
            raise NotFound(f"{self._destination} has no request {self._typed}.", "Check the request ID.")
        if not (request.is_loading or request.is_loaded):
            raise Conflict(f"Request {self._typed} failed in BW, so its rows are not complete.")
        return Ready(request.id, request.rows, None) if request.is_loaded else None

    async def take(self, request_id: int) -> None:
        """It counts once the step is committed. Raises a Conflict if another run is at it."""
        context = self._context
        earlier = (await self._taken()).get(request_id)
        if earlier and earlier.run_id != context.run.id:
            others = await context.database.read(runs.get_many, [earlier.run_id])
            if any(not other.status.is_final for other in others):
                raise Conflict(f"Run {earlier.run_id} is reading request {request_id}.")
        self._state.was_delivered = bool(earlier and earlier.is_green)
        context.also(lambda db: stored.take(db, self.place, request_id, context.run.id))

    def release(self, request_id: int) -> None:
        """For an ID that may be mistyped, so that no later run waits for a request beyond it."""
        self._context.also(lambda db: stored.release(db, self.place, request_id))

    async def _listed(self, after: int, *, required: bool) -> list[Request] | None:
        if not required:
            return (
                await self._hub.requests_if_readable(self._destination, after)
                if self._state.can_list
                else None
            )
        try:
            return await self._hub.requests(self._destination, after)
        except ServiceOff:
            raise
        except Refused as refusal:
            cause = f"BW's requests cannot be polled. {refusal.failure.cause}"
            remedy = "Allow RFC_READ_TABLE on RSBKREQUEST, or use a listener or a typed request ID."
            raise Refused(refusal.status, cause, remedy, refusal.failure.details) from refusal

    async def _taken(self) -> dict[int, stored.Taken]:
        return await self._context.database.read(stored.taken, self.place)

    async def _notified(self) -> dict[int, Notification]:
        found = await self._context.database.read(
            stored.notifications, (self._listener or "", self._destination)
        )
        return {each.request_id: each for each in found}


def _as_notified(notification: Notification, listed: Request | None) -> Request:
    """BW notifies once the table is filled, and may keep the request active until it is told green or red."""
    return Request(
        notification.request_id,
        listed.instance if listed else "",
        is_loading=False,
        is_loaded=listed is None or listed.is_loading or listed.is_loaded,
        rows=listed.rows if notification.rows is None and listed else notification.rows,
        start=listed.start if listed else notification.at,
    )


def _is_made_by(tasks: Sequence[Task], request: Request) -> bool:
    """By the request's name where both sides have one, and otherwise by BW's own times."""

    def is_since(start: datetime | None) -> bool:
        return start is not None and (request.start is None or request.start > start - _ROUNDING)

    return any(
        task.log_id in (request.instance, str(request.id))
        if task.log_id and request.instance
        else is_since(task.start)
        for task in tasks
        if task.kind in _LOADING_STEPS and not task.superseded
    )
