"""A run as its process sees it, and the transaction that stores what the process reported."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Iterator
from datetime import datetime
from enum import Enum, auto
from typing import Any
from weakref import WeakValueDictionary

from filelock import BaseFileLock
from msgspec import Struct, structs

from dsdesk.connectors.client import BeforeSend, Client, Session
from dsdesk.connectors.diagnosis import check_at_hand
from dsdesk.engine.clock import Clock
from dsdesk.engine.fault_points import FaultPoint, reach
from dsdesk.model.alert import Alert, AlertKind, alert_about
from dsdesk.model.connection import Connection
from dsdesk.model.errors import NotDelivered, Refused, SignInNeeded, Uncertain
from dsdesk.model.message import Command, Question
from dsdesk.model.run import Activity, Run, RunDetail, RunStatus
from dsdesk.store import alerts, commands, connections, listing, messages, runs
from dsdesk.store.database import Database, Transaction, encode

# A poll that finds nothing new is stored only when the stored time of the last answer is this old.
_CHECKED_SECONDS = 30
_TURN_POLL_SECONDS = 0.05


class Look(Enum):
    """The least that a step must read. One that finds a change reads everything."""

    STATUS = auto()
    # What moves while the status stays the same, such as tasks and objects.
    PROGRESS = auto()
    FULL = auto()


class Services:
    """What every run of a process shares."""

    def __init__(self, database: Database, client: Client, clock: Clock) -> None:
        self.database = database
        self.client = client
        self.clock = clock
        self.locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._turns: dict[str, BaseFileLock] = {}

    @contextlib.asynccontextmanager
    async def turn_on(self, connection_id: str) -> AsyncIterator[None]:
        """Keeps other processes out, and lets any number of this one's runs in."""
        profile = self.database.profile
        if connection_id not in self._turns:
            self._turns[connection_id] = profile.lock(f"connection-{connection_id}")
        turn = self._turns[connection_id]
        while not profile.take(turn):  # noqa: ASYNC110
            await asyncio.sleep(_TURN_POLL_SECONDS)
        try:
            yield
        finally:
            turn.release()

    async def check_secrets_of(self, run_id: int) -> None:
        """Raise SignInNeeded if this process lacks what one of the run's connections needs."""

        def read(db: Transaction) -> list[Connection]:
            wanted = {key for run in runs.get_many(db, [run_id]) for key in run.connection_ids}
            return [each for each in connections.listed(db) if each.id in wanted]

        for connection in await self.database.read(read):
            await check_at_hand(self.client.session(connection))

    async def has_secrets_of(self, run_id: int) -> bool:
        try:
            await self.check_secrets_of(run_id)
        except SignInNeeded:
            return False
        return True


