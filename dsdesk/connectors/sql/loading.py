"""Writes a source's rows into a datastore's inbound table, or into a plain table."""

from collections.abc import Iterable, Iterator, Mapping

from dsdesk.connectors.sql import datastore
from dsdesk.connectors.sql.database import Database
from dsdesk.connectors.sql.datastore import INBOUND, RECORD, REQUEST, Datastore
from dsdesk.connectors.sql.sqlite import Sqlite
from dsdesk.connectors.sql.tables import Catalogue
from dsdesk.connectors.tabular.batches import Batch, Columns
from dsdesk.connectors.tabular.cleaning import Cleaner
from dsdesk.connectors.tabular.columns import Column
from dsdesk.connectors.tabular.spelling import Spelling
from dsdesk.connectors.tabular.values import Form
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted, some_of

_NDSO_COLUMN = "technicalKey.loadId"


class Target:
    def __init__(self, database: Database, typed: str, inbound: str = "") -> None:
        catalogue = Catalogue(database)
        self.database = database
        self.name = name = catalogue.located(typed)
        self.store: Datastore | None = None
        if datastore.is_datastore(catalogue, name):
            self.store = datastore.existing(catalogue, name)
            self.columns = self.store.columns
            if inbound and inbound != name.plus(INBOUND).name:
                database.control.log(f"{name.plus(INBOUND)} stands for the inbound table {inbound}.")
            return
        is_plain = catalogue.has(name)
        self.columns = catalogue.columns(name) if is_plain else []
        names = [column.name for column in self.columns]
        if _NDSO_COLUMN in names or catalogue.has(name.plus(".operationHistory")):
            raise DeskError(
                f"{name} belongs to a HANA NDSO, whose load requests only SAP's own code can make.",
                "Use Execute procedure with its load procedure.",
            )
        if not is_plain:
            raise datastore.not_found(catalogue, name, "datastore or table")
        if REQUEST in names:
            raise DeskError(f"{name} is a part of a datastore.", "Give the datastore's own name.")
        if inbound:
            raise DeskError(f"{name} is a plain table, which has no inbound table {inbound}.")

    def write(
        self,
        batches: Iterable[Batch],
        columns: Mapping[int, Column],
        spelling: Spelling,
        request_id: int | None,
    ) -> int:
        """Returns the number of rows. `columns` is by place in the batches."""
        database, count = self.database, 0
        form = (
            Form.SQLITE
            if isinstance(database, Sqlite)
            else Form.TEXT
            if database.parses_text
            else Form.OBJECTS
        )
        cleaner = Cleaner(columns, spelling, form)
        request = str(request_id) if form is Form.TEXT else request_id
        names = [column.name for column in columns.values()]
        if left := [column.name for column in self.columns if column.name not in names]:
            database.control.log(
                f"The source lacks {some_of(left, 50)}, so the default or NULL is stored.", "WARNING"
            )

        def cleaned() -> Iterator[Columns]:
            nonlocal count
            for batch in batches:
                size = len(batch.columns[0])
                own: Columns = [[request] * size, range(count + 1, count + size + 1)] if self.store else []
                yield cleaner.cleaned(batch) + own
                count += size
                database.control.progress(counted(count, "row"))

        if self.store:
            database.insert(self.name.plus(INBOUND), [*names, REQUEST, RECORD], cleaned())
        else:
            database.insert(self.name, names, cleaned())
        return count
