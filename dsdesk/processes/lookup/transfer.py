"""The work of a transfer, in a thread of its own: read everything, clear, send, signal."""

import asyncio
import contextlib
import hashlib
import os
import re
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from dsdesk.connectors.client import Session
from dsdesk.connectors.control import Interrupted
from dsdesk.connectors.lookup.delivery import Delivery
from dsdesk.connectors.lookup.service import Service
from dsdesk.connectors.lookup.spool import Spool, spool_in
from dsdesk.engine.process import Params
from dsdesk.engine.work import Intent, Recovery, Result, Work
from dsdesk.model.connection import Reach
from dsdesk.model.errors import DeskError, Failure, NotDelivered, SignInNeeded
from dsdesk.model.lookup_records import Chunk
from dsdesk.model.wording import counted
from dsdesk.processes.lookup import definition as defined
from dsdesk.processes.lookup.outcomes import NOTHING_CHANGED, BrokenOff
from dsdesk.processes.sql.definitions import YES
from dsdesk.store.profile import Profile

_LOCK_SECONDS = 0.2


class Records(Protocol):
    # How many it has read.
    rows: int

    def chunks(self) -> Generator[Chunk]: ...


class Transfer:
    """It has an event loop of its own, so that its many requests and handshakes never hold up the window."""

    def __init__(
        self, work: Work, params: Params, profile: Profile, session: Session, source: Records
    ) -> None:
        self._work, self._params, self._profile = work, params, profile
        self._shared, self._source = session, source
        self._name: str = params[defined.DATA_SOURCE.name]
        self._clears = params[defined.CLEAR.name] == YES

    def run(self) -> Result:
        # Named, because the window's policy hands out Qt loops.
        with self._alone(), asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(self._connected())

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Two transfers that both cleared and then both sent would double every record."""
        target = hashlib.sha256(f"{self._shared.connection.url} {self._name.casefold()}".encode())
        lock = self._profile.lock(f"lookup-{target.hexdigest()[:16]}")
        while not self._profile.take(lock, _LOCK_SECONDS):
            self._work.progress(f"Waiting for another transfer to {self._name}")
        try:
            yield
        finally:
            lock.release()

    async def _connected(self) -> Result:
        async with (
            contextlib.aclosing(self._shared.for_this_loop()) as session,
            Service(session, self._name).opened() as service,
        ):
            # A wrong secret should show before a long query has run.
            with self._noting_reach():
                await session.oauth.access_token()
            delivery, earlier = Delivery(service, self._work), self._work.earlier
            result = earlier.expected if earlier else await self._fill(delivery)
            await self._signal(delivery, result)
            return result

    @contextlib.contextmanager
    def _noting_reach(self) -> Iterator[None]:
        try:
            yield
        except NotDelivered as error:
            self._shared.reach = Reach.SIGN_IN if isinstance(error, SignInNeeded) else Reach.OFFLINE
            raise
        self._shared.reach = Reach.ONLINE

    async def _fill(self, delivery: Delivery) -> Result:
        with spool_in(self._profile.folder, int(self._params[defined.BATCH_SIZE.name])) as spool:
            result = self._read(spool)
            try:
                self._work.intend(Intent(Recovery.ASK, result))
                with self._noting_reach():
                    await delivery.send(spool, clears=self._clears)
            except (DeskError, Interrupted, OSError) as error:
                if isinstance(error, NotDelivered) and not delivery.has_changed_anything:
                    raise
                raise self._unfinished(delivery, spool.count, error) from error
        return result

    def _read(self, spool: Spool) -> Result:
        source = self._source
        with contextlib.closing(source.chunks()) as chunks:
            for chunk in chunks:
                spool.add(chunk.records, chunk.keys)
        spool.finish()
        if not spool.count and self._clears and self._params[defined.IF_EMPTY.name] == defined.REFUSE:
            raise DeskError(
                f"The query gives no rows, so {self._name} was not cleared.",
                "If it should be emptied, choose Clear anyway (--if-empty clear).",
            )
        self._work.log(f"Read {counted(source.rows, 'row')}, which give {counted(spool.count, 'record')}.")
        if any(spool.must_follow):
            self._work.log(
                "Some keys come more than once. Their records are sent in the query's order.", "WARNING"
            )
        folder = self._params[defined.CONTENT_LOG.name]
        outputs = {"rows": source.rows, "records": spool.count, "batches": len(spool.must_follow)}
        content_log = str(self._log_content(spool, Path(folder))) if folder else None
        return Result(f"Transferred {counted(spool.count, 'record')}", outputs | {"contentLog": content_log})

    def _log_content(self, spool: Spool, folder: Path) -> Path:
        stem = re.sub(r"[^\w-]", "_", self._name)[:40]
        path = folder / f"{stem}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{self._work.token[:8]}.jsonl"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines(batch + b"\n" for batch in spool.batches())
        except OSError as error:
            raise DeskError(f"The content log cannot be written in {folder}: {error.strerror}.") from error
        self._work.log(f"Wrote the batches to {path}.")
        return path

    async def _signal(self, delivery: Delivery, result: Result) -> None:
        mode = self._params[defined.SIGNAL.name]
        try:
            # From here on, a later try has only the signal to repeat.
            self._work.intend(Intent(Recovery.RESTART, result))
            self._work.found_undone()
            if mode != defined.NO_SIGNAL:
                await delivery.signal(every_source=mode == defined.ALL_SOURCES)
                self._work.log(f"Signalled the update: {defined.SIGNAL.choices[mode].lower()}.")
        except (DeskError, Interrupted) as error:
            unsignalled = "" if mode == defined.NO_SIGNAL else ", but no signal was confirmed"
            advice = "To signal alone, run it with Clear off and a query that gives no rows."
            effect = f"{self._name} has accepted every record{unsignalled}."
            raise self._broken_off(error, effect, unsignalled and advice, self._clears) from error

    def _unfinished(self, delivery: Delivery, count: int, error: Exception) -> BrokenOff:
        if not delivery.has_changed_anything:
            return self._broken_off(error, NOTHING_CHANGED, "", True)
        effect = (
            f"{self._name} {'was cleared, and ' if delivery.is_cleared else ''}"
            f"has accepted {delivery.accepted:,} of {counted(count, 'record')}. "
            f"{'It is not known what became of the rest that was sent. ' if delivery.is_in_doubt else ''}"
            "No update was signalled."
        )
        if self._clears and not delivery.is_cleared:
            effect = f"{self._name} may have been cleared, and so be empty. No record was sent."
        if not self._clears:
            advice = "With Clear off, running it again can double records. Check the data source first."
        elif delivery.may_be_in_flight:
            advice = "The service may still be working on a request. Run it again once that is over."
        else:
            advice = "It is safe to run it again."
        return self._broken_off(error, effect, advice, self._clears and not delivery.may_be_in_flight)

    def _broken_off(self, error: Exception, effect: str, advice: str, is_repeatable: bool) -> BrokenOff:
        self._work.log(f"{effect} {advice}", "WARNING")
        if isinstance(error, DeskError):
            return BrokenOff(error.failure, effect, advice, is_repeatable=is_repeatable)
        cause = (
            f"The spooled records cannot be read: {error}."
            if isinstance(error, OSError)
            else "It was stopped."
        )
        return BrokenOff(Failure(cause), effect, advice, is_repeatable=is_repeatable)
