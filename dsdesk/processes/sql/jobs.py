"""What the SQL job kinds do, each in a thread of its own."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from dsdesk.connectors.download import downloading
from dsdesk.connectors.sql import activation, datastore, flowgraphs
from dsdesk.connectors.sql.backends import database_for
from dsdesk.connectors.sql.database import Database, Use
from dsdesk.connectors.sql.loading import Target
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.sql.names import name_in
from dsdesk.connectors.sql.routines import Call, Server
from dsdesk.connectors.sql.sqlite import are_one_file, turns_at
from dsdesk.connectors.sql.tables import Catalogue
from dsdesk.connectors.tabular.batches import Batch
from dsdesk.connectors.tabular.columns import declared_columns, matched
from dsdesk.connectors.tabular.csv_reader import SEPARATORS, CsvReader
from dsdesk.connectors.tabular.spelling import COMMA, POINT, Spelling
from dsdesk.engine.process import Params
from dsdesk.engine.work import Intent, Recovery, Result, Work
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted, one_line
from dsdesk.processes.sql import definitions as defined
from dsdesk.processes.sql.downloads import way_for, whole_address

_MARKS = {"point": POINT, "comma": COMMA}
_LONGEST_OUTPUT = 5000


class _Source(NamedTuple):
    called: str
    names: Sequence[str]
    batches: Iterable[Batch]
    spelling: Spelling


def _commit(work: Work, database: Database, result: Result, recovery: Recovery = Recovery.RESTART) -> Result:
    work.intend(Intent(recovery, result))
    database.commit()
    return result


def create_datastore(work: Work, params: Params, login: Login) -> Result:
    columns = declared_columns(params[defined.COLUMNS.name], params[defined.KEY.name])
    typed = params[defined.DATASTORE.name]
    with database_for(login, work).opened(Use.CREATE) as database:
        database.lock_name(name_in(typed))
        catalogue = Catalogue(database)
        name = catalogue.located(typed)
        is_new = datastore.create(catalogue, name, columns, work.token)
        if is_new:
            work.found_undone()
        summary = f"Created with {counted(len(columns), 'column')}" if is_new else "It is there already"
        return _commit(work, database, Result(summary, {"created": defined.YES if is_new else defined.NO}))


def load_sql(work: Work, params: Params, login: Login, source_login: Login | None = None) -> Result:
    target, source = database_for(login, work), database_for(source_login or login, work)

    @contextlib.contextmanager
    def querying(_target: Target) -> Iterator[_Source]:
        with (
            contextlib.nullcontext(target)
            if are_one_file(target, source)
            else source.opened(Use.READ) as reader
        ):
            work.log(f"Query on {source.label}:\n{params[defined.SQL.name]}")
            work.progress(f"Waiting for the first rows from {source.label}")
            names, batches = reader.select(params[defined.SQL.name], params[defined.PARAMETERS.name])
            yield _Source("The query", names, batches, Spelling(usual_mark=POINT))

    with turns_at(target, source):
        return _load(work, params, target, querying)


def load_url(work: Work, params: Params, login: Login) -> Result:
    way = way_for(params)

    @contextlib.contextmanager
    def reading(target: Target) -> Iterator[_Source]:
        with downloading(whole_address(params), way, work) as download:
            reader = CsvReader(
                download.chunks,
                encoding=params[defined.ENCODING.name] or download.charset or "utf-8",
                separator=SEPARATORS.get(params[defined.SEPARATOR.name], ""),
                has_header=params[defined.HEADER.name] == defined.YES,
                expected=[column.name for column in target.columns],
            )
            if reader.title_lines:
                work.log(f"Passed over {counted(reader.title_lines, 'line')} above the header.")
            order = params[defined.DATE_ORDER.name]
            spelling = Spelling(
                _MARKS.get(params[defined.DECIMAL_MARK.name], ""),
                "" if order == defined.AUTO else order,
                usual_mark=POINT if reader.separator == COMMA else "",
                is_text=True,
            )
            yield _Source("The file", reader.names, reader.batches(), spelling)

    return _load(work, params, database_for(login, work), reading)


def _load(
    work: Work, params: Params, database: Database, read: Callable[[Target], AbstractContextManager[_Source]]
) -> Result:
    with database.opened(Use.WRITE):
        target = Target(database, params[defined.DATASTORE.name], params[defined.INBOUND.name])
        request_id = None
        if store := target.store:
            store.lock()
            if request := store.request_with(work.token):
                work.log("An earlier try had committed, so nothing is loaded again.")
                return _loaded(request.row_count, request.request_id)
            request_id = store.next_request_id()
        work.found_undone()
        with read(target) as source:
            ignore_others = params[defined.OTHER_COLUMNS.name] == defined.IGNORE
            columns = matched(
                source.names, target.columns, source.called, str(target.name), ignore_others=ignore_others
            )
            rows = target.write(source.batches, columns, source.spelling, request_id)
        if store and request_id:
            store.record(request_id, datastore.LOAD, work.token, row_count=rows)
        # A plain table has no place for the token, by which a second try would know of the first.
        return _commit(work, database, _loaded(rows, request_id), Recovery.RESTART if store else Recovery.ASK)


def _loaded(rows: int, request_id: int | None) -> Result:
    summary = f"Loaded {counted(rows, 'row')}" + (f" as request {request_id}" if request_id else "")
    return Result(summary, {"rows": rows, "requestId": request_id})


def activate(work: Work, params: Params, login: Login) -> Result:
    if procedure := params[defined.ACTIVATOR.name]:
        return _call(work, login, lambda server: server.planned(procedure, params[defined.PARAMETERS.name]))
    with database_for(login, work).opened(Use.WRITE) as database:
        catalogue = Catalogue(database)
        name = catalogue.located(params[defined.DATASTORE.name])
        if catalogue.has(name.plus(".operationHistory")):
            raise DeskError(f"{name} is a HANA NDSO.", "Name the procedure that activates it.")
        if not datastore.is_datastore(catalogue, name):
            raise datastore.not_found(catalogue, name, "datastore")
        store = datastore.existing(catalogue, name)
        store.lock()
        if request := store.request_with(work.token):
            work.log("An earlier try had committed, so nothing is activated again.")
            return _activated(activation.recalled(store, request))
        work.found_undone()
        done = activation.activate(store, work.token)
        return _commit(work, database, _activated(done)) if done.requests else _activated(done)


def _activated(done: activation.Activated) -> Result:
    summary = (
        f"Activated {counted(done.requests, 'request')}: {done.inserted:,} new, {done.updated:,} changed"
        if done.requests
        else "No request was open"
    )
    counts = {name: getattr(done, name) for name in ("requests", "rows", "inserted", "updated")}
    return Result(summary, counts | {"requestId": done.request_id})


def execute_procedure(work: Work, params: Params, login: Login) -> Result:
    given = (params[each.name] for each in (defined.PROCEDURE, defined.PARAMETERS, defined.MESSAGES))
    return _call(work, login, lambda server: server.planned(*given))


def execute_flowgraph(work: Work, params: Params, login: Login) -> Result:
    return _call(work, login, lambda server: flowgraphs.call_for(server, params[defined.FLOWGRAPH.name]))


def _call(work: Work, login: Login, plan: Callable[[Server], Call]) -> Result:
    server = database_for(login, work)
    if not isinstance(server, Server):
        raise DeskError(f"{server.label} is a {server.product} database, which has no procedures.")
    with server.opened(Use.WRITE):
        call = plan(server)
        work.progress(f"Calling {call.routine.name}")
        # It may commit as it goes, or act outside the database.
        work.intend(Intent(Recovery.ASK))
        work.log(f"Calling {call.routine.name}")
        values = {name: _as_output(value) for name, value in server.call(call).items()}
        server.commit()
    for name, value in values.items():
        work.log(f"{name} = {value}")
    result = next(iter(values.values()), None)
    summary = "Done" if result in (None, "") else f"Result: {one_line(str(result), 80)}"
    return Result(
        summary,
        {"result": result, "values": [{"name": name, "value": value} for name, value in values.items()]},
    )


def _as_output(value: Any) -> str | int | None:
    return value if value is None or type(value) is int else str(value)[:_LONGEST_OUTPUT]
