"""A datastore: an active table, with an inbound table, a change log and a list of requests beside it."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from msgspec import structs

from dsdesk.connectors.sql.names import Name
from dsdesk.connectors.sql.tables import Catalogue, exact, table_of
from dsdesk.connectors.tabular.columns import Column, Type, folded
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import some_of

INBOUND, CHANGE_LOG, REQUESTS = "_inbound", "_changelog", "_requests"
REQUEST, RECORD = "dsdesk_request", "dsdesk_record"
ACTIVATION, IMAGE = "dsdesk_activation", "dsdesk_image"
CREATE, LOAD, ACTIVATE = "create", "load", "activate"

_INDEX = "_changes"
_REQUEST_COLUMNS = (
    Column("request_id", Type.INTEGER, is_key=True, allows_empty=False),
    Column("operation", Type.TEXT, 10, allows_empty=False),
    # The run's token, by which a run that has crashed finds out whether it had committed.
    Column("token", Type.TEXT, 32, allows_empty=False),
    Column("finished_utc", Type.TIMESTAMP),
    *(Column(name, Type.INTEGER) for name in ("row_count", "inserted", "updated", "activated_by")),
)


class Datastore:
    def __init__(self, catalogue: Catalogue, name: Name, columns: list[Column]) -> None:
        self.database = catalogue.database
        self.name = name
        # A load must give every column, or its activation would empty the others.
        self.columns = [structs.replace(each, is_optional=False) for each in columns]
        values = [structs.replace(each, is_key=False) for each in columns]
        request, record, activation = (
            Column(each, Type.INTEGER, allows_empty=False) for each in (REQUEST, RECORD, ACTIVATION)
        )
        image = Column(IMAGE, Type.TEXT, 6, allows_empty=False)
        self.active = table_of(name, columns)
        self.inbound = table_of(name.plus(INBOUND), [request, record, *values])
        self.change_log = table_of(name.plus(CHANGE_LOG), [activation, request, image, *values])
        self.requests = table_of(name.plus(REQUESTS), _REQUEST_COLUMNS)

    def execute(self, statement: sa.Executable) -> Any:
        self.database.control.check()
        return self.database.connection.execute(statement)

    def lock(self) -> None:
        """Loads and activations of one datastore take turns, which also gives them their order."""
        self.database.control.progress(f"Waiting for other work on {self.name}")
        first = self.requests.c.request_id == 0
        if not self.execute(self.requests.update().where(first).values(operation=CREATE)).rowcount:
            cause = f"{self.name.plus(REQUESTS)} has lost its request 0, by which jobs take turns."
            raise DeskError(cause, "Run Create datastore again, which puts it back.")

    def request_with(self, token: str) -> Any:
        return self.execute(self.requests.select().where(self.requests.c.token == token)).first()

    def next_request_id(self) -> int:
        return int(self.execute(sa.select(sa.func.max(self.requests.c.request_id))).scalar_one()) + 1

    def record(self, request_id: int, operation: str, token: str, **counts: int) -> None:
        now = datetime.now(UTC).replace(tzinfo=None)
        self.execute(
            self.requests.insert().values(
                request_id=request_id, operation=operation, token=token, finished_utc=now, **counts
            )
        )


def is_datastore(catalogue: Catalogue, name: Name) -> bool:
    return catalogue.has(name) and all(
        catalogue.has(name.plus(each)) for each in (INBOUND, CHANGE_LOG, REQUESTS)
    )


def existing(catalogue: Catalogue, name: Name) -> Datastore:
    return Datastore(catalogue, name, catalogue.columns(name))


def not_found(catalogue: Catalogue, name: Name, what: str) -> DeskError:
    tables = [Name(name.schema, each) for each in catalogue.names(name.schema)]
    names = {each.name for each in tables}
    stores = [each.name for each in tables if each.name + REQUESTS in names and each.name + INBOUND in names]
    return DeskError(
        f"{catalogue.database.label} has no {what} {name}.",
        f"Its datastores are {some_of(stores, 10)}." if stores else "Create datastore sets one up.",
    )


def create(catalogue: Catalogue, name: Name, columns: list[Column], token: str) -> bool:
    """False if it is there already, just as it is wanted."""
    database, is_new = catalogue.database, not is_datastore(catalogue, name)
    store = Datastore(catalogue, name, columns)
    if is_new:
        if len(name.plus(CHANGE_LOG).name.encode()) > database.longest_name:
            most = database.longest_name - len(CHANGE_LOG)
            raise DeskError(f"A datastore's name can have at most {most} bytes in {database.product}.")
        present = set(map(folded, catalogue.names(name.schema)))
        for each in map(name.plus, ("", INBOUND, CHANGE_LOG, REQUESTS)):
            if folded(each.name) in present:
                raise DeskError(f"{database.label} has a table {each} already.", "Choose another name.")
        if long := [each.name for each in columns if len(each.name.encode()) > database.longest_name]:
            raise DeskError(f"The name {long[0]} is too long for a column in {database.product}.")
        sa.Index(exact(name.name + _INDEX), store.change_log.c[ACTIVATION])
        for table in (store.active, store.inbound, store.change_log, store.requests):
            table.create(database.connection)
    else:
        _require_alike(name, catalogue.columns(name), columns)
    if not store.execute(store.requests.select().where(store.requests.c.request_id == 0)).first():
        store.record(0, CREATE, token)
    return is_new


def _require_alike(name: Name, present: list[Column], wanted: list[Column]) -> None:
    found = {folded(each.name): each for each in present}
    faults = []
    for column in wanted:
        there = found.pop(folded(column.name), None)
        if there is None:
            faults.append(f"it lacks {column.name}")
        elif (there.type, there.scale) != (column.type, column.scale) or column.size not in (
            None,
            there.size,
        ):
            faults.append(f"it has {there.declaration}")
        elif there.is_key != column.is_key:
            faults.append(f"{there.name} is {'' if there.is_key else 'not '}in its key")
    if faults := faults + [f"it also has {each.name}" for each in found.values()]:
        raise DeskError(
            f"The datastore {name} exists, and differs: {some_of(faults, 10)}.",
            "dsdesk does not alter a datastore. Choose another name, or change its tables yourself.",
        )
