"""Runs queries off the event loop: one thread reads, and one writes."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeAlias, TypeVar

import msgspec

from dsdesk.model.errors import ProfileError
from dsdesk.store.migrations import migrate, refuse_newer
from dsdesk.store.profile import Profile

Transaction: TypeAlias = sqlite3.Connection

P = ParamSpec("P")
T = TypeVar("T")

BUSY_SECONDS = 30


def encode(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Database:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        # Set after each commit, so that this process's own changes are seen without waiting for a poll.
        self.written = asyncio.Event()
        # An index of 100,000 runs fits, so typing a search does not read it anew for each letter.
        self._reader = _Lane(profile, "BEGIN", cache_megabytes=16)
        self._writer = _Lane(profile, "BEGIN IMMEDIATE", cache_megabytes=2)

    async def read(
        self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._reader.run(lambda db: query(db, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `change` in one transaction, which is on disk when this returns."""
        result = await self._writer.run(lambda db: change(db, *args, **kwargs))
        self.written.set()
        return result

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()


class _Lane:
    def __init__(self, profile: Profile, begin: str, *, cache_megabytes: int) -> None:
        self._profile = profile
        self._begin = begin
        self._cache_megabytes = cache_megabytes
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._db: sqlite3.Connection | None = None

    async def run(self, work: Callable[[Transaction], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._transact, work))

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._disconnect))
        self._thread.shutdown(wait=False)

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()

    def _transact(self, work: Callable[[Transaction], T]) -> T:
        try:
            self._db = self._db or self._connect()
            with self._db as db:
                db.execute(self._begin)
                # A newer dsdesk may have upgraded the profile since this one opened it.
                refuse_newer(db, self._profile)
                return work(db)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise _explain(error, self._profile) from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._profile.database, timeout=BUSY_SECONDS, isolation_level=None)
        try:
            db.execute("PRAGMA synchronous = FULL")
            db.execute(f"PRAGMA cache_size = -{self._cache_megabytes * 1024}")
            migrate(db, self._profile)
            # Only now, or a migration that rebuilds a table would delete the rows that refer to it.
            db.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            db.close()
            raise
        return db


def _explain(error: Exception, profile: Profile) -> ProfileError:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        cause = f"The disk that holds {profile.folder} is full or cannot be written."
        remedy = "Free some space. What was stored is intact, and no job starts until it can be recorded."
    elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        cause = f"Another program has kept {profile.database} locked for {BUSY_SECONDS} seconds."
        remedy = "Close that program and try again."
    elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        cause = f"{profile.database} cannot be opened for writing."
        remedy = "Check its permissions, or set DSDESK_HOME to a folder that you may write to."
    else:
        cause = f"The profile {profile.database} is damaged. It was left as it is."
        remedy = (
            "Restore it from a backup, or move it away to begin with an empty one. "
            "Jobs in SAP are not affected."
        )
    return ProfileError(cause, remedy, str(error))
