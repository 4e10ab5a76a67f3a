"""The Open Hub reader. BW hears that a request is green only after a writer has stored its rows."""

import asyncio
from collections.abc import Coroutine
from concurrent import futures
from itertools import chain
from typing import Any, TypeVar

from dsdesk.connectors.bw.hub import OpenHub
from dsdesk.connectors.bw.reader import Wanted, in_a_thread, read_request
from dsdesk.connectors.bw.soap import Bw
from dsdesk.connectors.control import Control
from dsdesk.connectors.tabular.spelling import POINT
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.operators.tables import send_rows
from dsdesk.dataflow.staging import Output, Turn
from dsdesk.dataflow.table import Origin
from dsdesk.diagram.graph.operators_base import TRUE
from dsdesk.diagram.graph.operators_own import GREEN
from dsdesk.model.bw import technical_name, whole_number
from dsdesk.model.errors import Conflict, DeskError, InvalidInput
from dsdesk.store import bw as stored
from dsdesk.store import runs
from dsdesk.store.database import Database, Transaction

T = TypeVar("T")

_LOOK_SECONDS = 0.05


class OpenHubReader(Output):
    turn = Turn.RECEIPT

    def __init__(
        self, instance: Instance, loop: asyncio.AbstractEventLoop, database: Database, run_id: int
    ) -> None:
        self._instance, self._loop, self._database, self._run_id = instance, loop, database, run_id
        settings = instance.settings
        self._session = instance.shared.surroundings.sessions[settings["connection"]]
        self._hub = OpenHub(Bw(self._session))
        technical_name(settings["destination"], "Destination", "destination")
        if not (request_id := whole_number(settings["requestId"])):
            raise InvalidInput(f"Request ID cannot be {settings['requestId'][:60]!r}.", "It is a number.")
        self._wanted = Wanted(
            settings["destination"], request_id, settings["codePage"], settings["technicalKey"] == TRUE
        )
        self._place = self._session.connection.id, self._wanted.destination

    def read(self) -> None:
        instance, wanted = self._instance, self._wanted
        sets_green = instance.settings["status"] == GREEN and instance.step.feeds_writer
        wanted = wanted._replace(rows=self._on_loop(self._expected_rows(), instance))
        if sets_green:
            self._on_loop(self._database.write(self._take), instance)
        instance.log(f"Reading request {wanted.request_id} of {wanted.destination}.")
        reading = read_request(self._session, wanted, lambda error: instance.log(str(error), "WARNING"))
        with in_a_thread(reading, self._loop, instance) as packets:
            first = next(packets)
            batches = (batch for packet in chain([first], packets) for batch in packet.batches)
            names = [column.name for column in first.columns]
            send_rows(instance, names, batches, Origin(instance.step.node.id, POINT))
        if sets_green:
            instance.shared.stage.output(instance.step.node.id, lambda: self)

    def commit(self, done: list[str]) -> None:
        request_id, shared = self._wanted.request_id, self._instance.shared

        async def confirm() -> None:
            await self._database.write(stored.take, self._place, request_id, self._run_id, is_green=True)
            await self._hub.set_status(request_id, f"dsdesk run {self._run_id}", _nothing, green=True)

        try:
            self._on_loop(confirm(), shared.control)
        except DeskError as error:
            cause = f"Request {request_id} is not known to be green. {error.failure.cause}"
            raise DeskError(cause, "Set it green in BW's monitor.", error.failure.details) from None
        done.append(f"Set request {request_id} green.")

    async def _expected_rows(self) -> int | None:
        destination, request_id = self._wanted[:2]
        listed = await self._hub.requests_if_readable(destination, request_id - 1)
        if listed is None:
            self._instance.shared.warn(
                f"BW's requests cannot be listed, so the rows of {request_id} are not counted."
            )
            return None
        request = next((each for each in listed if each.id == request_id), None)
        if request is None or not request.is_loaded:
            problem = (
                "is not there" if request is None else "is still loading" if request.is_loading else "failed"
            )
            raise DeskError(
                f"Request {request_id} of {destination} {problem}.", "Look at it in BW's monitor."
            )
        return request.rows

    def _take(self, db: Transaction) -> None:
        request_id = self._wanted.request_id
        if earlier := stored.taken(db, self._place).get(request_id):
            if earlier.is_green:
                raise Conflict(
                    f"Run {earlier.run_id} has delivered request {request_id}, so its rows would be doubled.",
                    "To read it again all the same, set Request status to Leave alone.",
                )
            if any(not run.status.is_final for run in runs.get_many(db, {earlier.run_id} - {self._run_id})):
                raise Conflict(f"Run {earlier.run_id} is reading request {request_id}.")
        stored.take(db, self._place, request_id, self._run_id)

    def _on_loop(self, work: Coroutine[Any, Any, T], control: Control) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not futures.wait([future], _LOOK_SECONDS).done:
                control.check()
            return future.result()
        finally:
            future.cancel()


async def _nothing() -> None:
    """The graph's intent is on disk already."""
