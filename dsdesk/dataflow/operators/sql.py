"""The SQL reader and writer. Neither holds a lock in a database while it waits for another operator."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from dsdesk.connectors.control import Control
from dsdesk.connectors.sql import datastore
from dsdesk.connectors.sql.backends import database_for
from dsdesk.connectors.sql.database import Database, Use
from dsdesk.connectors.sql.loading import Target
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.sql.sqlite import Sqlite, turns_at
from dsdesk.connectors.sql.tables import table_of
from dsdesk.connectors.tabular.columns import Column, matched
from dsdesk.connectors.tabular.spelling import POINT
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import Message
from dsdesk.dataflow.operators.tables import send_rows
from dsdesk.dataflow.plan import Step
from dsdesk.dataflow.staging import Output, Tables, Turn
from dsdesk.dataflow.table import Origin, Table
from dsdesk.diagram.graph.operators_own import REFUSE, REPLACE
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted


def _login(instance: Instance) -> Login:
    return instance.shared.surroundings.logins[instance.settings["connection"]]


def read_sql(instance: Instance) -> None:
    database, query = database_for(_login(instance), instance), instance.settings["sql"]
    origin = Origin(instance.step.node.id, usual_mark=POINT)
    with database.opened(Use.READ):
        instance.log(f"Query on {database.label}:\n{query}")
        names, batches = database.select(query, instance.settings["parameters"])
        if not isinstance(database, Sqlite):
            send_rows(instance, names, batches, origin)
            return
        # A file is held by one thread at a time, and another operator may be waiting for it.
        waiting = Tables(instance.shared.stage.scratch())
        for batch in batches:
            waiting.add(Table(names, batch, origin))
            instance.progress(f"Read {counted(waiting.rows, 'row')}")
    send_rows(instance, names, (table.batch for table in waiting), origin)


def write_sql(instance: Instance) -> None:
    shared, settings, rows = instance.shared, instance.settings, 0
    # A wrong table or password should show before the sources have been read.
    with database_for(_login(instance), instance).opened(Use.READ) as database:
        target = Target(database, settings["table"])
    if target.store and settings["existing"] == REPLACE:
        raise DeskError(f"{target.name} is a datastore, whose rows are changed by activating it.")
    loads = shared.stage.output(Loads, lambda: Loads(shared.surroundings.token))
    waiting = loads.add(instance)
    for names, tables in itertools.groupby(instance.tables(), lambda table: table.names):
        _matched(names, target, settings)
        for table in tables:
            waiting.add(table)
            instance.progress(counted(rows := rows + table.rows, "row"))
    instance.send("result", Message(rows, {"table": {"name": str(target.name)}}))


def _matched(names: Sequence[str], target: Target, settings: Mapping[str, Any]) -> dict[int, Column]:
    ignore_others = settings["otherColumns"] != REFUSE
    return matched(names, target.columns, "The input", str(target.name), ignore_others=ignore_others)


class Loads(Output):
    """All SQL writers of a graph. Those that use one database share its transaction."""

    turn = Turn.DATABASE

    def __init__(self, token: str) -> None:
        self._token = token
        self._writers: dict[str, tuple[Step, Login, Tables]] = {}
        self._loaded: dict[Database, list[str]] = {}

    def add(self, instance: Instance) -> Tables:
        writer = instance.step, _login(instance), Tables(instance.shared.stage.scratch())
        return self._writers.setdefault(instance.step.node.id, writer)[2]

    def prepare(self, held: contextlib.ExitStack, control: Control) -> None:
        databases: dict[object, Database] = {}
        loads = []
        for _node, (step, login, tables) in sorted(self._writers.items()):
            database = database_for(login, control)
            place = database.path if isinstance(database, Sqlite) else login.connection.id
            loads.append((step, databases.setdefault(place, database), tables))
        held.enter_context(turns_at(*databases.values()))
        for database in databases.values():
            held.enter_context(database.opened(Use.WRITE))
        # Emptied first, so that one writer does not delete what another has loaded.
        for act in (self._empty, self._load):
            for step, database, tables in loads:
                try:
                    with database.explaining():
                        act(Target(database, step.settings["table"]), step.settings, tables)
                except DeskError as error:
                    cause = f"{step.label}: {error.failure.cause}"
                    raise DeskError(cause, error.failure.remedy, error.failure.details) from None
        self.summary = f"Loaded {counted(self.rows, 'row')}"

    def _empty(self, target: Target, settings: Mapping[str, Any], tables: Tables) -> None:
        if settings["existing"] == REPLACE:
            if not tables.rows:
                raise DeskError(f"No row arrived, so {target.name} was not emptied.")
            target.database.connection.execute(table_of(target.name, ()).delete())

    def _load(self, target: Target, settings: Mapping[str, Any], tables: Tables) -> None:
        store, filled = target.store, (table for table in tables if table.rows)
        if store:
            store.lock()
        for (names, origin), alike in itertools.groupby(filled, lambda table: (table.names, table.origin)):
            request_id = store.next_request_id() if store else None
            batches = (table.batch for table in alike)
            rows = target.write(batches, _matched(names, target, settings), origin.spelling(), request_id)
            if store and request_id:
                store.record(request_id, datastore.LOAD, self._token, row_count=rows)
        self.rows += tables.rows
        said = f"Loaded {counted(tables.rows, 'row')} into {target.name} in {target.database.label}."
        self._loaded.setdefault(target.database, []).append(said)

    def commit(self, done: list[str]) -> None:
        for database, sentences in self._loaded.items():
            with database.explaining():
                database.commit()
            done += sentences
