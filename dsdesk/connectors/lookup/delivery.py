"""Sends a spool's batches side by side, and never in a way that could double a record."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from dsdesk.connectors.control import Control, Interrupted
from dsdesk.connectors.lookup.answers import Faulted, Postponed
from dsdesk.connectors.lookup.service import Service
from dsdesk.connectors.lookup.spool import Spool
from dsdesk.model.errors import NotDelivered, SignInNeeded, Uncertain
from dsdesk.model.lookup_connection import PARALLEL
from dsdesk.model.wording import counted

MAX_TRIES = 3
FIRST_DELAY_SECONDS = 1.0
OUTAGE_SECONDS = 120
POSTPONED_SECONDS = 3600
_LONGEST_DELAY_SECONDS = 15
_LOOK_SECONDS = 0.05


class Delivery:
    def __init__(self, service: Service, control: Control) -> None:
        self.is_cleared = False
        self.accepted = 0
        # A request may have taken effect without being accepted, and may even do so yet.
        self.is_in_doubt = self.may_be_in_flight = False
        self._service, self._control = service, control
        self._connection = service.session.connection
        self._most: int = PARALLEL.value_in(self._connection)
        # It grows with each prompt answer, so that a slow service, or one that refuses, is not flooded.
        self._window = 1.0
        self._growth = 1.0
        self._resume_at = 0.0
        self._is_signalling = False
        self._turn = asyncio.Lock()
        self._errors: list[Exception] = []

    @property
    def has_changed_anything(self) -> bool:
        return bool(self.is_cleared or self.accepted or self.is_in_doubt)

    async def send(self, spool: Spool, *, clears: bool) -> None:
        """Returns once every batch is accepted. Otherwise it raises, after awaiting what is under way."""
        for passes in range(1, MAX_TRIES + 1):
            if clears:
                self._control.progress(f"Clearing {self._service.data_source}")
                await self._patiently(self._service.clear, Faulted)
                self.is_cleared, self.accepted, self.is_in_doubt = True, 0, False
                self._control.log(f"Cleared {self._service.data_source}.")
            await self._send_batches(spool)
            errors, self._errors = sorted(self._errors, key=_harmlessness), []
            if not errors:
                return
            is_passing = all(isinstance(each, Faulted | Interrupted) for each in errors)
            if not (clears and is_passing and passes < MAX_TRIES) or self._control.is_stopped:
                raise errors[0]
            self._control.log(f"{errors[0]} Nothing is under way any more, so it starts over.", "WARNING")
            self._pause(FIRST_DELAY_SECONDS * 4 ** (passes - 1))

    async def signal(self, *, every_source: bool) -> None:
        self._control.progress("Signalling the update")
        self._is_signalling = True
        # A second signal does no harm.
        await self._patiently(partial(self._service.signal, every_source=every_source), Uncertain)

    async def _send_batches(self, spool: Spool) -> None:
        flying: set[asyncio.Task[None]] = set()
        landed = asyncio.Event()

        def land(task: asyncio.Task[None]) -> None:
            flying.discard(task)
            landed.set()

        try:
            for number, batch in enumerate(spool.batches()):
                while len(flying) >= (1 if spool.must_follow[number] else int(self._window)):
                    landed.clear()
                    await landed.wait()
                if self._errors:
                    break
                flying.add(task := asyncio.create_task(self._send_batch(spool, number, batch)))
                task.add_done_callback(land)
        finally:
            await asyncio.gather(*flying)

    async def _send_batch(self, spool: Spool, number: int, batch: bytes) -> None:
        first, last = number * spool.batch_size + 1, min(spool.count, (number + 1) * spool.batch_size)
        what = f"records {first:,} to {last:,}" if last > first else f"record {first:,}"
        try:
            began = await self._patiently(partial(self._service.post, batch, what))
            self.accepted += last - first + 1
            is_prompt = time.monotonic() - began < self._connection.socket_timeout / 10
            self._window = max(1, min(self._most, self._window + (self._growth if is_prompt else -1)))
            text = f"Sent {self.accepted:,} of {counted(spool.count, 'record')}"
            self._control.progress(text, self.accepted, spool.count)
        except Exception as error:
            self._errors.append(error)
            if isinstance(error, Uncertain):
                self._control.log(f"It is not known what became of {what}. {error.failure.cause}", "WARNING")

    async def _patiently(self, request: Callable[[], Awaitable[None]], *harmless: type[Uncertain]) -> float:
        """Repeats what certainly had no effect, and `harmless` doubts. Returns when the last try began."""
        since, delay, doubts = time.monotonic(), FIRST_DELAY_SECONDS, 0
        while True:
            await self._wait_for_a_turn()
            began = time.monotonic()
            try:
                await request()
                return began
            except Postponed as error:
                if began - since > POSTPONED_SECONDS:
                    raise
                self._slow_down(error, error.seconds)
            except (NotDelivered, Uncertain) as error:
                if isinstance(error, Uncertain):
                    self.is_in_doubt, doubts = True, doubts + 1
                    self.may_be_in_flight |= not isinstance(error, Faulted)
                    may_repeat = isinstance(error, harmless) and doubts < MAX_TRIES
                else:
                    # While nothing has changed, the run as a whole is tried again instead.
                    has_begun = self.has_changed_anything or self._is_signalling
                    may_repeat = has_begun and began - since < OUTAGE_SECONDS
                if not may_repeat or isinstance(error, SignInNeeded):
                    raise
                self._slow_down(error, delay)
                delay = min(delay * 2, _LONGEST_DELAY_SECONDS)

    def _slow_down(self, error: NotDelivered | Uncertain, seconds: float) -> None:
        if time.monotonic() >= self._resume_at:
            self._window, self._growth = max(1, self._window / 2), 1 / self._most
            self._control.log(f"{error.failure.cause} It will be tried again.", "WARNING")
            shown = self._control.shown
            self._control.progress(f"Waiting: {error.failure.cause}", shown.done, shown.total)
        self._pause(seconds)

    def _pause(self, seconds: float) -> None:
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    async def _wait_for_a_turn(self) -> None:
        async with self._turn:
            self._check()
            await self._service.session.budget.spend()
            while (left := self._resume_at - time.monotonic()) > 0:
                self._check()
                await asyncio.sleep(min(left, _LOOK_SECONDS))
            self._check()

    def _check(self) -> None:
        if self._errors or self._control.is_stopped:
            raise Interrupted


def _harmlessness(error: Exception) -> int:
    """The error that matters most comes first."""
    if isinstance(error, Interrupted | Faulted):
        return 3 if isinstance(error, Interrupted) else 2
    return 0 if isinstance(error, Uncertain) else 1
