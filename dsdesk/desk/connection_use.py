"""What depends on a connection, and what that forbids."""

import re
from collections.abc import Mapping

from msgspec import Struct

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import Connection
from dsdesk.model.errors import Conflict
from dsdesk.model.run import ACTIVE_STATUSES, Run, RunQuery
from dsdesk.model.wording import counted, some_of
from dsdesk.store import connections, listing, maintenance, runs, uses, watches
from dsdesk.store.database import Transaction


class Usage(Struct, frozen=True):
    # Such as "the template Nightly".
    users: list[str]
    live_runs: int
    watches: int

    @property
    def consequence(self) -> str:
        text = "No template, workflow or schedule uses it."
        if self.users:
            text = (
                f"It is used by {some_of(self.users, 30)}. A template will ask for a connection instead; "
                "a workflow or schedule cannot run until it has one."
            )
        if self.watches:
            text += f" {counted(self.watches, 'watched job')} will no longer be watched."
        return text


def live_runs(db: Transaction) -> list[Run]:
    return runs.get_many(db, listing.matching(db, RunQuery(statuses=ACTIVE_STATUSES)))


def speaks_for(run: Run, known: Mapping[str, Connection]) -> str:
    """The ID of the connection whose state the run shows: its own, unless its trouble names only another."""
    cause = run.trouble.cause if run.trouble else ""
    named = (
        key
        for key in run.connection_ids
        if cause and key in known and re.search(rf"(?<![\w.-]){re.escape(known[key].label)}(?![\w-])", cause)
    )
    return next(named, run.connection_id)


def usage_of(db: Transaction, connection: Connection) -> Usage:
    return Usage(
        uses.of_connection(db, DEFINITIONS, connection.id),
        _live_on(db, connection),
        sum(not each.ignored for each in watches.on_connection(db, connection.id)),
    )


def _live_on(db: Transaction, connection: Connection) -> int:
    return sum(connection.id in run.connection_ids for run in live_runs(db))


def require_idle(db: Transaction, connection: Connection, done: str) -> None:
    if live := _live_on(db, connection):
        raise Conflict(
            f"{connection.label} cannot be {done} while it has {counted(live, 'live run')}.",
            "Wait for the end, or stop watching first.",
        )
    if any(
        member.flow.connection_id == connection.id for each in maintenance.listed(db) for member in each.held
    ):
        raise Conflict(f"{connection.label} cannot be {done} while flows on it are paused for maintenance.")


def check_change(db: Transaction, old: Connection | None, new: Connection) -> None:
    connections.check_name_is_free(db, new)
    if old and old.url != new.url:
        # Its runs would follow, and could stop, whatever has the same ID on the other system.
        require_idle(db, old, "moved to another address")
        if watches.on_connection(db, old.id):
            raise Conflict(
                f"{old.label} cannot be moved to another tenant while jobs on it are watched.",
                "Duplicate it instead.",
            )
