"""Writes packets into a SQL table, and notes the request in the same transaction, so none loads twice."""

import hashlib
import itertools
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from msgspec import structs

from dsdesk.connectors.bw.packets import Packet
from dsdesk.connectors.sql import datastore
from dsdesk.connectors.sql.database import Database
from dsdesk.connectors.sql.loading import Target
from dsdesk.connectors.sql.names import Name, name_in
from dsdesk.connectors.sql.sqlite import Sqlite
from dsdesk.connectors.sql.tables import Catalogue, table_of
from dsdesk.connectors.tabular.columns import Column, Type, matched
from dsdesk.connectors.tabular.spelling import POINT, Spelling
from dsdesk.connectors.tabular.values import SQLITE_DIGITS
from dsdesk.model.errors import DeskError

LEDGER = "dsdesk_open_hub"

_LEDGER_COLUMNS = (
    # A digest of the next four, which together would be too long for a key in SQL Server.
    Column("load_key", Type.TEXT, 64, is_key=True, allows_empty=False),
    *(Column(name, Type.TEXT, 300) for name in ("bw_system", "destination", "request_id", "table_name")),
    Column("token", Type.TEXT, 32),
    Column("row_count", Type.INTEGER),
    Column("loaded_utc", Type.TIMESTAMP),
)


class LoadedBefore(DeskError):
    """Nothing is wrong with the request."""


class TableLoad:
    """One request for one table. Nothing lasts until the database commits."""

    def __init__(
        self, database: Database, typed: str, system: str, destination: str, request_id: int
    ) -> None:
        self._database, self._typed = database, typed
        # This also waits for the commit of a process that has died.
        database.lock_name(name_in(typed))
        self.name = Catalogue(database).located(typed)
        ledger = Name(self.name.schema, LEDGER)
        self._ledger = table_of(ledger, _LEDGER_COLUMNS)
        if not Catalogue(database).has(ledger):
            database.lock_name(ledger)
            self._ledger.create(database.connection, checkfirst=True)
        self._about = {
            "bw_system": system,
            "destination": destination,
            "request_id": str(request_id),
            "table_name": self.name.name,
        }
        self._key = hashlib.sha256("\n".join(self._about.values()).encode()).hexdigest()
        self._this = self._ledger.c.load_key == self._key
        self._earlier = self._execute(self._ledger.select().where(self._this)).first()

    def rows_loaded_by(self, token: str) -> int | None:
        return int(self._earlier.row_count) if self._earlier and self._earlier.token == token else None

    def write(self, packets: Iterator[Packet], token: str, *, replaces: bool) -> int:
        database, exists = self._database, Catalogue(self._database).has(self.name)
        if self._earlier and exists and not replaces:
            raise LoadedBefore(
                f"Request {self._about['request_id']} has been loaded into {self.name} before, "
                "so its rows would be doubled.",
                f"To load it again all the same, delete its row in {LEDGER}.",
            )
        first = next(packets)
        if not exists:
            database.control.log(f"Creating the table {self.name}.")
            table_of(self.name, [self._exact(column) for column in first.columns]).create(database.connection)
        target = Target(database, self._typed)
        if replaces and target.store:
            raise DeskError(f"{self.name} is a datastore, whose rows are changed by activating it.")
        if replaces:
            self._execute(table_of(self.name, ()).delete())
        names = [column.name for column in first.columns]
        columns = matched(
            names, target.columns, self._about["destination"], str(self.name), ignore_others=False
        )
        if self._earlier:
            self._execute(self._ledger.delete().where(self._this))
        # Noted first, so that the key stops a second load of this request that is under way.
        self._execute(self._ledger.insert().values(load_key=self._key, token=token, **self._about))
        request_id = None
        if target.store:
            target.store.lock()
            request_id = target.store.next_request_id()
        batches = (batch for packet in itertools.chain([first], packets) for batch in packet.batches)
        rows = target.write(batches, columns, Spelling(POINT), request_id)
        if target.store and request_id:
            target.store.record(request_id, datastore.LOAD, token, row_count=rows)
        now = datetime.now(UTC).replace(tzinfo=None)
        self._execute(self._ledger.update().where(self._this).values(row_count=rows, loaded_utc=now))
        return rows

    def _exact(self, column: Column) -> Column:
        """SQLite would keep a long decimal as a floating-point number."""
        is_long = column.type is Type.DECIMAL and (column.size or 0) > SQLITE_DIGITS
        if is_long and isinstance(self._database, Sqlite):
            return structs.replace(column, type=Type.TEXT, size=None, scale=None)
        return column

    def _execute(self, statement: sa.Executable) -> Any:
        return self._database.connection.execute(statement)
