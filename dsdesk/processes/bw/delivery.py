"""Reads a request into its file or table, in a thread. However often it is tried, the rows arrive once."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from dsdesk.connectors.bw import files
from dsdesk.connectors.bw.packets import Packet
from dsdesk.connectors.bw.reader import Wanted, in_a_thread, read_request
from dsdesk.connectors.bw.soap import Botched
from dsdesk.connectors.client import Session
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.whole_file import WholeFile
from dsdesk.engine.process import Params
from dsdesk.engine.work import Intent, Recovery, Result, Work
from dsdesk.model.bw_connection import CLIENT
from dsdesk.model.errors import DeskError, NotDelivered, RemoteError, Uncertain
from dsdesk.model.run import Progress
from dsdesk.model.wording import counted
from dsdesk.processes.bw import definitions as defined
from dsdesk.processes.bw.states import HubState

_MOST_BOTCHED = 3


def output_of(params: Params, request_id: int, token: str) -> WholeFile:
    path = Path(params[defined.FILE.name].replace(defined.REQUEST_MARK, str(request_id)))
    # One that exists may hold an earlier request, which BW has since overwritten.
    remedy = "Move it away, put {request} in the file's name, or set Existing data to Replace."
    return WholeFile(path, token, replaces=params[defined.EXISTING.name] == defined.REPLACE, if_taken=remedy)


def check_output(params: Params) -> None:
    """Before anything is started in BW."""
    if params[defined.FILE.name]:
        if defined.format_of(params) == defined.PARQUET:
            files.require_parquet()
        output_of(params, int(params[defined.REQUEST.name] or 0), "").check()


class Delivery:
    def __init__(
        self, work: Work, loop: asyncio.AbstractEventLoop, session: Session, params: Params, state: HubState
    ) -> None:
        self._work, self._loop, self._session, self._params, self._state = work, loop, session, params, state
        self._wanted = Wanted(
            params[defined.DESTINATION.name],
            state.request_id,
            params[defined.CODE_PAGE.name],
            params[defined.TECHNICAL_KEY.name] == defined.YES,
            state.rows,
            state.packets,
        )
        self._rows = 0

    def into(self, login: Login | None) -> Result:
        reading = read_request(self._session, self._wanted, self._note_trouble)
        try:
            with in_a_thread(reading, self._loop, self._work) as packets:
                counting = self._counting(packets)
                return self._into_table(login, counting) if login else self._into_file(counting)
        except NotDelivered as error:
            self._state.botched += isinstance(error.__cause__, Botched)
            if self._state.botched < _MOST_BOTCHED:
                raise
            cause = f"{error.failure.cause} That happened in {_MOST_BOTCHED} readings."
            raise DeskError(cause, "Look for a short dump in ST22.", error.failure.details) from error

    def _note_trouble(self, error: RemoteError) -> None:
        self._work.log(f"{error.failure.cause} Asking again.", "WARNING")
        self._work.shown = Progress(error.failure.cause)

    def _counting(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        work, wanted = self._work, self._wanted
        work.log(f"Reading request {wanted.request_id} of {wanted.destination}.")
        work.progress(f"Reading request {wanted.request_id}")
        for packet in packets:
            self._state.is_confirmed |= packet.rows > 0
            yield packet
            self._rows += packet.rows
            work.log(f"Packet {packet.number:,} of {packet.packets:,}: {counted(packet.rows, 'row')}")
            work.progress(counted(self._rows, "row"), packet.number, packet.packets)

    def _into_file(self, packets: Iterator[Packet]) -> Result:
        work, form = self._work, defined.format_of(self._params)
        output = output_of(self._params, self._wanted.request_id, work.token)
        if work.earlier and not output.partial.exists():
            if files.digest_of(output.path) != work.earlier.notes["sha256"]:
                raise DeskError(f"{output.path} is not there as it was written. It may have been collected.")
            work.log("An earlier try had written the file, so nothing is read again.")
            output.make_durable()
            return work.earlier.expected
        work.found_undone()
        output.check()
        try:
            with output.writing() as file:
                formulas = 0
                if form == defined.PARQUET:
                    files.write_parquet(file, packets)
                else:
                    formulas = files.write_csv(file, packets, for_spreadsheet=form == defined.SPREADSHEET)
            summary = f"Wrote {counted(self._rows, 'row')} to {output.path.name}"
            outputs = {
                "rows": self._rows,
                "file": str(output.path),
                "notice": _about_formulas(formulas, form),
            }
            result = Result(summary, outputs)
            work.intend(Intent(Recovery.RESTART, result, {"sha256": files.digest_of(output.partial) or ""}))
            output.publish()
        finally:
            output.discard()
        output.make_durable()
        return result

    def _into_table(self, login: Login, packets: Iterator[Packet]) -> Result:
        # SQLAlchemy is not needed for a file.
        from dsdesk.connectors.bw.table import LoadedBefore, TableLoad
        from dsdesk.connectors.sql.backends import database_for
        from dsdesk.connectors.sql.database import Use

        work, wanted, connection = self._work, self._wanted, self._session.connection
        system = f"{connection.url} {CLIENT.value_in(connection)}"
        try:
            with database_for(login, work).opened(Use.CREATE) as database:
                load = TableLoad(
                    database, self._params[defined.TABLE.name], system, wanted.destination, wanted.request_id
                )
                if (rows := load.rows_loaded_by(work.token)) is not None:
                    work.log("An earlier try had committed, so nothing is loaded again.")
                    return _loaded(rows, str(load.name))
                work.found_undone()
                replaces = self._params[defined.EXISTING.name] == defined.REPLACE
                result = _loaded(load.write(packets, work.token, replaces=replaces), str(load.name))
                work.intend(Intent(Recovery.RESTART, result))
                database.commit()
                return result
        except LoadedBefore:
            self._state.was_delivered = True
            raise
        except Uncertain as error:
            # Before the commit, a lost connection has certainly changed nothing.
            raise error if work.intent else error.before_delivery() from None


def _loaded(rows: int, table: str) -> Result:
    return Result(f"Loaded {counted(rows, 'row')} into {table}", {"rows": rows})


def _about_formulas(count: int, form: str) -> str:
    if not count:
        return ""
    if form == defined.SPREADSHEET:
        return f"{counted(count, 'value')} got an apostrophe, so that a spreadsheet does not run a formula."
    return (
        f"A spreadsheet would take {counted(count, 'value')} in the file for a formula. "
        "To open it in one, choose the format CSV for a spreadsheet."
    )