class Context:
    def __init__(
        self, services: Services, run: Run, state: Struct, detail: RunDetail, question: Question | None
    ) -> None:
        self.clock = services.clock
        self.run = run
        self.state = state
        self.detail = detail
        self.question = question
        # When an operator last brought the run back to life after its end, as a retry does.
        self.reopened_at: datetime | None = None
        # A run to be created in the transaction that ends this one.
        self.successor: Run | None = None
        # A request for the command under way left, and its answer was lost.
        self.in_doubt = False
        # Clear while a request that changes something is in flight, and must not be abandoned.
        self.interruptible = asyncio.Event()
        self.interruptible.set()
        self.look = Look.FULL
        # What the process keeps between steps. It is lost with the driver, so it must be rebuildable.
        self.memory: Any = None
        self.database = services.database
        self.client = services.client
        self._services = services
        self._changes: list[Callable[[Transaction], object]] = []
        self._stored_run, self._stored_state, self._stored_question = run, encode(state), question
        self._stored_detail = detail
        self._log_sections: dict[str, str] = {}
        self._activity: list[Activity] = []
        self._alerts: list[tuple[Alert, str | None]] = []
        self._settled: tuple[Command, str] | None = None

    async def connection(self, parameter: str = "connection") -> Connection:
        return await self.database.read(
            connections.get, self.run.bound.get(parameter, self.run.connection_id)
        )

    async def session(self, parameter: str = "connection") -> Session:
        return self.client.session(await self.connection(parameter))

    async def check_secrets(self) -> None:
        await self._services.check_secrets_of(self.run.id)

    async def followed(self, log_ids: Iterable[str]) -> set[str]:
        """Those of the log IDs that belong to another run in this profile."""
        return set(await self.database.read(listing.followers, self.run.connection_id, log_ids))

    async def has_unsettled_twin(self) -> bool:
        return await self.database.read(listing.has_unsettled_twin, self.run)

    async def has_its_turn(self) -> bool:
        batch = self.run.batch
        return batch is None or self.run.id in await self.database.read(
            listing.at_the_front, batch, RunStatus.QUEUED
        )

    @contextlib.asynccontextmanager
    async def lock(self, name: Hashable) -> AsyncIterator[None]:
        """A lock shared with the other runs on this connection, whichever process drives them."""
        key = self.run.connection_id
        async with self._services.locks.setdefault((key, name), asyncio.Lock()), self._services.turn_on(key):
            yield

    def update(self, **fields: Any) -> None:
        self.run = structs.replace(self.run, **fields)

    def update_detail(self, **fields: Any) -> None:
        self.detail = structs.replace(self.detail, **fields)

    def output(self, **values: Any) -> None:
        self.update_detail(outputs=self.detail.outputs | values)

    def write_log(self, section: str, text: str) -> None:
        """Replace one section of the run's log. Sections are shown in the order of their names."""
        self._log_sections[section] = text

    def record(self, text: str) -> None:
        self._activity.append(Activity(self.clock.now(), "", text))

    def alert(self, kind: AlertKind, title: str, text: str, key: str | None = None) -> None:
        self._alerts.append((alert_about(self.run, kind, title, text, self.clock.now()), key))

    def also(self, change: Callable[[Transaction], object]) -> None:
        """Make a further change to the profile, in the transaction that stores this step."""
        self._changes.append(change)

    def settle(self, command: Command, refusal: str = "") -> None:
        if refusal and self.in_doubt:
            refusal += " An earlier try got no answer, and may have taken effect all the same."
        self._settled, self.in_doubt = (command, refusal), False

    @contextlib.contextmanager
    def sending(self, intend: Callable[[], None], undo: Callable[[], None]) -> Iterator[BeforeSend]:
        """Guard a request that changes something remote.

        `intend` changes the state, which is on disk before the request leaves. `undo` runs when the
        request certainly had no effect; after a lost answer or a crash the intent stays.
        """
        intended = False

        async def before_send() -> None:
            nonlocal intended
            self.interruptible.clear()
            reach(FaultPoint.BEFORE_INTENT)
            intend()
            try:
                await self.commit()
            except BaseException:
                undo()
                raise
            intended = True
            reach(FaultPoint.AFTER_INTENT)

        try:
            yield before_send
            reach(FaultPoint.AFTER_SEND)
        except (NotDelivered, Refused):
            if intended:
                undo()
            raise
        except Uncertain:
            self.in_doubt |= intended and self.run.log_id is not None
            raise
        finally:
            self.interruptible.set()

    @property
    def is_worth_storing(self) -> bool:
        """False while all that is new is a slightly later `checked_at`."""
        checked_at = self._stored_run.checked_at
        return bool(
            checked_at is None
            or abs(self.clock.since(checked_at)) >= _CHECKED_SECONDS
            or structs.replace(self.run, checked_at=checked_at) != self._stored_run
            or (encode(self.state), self.question) != (self._stored_state, self._stored_question)
            or self.detail != self._stored_detail
            or any(
                (
                    self._log_sections,
                    self._activity,
                    self._alerts,
                    self._settled,
                    self.successor,
                    self._changes,
                )
            )
        )

    async def commit(self) -> None:
        run, state, detail, question = self.run, encode(self.state), self.detail, self.question
        sections, activity, settled = dict(self._log_sections), list(self._activity), self._settled
        stored_detail, now = self._stored_detail, self.clock.now()
        successor, raised, reopened_at = self.successor, list(self._alerts), self.reopened_at
        changes = list(self._changes)
        concerns_parent = (
            settled
            or detail is not stored_detail
            or question != self._stored_question
            or ((run.status, run.trouble) != (self._stored_run.status, self._stored_run.trouble))
        )

        def write(db: Transaction) -> int | None:
            restarted_as = _insert_restart(db, run, successor) if successor else run.restarted_as
            runs.update(db, structs.replace(run, restarted_as=restarted_as), state)
            if reopened_at:
                runs.note_reopening(db, run.id, reopened_at)
            if detail != stored_detail:
                runs.save_detail(db, run.id, detail)
            runs.save_log_sections(db, run.id, sections)
            if settled:
                commands.settle(db, *settled, now)
            messages.ask(db, run.id, question, now)
            for entry in activity:
                runs.record(db, run.id, entry)
            for alert, key in raised:
                alerts.add(db, alert, key)
            for change in changes:
                change(db)
            if run.parent and concerns_parent:
                runs.want(db, run.parent)
            reach(FaultPoint.BEFORE_COMMIT)
            return restarted_as

        # An interruption now could not tell whether the transaction was written.
        was_interruptible = self.interruptible.is_set()
        self.interruptible.clear()
        try:
            self.update(restarted_as=await self.database.write(write))
        finally:
            if was_interruptible:
                self.interruptible.set()
        reach(FaultPoint.AFTER_COMMIT)
        self._stored_detail, self._log_sections, self._activity, self._settled = detail, {}, [], None
        self.successor, self._alerts, self._changes = None, [], []
        self._stored_run, self._stored_state, self._stored_question = run, state, question


def _insert_restart(db: Transaction, failed: Run, restart: Run) -> int:
    run_id = runs.insert(db, restart).id
    runs.save_document(db, run_id, runs.document(db, failed.id))
    runs.record(db, run_id, Activity(restart.submitted_at, "", f"Queued to restart run {failed.id} on error"))
    return run_id
